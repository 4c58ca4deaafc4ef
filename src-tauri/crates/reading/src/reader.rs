use archive::Archive;

use crate::{Action, Result, StudyId};

/// Who is at the workstation.
#[derive(Clone)]
pub(crate) struct Reader {
    archive: Archive,
    /// Overrides the settings.
    named: Option<String>,
}

impl Reader {
    pub fn new(archive: &Archive, named: Option<String>) -> Reader {
        Reader { archive: archive.clone(), named }
    }

    /// Empty when nobody has said and there is no login name.
    pub async fn name(&self) -> Result<String> {
        match &self.named {
            Some(name) => Ok(name.trim().to_owned()),
            None => Ok(self.archive.settings().await?.reader),
        }
    }

    /// Enters in the audit log what the reader did with a study.
    pub async fn audit(&self, action: Action, study: StudyId) -> Result<()> {
        Ok(self.archive.audit(&self.name().await?, action, study).await?)
    }
}
