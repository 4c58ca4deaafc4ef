//! Reads report text into a plan's terms. The same reading teaches the decoder, checks its sentences, and tells what a
//! prior's report described.

use std::sync::LazyLock;

use dataset::{Finding, Report, Side, Zone};
use regex::{Regex, RegexBuilder};
use scoring::Change;

use crate::piece::invents;
use crate::{Entry, Extent, Heart, Piece, RATIO, Span};

struct Cues {
    zones: [Regex; 3],
    small: Regex,
    large: Regex,
    hedge: Regex,
    /// What follows is a cause that is offered for a finding, and does not hedge the finding itself.
    cause: Regex,
    clear_lungs: Regex,
    normal_heart: Regex,
    otherwise: Regex,
    ratio: Regex,
    list_number: Regex,
    /// What de-identification leaves in the place of a word.
    redaction: Regex,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let compile = |pattern: &str| {
        RegexBuilder::new(pattern).case_insensitive(true).unicode(false).build().expect("the cues are valid")
    };
    let words = |choices: &str| compile(&format!(r"\b(?:{choices})\b"));
    Cues {
        zones: [r"upper|\w*apical|apex|apices", r"middle|mid\w*|lingula\w*", r"lower|bases?|\w*basal|\w*basilar"]
            .map(words),
        small: words("small|tiny|trace|minimal|faint"),
        large: words("large|massive|dense"),
        hedge: words(r"possibl\w+|probabl\w+|questionable|suspected|may|could|might"),
        cause: words("which|representing|reflecting"),
        clear_lungs: words(r"lungs?(?: fields)?(?: [a-z-]+){0,5}? clear|clear lungs?"),
        normal_heart: words(
            r"normal(?:[ -]sized?)? (?:heart|cardiac)|cardio[ -]?\w+ (?:silhouettes?|contours?)(?: \w+){0,6} (?:normal|unremarkable)",
        ),
        otherwise: words("otherwise|remaining|rest|right|left|not"),
        ratio: compile(r"((?:cardiothoracic ratio|\bctr)[ :a-z]{0,8}?)0[.,]\d+"),
        list_number: compile(r"^\d{1,2}[.)] +"),
        redaction: compile(r"\bx{3,}\b|_{3,}|\["),
    }
});

/// What one phrase says of one finding.
pub(crate) struct Claim {
    entry: Entry,
    present: bool,
}

impl Claim {
    /// Its entry, if it says that the finding is there or has resolved.
    pub fn stated(&self) -> Option<Entry> {
        (self.present || self.entry.change == Some(Change::Resolved)).then_some(self.entry)
    }

    pub fn denied(&self) -> Option<Finding> {
        self.stated().is_none().then_some(self.entry.finding)
    }
}

pub(crate) fn claims(text: &str) -> Vec<Claim> {
    let unwrapped = |sentence: &str| sentence.split_whitespace().collect::<Vec<_>>().join(" ");
    scoring::sentences(text).into_iter().flat_map(|sentence| claims_of_sentence(&unwrapped(sentence))).collect()
}

fn claims_of_sentence(sentence: &str) -> Vec<Claim> {
    let own_words = CUES.cause.split(sentence).next().unwrap_or(sentence);
    let zones: Vec<_> = Zone::ALL.into_iter().zip(&CUES.zones).filter(|(_, cue)| cue.is_match(sentence)).collect();
    let extents = [(Extent::Large, &CUES.large), (Extent::Small, &CUES.small)];
    let claim = |statement: scoring::Statement| Claim {
        present: statement.present,
        entry: Entry {
            finding: statement.finding.on_film(),
            side: statement.side,
            zone: zones.first().zip(zones.last()).and_then(|(first, last)| Span::new(first.0, last.0)),
            extent: extents.iter().find(|(_, cue)| cue.is_match(sentence)).map(|(extent, _)| *extent),
            change: statement.change,
            hedged: CUES.hedge.is_match(own_words),
        },
    };
    let mut claims: Vec<Claim> = scoring::every_statement(own_words).into_iter().map(claim).collect();
    // "Opacity, which may be pneumonia" is one claim, but "which may be atelectasis" adds another.
    let named: Vec<_> = claims.iter().filter(|claim| claim.present).map(|claim| claim.entry.finding).collect();
    let gone = |claim: &Claim| claim.entry.change == Some(Change::Resolved);
    if own_words.len() < sentence.len() {
        let whole: Vec<_> = scoring::every_statement(sentence).into_iter().map(claim).collect();
        match whole.iter().any(gone) {
            true => claims = whole,
            false => claims.extend(whole.into_iter().filter(|claim| !named.contains(&claim.entry.finding))),
        }
    }
    if CUES.clear_lungs.is_match(sentence) && !CUES.otherwise.is_match(sentence) {
        let in_lungs = [Finding::Opacity, Finding::Edema, Finding::Atelectasis];
        claims.extend(in_lungs.map(|finding| Claim { entry: Entry::of(finding), present: false }));
    }
    if CUES.normal_heart.is_match(sentence) {
        claims.push(Claim { entry: Entry::of(Finding::Cardiomegaly), present: false });
    }
    claims
}

/// What a signed report says of its study.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reported {
    described: Vec<Entry>,
    denied: Vec<Finding>,
}

impl Reported {
    /// A finding that is affirmed anywhere is described.
    pub fn read(text: &str) -> Reported {
        let mut reported = Reported::default();
        for Claim { entry, present } in claims(text) {
            match reported.described.iter_mut().find(|known| known.finding == entry.finding) {
                _ if !present => reported.denied.push(entry.finding),
                Some(known) => {
                    known.side = known.side.into_iter().chain(entry.side).reduce(Side::joined);
                    known.zone = known.zone.filter(|_| entry.zone.is_none() || entry.zone == known.zone);
                }
                None => reported.described.push(Entry { change: None, ..entry }),
            }
        }
        reported
    }

    /// From labels, which deny whatever they leave out.
    pub fn of_labels(shows: impl Fn(Finding) -> bool) -> Reported {
        let (shown, denied): (Vec<_>, _) = crate::GRAVEST_FIRST.into_iter().partition(|&finding| shows(finding));
        Reported { described: shown.into_iter().map(Entry::of).collect(), denied }
    }

    pub fn described(&self, finding: Finding) -> Option<Entry> {
        self.described.iter().copied().find(|entry| entry.finding == finding)
    }

    pub fn denies(&self, finding: Finding) -> bool {
        self.denied.contains(&finding) && self.described(finding).is_none()
    }
}

/// A written report as the pieces that would prompt it, each with its text. A sentence that no piece would admit, such as
/// one with two findings or a tube, is left out: a decoder that learned it would only be refused. So is one with a word
/// blacked out.
pub fn pieces_of(report: &Report) -> Vec<(Piece, String)> {
    let reported = Reported::read(&format!("{}\n\n{}", report.findings, report.impression));
    let is_shown = |finding| reported.described(finding).is_some();
    let absent: Vec<_> = crate::GRAVEST_FIRST.into_iter().filter(|&finding| !is_shown(finding)).collect();
    let sentences = |section: &str| -> Vec<String> {
        let unmeasured = CUES.ratio.replace_all(section, format!("${{1}}{RATIO}"));
        let whole = scoring::sentences(&unmeasured).into_iter().filter(|sentence| !CUES.redaction.is_match(sentence));
        whole.map(|sentence| CUES.list_number.replace(sentence, "").replace("..", ".")).collect()
    };
    let stated = |sentence: &str| claims(sentence).iter().find_map(Claim::stated).map(Entry::pruned);
    let (mut pieces, mut rest) = (Vec::new(), Vec::new());
    let remainder = Piece::rest(is_shown);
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
        let summaries = stated(sentence)
            .into_iter()
            .flat_map(|entry| [false, true].map(|pneumonia| Piece::Summary { entry, pneumonia }));
        pieces.extend(
            summaries.into_iter().find(|piece| piece.admits(sentence, &absent)).map(|piece| (piece, sentence.clone())),
        );
    }
    let (conclusion, text) = (Piece::Conclusion { settled: true }, impression.join(" "));
    let is_normal = reported.described.is_empty() && !invents(&report.findings.replace(char::is_numeric, ""));
    pieces.extend((is_normal && conclusion.admits(&text, &absent)).then_some((conclusion, text)));
    pieces
}

/// Whether `sentence` is one of the `earlier` ones, or names findings that they have all named.
pub fn repeats(sentence: &str, earlier: &[String]) -> bool {
    let named = |text: &str| scoring::every_statement(text).into_iter().map(|statement| statement.finding);
    let (own, known): (Vec<_>, Vec<_>) = (named(sentence).collect(), earlier.iter().flat_map(|it| named(it)).collect());
    earlier.iter().any(|it| it == sentence) || !own.is_empty() && own.iter().all(|finding| known.contains(finding))
}
