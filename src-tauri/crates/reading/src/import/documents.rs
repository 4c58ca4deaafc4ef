//! The files that are kept beside the images: reports, rejection notes and presentation states.

use std::sync::Arc;

use archive::{Owner, Presentation, StagedFile};
use imaging::{PresentationState, RejectionNote, Turn};

use super::sources::Source;
use crate::blocking::blocking;
use crate::timeline::Timeline;
use crate::{Error, Importer, Result, StudyId, withdrawn_priors};

/// A file that says something of images, which may be yet to come.
pub(super) struct Instruction {
    pub kind: InstructionKind,
    pub owner: Owner,
    pub file: StagedFile,
}

pub(super) enum InstructionKind {
    Rejection(RejectionNote),
    Presentation(PresentationState),
}

impl Importer {
    /// Says what it has done.
    pub(super) async fn follow(&self, Instruction { kind, owner, file }: Instruction) -> Result<String> {
        match kind {
            InstructionKind::Rejection(RejectionNote { reason, images }) => {
                let patients = self.archive.withdraw(&images).await?;
                self.archive.keep_document(file, owner, None).await?;
                let mut doubts = String::new();
                for study in patients {
                    let timeline = Timeline::as_stored(&self.archive, study).await?;
                    for questioned in withdrawn_priors::questioned(&self.archive, &timeline).await? {
                        doubts += &format!(
                            " The report of {} compares with it. Read that again, and if it is final, add an addendum.",
                            timeline.entry(questioned)?.study.details.uid
                        );
                    }
                }
                Ok(format!(
                    "This rejection note withdraws {} of the patient's images as {reason}. A withdrawn image can be \
                     viewed, but it is no prior and no model reads it.{doubts}",
                    images.len()
                ))
            }
            InstructionKind::Presentation(PresentationState { images, turn, created }) => {
                let effect = match turn.filter(|&turn| turn != Turn::NONE) {
                    Some(_) => {
                        format!("Its flip and rotation apply to {} of the patient's images, and its", images.len())
                    }
                    None => "Its".to_owned(),
                };
                let shows = turn.map(|turn| Presentation { images, turn: turn.into(), created });
                self.archive.keep_document(file, owner, shows).await?;
                Ok(format!("This presentation state is no image. {effect} windows and drawings are not shown."))
            }
        }
    }

    pub(super) async fn keep_report_file(&self, source: &Arc<Source>, study: StudyId) -> Result<()> {
        let (source, store) = (source.clone(), self.archive.store().clone());
        let file = blocking(move || Ok(store.stage(std::fs::read(&source.path).map_err(Error::at(&source.path))?)?));
        Ok(self.archive.keep_document(file.await?, Owner::Study(study), None).await?)
    }
}
