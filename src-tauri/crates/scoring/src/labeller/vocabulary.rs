//! The labeller's words. Patterns see lower-case text with single spaces, and match whole words.

use std::sync::LazyLock;

use dataset::Observation;
use regex::{Regex, RegexBuilder};

/// Joins `choices`, each of which may hold several, into one pattern.
pub(super) fn any_of(choices: &[&str]) -> Regex {
    compile(&format!(r"\b(?:{})\b", choices.join("|")))
}

/// ASCII word rules keep the automata small, so the labeller is ready in milliseconds.
pub(super) fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the labeller's patterns are valid")
}

/// How each observation is named. A match of the group `normal` denies the observation.
pub(super) static MENTIONS: LazyLock<[(Observation, Regex); 13]> = LazyLock::new(|| {
    [
        (
            Observation::EnlargedCardiomediastinum,
            any_of(&[
                r"(?:cardio)?mediastin\w+(?: \w+){0,4}? (?:enlarge\w+|widen\w+|wide|prominen\w+|(?<normal>normal))",
                r"(?:enlarge\w+|widen\w+|wide|prominen\w+)(?: of)?(?: the)?(?: superior| upper)? (?:cardio)?mediastin\w+",
            ]),
        ),
        (
            Observation::Cardiomegaly,
            any_of(&[
                "cardiomegaly",
                r"(?:heart|cardiac)(?: \w+){0,6}? (?:enlarge\w+|large|borderline|(?<normal>normal|unremarkable))",
                r"(?:enlarge\w+|large)(?: of)?(?: the)? (?:heart|cardiac)|borderline (?:heart|cardiac) size",
            ]),
        ),
        (
            Observation::LungOpacity,
            any_of(&[
                r"opaci\w+|infiltrat\w+|air ?-?space (?:disease|process)|densit(?:y|ies)|ground[ -]glass|haziness",
            ]),
        ),
        (
            Observation::LungLesion,
            any_of(&[r"nodules?|mass(?:es|like)?|nodular (?:opaci|densit)\w+|carcinoma|neoplasm|tumou?rs?"]),
        ),
        (Observation::Edema, any_of(&["o?edema"])),
        (Observation::Consolidation, any_of(&[r"consolidat\w+"])),
        (Observation::Pneumonia, any_of(&["(?:broncho)?pneumonias?"])),
        (
            Observation::Atelectasis,
            any_of(&[r"atelecta\w+|(?:lobe|lobar|lung) collapse|collapse of(?: \w+){1,5} (?:lobes?|lung)"]),
        ),
        (Observation::Pneumothorax, any_of(&[r"\w*pneumothora\w+|pleural air|ptx"])),
        (Observation::PleuralEffusion, any_of(&[r"effusions?|pleural fluid|hydro(?:pneumo)?thorax"])),
        (
            Observation::PleuralOther,
            any_of(&[r"pleural(?:[ -]parenchymal)? (?:thickening|scar\w*|plaques?)|fibrothorax"]),
        ),
        (Observation::Fracture, any_of(&["fractur(?:es?|ed)"])),
        (
            Observation::SupportDevices,
            any_of(&[
                r"catheters?|picc|tubes?|pacemaker|pacer|defibrillator|a?icd|stents?|drains?|tracheostomy|\w*port-a-cath",
                r"(?:central|venous|jugular|subclavian|ij) lines?|(?:chest|medi) ?port|devices?|stimulator",
                r"valve (?:replacement|prosthesis)|prosthetic (?:\w+ )?valve",
            ]),
        ),
    ]
});

pub(super) fn mentions_any(text: &str) -> bool {
    MENTIONS.iter().any(|(_, pattern)| pattern.is_match(text))
}

pub(super) struct Cues {
    /// Terms that hold an observation's name and mean something else.
    pub look_alike: Regex,
    /// Wording that holds a denial's word and leaves the observation standing.
    pub false_denial: Regex,
    pub denial_before: Regex,
    pub denial_after: Regex,
    /// What follows is a question or the patient's past, not a claim about the image.
    pub hypothetical: Regex,
    pub normal: Regex,
    pub gone: Regex,
    pub new: Regex,
    pub worsened: Regex,
    pub unchanged: Regex,
    pub improved: Regex,
    pub left: Regex,
    pub right: Regex,
    pub both: Regex,
    /// Size, place and certainty, and the words that join them.
    pub describing: Regex,
    /// Places where a phrase may end.
    pub joint: Regex,
    pub claim_opening: Regex,
    pub verb: Regex,
    pub singular_verb: Regex,
    pub list_end: Regex,
}

const NO_CHANGE: &str =
    r"(?:no|not|without)(?: \w+){0,2}? (?:change|changed|increase|increased|decrease|improvement|worsening)";
const PARTLY_GONE: &str = concat!(
    r"(?:partial\w*|near\w*|almost|incomplete\w*|largely|mostly|not fully|not completely)(?:[ -]complete\w*)? ",
    "(?:resolved|resolution|cleared|clearing)"
);

pub(super) static CUES: LazyLock<Cues> = LazyLock::new(|| Cues {
    look_alike: any_of(&[
        r"(?:pericardial|joint) effusions?|(?:tissue|subcutaneous|wall) o?edema|mass effect",
        r"(?:bone|bony|osseous|mineral) densit\w+",
    ]),
    false_denial: any_of(&[
        NO_CHANGE,
        PARTLY_GONE,
        r"(?:can ?not|not)(?: \w+){0,2}? (?:exclude|excluded|rule out|ruled out)|with or without|not(?: yet)? (?:resolved|cleared)",
        r"(?:ensure|document|confirm|assess|until|to|for)(?: complete)? (?:resolution|clearing)",
        r"not(?: \w+){1,2} (?:on|in)(?: the)? (?:prior|previous|earlier)|not previously|not \w+ previously",
    ]),
    denial_before: any_of(&[
        "no|not|without|neither|nor|negative for|free of|clear of|absence of|rather than",
        "resolution of|resolved|removal of|clearing of",
    ]),
    denial_after: any_of(&[
        r"not(?: \w+){0,2}? (?:seen|identified|present|visible|visualized|evident|appreciated|demonstrated|apparent)",
        r"not(?: \w+){0,2}? (?:detected|noted|observed|found)",
        "resolved|cleared|absent|no longer|removed|ruled out|excluded|none",
    ]),
    hypothetical: any_of(&[r"if|history of|(?:evaluat|assess)\w+ (?:for|of)|rule[ -]out|sensitiv\w+|detect\w*"]),
    normal: any_of(&["normal|unremarkable|clear|intact|negative"]),
    gone: any_of(&["resolved|resolution|cleared|clearing of|removal of|no longer"]),
    new: any_of(&["new|newly|developed|developing|development"]),
    worsened: any_of(&[r"larger|bigger|increas\w+|worse\w*|progress\w+|enlarging|grown"]),
    unchanged: any_of(&[NO_CHANGE, "unchanged|unaltered|stable|stably|similar"]),
    improved: any_of(&[PARTLY_GONE, r"smaller|decreas\w+|improv\w+|resolving|reduced|diminished"]),
    left: any_of(&["left"]),
    right: any_of(&["right"]),
    both: any_of(&[r"bilateral\w*|bibas\w+|biapical|both"]),
    describing: any_of(&[
        "tiny|trace|minimal|mild|small|little|moderate|large|severe|massive|dense|faint|enlarged|low|high|long|short",
        "upper|middle|mid|lower|base|apex|lobe|lungs?|chest|heart|cardiac|pleural|pulmonary|ribs?|line|air|fluid|free",
        "may|possible|probable|likely|present|seen|acute|old|the|of|or|and|is|are|in|on|to|with|for",
    ]),
    joint: compile(concat!(
        r"[,;]|\b(?:and|with(?: or without|out)?|which|but|however|although|though|while|whereas|except|otherwise|",
        r"(?:aside|apart) from|other than|there (?:is|are|has|have))\b"
    )),
    claim_opening: compile(concat!(
        r"^ *(?:the|a|an|no|left|right|bilateral|bibasilar|tiny|trace|minimal|slight|mild|small|moderate|large|",
        "severe|borderline|new|stable|unchanged|persistent|residual|increas|decreas|improv|worse|interval|probabl|possibl|",
        r"likely)(?:e|ed|ing|ning|ned|y|ly)?\b"
    )),
    verb: any_of(&["is|are|has|have|was|were|appears?|remains?|persists?"]),
    singular_verb: any_of(&["is|has|was|appears|remains|persists"]),
    list_end: compile(r"^[\w ,-]*(?:\bn?or\b|/)"),
});
