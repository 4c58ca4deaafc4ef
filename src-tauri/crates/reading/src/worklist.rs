//! The order in which studies are read: a patient's unread films together and oldest first, so that each has a signed
//! prior, or else by the models' suspicion.

use std::collections::{HashMap, HashSet};

use archive::{Archive, DEFAULT_PAGE};

use crate::timeline::oldest_first;
use crate::{
    ModelUse, PatientId, Result, Status, Study, StudyId, Suspicion, Worklist, WorklistEntry, WorklistOrder,
    WorklistPage, WorklistQuery, WorklistRow,
};

/// So many studies at the head of the list are sorted by suspicion, which keeps that as quick in any archive.
pub const SORTED: u32 = 1000;
const NOT_YET: &str = "No model has looked at it yet.";

/// An urgent film does not wait for its patient's older ones, and no film waits for the priors that were fetched for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Group {
    patient: PatientId,
    urgent: bool,
    priors: bool,
}

impl Group {
    fn of(study: &Study, priors: &HashSet<StudyId>) -> Group {
        Group { patient: study.patient, urgent: study.details.urgent, priors: priors.contains(&study.id) }
    }
}

pub(crate) async fn order_of(archive: &Archive, reader: &str) -> Result<WorklistOrder> {
    let habits = archive.habits(reader).await?;
    Ok(if habits.models == ModelUse::Off { WorklistOrder::Date } else { habits.order })
}

pub(crate) async fn page(
    archive: &Archive,
    reader: &str,
    order: WorklistOrder,
    query: &WorklistQuery,
) -> Result<WorklistPage> {
    let end = query.offset.saturating_add(query.limit.unwrap_or(DEFAULT_PAGE));
    if order == WorklistOrder::Date || query.offset >= SORTED {
        let Worklist { rows, more } = by_date(archive, reader, query).await?;
        return Ok(WorklistPage { rows: entries(archive, rows).await?, more });
    }
    let head = WorklistQuery { offset: 0, limit: Some(end.max(SORTED)), ..query.clone() };
    let Worklist { rows, mut more } = by_date(archive, reader, &head).await?;
    let mut rows = entries(archive, rows).await?;
    let is_routine =
        |row: &WorklistEntry| row.study.status == Status::Unread && !row.study.details.urgent && !row.is_prior;
    let routine: Vec<_> = rows.iter().filter(|row| is_routine(row)).map(|row| row.study.id).collect();
    let mut suspicions = archive.suspicions(&routine).await?;
    for row in rows.iter_mut().filter(|row| is_routine(row)) {
        row.suspicion =
            suspicions.remove(&row.study.id).or_else(|| Some(Suspicion::NotAssessed { reason: NOT_YET.into() }));
    }
    sort_by_suspicion(&mut rows);
    // The head's last page takes all that its groups have added to it.
    if end < SORTED && rows.len() > end as usize {
        rows.truncate(end as usize);
        more = true;
    }
    Ok(WorklistPage { rows: rows.into_iter().skip(query.offset as usize).collect(), more })
}

/// The films that were assessed change places among themselves, so one that was not keeps its own. Then the critical ones
/// go before the other routine films. What is urgent or begun has no suspicion, and never moves.
fn sort_by_suspicion(rows: &mut [WorklistEntry]) {
    let probability = |row: &WorklistEntry| match row.suspicion {
        Some(Suspicion::Critical { probability, .. }) => Some((true, probability)),
        Some(Suspicion::Scored { probability }) => Some((false, probability)),
        _ => None,
    };
    let mut sort_among = |takes_part: &dyn Fn(&WorklistEntry) -> bool, key: &dyn Fn(&WorklistEntry) -> (bool, f32)| {
        let places: Vec<_> = (0..rows.len()).filter(|&place| takes_part(&rows[place])).collect();
        let mut sorted: Vec<_> = places.iter().map(|&place| rows[place].clone()).collect();
        sorted.sort_by(|one, other| {
            let (one, other) = (key(one), key(other));
            other.0.cmp(&one.0).then(other.1.total_cmp(&one.1))
        });
        for (place, row) in places.into_iter().zip(sorted) {
            rows[place] = row;
        }
    };
    sort_among(&|row| probability(row).is_some(), &|row| probability(row).unwrap_or_default());
    sort_among(&|row| row.suspicion.is_some(), &|row| {
        probability(row).filter(|&(critical, _)| critical).unwrap_or_default()
    });
}

pub(crate) async fn entries(archive: &Archive, rows: Vec<WorklistRow>) -> Result<Vec<WorklistEntry>> {
    let priors = archive.fetched_priors(&unread(&rows)).await?;
    let entry = |WorklistRow { study, patient }| {
        let is_prior = priors.contains(&study.id);
        let waiting_since = study.waiting_since().filter(|_| !is_prior);
        WorklistEntry { study, patient, waiting_since, suspicion: None, is_prior }
    };
    Ok(rows.into_iter().map(entry).collect())
}

fn unread(rows: &[WorklistRow]) -> Vec<StudyId> {
    rows.iter().filter(|row| row.study.status == Status::Unread).map(|row| row.study.id).collect()
}

/// The reader's unfinished reports lead the first page. A group stands whole where its newest film would.
async fn by_date(archive: &Archive, reader: &str, query: &WorklistQuery) -> Result<Worklist> {
    let is_unread = |row: &&WorklistRow| row.study.status == Status::Unread;
    let earlier_pages = WorklistQuery { offset: 0, limit: Some(query.offset), ..query.clone() };
    let earlier =
        async { if query.offset > 0 { Ok(archive.worklist(&earlier_pages).await?.rows) } else { Ok(Vec::new()) } };
    let (earlier, Worklist { rows: found, more }, unfinished) =
        tokio::try_join!(earlier, archive.worklist(query), archive.unfinished(reader, query))?;
    let priors = archive.fetched_priors(&[unread(&earlier), unread(&found)].concat()).await?;
    let mut listed: HashSet<_> = earlier.iter().filter(is_unread).map(|row| Group::of(&row.study, &priors)).collect();

    let patients: HashSet<_> = found.iter().filter(is_unread).map(|row| row.study.patient).collect();
    let mut groups = groups(archive, &Vec::from_iter(patients), query).await?;
    let on_top: HashSet<_> = unfinished.iter().map(|row| row.study.id).collect();

    let mut rows = if query.offset == 0 { unfinished } else { Vec::new() };
    for row in found.into_iter().filter(|row| !on_top.contains(&row.study.id)) {
        match Group::of(&row.study, &priors) {
            _ if row.study.status != Status::Unread => rows.push(row),
            group if listed.insert(group) => rows.extend(groups.remove(&group).unwrap_or_default()),
            _ => {}
        }
    }
    Ok(Worklist { rows, more })
}

/// What is read after `after`: anything urgent, and then the most suspect film. In order of date, it is the rest of that
/// patient's films, and then the next patient's.
pub(crate) async fn next_unread(archive: &Archive, reader: &str, after: Option<StudyId>) -> Result<Option<StudyId>> {
    let Some(first) = archive.first_unread(after).await? else { return Ok(None) };
    let first = archive.study(first).await?;
    if !first.details.urgent && order_of(archive, reader).await? == WorklistOrder::Suspicion {
        let head = WorklistQuery { limit: Some(SORTED), ..WorklistQuery::default() };
        let rows = page(archive, reader, WorklistOrder::Suspicion, &head).await?.rows;
        let next = rows.into_iter().find(|row| row.suspicion.is_some() && Some(row.study.id) != after);
        return Ok(Some(next.map_or(first.id, |row| row.study.id)));
    }
    let mut wanted = vec![Group::of(&first, &archive.fetched_priors(&[first.id]).await?)];
    if let Some(after) = after {
        wanted.insert(0, Group { patient: archive.study(after).await?.patient, ..wanted[0] });
    }
    let patients: HashSet<_> = wanted.iter().map(|group| group.patient).collect();
    let groups = groups(archive, &Vec::from_iter(patients), &WorklistQuery::default()).await?;
    let in_turn = wanted.iter().filter_map(|group| groups.get(group)).flatten();
    Ok(in_turn.map(|row| row.study.id).find(|&study| Some(study) != after))
}

async fn groups(
    archive: &Archive,
    patients: &[PatientId],
    query: &WorklistQuery,
) -> Result<HashMap<Group, Vec<WorklistRow>>> {
    let rows = archive.unread_of(patients, query).await?;
    let priors = archive.fetched_priors(&unread(&rows)).await?;
    let mut groups = HashMap::<_, Vec<_>>::new();
    for row in rows {
        groups.entry(Group::of(&row.study, &priors)).or_default().push(row);
    }
    Ok(groups.into_iter().map(|(group, rows)| (group, oldest_first(rows, |row| &row.study))).collect())
}
