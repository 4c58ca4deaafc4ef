//! What has been damaged, lost or taken by another run is named, and never used as if it were sound.

use super::judges::assert_has;
use super::*;

/// Overwrites some bytes in the second half of a file, and keeps its length.
fn damage(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let from = bytes.len() * 3 / 4;
    bytes[from..from + 8].iter_mut().for_each(|byte| *byte ^= 0x11);
    fs::write(path, bytes).unwrap();
}

/// Beside them lies the index of hashes, once the films have been unchanged for a while.
fn feature_folders(app: &App) -> Vec<PathBuf> {
    let entries = fs::read_dir(app.path("cache/features")).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_dir()).collect()
}

#[test]
fn damaged_features_are_made_again_and_damaged_weights_are_refused() {
    let app = App::with_discs();
    app.train_briefly("protrans", &[]);
    let weights = fs::read(app.path("protrans/model.safetensors")).unwrap();
    for folder in feature_folders(&app) {
        fs::read_dir(folder).unwrap().for_each(|entry| damage(&entry.unwrap().path()));
    }
    fs::remove_dir_all(app.path("protrans")).unwrap();
    app.train_briefly("protrans", &[]);
    assert!(weights == fs::read(app.path("protrans/model.safetensors")).unwrap());

    app.run(0, &["model", "add", "protrans"]);
    app.run(0, &["model", "use", "protrans"]);
    damage(&app.path("data/models/protrans/model.safetensors"));
    assert_has(&app.json(1, &["doctor"])["models"].to_string(), &["model.safetensors is damaged"]);
    app.import_set("ward", 2);
    assert_has(&app.error(1, &["compare", "ward-0", "ward-1", "--force"]), &["model.safetensors is damaged"]);
}

#[test]
fn a_folder_that_another_run_is_writing_is_refused() {
    let app = App::with_discs();
    fs::create_dir(app.path("run")).unwrap();
    let other_run = fs::File::create(app.path("run/training.lock")).unwrap();
    other_run.lock().unwrap();
    let refusal = app.train(1, "protrans", "run", &["--resume"]).stderr;
    assert_has(&String::from_utf8_lossy(&refusal), &["Another run"]);
    assert_eq!(fs::read_dir(app.path("run")).unwrap().count(), 1);
}

#[test]
fn real_and_synthetic_patients_of_one_set_are_never_scored_together() {
    let app = App::with_discs();
    app.train_briefly("protrans", &[]);
    let score = |synthetic: &[usize]| {
        let rows = (0..30).map(|at| (at / 2, at % 2)).map(|(patient, time)| {
            format!(
                "{patient},{patient}-{time},../discs/{patient}-{time}.png,{time},test,{}\n",
                synthetic.contains(&patient)
            )
        });
        fs::create_dir_all(app.path("mixed")).unwrap();
        let header = "patient_id,study_id,image,order,split,synthetic\n".to_owned();
        fs::write(app.path("mixed/studies.csv"), header + &String::from_iter(rows)).unwrap();
        fs::write(app.path("mixed/pairs.csv"), app.lines("discs/pairs.csv")[..16].join("\n")).unwrap();
        let scored = app.json(0, &["eval", "protrans", "--model", "protrans", "--data", "mixed", "--split", "test"]);
        (scored["synthetic"].as_bool().unwrap(), scored["scores"][0]["count"].as_u64().unwrap())
    };
    assert_eq!([score(&[]), score(&[0, 7]), score(&Vec::from_iter(0..15))], [(false, 15), (false, 13), (true, 15)]);
}

#[test]
fn what_was_computed_at_reduced_precision_is_not_served_as_full() {
    let app = App::with_discs();
    app.train_briefly("hergen", &["model.plan=false", "model.max_tokens=16", "model.projection.tokens=4"]);
    app.import_set("ward", 1);
    let count = |folder: &str| fs::read_dir(app.path(folder)).unwrap().count();
    let mut kept = Vec::new();
    for precision in ["reduced", "full", "reduced", "full"] {
        app.scores("hergen", "test", &["--precision", precision]);
        app.run(0, &["draft", "ward-0", "--model", "hergen", "--force", "--precision", precision]);
        let image = fs::read_dir(app.path("data/cache")).unwrap().next().unwrap().unwrap().path();
        let drafts = app.text(&["audit"]).matches("drafted").count();
        kept.push([feature_folders(&app).len(), count(image.to_str().unwrap()), drafts]);
    }
    assert!((0..3).all(|kind| kept[0][kind] < kept[1][kind]) && kept[2..] == [kept[1]; 2], "{kept:?}");
}

#[cfg(unix)]
#[test]
fn an_export_that_fails_leaves_the_file_that_it_was_to_replace() {
    let app = App::new();
    app.run(0, &["render", &case("plain_dx.dcm"), "--out", "film.png"]);
    let before = fs::read(app.path("film.png")).unwrap();
    // A limit on file size stands in for a full disk.
    let mut shell = app.program("sh");
    shell.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_app")]);
    expect(1, shell.args(["render", &case("mono1_cr.dcm"), "--out", "film.png"]));
    assert!(before == fs::read(app.path("film.png")).unwrap());
    assert_eq!(fs::read_dir(app.path("")).unwrap().count(), 1);
}

#[test]
fn deleting_a_patient_takes_their_features_out_of_the_trainers_cache() {
    let app = App::with_discs();
    app.train_briefly("protrans", &[]);
    app.run(0, &["import", "discs"]);
    let entries_of = |picture: &str| {
        let hash = ::archive::FileHash::of(&fs::read(app.path(picture)).unwrap()).to_string();
        let entries = feature_folders(&app).into_iter().flat_map(|folder| fs::read_dir(folder).unwrap().flatten());
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&hash)).count()
    };
    assert!(entries_of("discs/31-0.png") > 0);
    app.run(0, &["patient", "delete", "32", "--yes"]);
    assert_eq!([entries_of("discs/31-0.png"), entries_of("discs/31-1.png")], [0, 0]);
    assert!(entries_of("discs/32-0.png") > 0);
}
