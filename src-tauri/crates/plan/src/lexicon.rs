//! The words that a drafted sentence may affirm. The labeller knows only some findings, and a decoder that has learned from real
//! reports would write "Emphysema." of a patient in whom no model has looked for it. So whatever is not listed here is refused.

use std::sync::LazyLock;

use regex::Regex;

/// Grammar, places, and the plan's own findings, which the labeller holds to the plan.
const ANYWHERE: &str = "a an the and or of in on at to is are be has have there with without no not within for as it than from \
    appear appears seen identified noted present demonstrated evident visible visualized evidence view radiograph study exam \
    examination film lung lungs pulmonary pleural heart cardiac cardio cardiothoracic silhouette silhouettes size sized ratio ctr \
    left right bilateral bilaterally both side sided upper middle mid lower zone zones lobe lobes base bases basal basilar \
    bibasilar apex apical lingula field fields chest opacity opacities consolidation infiltrate infiltrates edema oedema \
    effusion effusions atelectasis pneumothorax cardiomegaly";
/// In a sentence that states no finding.
const OF_NORMALITY: &str = "normal normally limits unremarkable clear intact negative absent free grossly otherwise well \
    expanded aerated inflated sharp midline acute focal definite appearance configuration caliber contour contours \
    mediastinal mediastinum cardiomediastinal cardiopulmonary hila hilar trachea vasculature vascularity vascular vessels \
    diaphragm diaphragms costophrenic angles spaces surfaces bones bony osseous skeletal structures thorax ribs spine soft \
    tissue tissues age specifically x ray";
/// In one that does.
const OF_A_FINDING: &str = "small tiny trace minimal faint mild mildly slight slightly moderate moderately large massive dense \
    patchy streaky hazy focal subsegmental airspace disease enlarged enlargement possible possibly probable probably \
    questionable suspected may could might which represent representing reflecting pneumonia";

/// A denial reaches to the end of its clause. What it denies is not affirmed, and so may be anything.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    let end = r"(?:[.;:]|$|\b(?:but|however|although|except|other than|besides|aside|apart|there|with|and)\b|, (?:mild|moderate|severe|minimal)\w*)";
    Regex::new(&format!(r"\b(?:no|without|free of|clear of|negative for)\b.*?({end})")).expect("the pattern is valid")
});

/// Whether `text` affirms nothing but normality or, if it `states_a_finding`, that finding. Such a sentence gets no room for
/// denials in other words: "no acute disease" beside one finding may contradict the next.
pub(crate) fn covers(text: &str, states_a_finding: bool) -> bool {
    let text = text.to_lowercase().replace('\n', " ");
    let (affirmed, own) =
        if states_a_finding { (text.into(), OF_A_FINDING) } else { (DENIAL.replace_all(&text, " $1"), OF_NORMALITY) };
    let known = || ANYWHERE.split(' ').chain(own.split(' ')).chain(scoring::COMPARISON_WORDS.iter().copied());
    let mut words = affirmed.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
    words.all(|word| known().any(|known| known == word))
}
