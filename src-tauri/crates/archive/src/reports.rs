//! The text being written, and what has been signed. The schema's triggers guard the latter too.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::SqliteConnection;
use sqlx::types::Json;

use crate::{
    Action, Addendum, Archive, Duty, Error, ReportContent, ReportText, Result, SignedReport, Stage, Status, StudyId,
    TOLD_TO, UnsignedAddendum, account, audit, loops, outbox,
};

/// How the source of an imported report begins when the person who signed it is known.
pub const SR_BY: &str = "a DICOM SR by ";

/// Who signs, and what that leaves to be done.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    pub author: String,
    #[serde(default)]
    pub account: Option<String>,
    #[serde(default)]
    pub opens: Vec<Duty>,
}

impl From<&str> for Signature {
    fn from(author: &str) -> Signature {
        Signature { author: author.to_owned(), account: Some(account().to_owned()), opens: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredReport {
    pub status: Status,
    /// Counts the saves.
    pub revision: u32,
    /// `None` until the first save.
    pub content: Option<ReportContent>,
    /// Oldest first.
    pub signed: Vec<SignedReport>,
    pub addenda: Vec<Addendum>,
}

impl StoredReport {
    /// A reader has written something that no signature holds.
    pub fn has_unsigned_changes(&self) -> bool {
        let signed = self.signed.last().map(|signed| (&signed.content.text, &signed.content.critical));
        self.content.as_ref().is_some_and(|content| signed != Some((&content.text, &content.critical)))
    }
}

impl Archive {
    pub async fn report(&self, study: StudyId) -> Result<StoredReport> {
        let mut snapshot = self.pool.begin().await?;
        stored(&mut snapshot, study).await
    }

    /// Saves over `revision`, and over no other, so that two editors cannot lose each other's text.
    pub async fn save_report(&self, study: StudyId, revision: u32, content: &ReportContent) -> Result<u32> {
        let mut transaction = self.write().await?;
        require_open(&mut transaction, study, revision).await?;
        save(&mut transaction, study, revision + 1, content).await?;
        transaction.commit_unrecorded().await?;
        Ok(revision + 1)
    }

    /// Makes an unfinished report `reader`'s, unless it is somebody's already.
    pub async fn note_writer(&self, study: StudyId, reader: &str) -> Result<()> {
        let update = sqlx::query(
            "UPDATE reports SET writer = ? WHERE study = ? AND writer IS NULL
             AND NOT EXISTS (SELECT 1 FROM final_studies WHERE final_studies.study = reports.study)",
        );
        update.bind(reader).bind(study).execute(&self.pool).await?;
        Ok(())
    }

    /// Signs the saved text, provided that it is still at `revision`.
    pub async fn sign_report(
        &self,
        study: StudyId,
        revision: u32,
        stage: Stage,
        signature: impl Into<Signature>,
    ) -> Result<()> {
        let Signature { author, account, opens } = &signature.into();
        let mut transaction = self.write().await?;
        require_open(&mut transaction, study, revision).await?;
        let content = stored(&mut transaction, study).await?.content.ok_or(Error::NotFound("report"))?;
        let version =
            Version { stage, content: &content, author, account: account.as_deref(), at: Utc::now(), imported: false };
        add_version(&mut transaction, study, version).await?;
        loops::drop_other_follow_ups(&mut transaction, study, opens).await?;
        loops::open(&mut transaction, study, opens, author).await?;
        let action = match stage {
            Stage::Preliminary => Action::SignedPreliminary,
            Stage::Final => Action::Signed,
        };
        audit::about_study(&mut transaction, author, action, study).await?;
        outbox::queue_new_version(&mut transaction, study).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn unsigned_addendum(&self, study: StudyId) -> Result<Option<UnsignedAddendum>> {
        let query = sqlx::query_as("SELECT * FROM unsigned_addenda WHERE study = ?");
        Ok(query.bind(study).fetch_optional(&self.pool).await?)
    }

    /// `None` discards it.
    pub async fn save_unsigned_addendum(&self, study: StudyId, addendum: Option<&UnsignedAddendum>) -> Result<()> {
        let mut transaction = self.write().await?;
        if !state(&mut transaction, study).await?.0.is_final() {
            return Err(Error::NotFinal);
        }
        let change = match addendum {
            Some(UnsignedAddendum { text, critical }) => {
                let replace = sqlx::query("REPLACE INTO unsigned_addenda (study, text, critical) VALUES (?, ?, ?)");
                replace.bind(study).bind(text).bind(critical.as_ref().map(Json))
            }
            None => sqlx::query("DELETE FROM unsigned_addenda WHERE study = ?").bind(study),
        };
        change.execute(&mut *transaction).await?;
        Ok(transaction.commit_unrecorded().await?)
    }

    pub async fn add_addendum(&self, study: StudyId, text: &str, signature: impl Into<Signature>) -> Result<()> {
        let Signature { author, account, opens } = &signature.into();
        let mut transaction = self.write().await?;
        if !state(&mut transaction, study).await?.0.is_final() {
            return Err(Error::NotFinal);
        }
        let addendum =
            Addendum { text: text.to_owned(), author: author.to_owned(), account: account.clone(), at: Utc::now() };
        add_addendum(&mut transaction, study, &addendum).await?;
        loops::open(&mut transaction, study, opens, author).await?;
        audit::about_study(&mut transaction, author, Action::Addended, study).await?;
        outbox::queue_new_version(&mut transaction, study).await?;
        Ok(transaction.commit().await?)
    }
}

pub(crate) async fn stored(database: &mut SqliteConnection, study: StudyId) -> Result<StoredReport> {
    let (status, revision) = state(database, study).await?;
    let content = sqlx::query_scalar::<_, Json<ReportContent>>("SELECT content FROM reports WHERE study = ?");
    let content = content.bind(study).fetch_optional(&mut *database).await?.map(|content| content.0);
    let signed = sqlx::query_as(
        "SELECT *, iif(imported, iif(instr(author, ?2) = 1, substr(author, length(?2) + 1), NULL), author) AS signer
         FROM signed_reports WHERE study = ?1 ORDER BY id",
    );
    let signed = signed.bind(study).bind(SR_BY).fetch_all(&mut *database).await?;
    let addenda = sqlx::query_as("SELECT * FROM addenda WHERE study = ? ORDER BY id");
    let addenda = addenda.bind(study).fetch_all(database).await?;
    Ok(StoredReport { status, revision, content, signed, addenda })
}

pub(crate) fn same_words(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}

pub(crate) async fn add_addendum(database: &mut SqliteConnection, study: StudyId, addendum: &Addendum) -> Result<()> {
    let Addendum { text, author, account, at } = addendum;
    let insert = sqlx::query("INSERT INTO addenda (study, text, author, account, at) VALUES (?, ?, ?, ?, ?)");
    insert.bind(study).bind(text).bind(author).bind(account).bind(at).execute(&mut *database).await?;
    match text.lines().find(|line| line.starts_with(TOLD_TO)) {
        Some(call) => loops::close_calls(database, study, call, author).await,
        None => Ok(()),
    }
}

/// Files a report that was written elsewhere as final, unless a reader has begun one here.
pub(crate) async fn import(
    database: &mut SqliteConnection,
    study: StudyId,
    text: &ReportText,
    source: &str,
) -> Result<()> {
    if state(database, study).await?.0 != Status::Unread {
        return Ok(());
    }
    import_content(database, study, &ReportContent { text: text.clone(), ..ReportContent::default() }, source).await
}

pub(crate) async fn import_content(
    database: &mut SqliteConnection,
    study: StudyId,
    content: &ReportContent,
    source: &str,
) -> Result<()> {
    let revision = state(database, study).await?.1;
    save(database, study, revision + 1, content).await?;
    file_version(database, study, Stage::Final, content, source, Utc::now()).await
}

/// Keeps a version that was signed elsewhere.
pub(crate) async fn file_version(
    database: &mut SqliteConnection,
    study: StudyId,
    stage: Stage,
    content: &ReportContent,
    source: &str,
    at: DateTime<Utc>,
) -> Result<()> {
    add_version(database, study, Version { stage, content, author: source, account: None, at, imported: true }).await
}

struct Version<'a> {
    stage: Stage,
    content: &'a ReportContent,
    author: &'a str,
    account: Option<&'a str>,
    at: DateTime<Utc>,
    imported: bool,
}

pub(crate) async fn state(database: &mut SqliteConnection, study: StudyId) -> Result<(Status, u32)> {
    let query = sqlx::query_as(
        "SELECT status, coalesce(revision, 0) FROM studies LEFT JOIN reports ON study = id WHERE id = ?",
    );
    query.bind(study).fetch_optional(database).await?.ok_or(Error::NotFound("study"))
}

async fn require_open(database: &mut SqliteConnection, study: StudyId, revision: u32) -> Result<()> {
    match state(database, study).await? {
        (status, _) if status.is_final() => Err(Error::AlreadySigned),
        (_, stored) if stored != revision => Err(Error::Conflict),
        _ => Ok(()),
    }
}

pub(crate) async fn save(
    database: &mut SqliteConnection,
    study: StudyId,
    revision: u32,
    content: &ReportContent,
) -> Result<()> {
    let upsert = sqlx::query(
        "INSERT INTO reports (study, revision, content) VALUES (?1, ?2, ?3)
         ON CONFLICT DO UPDATE SET revision = ?2, content = ?3",
    );
    upsert.bind(study).bind(revision).bind(Json(content)).execute(database).await?;
    Ok(())
}

/// A call that it records, and that the version before it does not, closes those that are outstanding.
async fn add_version(database: &mut SqliteConnection, study: StudyId, version: Version<'_>) -> Result<()> {
    let Version { stage, content, author, account, at, imported } = version;
    if let Some(call) = &content.critical {
        let earlier = stored(database, study).await?.signed.pop().and_then(|signed| signed.content.critical);
        if call.is_news_after(earlier.as_ref()) {
            loops::close_calls(database, study, &format!("{TOLD_TO}{}.", call.words()), author).await?;
        }
    }
    let insert = sqlx::query(
        "INSERT INTO signed_reports (study, stage, content, author, account, at, imported) VALUES (?, ?, ?, ?, ?, ?, ?)",
    );
    let insert = insert.bind(study).bind(stage).bind(Json(content)).bind(author).bind(account).bind(at).bind(imported);
    insert.execute(database).await?;
    Ok(())
}
