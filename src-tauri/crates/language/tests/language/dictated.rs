//! The checks on model-labelled reports in the styles that people dictate, half of which have a planted mistake.

use language::MistakeKind;
use serde_json::Value;

use crate::{mistakes, untold};

/// The shares of planted mistakes that are caught, and of sound reports that are questioned.
fn rates(cases: &str) -> [f64; 2] {
    let (mut caught, mut questioned) = (Vec::new(), Vec::new());
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let text = |key: &str| case[key].as_str().unwrap_or_default();
        let (today, prior) = ([text("findings"), text("impression")], Some([text("prior"), ""]));
        let (mistakes, untold) = (mistakes(today, prior), untold(today, prior));
        let kinds = mistakes.iter().map(|mistake| match mistake.kind {
            MistakeKind::SideConflict | MistakeKind::ChangedSides => "side_conflict",
            MistakeKind::Contradiction => "contradiction",
            MistakeKind::Dropped => "dropped_from_prior",
        });
        let raised: Vec<_> = kinds.chain(untold.iter().map(|_| "critical_untold")).collect();
        let expected = case["expect"].as_array().unwrap();
        let is_right = raised.is_empty() == expected.is_empty()
            && expected.iter().all(|it| raised.contains(&it.as_str().unwrap()));
        if !is_right && std::env::var_os("SHOW").is_some() {
            println!("{case}\n    {mistakes:?} {untold:?}");
        }
        if expected.is_empty() { questioned.push(!is_right) } else { caught.push(is_right) }
    }
    [caught, questioned].map(|outcomes| outcomes.iter().filter(|&&it| it).count() as f64 / outcomes.len() as f64)
}

#[test]
#[ignore = "needs outside data"]
fn mistakes_are_caught_and_sound_reports_left_alone_in_outside_data() {
    let cases = std::fs::read_to_string(crate::outside_data::outside_data("dictated").join("cases.jsonl")).unwrap();
    let [caught, questioned] = rates(&cases);
    println!("{caught:.3} are caught, and {questioned:.3} of sound reports are questioned");
    assert!(caught >= 0.92 && questioned <= 0.05);
}
