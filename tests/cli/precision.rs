//! What the starters say with 8-bit products, against what they say in `f32`.

use super::outside_data::outside_data;
use super::*;

/// The scores, and the predictions, at full and at reduced precision.
fn at_both_precisions(app: &App, method: &str) -> [(Value, Vec<Value>); 2] {
    let films = outside_data("data/nih-series").display().to_string();
    ["full", "reduced"].map(|precision| {
        let data = ["--data", &films, "--split", "val", "--predictions", "said.jsonl"];
        let scored = app.json(0, &[&["eval", method, "--precision", precision], &data[..]].concat());
        (scored["scores"].clone(), app.json_lines("said.jsonl"))
    })
}

fn agreement(subject: &str, [full, reduced]: [Vec<&Value>; 2]) -> f64 {
    assert!(full.len() == reduced.len() && full.iter().all(|said| said.is_string()));
    let same = full.iter().zip(&reduced).filter(|(full, reduced)| full == reduced).count();
    println!("The same in {same} of {} {subject}", full.len());
    same as f64 / full.len() as f64
}

#[test]
#[ignore = "encodes 1,500 real films twice"]
fn eight_bit_starters_give_the_same_calls_and_verdicts() {
    let app = App::new();
    let runs = at_both_precisions(&app, "sight");
    assert_ne!(runs[0].1, runs[1].1);
    let [full, reduced] = runs.each_ref().map(|(scores, _)| {
        let auc = scores.as_array().unwrap().iter().find(|score| score["name"] == "macro_auc");
        auc.unwrap()["value"].as_f64().unwrap()
    });
    println!("Mean AUC {full:.4} in f32, and {reduced:.4} with 8 bits");
    let calls = runs.each_ref().map(|(_, films)| {
        films.iter().flat_map(|film| film["findings"].as_array().unwrap()).map(|finding| &finding["call"]).collect()
    });
    assert!(agreement("calls", calls) >= 0.99 && full - reduced <= 0.003);

    let runs = at_both_precisions(&app, "protrans");
    assert_ne!(runs[0].1, runs[1].1);
    let verdicts = runs.each_ref().map(|(_, changes)| changes.iter().map(|change| &change["verdict"]).collect());
    assert!(agreement("verdicts", verdicts) >= 0.99);
}
