//! Labels, boxes, pairs and reports agree with one another, and are balanced.

use clinical::{Finding, Progression, Side};
use dataset::Split;

use crate::support::{COHORT, boxes, sentence, severity, shown_findings};

fn share(count: usize, total: usize) -> f32 {
    count as f32 / total as f32
}

#[test]
fn labels_boxes_and_reports_name_the_same_findings_and_sides() {
    for study in &COHORT.studies {
        for finding in Finding::headline() {
            let labelled = study.labelled(finding);
            assert_eq!(severity(study, finding).is_some(), labelled, "{finding} in {study:?}");
            assert_eq!(!boxes(&COHORT, study, finding).is_empty(), labelled, "{finding} in {study:?}");
        }
        for observed in study.observed(&COHORT.regions) {
            let (finding, side) = (observed.finding, observed.side.unwrap());
            let stated = sentence(study, "There ", finding).unwrap();
            match finding {
                Finding::Cardiomegaly => assert_eq!(boxes(&COHORT, study, finding).len(), 1),
                Finding::Edema => assert_eq!(side, Side::Both),
                _ => assert_eq!(stated.split(' ').find_map(|word| word.parse().ok()), Some(side), "{study:?}"),
            }
        }
    }
}

#[test]
fn pairs_and_comparisons_follow_the_severities() {
    for timeline in COHORT.timelines(None) {
        assert!(shown_findings().all(|finding| sentence(timeline[0], "The ", finding).is_none()));
        for [prior, current] in timeline.array_windows() {
            for finding in Finding::benchmarked() {
                let (progression, words): (_, &[&str]) = match (severity(prior, finding), severity(current, finding)) {
                    (None, None) => (None, &[]),
                    (None, _) => (Some(Progression::Worsened), &["new"]),
                    (_, None) => (Some(Progression::Improved), &["resolved"]),
                    (before, now) if now > before => (Some(Progression::Worsened), &["larger", "increased"]),
                    (before, now) if now < before => (Some(Progression::Improved), &["smaller", "decreased"]),
                    _ => (Some(Progression::Stable), &["unchanged"]),
                };
                let mut pairs = COHORT.pairs.iter().filter(|pair| pair.finding == finding);
                let pair = pairs.find(|pair| pair.prior == prior.study_id && pair.current == current.study_id);
                assert_eq!(pair.map(|pair| pair.progression), progression, "{finding} in {current:?}");
                let comparison = sentence(current, "The ", finding).unwrap_or_default();
                assert_eq!(words.iter().any(|word| comparison.ends_with(word)), progression.is_some(), "{current:?}");
            }
        }
    }
}

#[test]
fn a_finding_keeps_its_side_while_it_lasts() {
    for timeline in COHORT.timelines(None) {
        for [prior, current] in timeline.array_windows() {
            let before = prior.observed(&COHORT.regions);
            let mut lasting = current.observed(&COHORT.regions).into_iter().filter(|it| prior.labelled(it.finding));
            assert!(lasting.all(|it| it.finding == Finding::Cardiomegaly || before.contains(&it)), "{current:?}");
        }
    }
}

#[test]
fn findings_and_changes_are_balanced() {
    let studies = &COHORT.studies;
    for finding in shown_findings() {
        let present = share(studies.iter().filter(|study| study.labelled(finding)).count(), studies.len());
        assert!((0.17..0.33).contains(&present), "{finding} is in {present} of studies");
    }
    let normal = share(studies.iter().filter(|study| study.labels.is_empty()).count(), studies.len());
    assert!((0.08..0.3).contains(&normal), "{normal} of studies are normal");
    assert_eq!(studies.iter().map(|study| study.labels.len()).max(), Some(3));

    for progression in Progression::ALL {
        let pairs =
            share(COHORT.pairs.iter().filter(|pair| pair.progression == progression).count(), COHORT.pairs.len());
        assert!((0.28..0.39).contains(&pairs), "{pairs} of pairs are {progression}");
    }
}

#[test]
fn patients_have_ordered_series_and_one_split() {
    let sizes = Split::ALL.map(|split| COHORT.timelines(Some(split)).len());
    assert_eq!(sizes, [160, 20, 20]);

    let timelines = COHORT.timelines(None);
    let undated = share(timelines.iter().filter(|timeline| timeline[0].date.is_none()).count(), timelines.len());
    assert!((0.08..0.22).contains(&undated), "{undated} of patients are undated");
    for timeline in timelines {
        assert!((2..=5).contains(&timeline.len()));
        assert!(timeline.iter().zip(0..).all(|(study, order)| study.synthetic && study.order == Some(order)));
        for [prior, current] in timeline.array_windows() {
            assert_eq!(prior.date.is_some(), current.date.is_some());
            assert!(prior.date.zip(current.date).is_none_or(|(from, to)| (1..=730).contains(&(to - from).num_days())));
        }
    }
}
