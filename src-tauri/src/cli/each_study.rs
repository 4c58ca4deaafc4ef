//! Commands that print one line for each of several studies.

use anyhow::{Result, bail};
use reading::ErrorCode;
use serde::Serialize;
use serde_json::json;

use super::output::{Format, PartlyFailed, note};

/// One study's failure does not stop the others. `done` is what happens to a study, such as "drafted".
pub async fn each_study<T: Serialize>(
    studies: &[String],
    format: Format,
    done: &str,
    work: impl AsyncFn(&str) -> reading::Result<T>,
    describe: fn(&T) -> String,
) -> Result<()> {
    let mut failures = 0;
    // A model that failed to load, perhaps after a long wait for the network, is not tried for each study.
    let mut model_failure = None;
    for study in studies {
        let result = match &model_failure {
            Some(message) => Err(String::clone(message)),
            None => work(study).await.map_err(|error| {
                model_failure = (error.code() == ErrorCode::ModelUnavailable).then(|| error.to_string());
                error.to_string()
            }),
        };
        failures += usize::from(result.is_err());
        match result {
            Ok(answer) => format.print(&answer, || describe(&answer))?,
            Err(error) if format.json => format.print(&json!({ "study": study, "error": error }), String::new)?,
            Err(error) => note(format!("{study}: {error}")),
        }
    }
    if failures > 0 {
        bail!(PartlyFailed(format!("{failures} of {} could not be {done}.", studies.len())));
    }
    Ok(())
}
