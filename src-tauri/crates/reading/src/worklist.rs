//! The order in which studies are read: a patient's unread films together and oldest first, so that each has a signed prior.

use std::collections::{HashMap, HashSet};

use archive::Archive;

use crate::timeline::oldest_first;
use crate::{PatientId, Result, Status, Study, StudyId, Worklist, WorklistQuery, WorklistRow};

/// An urgent film does not wait for its patient's older ones.
type Group = (PatientId, bool);

fn group_of(study: &Study) -> Group {
    (study.patient, study.details.urgent)
}

/// The reader's unfinished reports lead the first page. A group stands whole where its newest film would.
pub(crate) async fn page(archive: &Archive, reader: &str, query: &WorklistQuery) -> Result<Worklist> {
    let is_unread = |row: &&WorklistRow| row.study.status == Status::Unread;
    let earlier_pages = WorklistQuery { offset: 0, limit: Some(query.offset), ..query.clone() };
    let earlier =
        async { if query.offset > 0 { Ok(archive.worklist(&earlier_pages).await?.rows) } else { Ok(Vec::new()) } };
    let (earlier, Worklist { rows: found, more }, unfinished) =
        tokio::try_join!(earlier, archive.worklist(query), archive.unfinished(reader, query))?;
    let mut listed: HashSet<_> = earlier.iter().filter(is_unread).map(|row| group_of(&row.study)).collect();

    let patients: HashSet<_> = found.iter().filter(is_unread).map(|row| row.study.patient).collect();
    let mut groups = groups(archive, &Vec::from_iter(patients), query).await?;
    let on_top: HashSet<_> = unfinished.iter().map(|row| row.study.id).collect();

    let mut rows = if query.offset == 0 { unfinished } else { Vec::new() };
    for row in found.into_iter().filter(|row| !on_top.contains(&row.study.id)) {
        match group_of(&row.study) {
            _ if row.study.status != Status::Unread => rows.push(row),
            group if listed.insert(group) => rows.extend(groups.remove(&group).unwrap_or_default()),
            _ => {}
        }
    }
    Ok(Worklist { rows, more })
}

/// What is read after `after`: anything urgent, then the rest of that patient's films, then the next patient's.
pub(crate) async fn next_unread(archive: &Archive, after: Option<StudyId>) -> Result<Option<StudyId>> {
    let Some(first) = archive.first_unread(after).await? else { return Ok(None) };
    let first = archive.study(first).await?;
    let mut wanted = vec![group_of(&first)];
    if let Some(after) = after {
        wanted.insert(0, (archive.study(after).await?.patient, first.details.urgent));
    }
    let patients: HashSet<_> = wanted.iter().map(|group| group.0).collect();
    let groups = groups(archive, &Vec::from_iter(patients), &WorklistQuery::default()).await?;
    let in_turn = wanted.iter().filter_map(|group| groups.get(group)).flatten();
    Ok(in_turn.map(|row| row.study.id).find(|&study| Some(study) != after))
}

async fn groups(
    archive: &Archive,
    patients: &[PatientId],
    query: &WorklistQuery,
) -> Result<HashMap<Group, Vec<WorklistRow>>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for row in archive.unread_of(patients, query).await? {
        groups.entry(group_of(&row.study)).or_default().push(row);
    }
    Ok(groups.into_iter().map(|(group, rows)| (group, oldest_first(rows, |row| &row.study))).collect())
}
