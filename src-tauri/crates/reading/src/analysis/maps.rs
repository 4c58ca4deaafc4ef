//! Which of a comparison's maps matters most, for the window, the exports and the command line alike.

use clinical::Progression;

use crate::wire::progression;
use crate::{Comparison, FindingChange, MAP_THRESHOLD, OfferedMap, PlanRow, Verdict};

impl Comparison {
    pub fn most_changed(&self) -> Option<&FindingChange> {
        let offered = |map: &OfferedMap| self.findings.iter().find(|change| change.finding == map.finding);
        self.maps.iter().find_map(offered).or(self.findings.first())
    }
}

impl OfferedMap {
    /// The map of each of `rows` that has one: changes first, then what could not be told, and among equals the one that
    /// the model is surest of. One too faint to be drawn, as edema's often is, gives way.
    pub fn ranked(findings: &[FindingChange], rows: &[PlanRow]) -> Vec<OfferedMap> {
        let offer = |change: &FindingChange| {
            let row = rows.iter().find(|row| row.judged_as == Some(change.finding))?;
            let verdict = change.confirmed.unwrap_or(change.verdict);
            let (odds, stated) = (&change.probabilities, progression(verdict));
            let likelier = if odds.worsened >= odds.improved { Progression::Worsened } else { Progression::Improved };
            let first = stated.unwrap_or(likelier);
            let parts_ways = row.other_side.is_some() && verdict == row.verdict;
            let directions: Vec<_> = [first].into_iter().chain(parts_ways.then_some(first.reversed())).collect();
            let is_change = matches!(verdict, Verdict::Improved | Verdict::Worsened);
            let is_there = verdict != Verdict::Absent && (row.in_prior || row.in_current);
            let is_drawn = change.maps.get(first).iter().flatten().any(|&value| value >= MAP_THRESHOLD);
            let rank = [is_change, is_there, verdict == Verdict::Uncertain, verdict != Verdict::Absent, is_drawn];
            let map = OfferedMap { finding: change.finding, directions, stated: stated.is_some(), opens: is_change };
            Some(((rank, *odds.get(first)), map))
        };
        let mut offers: Vec<_> = findings.iter().filter_map(offer).collect();
        offers.sort_by(|(one, _), (other, _)| other.0.cmp(&one.0).then(other.1.total_cmp(&one.1)));
        let only_first =
            |(place, (_, map)): (usize, (_, OfferedMap))| OfferedMap { opens: map.opens && place == 0, ..map };
        offers.into_iter().enumerate().map(only_first).collect()
    }
}
