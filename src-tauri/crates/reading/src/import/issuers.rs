//! A data set's folder names the issuer of its IDs, but two sets can lie in folders of one name.

use std::collections::{BTreeMap, HashMap, HashSet};

use archive::{Archive, FileHash};

use super::sources::{Source, Sources};
use crate::Result;

/// Patient IDs, each with the name of one of its studies.
type Studies = HashSet<(String, String)>;

/// Gives each data set an issuer under which its Patient IDs mean nobody else. A set is known again by its path, or by any
/// of its studies.
pub(super) async fn tell_apart(Sources { files, summary, .. }: &mut Sources, archive: &Archive) -> Result<()> {
    let mut sets = BTreeMap::<_, Vec<&mut Source>>::new();
    for source in files {
        if let Some(row) = &source.row {
            sets.entry((row.folder.clone(), row.data_set.clone())).or_default().push(source);
        }
    }
    let mut issued = HashMap::new();
    for ((folder, name), mut files) in sets {
        let rows = files.iter().filter_map(|source| source.row.as_ref());
        let own: Studies = rows.map(|row| (row.study.patient_id.clone(), row.study.study_id.clone())).collect();
        let folder = FileHash::of(folder.as_os_str().as_encoded_bytes());
        let (issuer, is_new) = match archive.issuer_of(&folder).await? {
            Some(issuer) => (issuer, false),
            None => choose(&name, &own, &mut issued, archive).await?,
        };
        if is_new && issuer != name {
            summary.conflicts.push(files[0].note(format!(
                "Another data set called {name:?} has some of these Patient IDs and none of these studies, so this one was \
                 imported under the issuer {issuer:?}. If they are the same people, merge them, and pass --issuer next time."
            )));
        }
        archive.set_issuer_of(&folder, &issuer).await?;
        files.iter_mut().filter_map(|source| source.row.as_mut()).for_each(|row| row.data_set.clone_from(&issuer));
        studies_of(&issuer, &mut issued, archive).await?.extend(own);
    }
    Ok(())
}

/// Of `name`, "name (2)" and so on: the one that has any of the set's studies, or else the first that has none of its
/// patients, which is then new to it.
async fn choose(
    name: &str,
    own: &Studies,
    issued: &mut HashMap<String, Studies>,
    archive: &Archive,
) -> Result<(String, bool)> {
    let patients: HashSet<_> = own.iter().map(|(patient, _)| patient).collect();
    let (mut free, mut number) = (None, 1);
    loop {
        let issuer = if number == 1 { name.to_owned() } else { format!("{name} ({number})") };
        let theirs = studies_of(&issuer, issued, archive).await?;
        if !theirs.is_disjoint(own) {
            return Ok((issuer, false));
        } else if theirs.is_empty() {
            return Ok((free.unwrap_or(issuer), true));
        } else if theirs.iter().all(|(patient, _)| !patients.contains(patient)) {
            free.get_or_insert(issuer);
        }
        number += 1;
    }
}

/// `issued` also holds the studies of the sets that are about to be imported.
async fn studies_of<'a>(
    issuer: &str,
    issued: &'a mut HashMap<String, Studies>,
    archive: &Archive,
) -> Result<&'a mut Studies> {
    let stored = if issued.contains_key(issuer) { Vec::new() } else { archive.studies_issued_by(issuer).await? };
    Ok(issued.entry(issuer.to_owned()).or_insert_with(|| stored.into_iter().collect()))
}
