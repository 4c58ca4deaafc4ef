use std::fs;

use serde_json::json;

use crate::App;

#[test]
fn phantoms_pass_the_check_until_an_image_goes_missing() {
    let app = App::new();
    app.run(0, &["dataset", "phantoms", "--out", "set", "--patients", "2", "--seed", "1", "--size", "64"]);
    let splits = &app.json(0, &["dataset", "check", "set"])["splits"];
    assert_eq!(
        ["train", "val", "test"].map(|split| splits[split]["patients"].as_u64().unwrap()).iter().sum::<u64>(),
        2
    );

    let image = fs::read_dir(app.path("set/images")).unwrap().next().unwrap().unwrap();
    fs::remove_file(image.path()).unwrap();
    let text = String::from_utf8(app.run(1, &["dataset", "check", "set"]).stdout).unwrap().replace('\\', "/");
    assert!(text.contains(&format!("missing image: set/images/{}", image.file_name().display())), "{text}");
    assert!(app.json(1, &["dataset", "check", "nowhere"])["error"].as_str().unwrap().contains("nowhere"));
}

#[test]
fn a_converted_set_finds_its_images_from_its_own_folder() {
    let app = App::new();
    app.write_set("images", 1);
    let annotation = json!({ "train": [
        { "id": "a", "report": "Clear lungs.", "image_path": ["0.png"] },
        { "id": "b", "report": "Clear lungs.", "image_path": [] },
    ] });
    fs::write(app.path("annotation.json"), annotation.to_string()).unwrap();
    assert_eq!(
        app.json(0, &["dataset", "convert", "r2gen", "annotation.json", "--out", "sets/iu"]),
        json!({ "patients": 1, "studies": 1, "pairs": 0, "left_out": { "entries with no image": 1 } })
    );
    assert_eq!(app.json(0, &["import", "sets/iu"])["imported"], 1);
}
