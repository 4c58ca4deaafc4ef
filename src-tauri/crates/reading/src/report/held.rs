//! The seconds in which the window lets a signature be taken back. A crash or a quit in that time signs.

use archive::Signable;
use exchange::report::Act;

use super::check_length;
use crate::{CriticalResult, Intent, Reports, Result, StudyId, UnsignedAddendum};

impl Reports {
    /// For text that has passed its checks. It holds until [`Self::release_signature`].
    pub async fn hold_signature(&self, study: StudyId, intent: Intent) -> Result<()> {
        let what = match intent {
            Intent::Report { stage, revision } => Signable::Report { stage, revision },
            Intent::Addendum(UnsignedAddendum { text, critical }) => Signable::Addendum(as_signed(&text, critical)?),
        };
        Ok(self.archive.hold_signature(study, what, &self.signatory().await?).await?)
    }

    pub fn release_signature(&self, study: StudyId) -> Result<()> {
        Ok(self.archive.release_signature(study)?)
    }
}

/// Who was told of a critical result becomes an addendum's last line, and so is in every export of it.
pub(super) fn as_signed(addendum: &str, critical: Option<CriticalResult>) -> Result<String> {
    let told =
        critical.map(|CriticalResult { told, at }| format!("\n{}{}.", archive::TOLD_TO, Act { person: told, at }));
    let text = format!("{}{}", addendum.trim(), told.unwrap_or_default());
    check_length([&text]).map(|()| text)
}
