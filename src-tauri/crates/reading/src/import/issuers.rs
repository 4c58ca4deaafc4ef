//! A data set's folder names the issuer of its IDs, but two sets can lie in folders of one name, or one after the other
//! in the same folder. Only a study that both have, with the same picture, shows that they are one set.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use archive::{Archive, FileHash, IssuedStudy};
use dataset::Split;

use super::sources::{Source, Sources, TableRow};
use crate::Result;
use crate::blocking::blocking;

/// Of the studies that two sets name alike, so many are read to see whether they are the same.
const PICTURES_COMPARED: usize = 16;

/// A Patient ID, and the name of one of its studies.
type Key = (String, String);
/// By issuer.
type Issued = BTreeMap<String, HashMap<Key, Picture>>;

enum Picture {
    Stored(FileHash),
    /// Of a set that comes earlier in the same import.
    Coming(PathBuf),
}

/// Gives each data set an issuer under which its Patient IDs mean nobody else.
pub(super) async fn tell_apart(mut sources: Sources, archive: &Archive) -> Result<Sources> {
    let names: HashSet<_> = sources.files.iter().filter_map(|it| Some(it.row.as_ref()?.data_set.clone())).collect();
    let (mut issued, mut held_out) = (HashMap::<_, Issued>::new(), HashMap::new());
    for name in names {
        let studies = archive.studies_issued_by(&name).await?;
        let issuers = issued.entry(name.clone()).or_default();
        for IssuedStudy { issuer, identifier, uid, file, split } in studies {
            if let Some(split) = [Split::Val, Split::Test].into_iter().find(|it| split.as_deref() == Some(it.name())) {
                held_out.insert((name.clone(), identifier.clone()), split);
            }
            issuers.entry(issuer).or_default().insert((identifier, uid), Picture::Stored(file));
        }
    }
    blocking(move || {
        let mut sets = BTreeMap::<_, Vec<&mut Source>>::new();
        for source in &mut sources.files {
            if let Some(row) = &source.row {
                sets.entry((row.folder.clone(), row.data_set.clone())).or_default().push(source);
            }
        }
        for ((_, name), mut files) in sets {
            let mut rows: Vec<_> = files.iter_mut().filter_map(|source| source.row.as_mut()).collect();
            // Whoever may be somebody who was held out is not trained on.
            for study in rows.iter_mut().map(|row| &mut row.study).filter(|study| study.split == Split::Train) {
                study.split = held_out.get(&(name.clone(), study.patient_id.clone())).copied().unwrap_or(study.split);
            }
            if let Some(issuer) = assign(&name, &mut rows, issued.entry(name.clone()).or_default()) {
                sources.summary.conflicts.push(files[0].note(format!(
                    "Another data set called {name:?} has some of these Patient IDs and none of these studies, so this one \
                     was imported under the issuer {issuer:?}. If they are the same people, merge them, and pass --issuer \
                     next time."
                )));
            }
        }
        Ok(sources)
    })
    .await
}

/// Returns the set's issuer if that is a new one which keeps its patients from others with their IDs.
fn assign(name: &str, rows: &mut [&mut TableRow], issued: &mut Issued) -> Option<String> {
    let own: Vec<_> = issued.iter().filter(|(_, studies)| shares_a_picture(rows, studies)).collect();
    let unused = (1..).map(|number| if number == 1 { name.to_owned() } else { format!("{name} ({number})") });
    let mut unused = unused.filter(|issuer| !issued.contains_key(issuer));
    let usual = own.first().map(|(issuer, _)| (*issuer).clone()).or_else(|| unused.next())?;
    // A table that has grown can take in several that were imported apart. Each study and patient stays where it is.
    let holder =
        |row: &TableRow| own.iter().find(|(_, studies)| studies.contains_key(&key(row))).map(|it| it.0.clone());
    let patients: HashMap<_, _> =
        rows.iter().filter_map(|it| Some((it.study.patient_id.clone(), holder(it)?))).collect();
    for row in rows.iter_mut() {
        row.data_set = holder(row).or_else(|| patients.get(&row.study.patient_id).cloned()).unwrap_or(usual.clone());
    }

    let ids: HashSet<_> = rows.iter().map(|row| &row.study.patient_id).collect();
    let is_apart = own.is_empty() && issued.values().flat_map(HashMap::keys).any(|(id, _)| ids.contains(id));
    for row in rows.iter() {
        let studies = issued.entry(row.data_set.clone()).or_default();
        studies.entry(key(row)).or_insert_with(|| Picture::Coming(row.study.image.clone()));
    }
    is_apart.then_some(usual)
}

fn shares_a_picture(rows: &[&mut TableRow], studies: &HashMap<Key, Picture>) -> bool {
    let hash = |path: &Path| imaging::read_file(path).ok().map(|bytes| FileHash::of(&bytes));
    let alike = rows.iter().filter_map(|row| Some((&row.study.image, studies.get(&key(row))?)));
    let alike: Vec<_> = alike.filter(|(image, _)| image.is_file()).collect();
    alike.iter().step_by(alike.len().div_ceil(PICTURES_COMPARED).max(1)).any(|(image, known)| {
        hash(image).is_some_and(|own| match known {
            Picture::Stored(file) => own == *file,
            Picture::Coming(path) => Some(own) == hash(path),
        })
    })
}

fn key(row: &TableRow) -> Key {
    (row.study.patient_id.clone(), row.study.study_id.clone())
}
