//! What the reader should know when the models are asked.

use dataset::Projection;

use crate::timeline::days_between;
use crate::{Error, Patient, Result, TimelineEntry, Warning, WarningKind};

const OLD_PRIOR_DAYS: i64 = 2 * 365;

/// A refusal is an error, or under `force` a warning.
pub(super) fn enforce(refusal: Option<String>, force: bool) -> Result<Option<Warning>> {
    match refusal {
        Some(reason) if !force => Err(Error::Refused(reason)),
        refusal => Ok(refusal.map(|reason| {
            Warning::new(WarningKind::Forced, format!("{reason} The guard was overridden, so this may mean nothing."))
        })),
    }
}

pub(super) fn identity_warning(patient: &Patient) -> Option<Warning> {
    let message =
        "Another patient has this ID, and nothing shows that they are one person. Their studies were not used.";
    patient.conflicted.then(|| Warning::new(WarningKind::IdentityConflict, message))
}

pub(super) fn other_person_warning() -> Warning {
    let message =
        "These two films may be of different people. Check the bones and the names on them before you compare.";
    Warning::new(WarningKind::OtherPerson, message)
}

/// The two views, if one is AP and the other PA.
pub(super) fn differing_views(prior: &TimelineEntry, current: &TimelineEntry) -> Option<[&'static str; 2]> {
    Projection::opposed([prior, current].map(|entry| entry.image().details.view.as_deref()))
}

/// What makes two studies hard to compare.
pub(super) fn pair_warnings(prior: &TimelineEntry, current: &TimelineEntry) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if let Some([before, now]) = differing_views(prior, current) {
        let message =
            format!("The prior is {before} and this study is {now}, which alone changes the heart and the bases.");
        warnings.push(Warning::new(WarningKind::ViewsDiffer, message));
    }
    if let Some(days) = days_between(&prior.study, &current.study).filter(|&days| days > OLD_PRIOR_DAYS) {
        let message = format!("The prior is {} years older, so a change may not be recent.", days / 365);
        warnings.push(Warning::new(WarningKind::OldPrior, message));
    }
    warnings
}

impl Warning {
    pub(super) fn new(kind: WarningKind, message: impl Into<String>) -> Warning {
        Warning { kind, message: message.into() }
    }
}
