//! Writes chosen patients out as a data set that does not say who they are.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use archive::{Addendum, Archive, CORRECTED_REPORT, Drawback, TOLD_TO};
use dataset::{DataSet, Pair};
use exchange::deidentify::{Alias, Identifiers, Scrubber, Visit, known_view};
use exchange::report::UNNAMED_AUTHOR;

use super::document;
use super::{SR, SR_BY};
use crate::blocking::blocking;
use crate::patients::identities;
use crate::pictures::with_file;
use crate::timeline::{Timeline, order};
use crate::wire::progression;
use crate::{Deidentified, DeidentifyRequest, Error, Exporter, LeftOut, PatientId, Result, TimelineEntry};

const BURNT_IN: &str = "The images were searched for burnt-in text, and what was found is blacked out. The search misses \
                        some faint text, so look at the images before you share them.";
const FREE_TEXT: &str = "Reports are free text, and what one tells of a life can point to a person without a name. Read \
                         studies.csv before you share it.";
const UNKNOWN_WORDS: &str = "Unknown words were kept, and with them any name or place that only a report's text holds.";
const WITHDRAWN: &str = "A rejection note has withdrawn this image, which may show someone else.";
const CAPTURE: &str =
    "It is a Secondary Capture beside a film, such as a dose page or a scanned form, and may show a name.";

impl Exporter {
    /// The folder appears whole or not at all.
    pub async fn export_deidentified(&self, request: &DeidentifyRequest) -> Result<Deidentified> {
        let folder = std::path::absolute(&request.folder).map_err(Error::at(&request.folder))?;
        let is_free = !folder.exists() || fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none());
        let Some(parent) = folder.parent().filter(|_| is_free) else {
            return Err(Error::Invalid(format!("{folder:?} is not empty. Name a new folder for the data set.")));
        };
        let patients: BTreeSet<PatientId> = request.patients.iter().copied().collect();
        if patients.is_empty() {
            return Err(Error::Invalid("No patient is chosen. Choose at least one.".into()));
        }
        let mut timelines = Vec::new();
        for patient in patients {
            let Some(study) = self.archive.studies_of(patient).await?.0.pop() else {
                return Err(Error::Invalid(format!("There is no patient {patient}. `app studies` lists them.")));
            };
            timelines.push((Alias::random(), Timeline::of(&self.archive, study.id).await?));
        }
        // Neither the rows nor the files' times may give away the archive's order.
        timelines.sort_by(|(one, _), (other, _)| one.id.cmp(&other.id));

        let scratch = fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent));
        let scratch = scratch.map_err(Error::at(parent))?;
        let set = DataSet {
            name: String::new(),
            folder: scratch.path().to_owned(),
            studies: Vec::new(),
            pairs: Vec::new(),
            regions: Vec::new(),
        };
        let mut writer = Writer { archive: &self.archive, request, set, summary: Deidentified::default() };
        for (alias, timeline) in &timelines {
            writer.add_patient(alias, timeline).await?;
        }
        let summary = writer.finish()?;
        for entry in timelines.iter().flat_map(|(_, timeline)| &timeline.entries) {
            self.note_exported(entry.study.id).await?;
        }
        if folder.exists() {
            fs::remove_dir(&folder).map_err(Error::at(&folder))?;
        }
        fs::rename(scratch.path(), &folder).map_err(Error::at(&folder))?;
        Ok(summary)
    }
}

struct Writer<'a> {
    archive: &'a Archive,
    request: &'a DeidentifyRequest,
    set: DataSet,
    summary: Deidentified,
}

impl Writer<'_> {
    async fn add_patient(&mut self, alias: &Alias, timeline: &Timeline) -> Result<()> {
        let Timeline { patient, entries } = timeline;
        let scrubber = if self.request.reports { Some(self.scrubber(timeline).await?) } else { None };
        // Numbering studies whose order is unknown would invent one.
        let in_sequence = entries.windows(2).all(|two| order(&two[0].study, &two[1].study) == Some(Ordering::Less));
        let sequences: BTreeSet<i64> = entries.iter().filter_map(|entry| entry.study.details.sequence).collect();
        let (sequences, mut names) = (Vec::from_iter(sequences), HashMap::new());
        for (entry, number) in entries.iter().zip(1..) {
            let details = &entry.study.details;
            let visit = alias.visit(number, &document::patient(&patient.identity), &document::study(details));
            let Some((image, view)) = self.add_images(entry, &visit).await? else { continue };
            let rank = details.sequence.map(|sequence| sequences.partition_point(|&other| other <= sequence));
            let mut row = dataset::Study {
                date: visit.date,
                order: if in_sequence { Some(number) } else { rank }.map(|order| order as i64),
                view,
                synthetic: patient.identity.synthetic,
                ..dataset::Study::new(&alias.id, &visit.id, image)
            };
            if let Some(scrubber) = scrubber.as_ref().filter(|_| entry.study.status.is_final()) {
                let report = self.archive.report(entry.study.id).await?;
                // A report without its corrections would teach the mistake.
                let text = report.final_text().unwrap_or_default();
                let addenda = report.further_addenda().map(|addendum| format!("\nAddendum: {}", addendum.text));
                row.findings = scrubber.scrub(&text.findings);
                row.impression = scrubber.scrub(&(text.impression + &addenda.collect::<String>()));
                self.summary.reports += 1;
            }
            self.set.studies.push(row);
            names.insert(entry.study.id, visit.id);
        }
        self.summary.patients += u32::from(!names.is_empty());
        let verdicts = self.archive.confirmed_verdicts(patient.id).await?;
        self.set.pairs.extend(verdicts.iter().filter_map(|confirmed| {
            Some(Pair {
                prior: names.get(&confirmed.prior)?.clone(),
                current: names.get(&confirmed.current)?.clone(),
                finding: confirmed.finding.parse().ok()?,
                progression: progression(confirmed.verdict)?,
                position: None,
            })
        }));
        Ok(())
    }

    /// Returns the path and view of the first that could be written, which is the one for the table.
    async fn add_images(&mut self, entry: &TimelineEntry, visit: &Visit) -> Result<Option<(PathBuf, Option<String>)>> {
        let has_film = entry.images.iter().any(|image| image.details.drawback != Some(Drawback::Capture));
        let mut first = None;
        for (image, number) in entry.images.iter().zip(1..) {
            let doubt = match image.details.drawback {
                Some(Drawback::Withdrawn) => Some(WITHDRAWN),
                Some(Drawback::Capture) if has_film && !image.chosen => Some(CAPTURE),
                _ => None,
            };
            if let Some(reason) = doubt {
                self.summary.left_out.push(LeftOut { study: entry.study.details.uid.clone(), reason: reason.into() });
                continue;
            }
            let stated = image.details.view.as_deref().and_then(known_view);
            let view = stated.or(image.details.lateral.then_some("LATERAL"));
            let (visit, stem) = (visit.clone(), self.set.folder.join("images").join(format!("{}-{number}", visit.id)));
            let writing = with_file(self.archive, image.id, move |store, file| {
                let written = match visit.image(number, &store.read(file).map_err(Error::damaged)?, view) {
                    Ok(written) => written,
                    Err(reason) => return Ok(Err(reason.to_string())),
                };
                let path = stem.with_extension(written.extension);
                write(&path, &written.bytes).map(|()| Ok((path, written.is_blacked_out)))
            });
            let written = match writing.await {
                Err(error @ Error::DamagedImage(_)) => Err(error.to_string()),
                other => other?,
            };
            match written {
                Ok((path, is_blacked_out)) => {
                    self.summary.images += 1;
                    self.summary.blacked_out += u32::from(is_blacked_out);
                    first.get_or_insert((path, view.map(str::to_owned)));
                }
                Err(reason) => self.summary.left_out.push(LeftOut { study: entry.study.details.uid.clone(), reason }),
            }
        }
        Ok(first)
    }

    /// Knows every name and number that the archive or the stored files' headers hold for this patient.
    async fn scrubber(&self, Timeline { patient, entries }: &Timeline) -> Result<Scrubber> {
        let (mut known, mut files) = (Identifiers::default(), HashSet::new());
        for identity in identities(self.archive, patient.clone()).await? {
            known.names.extend(identity.name);
            known.numbers.extend(identity.identifier);
        }
        for TimelineEntry { study, .. } in entries {
            known.numbers.extend([study.details.uid.clone()].into_iter().chain(study.details.accession.clone()));
            for order in self.archive.orders_of(study.id).await? {
                known.names.extend(order.person.name.into_iter().chain(order.referrer));
                let ids = order.person.identifiers.into_iter().map(|it| it.identifier);
                known.numbers.extend(ids.chain(order.accession));
            }
            let report = self.archive.report(study.id).await?;
            for signed in &report.signed {
                let author = if signed.imported { signed.author.strip_prefix(SR_BY) } else { Some(&*signed.author) };
                known.names.extend(author.map(str::to_owned));
                signed.content.critical.iter().for_each(|critical| known.add_told(&critical.told));
            }
            for Addendum { author, text, at, .. } in &report.addenda {
                // A correction is from a data set or an SR, which is no person.
                let is_person = !text.starts_with(CORRECTED_REPORT) && ![SR, UNNAMED_AUTHOR].contains(&author.as_str());
                known.names.extend(author.strip_prefix(SR_BY).or(is_person.then_some(author)).map(str::to_owned));
                for told in text.lines().filter_map(|line| line.strip_prefix(TOLD_TO)) {
                    let words = told.rsplit_once(" on ").map_or(told, |(words, _)| words);
                    known.add_told(&archive::CriticalResult::of_words(words, *at).told);
                }
            }
            for file in self.archive.files_of(study.id).await? {
                if files.insert(file.clone()) {
                    // An image that cannot be read is reported when its turn comes.
                    let store = self.archive.store().clone();
                    let read = move || Ok(store.read(&file).ok().and_then(|it| imaging::attributes(&it).ok()));
                    known.add_header(&blocking(read).await?.unwrap_or_default());
                }
            }
        }
        let mut scrubber = Scrubber::new(&known);
        scrubber.keeps_unknown_words = self.request.keeps_unknown_words;
        Ok(scrubber)
    }

    fn finish(self) -> Result<Deidentified> {
        let Writer { set, mut summary, request, .. } = self;
        if let Some(LeftOut { reason, .. }) = summary.left_out.first().filter(|_| set.studies.is_empty()) {
            return Err(Error::Invalid(format!("No image could be exported, so nothing was written. {reason}")));
        }
        summary.studies = set.studies.len() as u32;
        let has_text = summary.reports > 0;
        let warnings =
            [(true, BURNT_IN), (has_text, FREE_TEXT), (has_text && request.keeps_unknown_words, UNKNOWN_WORDS)];
        summary.warnings = warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, it)| it.into()).collect();
        set.write_tables().map_err(|error| Error::Invalid(error.to_string()))?;
        let about = format!(
            "De-identified after DICOM's basic confidentiality profile. Each patient's dates are shifted by one \
             unrecorded number of days.\n\n{}\n\n{}\n",
            summary.warnings.join("\n\n"),
            crate::NOTICE
        );
        write(&set.folder.join("README.txt"), about.as_bytes())?;
        Ok(summary)
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, bytes)).map_err(Error::at(path))
}
