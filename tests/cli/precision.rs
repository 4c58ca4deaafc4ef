//! What models say with 8-bit products, against what they say in `f32`.

use clinical::{Finding, Progression};
use dataset::{DataSet, Pair, Split};

use super::outside_data::outside_data;
use super::*;

const PATIENTS: usize = 200;

/// The scores, and the predictions, at full and at the lowest precision. `MODELS` may name a folder that holds a `sight`
/// and a `protrans` to try in the starters' place.
fn at_both_precisions(app: &App, method: &str, films: &Path) -> [(Value, Vec<Value>); 2] {
    let models = std::env::var("MODELS").ok().map(|folder| [method, "sight"].map(|name| format!("{folder}/{name}")));
    let runs = ["full", "lowest"].map(|precision| {
        let data = ["--data", films.to_str().unwrap(), "--split", "val", "--predictions", "said.jsonl"];
        let mut arguments = [&["eval", method, "--precision", precision], &data[..]].concat();
        arguments.extend(models.iter().flat_map(|[model, _]| ["--model", model]));
        arguments.extend(models.iter().filter(|_| method != "sight").flat_map(|[_, sight]| ["--sight", sight]));
        let scored = app.json(0, &arguments);
        (scored["scores"].clone(), app.json_lines("said.jsonl"))
    });
    assert_ne!(runs[0].1, runs[1].1);
    runs
}

fn agreement(subject: &str, [full, reduced]: [Vec<&Value>; 2]) -> f64 {
    assert!(full.len() == reduced.len() && full.iter().all(|said| said.is_string()));
    let same = full.iter().zip(&reduced).filter(|(full, reduced)| full == reduced).count();
    println!("The same in {same} of {} {subject}", full.len());
    same as f64 / full.len() as f64
}

/// A prediction is written for each row of `pairs.csv`, so this gives each follow-up a row for each finding.
fn asking_for_every_verdict(series: &DataSet, folder: PathBuf) -> DataSet {
    let mut timelines = series.timelines(Some(Split::Val));
    timelines.truncate(PATIENTS);
    let pairs = timelines.iter().flat_map(|timeline| timeline.windows(2)).flat_map(|pair| {
        Finding::headline().chain([Finding::Opacity]).map(move |finding| {
            let [prior, current] = [0, 1].map(|place| pair[place].study_id.clone());
            Pair { prior, current, finding, progression: Progression::Stable, position: None }
        })
    });
    let studies = timelines.iter().flatten().copied().cloned().collect();
    DataSet { studies, pairs: pairs.collect(), ..DataSet::empty(&folder) }
}

#[test]
#[ignore = "encodes some 750 real films twice"]
fn eight_bit_models_give_mostly_the_same_calls_and_verdicts() {
    let (app, series) = (App::new(), DataSet::open(&outside_data("data/nih-series")).unwrap());
    let every = asking_for_every_verdict(&series, app.path("every"));
    fs::create_dir(&every.folder).unwrap();
    every.write_tables().unwrap();
    let runs = at_both_precisions(&app, "sight", &every.folder);
    let [full, reduced] = runs.each_ref().map(|(scores, _)| {
        let auc = scores.as_array().unwrap().iter().find(|score| score["name"] == "macro_auc");
        auc.unwrap()["value"].as_f64().unwrap()
    });
    println!("Mean AUC {full:.4} in f32, and {reduced:.4} with 8 bits");
    let calls = runs.each_ref().map(|(_, films)| {
        films.iter().flat_map(|film| film["findings"].as_array().unwrap()).map(|finding| &finding["call"]).collect()
    });
    let calls = agreement("calls", calls);

    let runs = at_both_precisions(&app, "protrans", &every.folder);
    let verdicts: [Vec<_>; 2] = runs.each_ref().map(|(_, rows)| rows.iter().map(|row| &row["verdict"]).collect());
    let is_reversed =
        |(a, b): &(&&Value, &&Value)| a != b && [a, b].iter().all(|it| ***it == "improved" || ***it == "worsened");
    let reversed = verdicts[0].iter().zip(&verdicts[1]).filter(is_reversed).count();
    println!("{reversed} directions are reversed");
    // A default would need 99% of the verdicts too.
    assert!(agreement("verdicts", verdicts) >= 0.98 && reversed == 0);
    assert!(calls >= 0.99 && full - reduced <= 0.003);
}

#[test]
fn only_the_lowest_precision_changes_what_sight_says() {
    let app = App::new();
    app.run(0, &["demo", "--no-window"]);
    let [full, reduced, lowest] = ["full", "reduced", "lowest"]
        .map(|precision| app.json(0, &["observe", "SYN-DEMO-1-4", "--precision", precision]));
    assert_eq!(full, reduced);
    assert_eq!(full != lowest, nn::kernels::Instructions::best().has_quick_bytes);
}
