//! Who issued a Patient ID. One issuer may go by its local name, its universal ID or both (PS3.3 10.14).

use sqlx::SqliteConnection;

use crate::identity::{Clues, sole_namesake};
use crate::{Archive, FileHash, Identity, Patient, Result, patients};

/// Stands in the audit log for a merge that no reader asked for.
const IMPORT: &str = "import";

/// A study that was imported under a data set's name.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct IssuedStudy {
    pub issuer: String,
    pub identifier: String,
    pub uid: String,
    pub file: FileHash,
    /// Its patient's.
    pub split: Option<String>,
}

/// How much the name of an issuer says.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Naming {
    None,
    /// No file has given its local name yet.
    Universal,
    Local,
}

impl Archive {
    /// Those under the issuers `name`, "name (2)" and so on.
    pub async fn studies_issued_by(&self, name: &str) -> Result<Vec<IssuedStudy>> {
        let query = sqlx::query_as(
            "SELECT issuer, identifier, uid, file, split
             FROM patients JOIN studies ON imported_as = patients.id JOIN images ON study = studies.id
             WHERE (issuer = ?1 OR substr(issuer, 1, length(?1) + 2) = ?1 || ' (') AND identifier IS NOT NULL",
        );
        Ok(query.bind(name).fetch_all(&self.pool).await?)
    }

    /// What the archive calls an issuer that may be named by its universal ID.
    pub async fn issuer_called(&self, issuer: &str) -> Result<String> {
        Ok(name_of(&mut *self.pool.acquire().await?, issuer).await?.unwrap_or_else(|| issuer.to_owned()))
    }
}

/// What the archive calls the issuer of a new image, which says `stated`: the local name, or else the universal ID.
pub(crate) async fn settle(database: &mut SqliteConnection, stated: &str, universal: Option<&str>) -> Result<String> {
    if stated.is_empty() && universal.is_none() {
        return Ok(String::new());
    }
    let known = name_of(database, universal.unwrap_or(stated)).await?;
    let Some(universal) = universal.filter(|&universal| known.as_ref().is_none_or(|name| name == universal)) else {
        return Ok(known.unwrap_or_else(|| stated.to_owned()));
    };
    // Local names are not unique: two hospitals may both call their own system "RIS".
    let is_taken = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM issuers WHERE name = ? AND universal_id != ?)");
    let is_taken: bool = is_taken.bind(stated).bind(universal).fetch_one(&mut *database).await?;
    let name = if is_taken { format!("{stated} ({universal})") } else { stated.to_owned() };
    if known.as_ref() != Some(&name) {
        sqlx::query("REPLACE INTO issuers VALUES (?, ?)").bind(universal).bind(&name).execute(&mut *database).await?;
    }
    if name != universal {
        rename(database, universal, &name).await?;
    }
    Ok(name)
}

pub(crate) async fn naming(database: &mut SqliteConnection, issuer: &str) -> Result<Naming> {
    Ok(match name_of(database, issuer).await? {
        _ if issuer.is_empty() => Naming::None,
        Some(name) if name == issuer => Naming::Universal,
        _ => Naming::Local,
    })
}

async fn name_of(database: &mut SqliteConnection, universal: &str) -> Result<Option<String>> {
    let query = sqlx::query_scalar("SELECT name FROM issuers WHERE universal_id = ?");
    Ok(query.bind(universal).fetch_optional(database).await?)
}

/// Someone who is there under both names is merged, so that a reader can undo it.
async fn rename(database: &mut SqliteConnection, universal: &str, name: &str) -> Result<()> {
    let filed = sqlx::query_as("SELECT * FROM patient_records WHERE issuer = ?");
    let filed: Vec<Patient> = filed.bind(universal).fetch_all(&mut *database).await?;
    for Patient { id, identity, .. } in filed {
        match sole_namesake(database, &Identity { issuer: name.to_owned(), ..identity }, &Clues::default()).await? {
            Some(twin)
                if patients::is_unmerged(database, id).await? && patients::is_unmerged(database, twin.id).await? =>
            {
                patients::merge(database, id, twin.id, IMPORT).await?;
            }
            // A reader's merge has placed one of them.
            Some(_) => {}
            None => {
                let update = sqlx::query("UPDATE patients SET issuer = ? WHERE id = ?");
                update.bind(name).bind(id).execute(&mut *database).await?;
            }
        }
    }
    Ok(())
}
