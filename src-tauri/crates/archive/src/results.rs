//! What a model said of one image or of two, kept so that it need not run again.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::types::Json;

use crate::{Archive, FileHash, Result};

/// Results that are a `T`, each made from `IMAGES` image files.
pub struct ResultKind<T, const IMAGES: usize> {
    name: &'static str,
    value: PhantomData<fn() -> T>,
}

/// All that one result depends on.
#[derive(Clone)]
pub struct ResultKey<'a, T> {
    kind: &'static str,
    first: &'a FileHash,
    second: Option<&'a FileHash>,
    model_hash: &'a str,
    value: PhantomData<fn() -> T>,
}

impl<T, const IMAGES: usize> ResultKind<T, IMAGES> {
    /// Archives hold the name and `T`'s JSON, so changing either takes a migration.
    pub const fn named(name: &'static str) -> Self {
        assert!(IMAGES == 1 || IMAGES == 2);
        ResultKind { name, value: PhantomData }
    }

    /// Of a pair of `files`, the prior comes first.
    pub fn of<'a>(&self, files: [&'a FileHash; IMAGES], model_hash: &'a str) -> ResultKey<'a, T> {
        ResultKey { kind: self.name, first: files[0], second: files.get(1).copied(), model_hash, value: PhantomData }
    }
}

impl Archive {
    pub async fn result<T: DeserializeOwned + Send + Unpin + 'static>(
        &self,
        key: ResultKey<'_, T>,
    ) -> Result<Option<T>> {
        let query = sqlx::query_scalar::<_, Json<T>>(
            "SELECT value FROM results
             WHERE kind = ? AND first_file = ? AND second_file = coalesce(?, '') AND model_hash = ?",
        );
        let query =
            query.bind(key.kind).bind(key.first).bind(key.second).bind([key.model_hash, self.arithmetic].concat());
        Ok(query.fetch_optional(&self.pool).await?.map(|value| value.0))
    }

    /// The first result under a key stays. One that comes after its image was deleted is dropped.
    pub async fn add_result<T: Serialize + Sync>(&self, key: ResultKey<'_, T>, value: &T) -> Result<()> {
        sqlx::query(
            "INSERT OR IGNORE INTO results (kind, first_file, second_file, model_hash, value)
             SELECT ?1, ?2, coalesce(?3, ''), ?4, ?5
             WHERE EXISTS (SELECT 1 FROM images WHERE file = ?2)
               AND EXISTS (SELECT 1 FROM images WHERE file = coalesce(?3, ?2))",
        )
        .bind(key.kind)
        .bind(key.first)
        .bind(key.second)
        .bind([key.model_hash, self.arithmetic].concat())
        .bind(Json(value))
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
