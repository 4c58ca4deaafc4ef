//! Who is at the workstation, and what they may do.

use archive::Archive;

use crate::{Account, Action, Error, Result, Role, Staff, StudyId};

const MAX_CHARACTERS: usize = 200;

/// The operating system's account, under the name and the role that the archive has for it.
#[derive(Clone)]
pub struct Reader {
    archive: Archive,
    /// Overrides the name, and neither the account nor its role.
    named: Option<String>,
}

impl Reader {
    pub(crate) fn new(archive: &Archive, named: Option<String>) -> Reader {
        Reader { archive: archive.clone(), named }
    }

    pub async fn name(&self) -> Result<String> {
        match &self.named {
            Some(name) => Ok(name.trim().to_owned()),
            None => Ok(self.staff().await?.own.name),
        }
    }

    pub async fn staff(&self) -> Result<Staff> {
        let accounts = self.archive.accounts().await?;
        let has_attending = accounts.iter().any(|it| it.role == Some(Role::Attending));
        let mut own = listed(&accounts, archive::account());
        if !has_attending && !accounts.contains(&own) {
            own.name = login_name();
        }
        let may_manage = own.role == Some(Role::Attending) || !has_attending;
        Ok(Staff {
            signs_as: self.named.as_deref().unwrap_or(&own.name).trim().to_owned(),
            is_trainee: own.role == Some(Role::Trainee) || !may_manage,
            may_manage,
            own,
            accounts,
        })
    }

    /// What is kept of an account, by default of this process's own.
    pub async fn account(&self, account: Option<&str>) -> Result<Account> {
        let Staff { own, accounts, .. } = self.staff().await?;
        let other = account.map(str::trim).filter(|account| !is_same_account(account, &own.account));
        Ok(other.map_or(own, |account| listed(&accounts, account)))
    }

    /// Gives an account its name and role. Once there is an attending, only attendings may.
    pub async fn save_account(&self, Account { account, name, role }: &Account) -> Result<()> {
        let Staff { own, accounts, may_manage, .. } = self.staff().await?;
        let had = self.account(Some(account)).await?;
        let new = Account { account: had.account.clone(), name: name.trim().to_owned(), role: *role };
        let is_own = new.account == own.account;
        let others = || accounts.iter().filter(|it| it.account != new.account);
        let problem = if !may_manage {
            format!("Only an attending may change names and roles, and {} is none. Ask one of them.", own.account)
        } else if [&new.account, &new.name].iter().any(|it| !(1..=MAX_CHARACTERS).contains(&it.chars().count())) {
            format!("Give the account and the reader's name, each in at most {MAX_CHARACTERS} characters.")
        } else if let Some(twin) = others().find(|it| it.name.to_lowercase() == new.name.to_lowercase()) {
            format!(
                "The account {} has that name. Add an initial, so that signatures tell the two apart.",
                twin.account
            )
        } else if !is_own && new.role == Some(Role::Attending) && own.role.is_none() {
            format!(
                "That would leave your own account, {}, unable to change anything. Give it a role first.",
                own.account
            )
        } else if new == had && accounts.contains(&had) {
            return Ok(());
        } else {
            return Ok(self.archive.save_account(&new, &had, &self.name().await?).await?);
        };
        Err(Error::Invalid(problem))
    }

    /// Enters in the audit log what the reader did with a study.
    pub(crate) async fn audit(&self, action: Action, study: StudyId) -> Result<()> {
        Ok(self.archive.audit(&self.name().await?, action, study).await?)
    }
}

/// What a reader is called until their account is given a name.
pub(crate) fn login_name() -> String {
    let login = ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    login.filter(|login| !login.trim().is_empty()).unwrap_or_else(|| archive::account().to_owned())
}

fn listed(accounts: &[Account], account: &str) -> Account {
    let unlisted = || Account { account: account.to_owned(), name: account.to_owned(), role: None };
    accounts.iter().find(|it| is_same_account(&it.account, account)).cloned().unwrap_or_else(unlisted)
}

fn is_same_account(one: &str, other: &str) -> bool {
    one == other || cfg!(windows) && one.to_lowercase() == other.to_lowercase()
}
