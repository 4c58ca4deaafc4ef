use serde_json::json;

use super::*;

#[test]
fn the_doctor_names_the_device_and_a_damaged_model() {
    let app = App::new();
    app.run(0, &["model", "add", &in_repository("tests/fixtures/models-format-1/hergen")]);
    let health = app.json(0, &["--device", "cpu", "doctor"]);
    assert_eq!([&health["device"], &health["gpu_checks"], &health["files"]], [&json!("CPU"), &json!([]), &json!(0)]);
    let model = |health: &Value, name: &str| {
        health["models"].as_array().unwrap().iter().find(|model| model["name"] == name).unwrap().clone()
    };
    assert_eq!(model(&health, "hergen-starter"), json!({"name": "hergen-starter", "in_use": true, "fault": null}));
    assert_eq!(model(&health, "hergen"), json!({"name": "hergen", "in_use": false, "fault": null}));

    fs::write(app.path("data/models/hergen/model.safetensors"), "cut short").unwrap();
    let fault = model(&app.json(1, &["doctor"]), "hergen")["fault"].to_string();
    assert!(fault.contains("model.safetensors is damaged"), "{fault}");
    assert!(app.error(1, &["--device", "cuda:99", "doctor"]).contains("Cannot use the device cuda:99"));
}
