//! A plain wording for every piece. It is what a decoder learns from where there are no written reports, and what keeps
//! it able to word the findings that a site's own reports lack.

use dataset::{Finding, Side};
use scoring::Change;

use crate::{Entry, Extent, GRAVEST_FIRST, Heart, Piece, RATIO, Span};

impl Piece {
    pub fn plain_wording(&self) -> String {
        match *self {
            Piece::Finding(entry) => stated(entry, &in_full(entry)),
            Piece::Summary { entry, pneumonia } => summarised(entry, pneumonia),
            Piece::Heart { heart, measured } => {
                let (size, change) = match heart {
                    Heart::Normal => (Some("heart size is normal"), None),
                    Heart::Enlarged(change) => (Some("the heart is enlarged"), change),
                    Heart::Unjudged => (None, None),
                };
                let (change, ratio) =
                    (change.map(|it| change_word(Finding::Cardiomegaly, it)), format!("cardiothoracic ratio {RATIO}"));
                sentence(
                    &[size, change, measured.then_some(&ratio)].into_iter().flatten().collect::<Vec<_>>().join(", "),
                )
            }
            Piece::Rest { ref undeniable } => {
                let is_deniable = |finding: &Finding| !undeniable.contains(finding);
                let clear = [Finding::Opacity, Finding::Edema, Finding::Atelectasis].iter().all(is_deniable);
                let pleura: Vec<_> =
                    [Finding::Effusion, Finding::Pneumothorax].into_iter().filter(is_deniable).map(term).collect();
                let pleura = (!pleura.is_empty()).then(|| format!("No {}.", pleura.join(" or ")));
                clear.then(|| "The lungs are clear.".to_owned()).into_iter().chain(pleura).collect::<Vec<_>>().join(" ")
            }
            Piece::Conclusion { settled: true } => "No acute cardiopulmonary abnormality.".into(),
            Piece::Conclusion { settled: false } => "No definite acute abnormality.".into(),
        }
    }

    /// Every piece that a plan can fall into, kind by kind.
    pub fn every_kind() -> Vec<Vec<Piece>> {
        let mut kinds = Vec::new();
        for finding in GRAVEST_FIRST {
            let entries = every_entry(finding);
            let mut summaries = Vec::new();
            for entry in entries.iter().map(|entry| entry.in_brief()).filter(|entry| entries.contains(entry)) {
                let causes = [Some(false), (finding == Finding::Opacity && entry.is_present()).then_some(true)];
                let pieces = causes.into_iter().flatten().map(|pneumonia| Piece::Summary { entry, pneumonia });
                summaries.extend(pieces.filter(|piece| !summaries.contains(piece)).collect::<Vec<_>>());
            }
            kinds.push(summaries);
            kinds.extend((finding != Finding::Cardiomegaly).then(|| entries.into_iter().map(Piece::Finding).collect()));
        }
        let hearts = every_entry(Finding::Cardiomegaly).into_iter().map(|entry| Heart::Enlarged(entry.change));
        let hearts = hearts
            .chain([Heart::Normal])
            .flat_map(|heart| [true, false].map(|measured| Piece::Heart { heart, measured }));
        kinds.push(hearts.chain([Piece::Heart { heart: Heart::Unjudged, measured: true }]).collect());
        let rest = |set: usize| {
            Piece::rest(|finding| {
                GRAVEST_FIRST.iter().enumerate().any(|(bit, it)| *it == finding && set >> bit & 1 == 1)
            })
        };
        kinds.push((0..1 << (GRAVEST_FIRST.len() - 1)).map(rest).collect());
        kinds.push([true, false].map(|settled| Piece::Conclusion { settled }).into());
        kinds
    }
}

fn every_entry(finding: Finding) -> Vec<Entry> {
    fn or_unknown<T>(values: impl IntoIterator<Item = T>) -> impl Iterator<Item = Option<T>> {
        values.into_iter().map(Some).chain([None])
    }
    // A heart that is no longer enlarged is simply called normal.
    let changes = Change::ALL.into_iter().filter(|&it| finding != Finding::Cardiomegaly || it != Change::Resolved);
    let mut entries = Vec::new();
    for (side, zone) in or_unknown(Side::ALL).flat_map(|side| or_unknown(Span::all()).map(move |zone| (side, zone))) {
        for (extent, change) in or_unknown([Extent::Small, Extent::Large])
            .flat_map(|it| or_unknown(changes.clone()).map(move |change| (it, change)))
        {
            for hedged in [false, finding == Finding::Pneumothorax] {
                let entry = Entry { finding, side, zone, extent, change, hedged }.pruned();
                entries.extend((!entries.contains(&entry)).then_some(entry));
            }
        }
    }
    entries
}

fn term(finding: Finding) -> &'static str {
    match finding {
        Finding::Edema => "pulmonary edema",
        Finding::Effusion => "pleural effusion",
        other => other.name(),
    }
}

fn is_in_lung(finding: Finding) -> bool {
    matches!(finding, Finding::Opacity | Finding::Atelectasis)
}

fn joined<const N: usize>(words: [Option<&str>; N]) -> String {
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn grade(entry: Entry) -> Option<&'static str> {
    entry.extent.map(|extent| match (entry.finding, extent) {
        (Finding::Opacity, Extent::Small) => "faint",
        (Finding::Opacity, Extent::Large) => "dense",
        (_, Extent::Small) => "small",
        (_, Extent::Large) => "large",
    })
}

/// "Small left pleural effusion", "right lung opacity".
fn in_brief(entry: Entry) -> String {
    let side = entry.side.map(|side| if side == Side::Both { "bilateral" } else { side.name() });
    let lung = (entry.finding == Finding::Opacity).then_some("lung");
    let term = match (entry.finding, entry.side) {
        (Finding::Effusion, Some(Side::Both)) if entry.is_present() => "pleural effusions",
        (finding, _) => term(finding),
    };
    joined([entry.hedged.then_some("possible"), grade(entry), side, lung, Some(term)])
}

/// "Dense opacity in the right upper zone".
fn in_full(entry: Entry) -> String {
    let place = match (entry.side.filter(|_| is_in_lung(entry.finding)), entry.zone) {
        (None, _) => return in_brief(entry),
        (Some(Side::Both), Some(zone)) if zone.single().is_none() => format!("in the {zone} zones of both lungs"),
        (Some(Side::Both), Some(zone)) => format!("in both {zone} zones"),
        (Some(Side::Both), None) => "in both lungs".to_owned(),
        (Some(side), Some(zone)) if zone.single().is_none() => format!("in the {side} {zone} zones"),
        (Some(side), Some(zone)) => format!("in the {side} {zone} zone"),
        (Some(side), None) => format!("in the {side} lung"),
    };
    joined([entry.hedged.then_some("possible"), grade(entry), Some(term(entry.finding)), Some(&place)])
}

fn change_word(finding: Finding, change: Change) -> &'static str {
    match (change, matches!(finding, Finding::Effusion | Finding::Pneumothorax)) {
        (Change::Worsened, true) => "larger",
        (Change::Worsened, false) => "increased",
        (Change::Improved, true) => "smaller",
        (Change::Improved, false) => "decreased",
        (other, _) => other.name(),
    }
}

fn stated(entry: Entry, subject: &str) -> String {
    sentence(&match entry.change {
        None => subject.to_owned(),
        Some(Change::Resolved) => format!("the {subject} has resolved"),
        Some(change) => format!("{subject}, {}", change_word(entry.finding, change)),
    })
}

fn summarised(entry: Entry, pneumonia: bool) -> String {
    let course = entry.change.map(|change| match change {
        Change::Worsened => "worsening",
        Change::Improved => "improving",
        Change::Unchanged => "stable",
        other => other.name(),
    });
    sentence(&format!(
        "{}{}",
        joined([course, Some(&in_brief(entry))]),
        if pneumonia { ", which may be pneumonia" } else { "" }
    ))
}

fn sentence(phrase: &str) -> String {
    let mut letters = phrase.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
