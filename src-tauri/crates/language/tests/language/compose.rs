use clinical::{Change, Entry, Extent, Finding, Side};
use language::{compares, compose_report, sentences, summary};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn observed(finding: Finding, side: Option<Side>, extent: Option<Extent>) -> Entry {
    Entry { side, extent, ..Entry::of(finding) }
}

#[test]
fn a_normal_study_lists_its_negatives() {
    let report = compose_report(&[], Some(&[]));
    let negatives =
        "No cardiomegaly. No pulmonary edema. No consolidation. No pneumonia. No pleural effusion. No pneumothorax.";
    assert_eq!((&*report.findings, &*report.impression), (negatives, "No acute cardiopulmonary abnormality."));
}

#[test]
fn each_comparison_follows_its_state() {
    let prior = [
        observed(Finding::Effusion, Some(Side::Left), Some(Extent::Small)),
        observed(Finding::Edema, None, Some(Extent::Large)),
        observed(Finding::Cardiomegaly, None, None),
        observed(Finding::Pneumothorax, Some(Side::Right), None),
    ];
    let current = [
        observed(Finding::Effusion, Some(Side::Left), Some(Extent::Large)),
        observed(Finding::Edema, None, Some(Extent::Small)),
        observed(Finding::Cardiomegaly, None, None),
        observed(Finding::Atelectasis, Some(Side::Right), None),
    ];
    let report = compose_report(&current, Some(&prior));
    assert_eq!(
        report.findings,
        "There is cardiomegaly. The cardiomegaly persists. There is mild pulmonary edema. The pulmonary edema is decreased. \
         There is atelectasis in the right lung. The atelectasis is new. No consolidation. No pneumonia. \
         There is a large left pleural effusion. The pleural effusion is larger. No pneumothorax. The pneumothorax has resolved."
    );
    assert_eq!(
        report.impression,
        "Cardiomegaly. Pulmonary edema. Atelectasis in the right lung. Left pleural effusion."
    );
}

fn random_findings(random: &mut ChaCha8Rng) -> Vec<Entry> {
    let mut entries = Vec::new();
    for finding in
        Finding::ALL.into_iter().filter(|it| it.row().is_headline || [Finding::Nodule, Finding::Fracture].contains(it))
    {
        let sided = finding.has_side() && random.random_bool(0.8);
        let side = Side::ALL.choose(random).copied().filter(|_| sided);
        let extent = Extent::ALL.choose(random).copied().filter(|_| random.random_bool(0.8));
        entries.extend(random.random_bool(0.4).then_some(observed(finding, side, extent)));
    }
    entries
}

#[test]
fn composed_reports_read_back_as_what_they_were_composed_from() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..500 {
        let (current, prior) = (random_findings(&mut random), random_findings(&mut random));
        let (alone, compared) = (compose_report(&current, None), compose_report(&current, Some(&prior)));

        let states: Vec<_> = sentences(&compared.findings).into_iter().filter(|sentence| !compares(sentence)).collect();
        assert_eq!(states.join(" "), alone.findings);
        assert!(!compares(&compared.impression));

        let stated = summary(&format!("{} {}", compared.findings, compared.impression));
        let present: Vec<_> = stated.iter().filter(|it| it.affirms()).map(|it| (it.finding, it.side)).collect();
        assert_eq!(present, current.iter().map(|it| (it.finding, it.side)).collect::<Vec<_>>(), "{compared:?}");

        // Read in the other direction, each change is the opposite one, unless the finding moved sides.
        let backwards = summary(&compose_report(&prior, Some(&current)).findings);
        for statement in stated.iter().filter(|it| !it.affirms() || it.change != Some(Change::New)) {
            let opposite = backwards.iter().find(|it| it.finding == statement.finding).and_then(|it| it.change);
            assert_eq!(statement.change.map(|it| it.progression().reversed()), opposite.map(|it| it.progression()));
        }
    }
}
