//! The words that a drafted sentence may use. The reader knows only some findings, and a decoder that has learned from real
//! reports would write "Scoliosis." or "The bones are intact." of a patient in whom no model has looked at them. So whatever is
//! not listed here is refused.

use clinical::Finding;

use crate::Piece;

/// Grammar, places, and the plan's own findings, which the reader holds to the plan.
const ANYWHERE: &str = "a an the and or of in on at to is are be has have there with without no not within for as it than from \
    appear appears seen identified noted present demonstrated evident visible visualized evidence view radiograph study exam \
    examination film lung lungs pulmonary pleural heart cardiac cardio cardiothoracic silhouette silhouettes size sized ratio ctr \
    left right bilateral bilaterally both side sided upper middle mid lower zone zones lobe lobes base bases basal basilar \
    bibasilar apex apical lingula field fields chest opacity opacities consolidation consolidations infiltrate infiltrates edema \
    oedema effusion effusions atelectasis pneumothorax pneumothoraces cardiomegaly nodule nodules mass masses";
const OF_A_FINDING: &str = "small tiny trace minimal faint mild mildly slight slightly moderate moderately large massive dense \
    patchy streaky hazy focal subsegmental airspace disease enlarged enlargement possible possibly probable probably \
    questionable suspected may could might which represent representing reflecting pneumonia";
const OF_THE_HEART: &str =
    "normal normally limits unremarkable enlarged enlargement grossly appearance configuration contour";
const OF_A_DENIAL: &str =
    "focal airspace air space alveolar disease large definite suspicious free negative absent specifically";
const OF_CLEAR_LUNGS: &str = "clear grossly";
const OF_A_NORMAL_FILM: &str = "normal negative unremarkable acute active cardiopulmonary intrathoracic radiographic \
    abnormality abnormalities disease process finding findings x ray";

/// Whether `text` keeps to the words of its kind of `piece`. A finding's sentence gets no room for denials in other words:
/// "no acute disease" beside one finding may contradict the next.
pub(crate) fn covers(text: &str, piece: &Piece) -> bool {
    let own = match (piece.entry().map(|entry| Finding::row(entry.finding)), piece) {
        (Some(row), _) => [OF_A_FINDING, row.prose, row.plural.unwrap_or_default()].join(" "),
        (None, Piece::Heart { .. }) => OF_THE_HEART.to_owned(),
        (None, Piece::Conclusion) => OF_A_NORMAL_FILM.to_owned(),
        (None, _) if piece.has_clear_lungs() => [OF_A_DENIAL, OF_CLEAR_LUNGS].join(" "),
        (None, _) => OF_A_DENIAL.to_owned(),
    };
    let known = || ANYWHERE.split(' ').chain(own.split(' ')).chain(language::COMPARISON_WORDS.iter().copied());
    language::words(text).all(|word| known().any(|known| known.eq_ignore_ascii_case(&word)))
}
