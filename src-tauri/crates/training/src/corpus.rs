//! One or more data sets, as the trainer sees them: frontal studies in order, each with a report and labels.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use chrono::Datelike;
use clinical::{Entry, Finding, Progression};
use dataset::{DataSet, Pair, Projection, Region, Split, Study};
use imaging::Turn;
use language::{Report, compose_report};
use plan::{Geometry, Reported};
use rayon::prelude::*;

use crate::{Result, Workplace, entries};

pub struct Corpus {
    pub sets: Vec<Source>,
    /// Patient after patient, oldest first.
    pub cases: Vec<Case>,
    pub pairs: Vec<CasePair>,
}

pub struct Source {
    pub name: String,
    /// All of its studies are.
    pub synthetic: bool,
    /// Whether any report had to be composed from labels.
    pub composed: bool,
    /// Radiologists outlined and labelled its findings. The labels of any other set count as mined by software.
    pub outlined: bool,
    pub patients: Vec<Range<usize>>,
}

/// A frontal study.
pub struct Case {
    pub study: Study,
    /// The number of its data set.
    pub set: usize,
    /// How many of the cases just before this one are its patient's earlier studies.
    pub priors: usize,
    /// As written, or else composed from the labels. Empty if there is neither.
    pub report: Report,
    /// What the image shows: by its labels, or else by its report. `None` if there is neither.
    pub findings: Option<Vec<Finding>>,
    /// By finding: whether its data set's labels never name that, so that their silence on it means nothing.
    unlabelled: Unlabelled,
    /// Outlines and boxes, on the picture as it hangs.
    pub boxes: Vec<Region>,
    /// Takes boxes and masks, which are drawn on the stored grid, to the picture.
    pub turn: Turn,
}

type Unlabelled = [bool; Finding::ALL.len()];

/// Two cases, and the rows of `pairs.csv` about them.
pub struct CasePair {
    pub prior: usize,
    pub current: usize,
    pub rows: Vec<Pair>,
}

/// Some sorted cases of one data set.
pub struct Subset {
    pub set: usize,
    pub cases: Vec<usize>,
}

impl Subset {
    /// What an image-blind baseline may know: the data set's training cases or, if it has none, these.
    pub fn known_cases(&self, corpus: &Corpus) -> Vec<usize> {
        let training = corpus.training(self.set);
        if training.is_empty() { self.cases.clone() } else { training }
    }
}

impl Corpus {
    /// What is read in a large set is kept in the cache.
    pub fn open(sets: &[DataSet], place: Workplace) -> Result<Self> {
        let mut corpus = Self { sets: Vec::new(), cases: Vec::new(), pairs: Vec::new() };
        sets.iter().for_each(|set| corpus.add(set));
        // A case without labels has the findings of its report.
        let unread: Vec<_> =
            corpus.cases.iter_mut().filter(|case| case.findings.is_none() && case.has_report()).collect();
        let reports: Vec<_> = unread.iter().map(|case| paragraphs(&case.report)).collect();
        let read = || Ok(reports.par_iter().map(|report| reading(report)).collect::<Vec<_>>());
        for (case, findings) in
            unread.into_iter().zip(entries::of_texts(place.feature_cache, "findings", &reports, read)?)
        {
            case.findings = Some(findings);
        }
        Ok(corpus)
    }

    fn add(&mut self, set: &DataSet) {
        let mut boxes = HashMap::<&str, Vec<Region>>::new();
        for region in &set.regions {
            boxes.entry(&region.study_id).or_default().push(region.clone());
        }
        let synthetic = set.studies.iter().all(|study| study.synthetic);
        // An archive's readers outline a lesion here and there, and not all that they report.
        let (name, outlined) = (set.name.clone(), set.is_outlined() && set.name != DataSet::ARCHIVE);
        let unlabelled = unlabelled_in(set);
        let mut source = Source { name, synthetic, composed: false, outlined, patients: Vec::new() };
        let (timelines, first, number) = (set.timelines(None), self.cases.len(), self.sets.len());
        let patients: Vec<_> =
            timelines.par_iter().map(|timeline| cases_of(timeline, &boxes, number, &unlabelled)).collect();
        self.cases.reserve(set.studies.len());
        for cases in patients.into_iter().filter(|cases| !cases.is_empty()) {
            source.patients.push(self.cases.len()..self.cases.len() + cases.len());
            source.composed |= cases.iter().any(|case| !case.study.has_report() && !case.study.labels.is_empty());
            self.cases.extend(cases);
        }
        let index_of: HashMap<_, _> =
            self.cases[first..].iter().map(|it| it.study.study_id.as_str()).zip(first..).collect();
        let mut pair_of = HashMap::new();
        for row in &set.pairs {
            if let (Some(&prior), Some(&current)) =
                (index_of.get(row.prior.as_str()), index_of.get(row.current.as_str()))
            {
                let index = *pair_of.entry((prior, current)).or_insert_with(|| {
                    self.pairs.push(CasePair { prior, current, rows: Vec::new() });
                    self.pairs.len() - 1
                });
                self.pairs[index].rows.push(row.clone());
            }
        }
        self.sets.push(source);
    }

    /// The cases of one set's first `patients` patients in `split`; `None` is every split.
    pub fn select(&self, set: usize, split: Option<Split>, patients: usize) -> Vec<usize> {
        let wanted = |cases: &&Range<usize>| split.is_none_or(|split| self.cases[cases.start].study.split == split);
        self.sets[set].patients.iter().filter(wanted).take(patients).cloned().flatten().collect()
    }

    /// One set's training cases.
    pub fn training(&self, set: usize) -> Vec<usize> {
        self.select(set, Some(Split::Train), usize::MAX)
    }

    /// The cases of [`Self::select`] to score. Where some are real, the synthetic patients are left out.
    pub fn scored(&self, set: usize, split: Option<Split>, patients: usize) -> Vec<usize> {
        let all = self.select(set, split, patients);
        let timelines = all.chunk_by(|_, &next| self.cases[next].priors > 0);
        let real: Vec<_> = timelines.filter(|timeline| !self.any_synthetic(timeline)).flatten().copied().collect();
        if real.is_empty() { all } else { real }
    }

    pub fn is_outlined(&self, case: usize) -> bool {
        self.sets[self.cases[case].set].outlined
    }

    pub fn any_synthetic(&self, cases: &[usize]) -> bool {
        cases.iter().any(|&case| self.cases[case].study.synthetic)
    }

    /// Every set's training cases.
    pub fn training_cases(&self) -> Vec<usize> {
        (0..self.sets.len()).flat_map(|set| self.training(set)).collect()
    }

    /// The pairs whose current study is among the sorted `cases`.
    pub fn pairs_among<'a>(&'a self, cases: &'a [usize]) -> impl Iterator<Item = (usize, &'a CasePair)> {
        self.pairs.iter().enumerate().filter(|(_, pair)| cases.binary_search(&pair.current).is_ok())
    }

    /// Each of `cases` that has an earlier study, after the latest of those.
    pub fn follow_ups<'a>(&'a self, cases: &'a [usize]) -> impl Iterator<Item = [usize; 2]> {
        cases.iter().filter(|&&case| self.cases[case].priors > 0).map(|&case| [case - 1, case])
    }

    /// The finding and change of each training row of `subset`'s data set or, if it has none, of `subset` itself.
    pub fn known_rows(&self, subset: &Subset) -> Vec<(Finding, Progression)> {
        let known = subset.known_cases(self);
        self.pairs_among(&known).flat_map(|(_, pair)| &pair.rows).map(|row| (row.finding, row.progression)).collect()
    }
}

fn unlabelled_in(set: &DataSet) -> Unlabelled {
    let labels: HashSet<_> = set.studies.iter().flat_map(|study| &study.labels).flat_map(|it| it.split(',')).collect();
    let named: Vec<Finding> = labels.into_iter().filter_map(|label| label.parse().ok()).collect();
    Finding::ALL.map(|finding| !named.iter().any(|it| it.is_a(finding)))
}

/// One patient's. Those without labels have no findings yet.
fn cases_of(timeline: &[&Study], boxes: &HashMap<&str, Vec<Region>>, set: usize, unlabelled: &Unlabelled) -> Vec<Case> {
    let mut before = None::<Vec<Entry>>;
    let case = |(priors, &study): (usize, &&Study)| {
        let mut report = Report { findings: study.findings.clone(), impression: study.impression.clone() };
        let boxes = boxes.get(study.study_id.as_str()).cloned().unwrap_or_default();
        let drawn_on = (!boxes.is_empty() || study.mask.is_some()).then(|| imaging::read_file(&study.image));
        let turn = drawn_on.and_then(|bytes| bytes.ok()).map_or(Turn::NONE, |bytes| imaging::turn_of(&bytes));
        let boxes: Vec<_> = boxes.into_iter().map(|region| turned(region, turn)).collect();
        let labelled = (!study.labels.is_empty()).then(|| study.observed(&boxes));
        // A phantom's labels name all that it shows.
        let unlabelled = unlabelled.map(|never_named| never_named && labelled.is_some() && !study.synthetic);
        if let Some(observed) = labelled.as_ref().filter(|_| report == Report::default()) {
            report = compose_report(observed, before.as_deref());
            for denial in
                Finding::headline().filter(|&it| unlabelled[it as usize]).filter_map(|it| language::deny(&[it]))
            {
                report.findings = format!("{} ", report.findings).replace(&(denial + " "), "").trim_end().to_owned();
            }
        }
        let findings = labelled.as_ref().map(|observed| observed.iter().map(|it| it.finding).collect());
        before = labelled;
        Case { study: study.clone(), set, priors, report, findings, unlabelled, boxes, turn }
    };
    timeline.iter().filter(|study| is_frontal(study)).enumerate().map(case).collect()
}

fn reading(report: &str) -> Vec<Finding> {
    language::affirmed(report).into_iter().filter(|finding| finding.is_disease()).collect()
}

impl CasePair {
    pub fn cases(&self) -> [usize; 2] {
        [self.prior, self.current]
    }

    /// The rows on the five findings that every model judges.
    pub fn tracked_rows(&self) -> impl Iterator<Item = &Pair> {
        self.rows.iter().filter(|row| row.finding.row().ms_cxr_t.is_some())
    }
}

impl Case {
    pub fn patient(&self) -> &str {
        &self.study.patient_id
    }

    pub fn has_report(&self) -> bool {
        self.report != Report::default()
    }

    /// A data set gives no pixel spacing.
    pub fn geometry(&self) -> Geometry {
        Geometry {
            is_pa: self.study.view.as_deref().and_then(Projection::of) == Some(Projection::Pa),
            millimetres: None,
        }
    }

    pub fn day(&self) -> Option<i64> {
        self.study.date.map(|date| date.num_days_from_ce().into())
    }

    pub fn shows(&self, finding: Finding) -> Option<bool> {
        if self.study.unconfirmed.contains(&finding) {
            return None;
        }
        if self.study.ruled_out.contains(&finding) {
            return Some(false);
        }
        if self.study.confirmed.iter().any(|&it| it.is_a(finding)) {
            return Some(true);
        }
        let findings = self.findings.as_ref().filter(|_| !self.is_unlabelled_for(finding))?;
        Some(findings.iter().any(|it| it.is_a(finding)))
    }

    pub fn is_unlabelled_for(&self, finding: Finding) -> bool {
        self.unlabelled[finding as usize]
    }

    /// Whether it shows none of `findings`, as far as its data set labels them.
    pub fn is_clear_of(&self, findings: impl IntoIterator<Item = Finding>) -> bool {
        findings.into_iter().all(|it| self.shows(it).map_or(self.is_unlabelled_for(it), |shown| !shown))
    }

    /// Of a disease of the table, or of any other label, which reports are not read for.
    pub fn shows_label(&self, name: &str) -> Option<bool> {
        if name == sight::ABNORMAL {
            return self.findings.as_ref().map(|_| !self.is_normal());
        }
        let by_label = || (!self.study.labels.is_empty()).then(|| self.study.has_label(name));
        plan::listed(name).map_or_else(by_label, |finding| self.shows(finding))
    }

    /// Whether labels, a report or a verdict say anything of its findings.
    pub fn is_labelled(&self) -> bool {
        self.findings.is_some() || !self.study.ruled_out.is_empty() || !self.study.confirmed.is_empty()
    }

    /// Whether it is known to show nothing at all.
    pub fn is_normal(&self) -> bool {
        let is_blank = self.study.labels.is_empty() || Study::NORMAL_LABELS.iter().any(|it| self.study.has_label(it));
        is_blank
            && self.study.confirmed.is_empty()
            && self
                .findings
                .as_ref()
                .is_some_and(|findings| findings.iter().all(|it| it.row().gravity == clinical::Gravity::Incidental))
    }

    /// What its report says or, where that was composed, its labels.
    pub fn reported(&self) -> Option<Reported> {
        match self.study.has_report() {
            true => Some(Reported::read(&paragraphs(&self.report))),
            false => self.findings.as_ref().map(|_| Reported::of_labels(|finding| self.shows(finding) == Some(true))),
        }
    }

    pub fn boxes_of(&self, finding: Finding) -> Vec<&Region> {
        self.boxes_labelled(finding.name())
    }

    pub fn boxes_labelled(&self, name: &str) -> Vec<&Region> {
        self.boxes.iter().filter(|region| region.has_label(name)).collect()
    }
}

/// At most `most` of `cases`, evenly spaced.
pub fn spread(cases: &[usize], most: usize) -> Vec<usize> {
    cases.iter().copied().step_by(cases.len().div_ceil(most).max(1)).collect()
}

/// Sorted, and each once.
pub fn distinct(cases: impl IntoIterator<Item = usize>) -> Vec<usize> {
    BTreeSet::from_iter(cases).into_iter().collect()
}

pub fn whole_text(report: &Report) -> String {
    format!("{} {}", report.findings, report.impression).trim().to_owned()
}

/// For the reader, so that a denial with no full stop does not reach into the Impression.
fn paragraphs(report: &Report) -> String {
    format!("{}\n\n{}", report.findings, report.impression)
}

fn is_frontal(study: &Study) -> bool {
    study.view.as_deref().and_then(Projection::of) != Some(Projection::Lateral)
}

fn turned(region: Region, turn: Turn) -> Region {
    if turn == Turn::NONE {
        return region;
    }
    if region.is_outline() {
        let outline = region.outline.iter().map(|&point| turn.position(point)).collect();
        return Region::outlined(&region.study_id, &region.finding, outline);
    }
    let corners = [[region.x, region.y], [region.x + region.width, region.y + region.height]];
    let [[x, y], [far_x, far_y]] = corners.map(|corner| turn.position(corner));
    let [width, height] = turn.pair([region.width, region.height]);
    Region { x: x.min(far_x), y: y.min(far_y), width, height, ..region }
}
