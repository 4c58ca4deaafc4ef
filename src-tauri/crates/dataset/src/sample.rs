//! A small part of a data set, for a quick trial.

use std::collections::HashSet;
use std::path::{Path, absolute};

use sha2::{Digest, Sha256};

use crate::{DataSet, Error, Split};

impl DataSet {
    /// At most `films` studies, as a data set in `folder` whose images stay where they are. Patients are drawn by a hash of
    /// `seed` and their id, whatever their labels, and keep their split.
    ///
    /// A quarter each is for validation and for testing, since a tenth of a few hundred films can set no threshold.
    pub fn sample(&self, films: usize, seed: u64, folder: &Path) -> Result<DataSet, Error> {
        let mut sample = DataSet::empty(folder);
        for split in [Split::Val, Split::Test, Split::Train] {
            let wanted = if split == Split::Train { films - sample.studies.len() } else { films / 4 };
            let mut patients = self.timelines(Some(split));
            patients.sort_by_cached_key(|it| Sha256::digest(format!("{seed} {}", it[0].patient_id)).to_vec());
            // Intervals narrow with patients and not with films, so each gives as few as will do, and two make a pair.
            let films_at = |most: usize| patients.iter().map(|it| it.len().min(most)).sum::<usize>();
            let longest = patients.iter().map(Vec::len).max().unwrap_or(0);
            let most = (2..longest).find(|&most| films_at(most) >= wanted).unwrap_or(longest);
            let studies = patients.into_iter().flat_map(|timeline| timeline.into_iter().take(most));
            sample.studies.extend(studies.take(wanted).cloned());
        }
        for study in &mut sample.studies {
            for path in study.mask.iter_mut().chain([&mut study.image]) {
                *path = absolute(&*path).map_err(Error::writing(folder))?;
            }
        }
        let ids: HashSet<_> = sample.studies.iter().map(|study| &study.study_id).collect();
        let pairs = self.pairs.iter().filter(|pair| ids.contains(&pair.prior) && ids.contains(&pair.current));
        sample.pairs = pairs.cloned().collect();
        sample.regions = self.regions.iter().filter(|region| ids.contains(&region.study_id)).cloned().collect();
        Ok(sample)
    }
}
