//! The words that a drafted sentence may affirm. The reader knows only some findings, and a decoder that has learned from real
//! reports would write "Scoliosis." of a patient in whom no model has looked for it. So whatever is not listed here is refused.

use clinical::Finding;

/// Grammar, places, and the plan's own findings, which the reader holds to the plan.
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

/// Whether `text` affirms nothing but normality or, if it states a `finding`, that finding. Such a sentence gets no room for
/// denials in other words: "no acute disease" beside one finding may contradict the next.
pub(crate) fn covers(text: &str, finding: Option<Finding>) -> bool {
    let (words, own) = match finding.map(Finding::row) {
        Some(row) => {
            (language::words(text).collect(), [OF_A_FINDING, row.prose, row.plural.unwrap_or_default()].join(" "))
        }
        None => (language::affirmed_words(text), OF_NORMALITY.to_owned()),
    };
    let known = || ANYWHERE.split(' ').chain(own.split(' ')).chain(language::COMPARISON_WORDS.iter().copied());
    words.iter().all(|word| known().any(|known| known.eq_ignore_ascii_case(word)))
}
