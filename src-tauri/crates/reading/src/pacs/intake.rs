//! Files what comes in unattended, and has the models look at it.

use std::fs;
use std::path::PathBuf;

use exchange::pacs::{self, Arrival, Refusal, Sink};
use tokio::runtime::Handle;

use crate::{Error, ErrorCode, Pacs, Result, Study, StudyDetails};

/// The objects of one association or one retrieval.
pub(super) struct Intake {
    pacs: Pacs,
    scratch: Option<archive::Scratch>,
    /// Asked for, but no images. A report among them can be filed only after its study's images.
    later: Vec<PathBuf>,
    pub imported: u32,
    /// An object says something else of its study than the archive does.
    pub corrects: bool,
    /// Why objects were refused, each reason once.
    pub refused: Vec<String>,
}

impl Intake {
    /// Runs `transfer` with a sink that returns only when the image is in the archive, and so on the disk.
    /// Blocks: call it off tokio's workers.
    pub fn of(pacs: &Pacs, transfer: impl FnOnce(&mut Sink) -> pacs::Result<()>) -> (Intake, pacs::Result<()>) {
        let mut intake = Intake {
            pacs: pacs.clone(),
            scratch: None,
            later: Vec::new(),
            imported: 0,
            corrects: false,
            refused: Vec::new(),
        };
        let ended = transfer(&mut |arrival| {
            intake.take(arrival).map_err(|(refusal, reason)| {
                intake.refused.extend(Some(reason).filter(|reason| !intake.refused.contains(reason)));
                refusal
            })
        });
        if !intake.later.is_empty() {
            // What is still of no use stays on the server.
            let _ = Handle::current().block_on(pacs.importer.import_arrivals(intake.later.clone()));
        }
        intake.scratch = None;
        (intake, ended)
    }

    fn take(&mut self, Arrival { file, requested }: Arrival) -> Result<(), (Refusal, String)> {
        let no_room = |error: Error| (Refusal::NoRoom, error.to_string());
        let path = self.put_down(&file).map_err(no_room)?;
        let summary =
            Handle::current().block_on(self.pacs.importer.import_arrivals(vec![path.clone()])).map_err(no_room)?;
        self.imported += summary.imported;
        self.corrects |= !summary.corrections.is_empty();
        match (summary.failed.first(), summary.skipped.first()) {
            _ if summary.instructions > 0 => Ok(()),
            _ if summary.cancelled => Err(no_room(Error::Cancelled)),
            (Some(failed), _) if summary.archive_failed => Err((Refusal::NoRoom, failed.reason.clone())),
            (Some(failed), _) => Err((Refusal::Unreadable, failed.reason.clone())),
            (None, Some(_)) if !summary.corrections.is_empty() => Ok(()),
            (None, Some(skipped)) if !requested && !self.is_expected(&file) => {
                Err((Refusal::UnwantedKind, skipped.reason.clone()))
            }
            (None, skipped) => {
                self.later.extend(skipped.map(|_| path));
                Ok(())
            }
        }
    }

    /// Whether any process is fetching the object's study by C-MOVE, whose objects need not name who asked for them.
    fn is_expected(&self, file: &[u8]) -> bool {
        let study = imaging::context(file).ok().flatten().and_then(|context| context.study.uid);
        study.is_some_and(|uid| self.pacs.archive.is_expected(&uid))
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
