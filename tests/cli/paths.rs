//! A day's work in folders whose names are not ASCII, and longer than the 260 characters to which Windows holds a path.

use super::discs::brief;
use super::*;

/// Returns its name within the working folder.
fn deep_folder(app: &App) -> String {
    let folder = ["Röntgen 胸部 #1 (50%)"; 16].join("/");
    assert!(folder.chars().count() > 260);
    fs::create_dir_all(app.path(&folder)).unwrap();
    folder
}

/// Without this, the other tests could pass under Wine for want of the limit.
#[cfg(windows)]
#[test]
fn this_windows_limits_a_plain_path() {
    let app = App::new();
    let long = tempfile::NamedTempFile::new_in(app.path(&deep_folder(&app))).unwrap();
    assert!(long.keep().is_err(), "long paths are turned on here, so they are not being tested");
}

#[test]
fn films_are_imported_drafted_compared_exported_and_backed_up() {
    let app = App::new();
    let deep = deep_folder(&app);
    let at = |name: &str| format!("{deep}/{name}");
    let run_in = |data: &str, arguments: &[&str]| app.json(0, &[&["--data-dir", &at(data)], arguments].concat());
    let run = |arguments: &[&str]| run_in("données", arguments);
    run(&["dataset", "phantoms", "--out", &at("set"), "--patients", "1", "--seed", "1", "--size", "224"]);
    let mut set = dataset::DataSet::open(&app.path(&at("set"))).unwrap();
    set.studies.iter_mut().for_each(|study| (study.findings, study.impression) = Default::default());
    set.write_tables().unwrap();
    assert_eq!(run(&["import", &at("set")])["imported"], set.studies.len());
    let [prior, current] = [0, 1].map(|index| set.studies[index].study_id.as_str());

    assert_eq!(run(&["draft", current])["history"][0], prior);
    let compared = run(&["compare", prior, current, "--finding", "effusion", "--out", &at("変化.png")]);
    assert!(compared["findings"][0]["maps"]["worsened"][1][1].is_number());
    assert!(image::open(app.path(&at("変化.png"))).unwrap().width() > 1000);
    run(&["report", "sign", current, "--findings", "Zwerchfell glatt, größer.", "--acknowledge"]);
    // The second time replaces a file.
    for _ in 0..2 {
        run(&["report", "export", current, "--out", &at("Befund ä.pdf")]);
        assert!(fs::read(app.path(&at("Befund ä.pdf"))).unwrap().starts_with(b"%PDF"));
    }
    run(&["patient", "export", "--all", "--out", &at("teaching")]);
    assert_eq!(run_in("other", &["import", &at("teaching")])["imported"], set.studies.len());

    assert_eq!(run(&["backup", &at("backup")])["files"], set.studies.len());
    run_in("restored", &["restore", &at("backup")]);
    run_in("restored", &["doctor"]);
    assert_eq!(run_in("restored", &["report", "show", current])["findings"], "Zwerchfell glatt, größer.");
    run(&["patient", "delete", "1", "--yes"]);
    assert_eq!(run(&["studies"]), serde_json::json!([]));
}

#[test]
fn every_compression_is_decoded() {
    let app = App::new();
    let [film, out] = ["胸部.dcm", "胸部.png"].map(|name| format!("{}/{name}", deep_folder(&app)));
    let names = fs::read_dir(case("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.filter_map(|name| Some(name.strip_suffix(".expected.png")?.to_owned())).collect();
    let compressed: Vec<_> = names.iter().filter(|name| name.starts_with("ts_")).collect();
    assert!(compressed.len() > 4, "{compressed:?}");
    for name in compressed {
        fs::copy(case(&format!("{name}.dcm")), app.path(&film)).unwrap();
        app.run(0, &["render", &film, "--out", &out]);
        let [made, wanted] = [app.path(&out), case(&format!("{name}.expected.png")).into()]
            .map(|it| image::open(it).unwrap().to_luma8());
        assert!(made.len() == wanted.len() && made.iter().zip(&*wanted).all(|(a, b)| a.abs_diff(*b) <= 2), "{name}");
    }
}

#[test]
fn a_model_is_trained_resumed_and_put_to_use() {
    let app = App::with_discs();
    let deep = deep_folder(&app);
    let [data, set, out, cache] = ["données", "discs", "modèle", "cache"].map(|name| format!("{deep}/{name}"));
    fs::rename(app.path("discs"), app.path(&set)).unwrap();
    let train = |status: i32| {
        let encoder = ["source=random", "sha256=", "layers=1", "feature_layers=[1]", "width=12", "image_size=56"];
        let settings = encoder.map(|it| format!("model.encoder.{it}")).into_iter().chain(brief("protrans"));
        let mut command = app.command(&["train", "protrans", "--data", &set, "--out", &out, "--resume"]);
        command.args(settings.map(|it| format!("--set={it}")));
        expect(status, command.env("INTERVAL_CACHE_DIR", app.path(&cache)))
    };
    // A folder in the place of the model card stops the run at its very end.
    let [obstacle, log] = ["README.md", "metrics.jsonl"].map(|name| app.path(&format!("{out}/{name}")));
    fs::create_dir_all(&obstacle).unwrap();
    train(1);
    let logged = fs::read_to_string(&log).unwrap();
    assert!(logged.lines().count() > 1, "{logged}");
    fs::write(&log, logged.clone() + "{\"cut short").unwrap();
    fs::remove_dir(&obstacle).unwrap();
    train(0);
    assert_eq!(fs::read_to_string(&log).unwrap(), logged);

    let run = |arguments: &[&str]| app.json(0, &[&["--data-dir", &data], arguments].concat());
    run(&["model", "add", &out]);
    run(&["model", "use", "modèle"]);
    run(&["import", &set]);
    assert_eq!(run(&["compare", "0-0", "0-1", "--force"])["model"], "modèle");
}

/// Windows has one folder for both, which no variable moves. Linux can be given the same.
#[cfg(target_os = "linux")]
#[test]
fn the_feature_cache_leaves_a_folder_that_caches_and_data_share() {
    let app = App::new();
    let (former, moved) = (app.path("local/interval/features"), app.path("local/interval-cache/features"));
    let delete_a_patient = |name: &str, data_home: &str| {
        app.import_set(name, 1);
        fs::create_dir_all(&former).unwrap();
        fs::write(former.join(name), "features").unwrap();
        let mut command = app.command(&["patient", "delete", &app.studies()[0]["patient"].to_string(), "--yes"]);
        command.env("XDG_CACHE_HOME", app.path("local")).env("XDG_DATA_HOME", app.path(data_home));
        expect(0, command.env_remove("INTERVAL_CACHE_DIR"));
    };
    delete_a_patient("first", "elsewhere");
    assert!(former.join("first").exists() && !moved.exists());
    delete_a_patient("second", "local");
    assert!(!former.exists() && moved.join("first").exists() && moved.join("second").exists());
    // An earlier release has been run again.
    delete_a_patient("third", "local");
    assert!(!former.exists() && moved.join("first").exists());
}
