//! Chooses what a model may learn from, and who is held out.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap, HashSet};

use archive::{ConfirmedVerdict, ReadersOutlines, Store, Teaching, TeachingStudy};
use dataset::{DataSet, Pair, Region, Split};
use inference::header_refusal;

use crate::measuring::measure;
use crate::timeline::{oldest_first, order};
use crate::{Image, ImageId, ModelRole, Status, Study, StudyId, TrainingData, Verdict, progression};

/// Patients with an example, in the order of `Split::ALL`.
const LEAST_PATIENTS: [u32; 3] = [8, 1, 1];

const ACCEPTED_WHOLE: &str = "only accepted whole";
const ADDENDED: &str = "amended by an addendum";
const NO_FRONTAL_CHEST: &str = "not of a frontal chest film";
const UNPLACED: &str = "not known to precede the next study";
const MERGED_ACROSS_SPLITS: &str = "of patients merged across the split";
const SHARED_PICTURE: &str = "of patients who share a picture with a held-out one";
const SYNTHETIC: &str = "of phantoms";

pub(super) struct Selection {
    role: ModelRole,
    accepted_whole: HashSet<StudyId>,
    store: Store,
    /// The last that was drawn on each image.
    ratios: HashMap<ImageId, f32>,
    outlines: HashMap<ImageId, Vec<ReadersOutlines>>,
    left_out: BTreeMap<&'static str, u32>,
}

/// One patient's rows of the data set. There is at least one study.
struct Rows {
    studies: Vec<dataset::Study>,
    pairs: Vec<Pair>,
    regions: Vec<Region>,
}

impl Selection {
    pub fn new(role: ModelRole, accepted_whole: HashSet<StudyId>, store: Store) -> Selection {
        Selection {
            role,
            accepted_whole,
            store,
            ratios: HashMap::new(),
            outlines: HashMap::new(),
            left_out: BTreeMap::new(),
        }
    }

    pub fn gather(
        mut self,
        Teaching { studies, images, verdicts, ratios, outlines }: Teaching,
    ) -> (DataSet, TrainingData) {
        for drawn in outlines.into_iter().filter(|_| self.role == ModelRole::Sight) {
            self.outlines.entry(drawn.image).or_default().push(drawn);
        }
        let details: HashMap<_, _> = images.iter().map(|image| (image.id, &image.details)).collect();
        let ratios = ratios.into_iter().filter_map(|ratio| {
            Some((ratio.image, measure(ratio.annotation, details.get(&ratio.image)?).ok()?.value? as f32))
        });
        self.ratios = ratios.collect();
        let best_images: HashMap<_, _> = images.iter().rev().map(|image| (image.study, image)).collect();
        let verdicts = verdicts.chunk_by(|one, other| one.current == other.current);
        let verdicts: HashMap<_, _> = verdicts.map(|verdicts| (verdicts[0].current, verdicts)).collect();
        let patients = studies.chunk_by(|one, other| one.study.patient == other.study.patient);
        let mut patients: Vec<Rows> = patients.filter_map(|it| self.rows(it, &best_images, &verdicts)).collect();

        if patients.iter().any(|rows| !rows.is_synthetic() && rows.examples(self.role) > 0) {
            self.leave_out(&mut patients, SYNTHETIC, Rows::is_synthetic);
        }
        let held_out = patients.iter().filter(|rows| rows.split() != Split::Train).flat_map(|rows| &rows.studies);
        let held_out: HashSet<_> = held_out.map(|study| study.image.clone()).collect();
        self.leave_out(&mut patients, SHARED_PICTURE, |rows| {
            rows.split() == Split::Train && rows.studies.iter().any(|study| held_out.contains(&study.image))
        });
        // A report without a pair still shows ProTrans what is absent, but there is nothing in it to score.
        patients.retain(|rows| rows.split() != Split::Test || rows.examples(self.role) > 0);

        let summary = self.summary(&patients);
        let mut set = DataSet::empty(DataSet::ARCHIVE.as_ref());
        for Rows { studies, pairs, regions } in patients {
            set.studies.extend(studies);
            set.pairs.extend(pairs);
            set.regions.extend(regions);
        }
        (set, summary)
    }

    fn rows(
        &mut self,
        studies: &[TeachingStudy],
        images: &HashMap<StudyId, &Image>,
        verdicts: &HashMap<StudyId, &[ConfirmedVerdict]>,
    ) -> Option<Rows> {
        let Some(split) = split_of(studies) else {
            studies.iter().for_each(|study| self.omit_report(study, MERGED_ACROSS_SPLITS));
            return None;
        };
        let series = self.series(studies, images);
        let mut rows = Rows { studies: Vec::new(), pairs: Vec::new(), regions: Vec::new() };
        for (&(study, image), place) in series.iter().zip(0..) {
            let Study { id, patient, details, .. } = &study.study;
            let [findings, impression] = self.report_of(study);
            rows.studies.push(dataset::Study {
                date: details.date,
                order: Some(place),
                findings,
                impression,
                split,
                synthetic: study.synthetic,
                signed_ratio: self.ratios.get(&image.id).copied(),
                ..dataset::Study::new(&patient.to_string(), &format!("@{id}"), self.store.path(&image.file))
            });
        }
        let ids: Vec<StudyId> = series.iter().map(|(study, _)| study.study.id).collect();
        for (current, id) in ids.iter().enumerate().skip(1) {
            let (earlier, verdicts) = (&ids[..current], verdicts.get(id).copied().unwrap_or_default());
            match self.role {
                ModelRole::Report => {}
                ModelRole::Sight => rows.add_presence(earlier, verdicts),
                ModelRole::Change | ModelRole::Caption => rows.add_changes(earlier, verdicts),
            }
        }
        for (place, (_, image)) in series.iter().enumerate() {
            self.outlines.get(&image.id).into_iter().flatten().for_each(|drawn| rows.add_outlines(place, drawn));
        }
        // Nothing reads a study that follows the last one with something to teach.
        let is_paired = |study: &dataset::Study| rows.pairs.iter().any(|pair| pair.current == study.study_id);
        let last = rows.studies.iter().rposition(|it| is_read(it) || is_paired(it))?;
        rows.studies.truncate(last + 1);
        Some(rows)
    }

    /// The frontal chest studies, oldest first, of which each is known to precede the next.
    fn series<'a>(
        &mut self,
        studies: &'a [TeachingStudy],
        images: &HashMap<StudyId, &'a Image>,
    ) -> Vec<(&'a TeachingStudy, &'a Image)> {
        let mut series = Vec::<(&TeachingStudy, &Image)>::new();
        for study in oldest_first(Vec::from_iter(studies), |it| &it.study).into_iter().rev() {
            let precedes = |(next, _): &(&TeachingStudy, _)| order(&study.study, &next.study) == Some(Ordering::Less);
            match images.get(&study.study.id).filter(|image| header_refusal(image).is_none()) {
                None => self.omit_report(study, NO_FRONTAL_CHEST),
                Some(_) if !series.last().is_none_or(precedes) => self.omit_report(study, UNPLACED),
                Some(image) => series.push((study, image)),
            }
        }
        series.reverse();
        series
    }

    /// Findings and Impression, or nothing if they may not be learned from.
    fn report_of(&mut self, study: &TeachingStudy) -> [String; 2] {
        // An addendum says that the signed text is wrong or incomplete, and no program can tell what it should have been.
        if study.study.status == Status::Addended {
            self.omit_report(study, ADDENDED);
        } else if self.accepted_whole.contains(&study.study.id) {
            self.omit_report(study, ACCEPTED_WHOLE);
        } else if let Some(report) = &study.report {
            return [&report.text.findings, &report.text.impression].map(|section| section.trim().to_owned());
        }
        Default::default()
    }

    fn omit_report(&mut self, study: &TeachingStudy, reason: &'static str) {
        *self.left_out.entry(reason).or_default() += u32::from(study.report.is_some());
    }

    fn leave_out(&mut self, patients: &mut Vec<Rows>, reason: &'static str, unfit: impl Fn(&Rows) -> bool) {
        let reports = patients.extract_if(.., |rows| unfit(rows)).map(|rows| rows.examples(ModelRole::Report));
        *self.left_out.entry(reason).or_default() += reports.sum::<u32>();
    }

    fn summary(&self, patients: &[Rows]) -> TrainingData {
        let teaching = || patients.iter().filter(|rows| rows.examples(self.role) > 0);
        let counts = Split::ALL.map(|split| teaching().filter(|rows| rows.split() == split).count() as u32);
        let left_out = self.left_out.iter().filter(|(_, count)| **count > 0);
        TrainingData {
            examples: teaching().map(|rows| rows.examples(self.role)).sum(),
            patients: counts,
            synthetic: teaching().any(Rows::is_synthetic),
            left_out: left_out.map(|(reason, count)| ((*reason).to_owned(), *count)).collect(),
            shortfall: shortfall(self.role, counts),
        }
    }
}

impl Rows {
    fn split(&self) -> Split {
        self.studies[0].split
    }

    fn is_synthetic(&self) -> bool {
        self.studies.iter().any(|study| study.synthetic)
    }

    fn examples(&self, role: ModelRole) -> u32 {
        let examples = match role {
            ModelRole::Report => self.studies.iter().filter(|study| study.has_report()).count(),
            ModelRole::Sight => self.studies.iter().filter(|study| is_read(study)).count(),
            ModelRole::Change | ModelRole::Caption => self.pairs.len(),
        };
        examples as u32
    }

    /// On which of its two films each verdict on the study that follows `earlier` puts a finding. One that improved may be gone,
    /// and one that worsened may be new.
    fn add_presence(&mut self, earlier: &[StudyId], verdicts: &[ConfirmedVerdict]) {
        for ConfirmedVerdict { prior, finding, verdict, .. } in verdicts {
            let prior = earlier.iter().position(|study| study == prior);
            let Some((prior, finding)) = prior.zip(finding.parse().ok()) else { continue };
            for (study, shown_by) in [(prior, Verdict::Improved), (earlier.len(), Verdict::Worsened)] {
                match *verdict {
                    Verdict::Absent => self.studies[study].ruled_out.push(finding),
                    verdict if [Verdict::Stable, shown_by].contains(&verdict) => {
                        self.studies[study].confirmed.push(finding)
                    }
                    _ => {}
                }
            }
        }
    }

    /// They overrule the report and any verdict, since the reader looked at that very finding on that very film.
    fn add_outlines(&mut self, study: usize, ReadersOutlines { finding: name, polygons, .. }: &ReadersOutlines) {
        let (study, Ok(finding)) = (&mut self.studies[study], name.parse()) else { return };
        [&mut study.ruled_out, &mut study.confirmed].into_iter().for_each(|list| list.retain(|&it| it != finding));
        if polygons.is_empty() { &mut study.ruled_out } else { &mut study.confirmed }.push(finding);
        self.regions.extend(polygons.iter().map(|polygon| Region::outlined(&study.study_id, name, polygon.clone())));
    }

    /// How the study that follows `earlier` changed: by the reader's verdicts, and where there is none, by what its
    /// report states, which is taken to be against the latest prior.
    fn add_changes(&mut self, earlier: &[StudyId], verdicts: &[ConfirmedVerdict]) {
        let current = earlier.len();
        let report = format!("{}\n{}", self.studies[current].findings, self.studies[current].impression);
        let stated = language::summary(&report).into_iter().filter(|it| it.finding.is_disease());
        let mut changes: BTreeMap<_, _> =
            stated.filter_map(|it| Some(((current - 1, it.finding), it.change?.progression()))).collect();
        for confirmed in verdicts {
            let prior = earlier.iter().position(|&study| study == confirmed.prior);
            let Some((prior, finding)) = prior.zip(confirmed.finding.parse().ok()) else { continue };
            changes.remove(&(prior, finding));
            changes.extend(progression(confirmed.verdict).map(|progression| ((prior, finding), progression)));
            if confirmed.verdict == Verdict::Absent {
                [prior, current].into_iter().for_each(|study| self.studies[study].ruled_out.push(finding));
            }
        }
        self.pairs.extend(changes.into_iter().map(|((prior, finding), progression)| {
            let [prior, current] = [prior, current].map(|study| self.studies[study].study_id.clone());
            Pair { prior, current, finding, progression, position: None }
        }));
    }
}

/// Whether a report, a verdict or an outline says what it shows.
fn is_read(study: &dataset::Study) -> bool {
    study.has_report() || !study.ruled_out.is_empty() || !study.confirmed.is_empty()
}

/// Each imported identity has its split for good. Someone merged from a training and a held-out identity has none: to
/// train on them would break that promise, and an earlier model may already know them.
fn split_of(studies: &[TeachingStudy]) -> Option<Split> {
    let own = |TeachingStudy { study, identifier, split, .. }: &TeachingStudy| {
        let stated = split.as_ref().and_then(|split| split.parse().ok());
        stated.unwrap_or_else(|| Split::of_patient(identifier.as_ref().unwrap_or(&study.details.uid)))
    };
    let (first, last) = studies.iter().map(own).min().zip(studies.iter().map(own).max())?;
    (first != Split::Train || last == Split::Train).then_some(first)
}

fn shortfall(role: ModelRole, patients: [u32; 3]) -> Option<String> {
    let ([train, val, test], [least_train, least_val, least_test]) = (patients, LEAST_PATIENTS);
    let (what, remedy) = match role {
        ModelRole::Report => ("a usable final report", "Sign or import more reports"),
        ModelRole::Sight => ("a usable final report, verdict or outline", "Sign or import more reports"),
        _ => ("a confirmed or reported change", "Confirm more verdicts, or import reports that compare"),
    };
    (train < least_train || val < least_val || test < least_test).then(|| {
        format!(
            "The archive has too little to learn from. Of its patients with {what}, {train} are for training, {val} for \
             validation and {test} for testing, and it takes {least_train}, {least_val} and {least_test}. {remedy}: about \
             30 patients are usually enough to start."
        )
    })
}
