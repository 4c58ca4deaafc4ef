//! Signatures that can still be taken back. Each is a file that its process keeps locked. If that process ends first,
//! whoever next opens the archive makes the signature. No backup has these files, since the reader may yet say no.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::error::At;
use crate::folder::{self, SIGNING};
use crate::{Archive, Result, Signature, Stage, StudyId};

#[derive(Clone, Serialize, Deserialize)]
pub enum Signable {
    Report { stage: Stage, revision: u32 },
    Addendum(String),
}

#[derive(Serialize, Deserialize)]
struct Held {
    study: StudyId,
    study_uid: String,
    #[serde(flatten)]
    signature: Signature,
    at: DateTime<Utc>,
    what: Signable,
}

#[derive(Clone, Default)]
pub(crate) struct Locks(Arc<Mutex<HashMap<StudyId, (File, Signable)>>>);

impl Locks {
    fn get(&self) -> MutexGuard<'_, HashMap<StudyId, (File, Signable)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Archive {
    /// Until [`Self::release_signature`], the end of this process signs `what`.
    pub async fn hold_signature(&self, study: StudyId, what: Signable, signature: impl Into<Signature>) -> Result<()> {
        let study_uid = self.study(study).await?.details.uid;
        let held = Held { study, study_uid, signature: signature.into(), at: Utc::now(), what };
        let (signing, path) = (self.folder.join(SIGNING), self.held_path(study));
        self.release_signature(study)?;
        folder::create_private(&signing)?;
        folder::create_private_file(&path)?;
        let mut file = File::options().write(true).open(&path).at(&path)?;
        let json = serde_json::to_vec(&held).expect("it has only text and numbers");
        file.lock().and_then(|()| file.write_all(&json)).and_then(|()| file.sync_all()).at(&path)?;
        self.held.get().insert(study, (file, held.what));
        folder::sync(&signing)
    }

    /// What this process is about to sign for `study`.
    pub fn held_signature(&self, study: StudyId) -> Option<Signable> {
        self.held.get().get(&study).map(|(_, what)| what.clone())
    }

    /// For one that has been made, refused or taken back.
    pub fn release_signature(&self, study: StudyId) -> Result<()> {
        let Some(_lock) = self.held.get().remove(&study) else { return Ok(()) };
        folder::remove(&self.held_path(study))?;
        folder::sync(&self.folder.join(SIGNING))
    }

    /// One whose report has since been changed, signed or deleted is dropped.
    pub(crate) async fn make_abandoned_signatures(&self) -> Result<()> {
        for path in fs::read_dir(self.folder.join(SIGNING)).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Ok(file) = File::options().read(true).write(true).open(&path) else { continue };
            // One that was taken back just now is unlocked only once it has gone.
            if file.try_lock().is_err() || !path.exists() {
                continue;
            }
            if let Ok(held) = serde_json::from_reader(std::io::BufReader::new(&file)) {
                use crate::Error::{AlreadySigned, Conflict, NotFinal, NotFound};
                match self.make_signature(held).await {
                    Ok(()) | Err(AlreadySigned | Conflict | NotFinal | NotFound(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            folder::remove(&path)?;
        }
        Ok(())
    }

    async fn make_signature(&self, Held { study, study_uid, signature, at, what }: Held) -> Result<()> {
        if self.study(study).await?.details.uid != study_uid {
            return Ok(());
        }
        // Its process may have ended between signing and releasing it.
        let report = self.report(study).await?;
        match what {
            Signable::Report { .. } if report.signed.iter().any(|signed| signed.at >= at) => Ok(()),
            Signable::Report { stage, revision } => self.sign_report(study, revision, stage, signature).await,
            Signable::Addendum(text) => {
                if !report.addenda.iter().any(|addendum| addendum.at >= at && addendum.text == text) {
                    self.add_addendum(study, &text, signature).await?;
                }
                self.save_unsigned_addendum(study, None).await
            }
        }
    }

    fn held_path(&self, study: StudyId) -> PathBuf {
        self.folder.join(SIGNING).join(format!("{study}.json"))
    }
}
