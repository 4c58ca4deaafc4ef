//! What a decoder learns from: the pieces of written reports, and every other piece in its plain wording.

use std::sync::LazyLock;

use clinical::Finding;
use language::Report;
use regex::Regex;

use crate::entry::every_entry;
use crate::{Heart, Piece, RATIO, Reported, pruned};

/// A measured ratio, what de-identification leaves in the place of a word, and a list's number.
static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [r"((?:cardiothoracic ratio|\bctr)[ :a-z]{0,8}?)0[.,]\d+", r"\bx{3,}\b|_{3,}|\[", r"^\d{1,2}[.)] +"]
        .map(|pattern| Regex::new(&format!("(?i-u){pattern}")).expect("the patterns are valid"))
});

/// A written report as the pieces that would prompt it, each with its text, for a model that `knows` these findings.
/// A sentence that no piece would admit, such as one with two findings or a tube, is left out: a decoder that learned
/// it would only be refused. So is one with a word blacked out.
pub fn pieces_of(report: &Report, knows: &[Finding]) -> Vec<(Piece, String)> {
    let [ratio, redaction, list_number] = &*PATTERNS;
    let (reported, planned) =
        (Reported::read(&format!("{}\n\n{}", report.findings, report.impression)), crate::findings(knows));
    let absent: Vec<_> = planned.iter().copied().filter(|&finding| reported.described(finding).is_none()).collect();
    let sentences = |section: &str| -> Vec<String> {
        let unmeasured = ratio.replace_all(section, format!("${{1}}{RATIO}"));
        let whole = language::sentences(&unmeasured).into_iter().filter(|sentence| !redaction.is_match(sentence));
        whole.map(|sentence| list_number.replace(sentence, "").replace("..", ".")).collect()
    };
    let stated = |sentence: &str| {
        Reported::read(sentence).stated.into_iter().find(|it| planned.contains(&it.finding)).map(pruned)
    };
    let (mut pieces, mut rest) = (Vec::new(), Vec::new());
    let remainder = Piece::rest(&planned, &absent);
    for sentence in sentences(&report.findings) {
        let heart = |heart| Piece::Heart { heart, measured: true };
        let kinds = match stated(&sentence) {
            Some(entry) if entry.finding == Finding::Cardiomegaly => vec![heart(Heart::Enlarged(entry.change))],
            Some(entry) => vec![Piece::Finding(entry)],
            None => vec![heart(Heart::Normal), heart(Heart::Unjudged)],
        };
        match kinds.into_iter().find(|piece| piece.admits(&sentence, &absent)) {
            Some(piece) => pieces.push((piece, sentence)),
            None => rest.extend(remainder.admits(&sentence, &absent).then_some(sentence)),
        }
    }
    pieces.extend((!report.findings.trim().is_empty()).then(|| (remainder, rest.join(" "))));

    let impression = sentences(&report.impression);
    for sentence in &impression {
        let summaries = stated(sentence).into_iter();
        let mut summaries =
            summaries.flat_map(|entry| [false, true].map(|pneumonia| Piece::Summary { entry, pneumonia }));
        pieces.extend(summaries.find(|piece| piece.admits(sentence, &absent)).map(|piece| (piece, sentence.clone())));
    }
    let (conclusion, text) = (Piece::Conclusion, impression.join(" "));
    let is_normal =
        reported.stated.iter().all(|it| !it.is_present() || it.finding.row().gravity == clinical::Gravity::Incidental);
    pieces.extend((is_normal && absent == planned && conclusion.admits(&text, &absent)).then_some((conclusion, text)));
    pieces
}

/// Every piece that the plans of a model that `knows` these findings can fall into, kind by kind.
pub fn every_piece(knows: &[Finding]) -> Vec<Vec<Piece>> {
    let mut kinds = Vec::new();
    for finding in crate::findings(knows) {
        let entries = every_entry(finding);
        let mut summaries = Vec::new();
        for &entry in &entries {
            let causes = [Some(false), (finding == Finding::Opacity && entry.is_present()).then_some(true)];
            let pieces = causes.into_iter().flatten().map(|pneumonia| Piece::Summary { entry, pneumonia });
            summaries.extend(pieces);
        }
        kinds.push(summaries);
        kinds.extend((finding != Finding::Cardiomegaly).then(|| entries.into_iter().map(Piece::Finding).collect()));
    }
    let hearts = every_entry(Finding::Cardiomegaly).into_iter().map(|entry| Heart::Enlarged(entry.change));
    let hearts =
        hearts.chain([Heart::Normal]).flat_map(|heart| [true, false].map(|measured| Piece::Heart { heart, measured }));
    kinds.push(hearts.chain([Piece::Heart { heart: Heart::Unjudged, measured: true }]).collect());
    let deniable = crate::piece::deniable();
    let subset =
        |set: usize| deniable.iter().zip(0..).filter(|(_, bit)| set >> bit & 1 == 1).map(|(it, _)| *it).collect();
    kinds.push((0..1 << deniable.len()).map(|set| Piece::Rest { undeniable: subset(set) }).collect());
    kinds.push(vec![Piece::Conclusion]);
    kinds
}
