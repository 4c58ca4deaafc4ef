//! The model's worst cases, as pictures with its outline beside the reference.

use std::collections::{HashMap, HashSet};

use clinical::{Finding, Progression};
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{FilterType, resize};
use maud::{Markup, html};
use scoring::{capitalised, in_words};
use sight::{Polygon, dice, filled};

use super::data_url;
use crate::feature_cache::picture;
use crate::predictions::{Answer, Film, Said, Sample};
use crate::{Predictions, Result, Results};

/// Of each kind of mistake.
const MOST_SHOWN: usize = 8;
const LONG_SIDE: u32 = 512;
const JPEG_QUALITY: u8 = 80;
/// Outlines are compared at this many points a side.
const GRID: usize = 64;
/// Outlines with a smaller Dice coefficient count as a mistake.
const POOR_OVERLAP: f64 = 0.5;

/// The gravest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kind {
    Denied,
    Missed,
    FalseAlarm,
    Misplaced,
}

struct Mistake<'a> {
    /// The sample's place among the predictions.
    number: usize,
    sample: &'a Sample,
    label: &'a str,
    answer: &'a Answer,
    /// What the former model said of the same.
    former: Option<(&'a Sample, &'a Answer)>,
    kind: Kind,
    /// From 0 to 1, among those of its kind.
    severity: f64,
}

pub fn section(results: &Results) -> Result<Markup> {
    let (all, mut shown, mut groups) = (mistakes(results), HashSet::new(), Vec::new());
    let of_courses = all.first().is_some_and(|mistake| mistake.sample.course.is_some());
    for kind in [Kind::Denied, Kind::Missed, Kind::FalseAlarm, Kind::Misplaced] {
        let own: Vec<_> = all.iter().filter(|mistake| mistake.kind == kind).collect();
        let chosen = worst_first(&own).into_iter().filter(|it| shown.insert(it.number)).take(MOST_SHOWN);
        let figures = chosen.map(figure).collect::<Result<Vec<_>>>()?;
        groups.extend((!own.is_empty()).then_some((kind.heading(of_courses), own.len(), figures)));
    }
    Ok(html! {
        @if !groups.is_empty() {
            h2 { "The worst cases" }
            p.quiet {
                @if results.new.runs.len() > 1 { "These are the first seed's. " }
                @if results.former.is_some() { "Mistakes that the former model did not make come first. " }
                @if of_courses { "The prior is on the left. " } @else { "Each film is shown once. " }
                "The reference can be wrong too. "
                span.key.reference {} "Reference " @if !of_courses { span.key.said {} "Model" }
            }
            @for (heading, count, figures) in groups {
                h3 { (heading) " " small { (figures.len()) " of " (count) " shown" } }
                .cases.pairs[of_courses] { @for figure in figures { (figure) } }
            }
        }
    })
}

impl Kind {
    fn heading(self, of_courses: bool) -> &'static str {
        match (self, of_courses) {
            (Kind::Denied, false) => "Denied, or called normal, although it is there",
            (Kind::Missed, false) => "Missed",
            (Kind::FalseAlarm, false) => "False alarms",
            (Kind::Denied, true) => "Changes given the wrong direction",
            (Kind::Missed, true) => "Changes that were missed",
            (Kind::FalseAlarm, true) => "Changes stated wrongly",
            (Kind::Misplaced, _) => "Found, but poorly outlined",
        }
    }
}

/// With how grave it is. `None` if the answer is right, or the truth unknown.
fn judged(sample: &Sample, label: &str, answer: &Answer) -> Option<(Kind, f64)> {
    // To miss that a finding is stable is to state a change, or to say nothing.
    if sample.course.is_some() && label == Progression::Stable.name() {
        return None;
    }
    let probability = answer.probability.map_or(0.5, f64::from);
    match (answer.truth?, answer.said) {
        (true, Said::Denied) => Some((Kind::Denied, 1.0 - probability)),
        (true, Said::Nothing) if sample.reassures => Some((Kind::Denied, 1.0 - probability)),
        (true, Said::Nothing) => Some((Kind::Missed, 1.0 - probability)),
        (false, Said::Stated) => Some((Kind::FalseAlarm, probability)),
        (true, Said::Stated) => {
            let both = [&answer.outlines, &reference(&sample.film, label)]
                .map(|it| (!it.is_empty()).then(|| filled(it, [GRID; 2])));
            let overlap = dice(both[0].as_ref()?, both[1].as_ref()?);
            (overlap < POOR_OVERLAP).then_some((Kind::Misplaced, 1.0 - overlap))
        }
        (false, _) => None,
    }
}

fn key(sample: &Sample) -> (&str, Option<(&str, Finding)>) {
    (&sample.film.study, sample.course.as_ref().map(|(prior, finding)| (prior.study.as_str(), *finding)))
}

fn mistakes(results: &Results) -> Vec<Mistake<'_>> {
    let (Predictions { labels, samples, .. }, before) =
        (results.predictions(), results.former.as_ref().map(|it| &it.runs[0]));
    let former_samples: HashMap<_, _> = before.iter().flat_map(|it| &it.samples).map(|it| (key(it), it)).collect();
    let mut mistakes = Vec::new();
    for (at, label) in labels.iter().enumerate() {
        let former_at = before.and_then(|before| before.labels.iter().position(|it| it == label));
        for (number, sample) in samples.iter().enumerate() {
            let answer = &sample.answers[at];
            let Some((kind, severity)) = judged(sample, label, answer) else { continue };
            let former = former_samples.get(&key(sample)).zip(former_at).map(|(&it, at)| (it, &it.answers[at]));
            mistakes.push(Mistake { number, sample, label, answer, former, kind, severity });
        }
    }
    mistakes
}

/// New mistakes come before old ones. Among each, the findings take turns, so that one cannot fill the page.
fn worst_first<'a>(mistakes: &[&'a Mistake<'a>]) -> Vec<&'a Mistake<'a>> {
    let mut sorted = mistakes.to_vec();
    sorted.sort_by(|one, other| other.severity.total_cmp(&one.severity));
    let mut turns = HashMap::new();
    let mut ranked = Vec::from_iter(sorted.into_iter().map(|mistake| {
        let was_made = mistake.former.and_then(|(sample, answer)| judged(sample, mistake.label, answer));
        let is_old = was_made.is_some_and(|(kind, _)| kind <= mistake.kind);
        let turn = turns.entry((is_old, mistake.label)).and_modify(|turn| *turn += 1).or_insert(0);
        ((is_old, *turn), mistake)
    }));
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, mistake)| mistake).collect()
}

fn figure(&Mistake { sample, label, answer, former, .. }: &Mistake) -> Result<Markup> {
    let finding = sample.course.as_ref().map_or(label, |(_, finding)| finding.name());
    let prior = sample.course.as_ref().map(|(prior, _)| film(prior, finding, &[])).transpose()?;
    let current = film(&sample.film, finding, &answer.outlines)?;
    let truth = match &sample.course {
        Some(_) => course(sample, |answer| answer.truth == Some(true)),
        None if answer.truth == Some(true) => "present",
        None => "absent",
    };
    Ok(html! {
        figure {
            .films { @if let Some(prior) = prior { (prior) } (current) }
            figcaption {
                b { (capitalised(&in_words(finding))) }
                dl {
                    dt { "Reference" } dd { (truth) }
                    dt { "Model" } dd { (said(sample, answer)) }
                    @if let Some((sample, answer)) = former { dt { "Former" } dd { (said(sample, answer)) } }
                }
                small { @if let Some((prior, _)) = &sample.course { (prior.study) " → " } (sample.film.study) }
                @if let Some([report, draft]) = &sample.texts {
                    details { summary { "Report and draft" } p { b { "Report: " } (report) } p { b { "Draft: " } (draft) } }
                }
            }
        }
    })
}

/// The course whose answer `holds`.
fn course(sample: &Sample, holds: impl Fn(&Answer) -> bool) -> &'static str {
    sample.answers.iter().position(holds).map_or("not stated", |at| Progression::ALL[at].name())
}

fn said(sample: &Sample, answer: &Answer) -> String {
    let words = match answer.said {
        _ if sample.course.is_some() => return course(sample, |answer| answer.said == Said::Stated).to_owned(),
        Said::Stated => "stated",
        _ if sample.reassures => "called normal",
        Said::Denied => "denied",
        Said::Nothing => "not stated",
    };
    answer.probability.map_or(words.to_owned(), |probability| format!("{words} ({:.0}%)", 100.0 * probability))
}

fn reference(film: &Film, finding: &str) -> Vec<Polygon> {
    film.regions.iter().filter(|region| region.has_label(finding)).map(|region| region.polygon()).collect()
}

fn film(film: &Film, finding: &str, outlines: &[Polygon]) -> Result<Markup> {
    let (whole, mut jpeg) = (picture(&film.image)?, Vec::new());
    let scale = (f64::from(LONG_SIDE) / f64::from(whole.width().max(whole.height()))).min(1.0);
    let [width, height] = [whole.width(), whole.height()].map(|side| ((f64::from(side) * scale) as u32).max(1));
    JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY)
        .encode_image(&resize(&whole, width, height, FilterType::Triangle))
        .map_err(std::io::Error::other)
        .map_err(nn::Error::file(&film.image))?;
    let points = |polygon: &Polygon| {
        let point = |[x, y]: &[f32; 2]| format!("{:.1},{:.1}", x * width as f32, y * height as f32);
        polygon.iter().map(point).collect::<Vec<_>>().join(" ")
    };
    Ok(html! {
        svg viewBox={ "0 0 " (width) " " (height) } role="img" aria-label={ "Film of study " (film.study) } {
            image href=(data_url("image/jpeg", &jpeg)) width=(width) height=(height) {}
            @for polygon in &reference(film, finding) { polygon.reference points=(points(polygon)) {} }
            @for polygon in outlines { polygon.said points=(points(polygon)) {} }
        }
    })
}
