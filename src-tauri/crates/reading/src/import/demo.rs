use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use archive::Store;
use dataset::DataSet;

use super::sources::Sources;
use crate::blocking::blocking;
use crate::{Error, ImportRequest, ImportSummary, Importer, Result};

const ISSUER: &str = "Interval demo";

impl Importer {
    /// Imports the synthetic patients. Loading them again changes nothing.
    pub async fn load_demo(&self) -> Result<ImportSummary> {
        let started = self.cancellations.load(Ordering::Relaxed);
        let store = self.archive.store().clone();
        let sources = blocking(move || demo_sources(&store)).await?;
        let request = ImportRequest { issuer: Some(ISSUER.into()), ..ImportRequest::default() };
        Ok(self.import_sources(sources, Arc::new(request), started).await)
    }
}

/// Each patient's latest study comes without its report, so that there is something to read.
fn demo_sources(store: &Store) -> Result<Sources> {
    let scratch = store.scratch_folder()?;
    let unwritten = |cause: String| Error::at(scratch.path())(std::io::Error::other(cause));
    let folder = scratch.path().join("demo");
    phantoms::write_demo(&folder).map_err(|error| unwritten(error.to_string()))?;
    let mut set = DataSet::open_studies(&folder).map_err(|error| unwritten(error.to_string()))?;

    let latest: HashSet<String> =
        set.timelines(None).iter().filter_map(|studies| Some(studies.last()?.study_id.clone())).collect();
    for study in set.studies.iter_mut().filter(|study| latest.contains(&study.study_id)) {
        study.findings.clear();
        study.impression.clear();
    }
    let mut sources = Sources { unpacked: vec![scratch], ..Sources::default() };
    sources.add_data_set(set, None);
    Ok(sources)
}
