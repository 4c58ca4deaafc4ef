use archive::{Account, StudyLabel};
use serde::Serialize;
use ts_rs::TS;

/// The accounts that the archive knows, and what this one may do.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Staff {
    pub own: Account,
    /// The account's name, unless `--reader` gives another.
    pub signs_as: String,
    /// It signs only preliminary reports. Once there is an attending, so does an account that has no role.
    pub is_trainee: bool,
    /// It may change names and roles.
    pub may_manage: bool,
    pub accounts: Vec<Account>,
}

/// A preliminary report that someone else has changed and made final.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Revised {
    #[serde(flatten)]
    pub about: StudyLabel,
    pub by: String,
    pub discrepancies: Vec<String>,
}
