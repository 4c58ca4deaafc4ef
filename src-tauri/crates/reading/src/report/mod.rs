//! Writing, checking and signing a report.

mod checks;
mod films;
mod held;
mod loops;
mod review;
mod standing;
mod text;
mod versions;

use archive::{Archive, Signature};

pub(crate) use self::standing::headings;
use crate::activity::Announcer;
use crate::reader::Reader;
use crate::timeline::Timeline;
use crate::{
    Check, CriticalResult, Error, Inference, Report, ReportContent, ReportText, Result, SignRequest, Stage, StudyId,
    Template, UnsignedAddendum,
};

/// For all sections together. A long chest report has about 3,000.
const MAX_CHARACTERS: usize = 100_000;
const MAX_REVIEWS: usize = 10_000;
const MAX_KEY_IMAGES: usize = 100;

/// Saves, checks and signs reports, and keeps their templates.
#[derive(Clone)]
pub struct Reports {
    archive: Archive,
    reader: Reader,
    announcer: Announcer,
    inference: Inference,
}

impl Reports {
    pub(crate) fn new(archive: &Archive, reader: &Reader, announcer: &Announcer, inference: &Inference) -> Reports {
        Reports {
            archive: archive.clone(),
            reader: reader.clone(),
            announcer: announcer.clone(),
            inference: inference.clone(),
        }
    }

    pub async fn report(&self, study: StudyId) -> Result<Report> {
        report_of(&self.archive, study).await
    }

    /// Saves over `revision` and returns the next one. When this returns, the text is on the disk.
    pub async fn save_report(&self, study: StudyId, revision: u32, content: &ReportContent) -> Result<u32> {
        let ReportText { indication, comparison, findings, impression, technique } = &content.text;
        let told = content.critical.as_ref().map(|critical| &critical.told);
        check_length([indication, comparison, findings, impression, technique].into_iter().chain(told))?;
        check_length(content.carried.iter().map(|it| &it.words).chain(content.quoted.iter().map(|it| &it.sentence)))?;
        check_length(content.follow_ups.iter().map(|it| &it.words))?;
        if content.reviews.len() > MAX_REVIEWS {
            return Err(Error::Invalid(format!("A report may record {MAX_REVIEWS} sentence reviews at most.")));
        }
        if content.key_images.as_ref().is_some_and(|images| images.len() > MAX_KEY_IMAGES) {
            return Err(Error::Invalid(format!(
                "A report may have {MAX_KEY_IMAGES} key images at most. Choose fewer."
            )));
        }
        let saved = self.archive.save_report(study, revision, content).await?;
        if revision == 0 {
            // Without it the report is on top of every reader's worklist, which is no reason to call the save failed.
            let _ = self.archive.note_writer(study, &self.reader.name().await?).await;
        }
        self.announcer.announce_changes().await;
        Ok(saved)
    }

    /// Signs the saved text, unless the checks find something that the reader has not acknowledged.
    pub async fn sign(&self, request: SignRequest) -> Result<Report> {
        let SignRequest { study, revision, stage, seen, acknowledged } = request;
        let report = self.report(study).await?;
        if report.status.is_final() {
            return Err(archive::Error::AlreadySigned.into());
        }
        if report.revision != revision {
            return Err(archive::Error::Conflict.into());
        }
        let checks = self.checks(&report, &seen).await?;
        let signature = self.signature(stage, &checks).await?;
        enforce(checks, acknowledged)?;
        // A default template may be signed untouched.
        let revision = if revision == 0 { self.save_report(study, 0, &report.content).await? } else { revision };
        self.archive.sign_report(study, revision, stage, signature).await?;
        self.announcer.announce_changes().await;
        self.report(study).await
    }

    /// An addendum that is being written. It is no part of the report.
    pub async fn unsigned_addendum(&self, study: StudyId) -> Result<Option<UnsignedAddendum>> {
        Ok(self.archive.unsigned_addendum(study).await?)
    }

    /// `None` discards it.
    pub async fn save_unsigned_addendum(&self, study: StudyId, addendum: Option<&UnsignedAddendum>) -> Result<()> {
        if let Some(UnsignedAddendum { text, critical }) = addendum {
            held::as_signed(text, critical.clone())?;
        }
        Ok(self.archive.save_unsigned_addendum(study, addendum).await?)
    }

    /// Signs an addendum, unless the checks find something that the reader has not acknowledged.
    /// Who was told of a critical result becomes the addendum's last line, and so is in every export of it.
    pub async fn add_addendum(
        &self,
        study: StudyId,
        text: &str,
        critical: Option<CriticalResult>,
        acknowledged: bool,
    ) -> Result<Report> {
        let text = text.trim();
        if text.is_empty() {
            return Err(Error::Invalid("The addendum is empty. Write what it adds or corrects.".into()));
        }
        let whole = held::as_signed(text, critical.clone())?;
        let checks = self.check_addendum(study, text, critical.as_ref()).await?;
        let signature = self.signature(Stage::Final, &checks).await?;
        enforce(checks, acknowledged)?;
        self.archive.add_addendum(study, &whole, signature).await?;
        self.announcer.announce_changes().await;
        self.report(study).await
    }

    pub async fn templates(&self) -> Result<Vec<Template>> {
        Ok(self.archive.templates().await?)
    }

    /// Replaces the template of the same name.
    pub async fn save_template(&self, template: &Template) -> Result<()> {
        let name = template.name.trim().to_owned();
        if name.is_empty() {
            return Err(Error::Invalid("The template has no name. Give it one.".into()));
        }
        check_length([&name, &template.findings, &template.impression])?;
        Ok(self.archive.save_template(&Template { name, ..template.clone() }).await?)
    }

    pub async fn delete_template(&self, name: &str) -> Result<()> {
        Ok(self.archive.delete_template(name).await?)
    }

    /// The reader's, if they may sign at that stage, with what the `checks` leave to be done.
    async fn signature(&self, stage: Stage, checks: &[Check]) -> Result<Signature> {
        let staff = self.reader.staff().await?;
        if staff.signs_as.is_empty() {
            return Err(Error::ReaderUnnamed);
        }
        if staff.is_trainee && stage == Stage::Final {
            return Err(Error::Invalid(format!(
                "Only an attending signs a final report or an addendum, and the account {} is none. Sign as \
                 preliminary, or ask an attending.",
                staff.own.account
            )));
        }
        let opens = checks.iter().filter_map(|check| check.opens.clone()).collect();
        Ok(Signature { opens, ..staff.signs_as.as_str().into() })
    }
}

fn enforce(mut checks: Vec<Check>, acknowledged: bool) -> Result<()> {
    checks.retain(|check| !(acknowledged && check.overridable));
    if checks.is_empty() { Ok(()) } else { Err(Error::ChecksFailed(checks)) }
}

/// A report that was never saved starts from the default template.
pub(crate) async fn report_of(archive: &Archive, study: StudyId) -> Result<Report> {
    let archive::StoredReport { status, revision, content, signed, addenda } = archive.report(study).await?;
    let content = match content {
        Some(content) => content,
        None => ReportContent { text: starting_text(archive, study).await?, ..ReportContent::default() },
    };
    Ok(Report { study, status, revision, content, signed, addenda })
}

async fn starting_text(archive: &Archive, study: StudyId) -> Result<ReportText> {
    let timeline = Timeline::of(archive, study).await?;
    let current = timeline.entry(study)?;
    let template = archive.templates().await?.into_iter().find(|template| template.is_default);
    let (findings, impression) = template.map(|template| (template.findings, template.impression)).unwrap_or_default();
    Ok(ReportText {
        indication: current.study.details.indication.clone().unwrap_or_default(),
        comparison: text::comparison(&timeline, timeline.latest_prior(current)),
        technique: text::technique(current),
        findings,
        impression,
    })
}

pub(crate) fn check_length(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    match parts.into_iter().map(|part| part.as_ref().chars().count()).sum::<usize>() {
        0..=MAX_CHARACTERS => Ok(()),
        length => Err(Error::Invalid(format!(
            "The text has {length} characters, past the limit of {MAX_CHARACTERS} for a report. Shorten it."
        ))),
    }
}
