use image::{GrayImage, imageops};

use super::*;

/// The studies `whole`, `cut` (its middle, from a tenth to nine tenths) and `blank` of one patient.
fn with_films() -> App {
    let app = App::new();
    fs::create_dir(app.path("set")).unwrap();
    app.run(0, &["render", &case("plain_dx.dcm"), "--out", "film.png"]);
    let film = image::open(app.path("film.png")).unwrap().into_luma8();
    let whole = imageops::resize(&film, 260, 300, imageops::FilterType::CatmullRom);
    let cut = imageops::crop_imm(&whole, 26, 30, 208, 240).to_image();
    let mut table = "patient_id,study_id,image,order\n".to_owned();
    for ((name, picture), order) in [("whole", whole), ("cut", cut), ("blank", GrayImage::new(99, 99))].iter().zip(0..)
    {
        picture.save(app.path(&format!("set/{name}.png"))).unwrap();
        table += &format!("1,{name},{name}.png,{order}\n");
    }
    fs::write(app.path("set/studies.csv"), table).unwrap();
    app.run(0, &["import", "set"]);
    app
}

#[test]
fn the_field_leads_from_the_current_film_to_the_prior_and_the_picture_is_marked() {
    let app = with_films();
    let aligned = app.json(0, &["align", "whole", "cut", "--out", "warped.png"]);
    let field: Vec<Vec<[f32; 2]>> = serde_json::from_value(aligned["field"].clone()).unwrap();
    let last = field.len() - 1;
    for ([x, y], expected) in [(field[last / 4][3 * last / 4], [0.7, 0.3]), (field[last / 2][last / 2], [0.5; 2])] {
        assert!((x - expected[0]).hypot(y - expected[1]) < 0.01, "{x}, {y}");
    }
    assert_eq!(aligned["warnings"], serde_json::json!([]));

    let [warped, cut] = ["warped.png", "set/cut.png"].map(|name| image::open(app.path(name)).unwrap().into_luma8());
    let difference = |rows: std::ops::Range<usize>| {
        let pixels = rows.start * 208..rows.end * 208;
        pixels.clone().map(|at| usize::from((*warped)[at].abs_diff((*cut)[at]))).sum::<usize>() / pixels.len()
    };
    assert!(warped.dimensions() == cut.dimensions() && difference(20..240) < 4 && difference(0..16) > 20);
    assert_eq!(app.json(0, &["audit"])[0]["action"], "exported");
}

#[test]
fn a_failure_has_no_field_and_no_picture_and_two_patients_are_refused() {
    let app = with_films();
    let failed = app.json(0, &["align", "whole", "blank", "--out", "warped.png"]);
    assert!(failed["field"].is_null() && !app.path("warped.png").exists());
    assert!(failed["warnings"][0].as_str().unwrap().contains("could not be aligned"));
    app.import_set("other", 1);
    assert!(app.json(1, &["align", "other-0", "cut"])["error"].as_str().unwrap().contains("two patients"));
}
