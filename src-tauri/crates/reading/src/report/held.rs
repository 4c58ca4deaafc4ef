//! The seconds in which the window lets a signature be taken back. A crash or a quit in that time signs.

use archive::Signable;
use exchange::report::Act;

use super::check_length;
use crate::{CriticalResult, Intent, Reports, Result, Stage, StudyId, UnsignedAddendum};

impl Reports {
    /// For text that has passed its checks. It holds until [`Self::release_signature`].
    pub async fn hold_signature(&self, study: StudyId, intent: Intent) -> Result<()> {
        let (what, stage, checks) = match intent {
            Intent::Report { stage, revision, seen } => {
                (Signable::Report { stage, revision }, stage, self.check_report(study, &seen).await?)
            }
            Intent::Addendum(UnsignedAddendum { text, critical }) => {
                let checks = self.check_addendum(study, &text, critical.as_ref()).await?;
                (Signable::Addendum(as_signed(&text, critical)?), Stage::Final, checks)
            }
        };
        Ok(self.archive.hold_signature(study, what, self.signature(stage, &checks).await?).await?)
    }

    pub fn release_signature(&self, study: StudyId) -> Result<()> {
        Ok(self.archive.release_signature(study)?)
    }
}

/// Who was told of a critical result becomes an addendum's last line, and so is in every export of it.
pub(super) fn as_signed(addendum: &str, critical: Option<CriticalResult>) -> Result<String> {
    let told = critical.map(|call| format!("\n{}{}.", archive::TOLD_TO, Act { person: call.words(), at: call.at }));
    let text = format!("{}{}", addendum.trim(), told.unwrap_or_default());
    check_length([&text]).map(|()| text)
}
