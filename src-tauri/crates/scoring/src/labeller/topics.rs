//! What one report must agree with itself and with the last one about. These are finer than the CheXpert observations,
//! which have one name for all devices.

use std::sync::LazyLock;

use dataset::Observation;
use regex::Regex;

use super::vocabulary::{MENTIONS, any_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A tube, a line or a pacemaker, which may be taken out.
    Device,
    /// "The catheter", or "tubes and lines".
    UnnamedDevice,
    /// Hardware, and the traces of surgery.
    Surgery,
    /// A finding that outlasts the illness: a nodule or a fracture.
    Lasting,
    Acute,
    /// "The lungs are clear".
    AllClear,
}

#[derive(Debug)]
pub struct Topic {
    pub name: &'static str,
    pub kind: Kind,
    /// One reader's consolidation is the next one's opacity, and a PICC is later "the line".
    pub family: &'static str,
    /// Somebody must be told of it at once.
    pub is_critical: bool,
    pub(super) pattern: Regex,
}

pub const OPACITY: &str = "opacity";
pub const ANY_DEVICE: &str = "device";

const CRITICAL: [&str; 5] = ["pneumothorax", "free air", "pneumomediastinum", "misplaced tube", "aortic emergency"];

/// Where two match the same words, the earlier one has them.
pub(super) static TOPICS: LazyLock<Vec<Topic>> = LazyLock::new(|| {
    use Kind::*;
    let topic =
        |kind, family, name, pattern| Topic { name, kind, family, is_critical: CRITICAL.contains(&name), pattern };
    let named = |kind, family, name, patterns: &[&str]| topic(kind, family, name, any_of(patterns));
    let own = |kind, name, patterns: &[&str]| named(kind, name, name, patterns);
    let labelled = |kind, family, name, observation: Observation| {
        let (_, pattern) = MENTIONS.iter().find(|it| it.0 == observation).expect("it has its words");
        topic(kind, family, name, pattern.clone())
    };
    vec![
        named(Device, "tube", "tracheostomy", &[r"trach(?:eostomy|eotomy)?(?: tube| cannula)?"]),
        named(
            Device,
            "tube",
            "endotracheal tube",
            &[r"(?:endotracheal|et) tubes?|ett|intubat\w+|(?<normal>extubat\w+)"],
        ),
        named(
            Device,
            "tube",
            "chest drain",
            &[
                r"(?:chest|pleural|intercostal|thoracostomy|pigtail|pleurx)(?: drainage)? (?:tubes?|drains?|catheters?)|pigtail|drains?",
            ],
        ),
        named(
            Device,
            "tube",
            "enteric tube",
            &[r"(?:(?:naso|oro)?(?:gastric|enteric|jejunal)|feeding|ng|og|nj|dobb?hoff) tubes?|ngt|dobb?hoff"],
        ),
        named(
            Device,
            "line",
            "PICC",
            &[r"picc(?: lines?| catheters?)?|peripherally inserted(?: \w+){0,2} (?:catheter|line)"],
        ),
        named(
            Device,
            "line",
            "port",
            &[r"\w*port-?a-?cath|(?:medi|power|chest )port|port catheter|(?:infusion|venous) port"],
        ),
        named(
            Device,
            "line",
            "central line",
            &[
                r"(?:central|venous|jugular|subclavian|ij|\w*dialysis|tunnell?ed)(?: \w+){0,3} (?:lines?|catheters?|sheath)",
                r"cvc|cvl|swan[ -]ganz(?: catheter)?|pulmonary arter\w+ catheter|vascath|permcath|hickman",
            ],
        ),
        own(
            Device,
            "pacemaker",
            &[r"pacemaker|pacer|defibrillator|a?icd|pacing (?:leads?|wires?|device)|cardiac (?:device|generator)"],
        ),
        own(Device, "stimulator", &[r"\w*stimulator"]),
        named(UnnamedDevice, "tube", "tube", &["tubes?"]),
        named(
            UnnamedDevice,
            "line",
            "catheter",
            &[
                r"catheters?|(?:the|all|other|and|or|no|left|right|sided) lines?(?: tip)?|^lines",
                r"tip(?: \w+){0,6} (?:svc|vena cava|cavoatrial junction)",
            ],
        ),
        named(UnnamedDevice, ANY_DEVICE, "device", &[r"devices?|support (?:apparatus|equipment|hardware)"]),
        named(Surgery, "heart surgery", "sternotomy", &[r"sternotomy|sternal wires?"]),
        named(Surgery, "heart surgery", "bypass surgery", &[r"cabg|bypass (?:graft\w*|surgery)"]),
        own(
            Surgery,
            "valve prosthesis",
            &[r"valve (?:replacement|prosthesis)|(?:prosthetic|mechanical|artificial) (?:\w+ )?valve|tav[ri]"],
        ),
        own(Surgery, "stent", &["stents?"]),
        own(Surgery, "surgical clips", &["clips?|staples"]),
        own(
            Surgery,
            "hardware",
            &[r"hardware|screws?|arthroplasty|(?:spinal|spine|cervical|lumbar) fusion|(?:vertebro|kypho)plasty"],
        ),
        own(Surgery, "resection", &["lobectomy|pneumonectomy|mastectomy|wedge resection"]),
        labelled(Lasting, "nodule", "nodule or mass", Observation::LungLesion),
        labelled(Lasting, "fracture", "fracture", Observation::Fracture),
        labelled(Acute, "pneumothorax", "pneumothorax", Observation::Pneumothorax),
        own(Acute, "free air", &[r"pneumoperitoneum|free(?: \w+){0,2} (?:air|gas)"]),
        own(Acute, "pneumomediastinum", &["pneumomediastinum|mediastinal (?:air|gas|emphysema)"]),
        own(Acute, "aortic emergency", &[r"aortic (?:dissection|rupture|transection|injury)"]),
        own(
            Acute,
            "misplaced tube",
            &[
                r"malposition\w*|misplaced|(?:mainstem|main stem|endobronchial|o?esophageal) intubation",
                r"(?:in|into|within|down)(?: the)?(?: \w+){1,3} (?:bronchus|mainstem)",
            ],
        ),
        labelled(Acute, "effusion", "effusion", Observation::PleuralEffusion),
        labelled(Acute, "edema", "edema", Observation::Edema),
        labelled(Acute, "cardiomegaly", "cardiomegaly", Observation::Cardiomegaly),
        labelled(Acute, OPACITY, "consolidation", Observation::Consolidation),
        labelled(Acute, OPACITY, "pneumonia", Observation::Pneumonia),
        labelled(Acute, OPACITY, "atelectasis", Observation::Atelectasis),
        labelled(Acute, OPACITY, "opacity", Observation::LungOpacity),
        own(AllClear, "clear lungs", &[r"lungs?(?: fields)?:?(?: \w+){0,5} clear|clear lungs"]),
    ]
});
