//! Files what comes in unattended, and has the models look at it.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use exchange::pacs::{Arrival, Refusal, Sink, is_film};
use exchange::report::PROSE_CLASSES;
use tokio::runtime::Handle;

use crate::import::Came;
use crate::{Error, ErrorCode, ImportSummary, Pacs, Result, Study, StudyDetails};

const OTHER_STUDY: &str = "The server sent an object of another study, which was not kept. Tell its administrator.";
const NO_PIXELS: &str = "A radiograph came without its pixels. Fetch it again, or by another protocol.";

/// The objects of one association or one retrieval.
pub(super) struct Intake {
    pacs: Pacs,
    /// The study that is being retrieved.
    wanted: Option<String>,
    scratch: Option<archive::Scratch>,
    /// Asked for, but no images. A report among them can be filed only after its study's images.
    later: Vec<PathBuf>,
    /// The SOP Instance UIDs of what came.
    pub came: HashSet<String>,
    pub imported: u32,
    pub reports: u32,
    /// An object says something else of its study than the archive does.
    pub corrects: bool,
    /// Why objects were refused, each reason once.
    pub refused: Vec<String>,
    /// Why objects were accepted and not kept, each reason once.
    pub skipped: BTreeSet<String>,
}

impl Intake {
    /// Runs `transfer` with a sink that returns only when the image is in the archive, and so on the disk.
    /// Blocks: call it off tokio's workers.
    pub fn of<T>(pacs: &Pacs, wanted: Option<&str>, transfer: impl FnOnce(&mut Sink) -> T) -> (Intake, T) {
        let mut intake = Intake {
            pacs: pacs.clone(),
            wanted: wanted.map(str::to_owned),
            scratch: None,
            later: Vec::new(),
            came: HashSet::new(),
            imported: 0,
            reports: 0,
            corrects: false,
            refused: Vec::new(),
            skipped: BTreeSet::new(),
        };
        let ended = transfer(&mut |arrival| {
            intake.take(arrival).map_err(|(refusal, reason)| {
                intake.refused.extend(Some(reason).filter(|reason| !intake.refused.contains(reason)));
                refusal
            })
        });
        if !intake.later.is_empty() {
            match Handle::current().block_on(pacs.importer.import_arrivals(intake.later.clone(), Came::Fetched)) {
                Ok(summary) => {
                    intake.count(&summary);
                    intake.refused.extend(summary.failed.into_iter().map(|note| note.reason));
                    intake.skipped.extend(summary.skipped.into_iter().map(|note| note.reason));
                }
                Err(error) => intake.refused.push(error.to_string()),
            }
        }
        intake.scratch = None;
        (intake, ended)
    }

    fn take(&mut self, Arrival { file, requested }: Arrival) -> Result<(), (Refusal, String)> {
        let no_room = |error: Error| (Refusal::NoRoom, error.to_string());
        let context = imaging::context(&file).ok().flatten().unwrap_or_default();
        if self.wanted.as_ref().zip(context.study.uid.as_ref()).is_some_and(|(wanted, came)| wanted != came) {
            return Err((Refusal::Unreadable, OTHER_STUDY.into()));
        }
        self.came.extend(context.instance_uid);
        let is_report = context.class_uid.as_deref().is_some_and(|class| PROSE_CLASSES.contains(&class));
        let is_radiograph = context.class_uid.is_some_and(|class| is_film(&class));
        // Any process may be fetching its study by C-MOVE, whose objects need not name who asked for them.
        let is_expected = requested || context.study.uid.is_some_and(|uid| self.pacs.archive.is_expected(&uid));
        let path = self.put_down(&file).map_err(no_room)?;
        // A study's reports are filed together, so that their versions come in order whichever the server sends first.
        if is_report && requested {
            self.later.push(path);
            return Ok(());
        }
        let came = if is_expected { Came::Fetched } else { Came::Unasked };
        let summary = Handle::current()
            .block_on(self.pacs.importer.import_arrivals(vec![path.clone()], came))
            .map_err(no_room)?;
        self.count(&summary);
        match (summary.failed.first(), summary.skipped.first()) {
            _ if summary.instructions > 0 => Ok(()),
            _ if summary.cancelled => Err(no_room(Error::Cancelled)),
            (Some(failed), _) if summary.archive_failed => Err((Refusal::NoRoom, failed.reason.clone())),
            (Some(failed), _) => Err((Refusal::Unreadable, failed.reason.clone())),
            (None, Some(_)) if !summary.corrections.is_empty() => Ok(()),
            (None, Some(_)) if is_radiograph && summary.imported + summary.duplicates == 0 => {
                Err((Refusal::Unreadable, NO_PIXELS.into()))
            }
            (None, Some(skipped)) if !is_expected => Err((Refusal::UnwantedKind, skipped.reason.clone())),
            (None, skipped) => {
                self.later.extend(skipped.map(|_| path));
                Ok(())
            }
        }
    }

    fn count(&mut self, summary: &ImportSummary) {
        self.imported += summary.imported;
        self.reports += summary.reports;
        self.corrects |= !summary.corrections.is_empty();
    }

    /// Overwrites the last file, unless that is kept for later.
    fn put_down(&mut self, file: &[u8]) -> Result<PathBuf> {
        let scratch = match &self.scratch {
            Some(scratch) => scratch,
            None => self.scratch.insert(self.pacs.importer.scratch_folder()?),
        };
        let path = scratch.path().join(format!("{}.dcm", self.later.len()));
        fs::write(&path, file).map_err(Error::at(&path))?;
        Ok(path)
    }
}

impl Pacs {
    pub(super) async fn assess_arrivals(&self) -> Result<()> {
        /// The cause may be a download, which is not to be tried every second.
        const AFTER_FAILURE: Duration = Duration::from_secs(60);
        if let Err(error) = self.inference.assess_arrivals().await {
            self.tell(Err(format!("The worklist cannot be sorted by suspicion. {error}")));
            tokio::time::sleep(AFTER_FAILURE).await;
        }
        Ok(())
    }

    /// Drafts and compares each study that has arrived, in this process or another.
    pub(super) async fn prepare_arrivals(&self) -> Result<()> {
        while let Some((arrival, study)) = self.archive.next_arrival().await? {
            let Study { details: StudyDetails { uid, .. }, status, .. } = self.archive.study(study).await?;
            // Its report may have come after its images.
            if !status.is_final() {
                match self.inference.prepare_arrival(study).await {
                    Ok(()) => self.tell(Ok(format!("Study {uid} is ready to read."))),
                    // The reader has opened and left it. It gets its turn again.
                    Err(Error::Cancelled) => return Ok(()),
                    Err(error) if matches!(error.code(), ErrorCode::Refused | ErrorCode::NotFound) => {}
                    Err(error) => self.tell(Err(format!("Study {uid} was not drafted. {error}"))),
                }
            }
            self.archive.finish_arrival(arrival).await?;
        }
        Ok(())
    }
}
