//! Finds studies by a trigram index whose keys are in the worklist's order. The migration that makes it describes them.

use std::ops::RangeInclusive;

use chrono::NaiveDate;
use sqlx::{QueryBuilder, Sqlite, SqliteConnection};

use crate::worklist::search_text;
use crate::{Result, Status, StudyId, WorklistQuery};

/// Keeps pasted text within SQLite's limit on the depth of an expression.
const MAX_WORDS: usize = 50;
/// The index is asked for no more of a word than this.
const MAX_LETTERS: usize = 64;
/// A short word that begins more trigrams than this is so common that a page fills without the index.
const MAX_TRIGRAMS: usize = 120;

const RANK_SHIFT: u32 = 61;
const DAY_SHIFT: u32 = 43;
const LAST_DAY: i64 = (1 << 18) - 1;
const LAST_ID: i64 = (1 << 26) - 1;
const FIRST_DAY: NaiveDate = NaiveDate::from_ymd_opt(1850, 1, 1).expect("it is a date");

/// In the worklist's order. The index only narrows the search: each study that it offers is held to the query itself.
pub(crate) async fn first_matches(
    database: &mut SqliteConnection,
    query: &WorklistQuery,
    count: usize,
) -> Result<Vec<StudyId>> {
    let text = search_text(&query.search);
    let mut words: Vec<_> = text.split_whitespace().take(MAX_WORDS).collect();
    words.sort_unstable();
    words.dedup();
    let mut terms = Vec::new();
    for word in words.iter().filter(|word| !word.contains('\0')) {
        if word.chars().count() >= 3 {
            terms.push(any_of([word.chars().take(MAX_LETTERS).collect()]));
            continue;
        }
        match trigrams_from(database, word).await? {
            trigrams if trigrams.is_empty() => return Ok(Vec::new()),
            trigrams if trigrams.len() <= MAX_TRIGRAMS => terms.push(any_of(trigrams)),
            _ => {}
        }
    }
    let is_dated = query.from.or(query.to).is_some();
    if !query.statuses.is_empty() {
        terms.push(any_status(&query.statuses));
    } else if terms.is_empty() && is_dated {
        terms.push(any_status(&[Status::Unread, Status::Draft, Status::Preliminary, Status::Final, Status::Addended]));
    }
    if terms.is_empty() {
        let mut sql = QueryBuilder::new("SELECT id FROM studies INDEXED BY studies_in_worklist_order WHERE true");
        hold_to(&mut sql, &words, query);
        sql.push(" ORDER BY worklist_rank, date DESC, time DESC, id DESC LIMIT ").push_bind(count as i64);
        return Ok(sql.build_query_scalar().fetch_all(database).await?);
    }

    let mut found = Vec::new();
    let ranges = if is_dated { (0..4).map(|rank| keys_of(rank, query)).collect() } else { vec![0..=i64::MAX] };
    for keys in ranges {
        let mut sql = QueryBuilder::new("SELECT studies.id FROM study_search CROSS JOIN studies ON studies.id = ");
        sql.push(format_args!("{LAST_ID} - (study_search.rowid & {LAST_ID})"));
        sql.push(" WHERE study_search MATCH ").push_bind(terms.join(" AND "));
        sql.push(" AND study_search.rowid BETWEEN ").push_bind(*keys.start()).push(" AND ").push_bind(*keys.end());
        hold_to(&mut sql, &words, query);
        sql.push(" ORDER BY study_search.rowid LIMIT ").push_bind((count - found.len()) as i64);
        found.extend(sql.build_query_scalar::<StudyId>().fetch_all(&mut *database).await?);
    }
    Ok(found)
}

pub(crate) fn hold_to_query(sql: &mut QueryBuilder<Sqlite>, query: &WorklistQuery) {
    let text = search_text(&query.search);
    hold_to(sql, &text.split_whitespace().take(MAX_WORDS).collect::<Vec<_>>(), query);
}

fn hold_to(sql: &mut QueryBuilder<Sqlite>, words: &[&str], query: &WorklistQuery) {
    for word in words {
        sql.push(" AND instr(studies.search_text, ").push_bind(*word).push(")");
    }
    if !query.statuses.is_empty() {
        let mut statuses = sql.push(" AND status IN (").separated(", ");
        for status in &query.statuses {
            statuses.push_bind(*status);
        }
        sql.push(")");
    }
    for (comparison, date) in [(" AND date >= ", query.from), (" AND date <= ", query.to)] {
        if let Some(date) = date {
            sql.push(comparison).push_bind(date);
        }
    }
}

/// The index's trigrams that begin with `start`, up to one more than [`MAX_TRIGRAMS`]. Each takes one seek.
async fn trigrams_from(database: &mut SqliteConnection, start: &str) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "WITH RECURSIVE found (trigram) AS (
             SELECT (SELECT term FROM study_trigrams WHERE term >= ?1 AND term <= ?2 LIMIT 1)
             UNION ALL
             SELECT (SELECT term FROM study_trigrams WHERE term >= trigram || char(1) AND term <= ?2 LIMIT 1)
             FROM found WHERE trigram IS NOT NULL LIMIT ?3)
         SELECT trigram FROM found WHERE trigram IS NOT NULL",
    );
    let end = format!("{start}{}", char::MAX);
    Ok(query.bind(start).bind(end).bind(MAX_TRIGRAMS as i64 + 1).fetch_all(database).await?)
}

/// In FTS5's query language.
fn any_of(phrases: impl IntoIterator<Item = String>) -> String {
    let quoted: Vec<_> = phrases.into_iter().map(|phrase| format!("\"{}\"", phrase.replace('"', "\"\""))).collect();
    format!("({})", quoted.join(" OR "))
}

fn any_status(statuses: &[Status]) -> String {
    // As migration 0013 indexes them.
    let token = |status: &Status| match status {
        Status::Unread => "UNR",
        Status::Draft => "DRA",
        Status::Preliminary => "PRE",
        Status::Final => "FIN",
        Status::Addended => "ADD",
    };
    any_of(statuses.iter().map(token).map(str::to_owned))
}

/// The keys of one rank's studies that lie within the query's dates.
fn keys_of(rank: i64, query: &WorklistQuery) -> RangeInclusive<i64> {
    let day = |date: NaiveDate| (date - FIRST_DAY).num_days().clamp(1, LAST_DAY);
    let first_key = |day: i64| (rank << RANK_SHIFT) + ((LAST_DAY - day) << DAY_SHIFT);
    first_key(query.to.map_or(LAST_DAY, day))..=first_key(query.from.map_or(1, day)) + ((1 << DAY_SHIFT) - 1)
}
