//! Files as hospitals really send them. The right film of the right patient must be read, whatever arrives first.

use serde_json::json;

use super::judges::assert_has;
use super::*;

const STUDY: &str = "StudyInstanceUID=2.25.1";

impl App {
    /// A radiograph whose attributes, its study's UID among them, are set after it was given new UIDs.
    fn write_in_study(&self, file: &str, attributes: &[&str]) {
        self.write_film(file, &[]);
        let set = attributes.iter().flat_map(|attribute| ["-i", attribute]);
        self.tool("dcmodify", &["-nb"].into_iter().chain(set).chain([file]).collect::<Vec<_>>());
    }

    fn listed(&self, key: &str) -> Vec<Value> {
        self.studies().iter().map(|study| study[key].clone()).collect()
    }

    /// The files, imported one by one into an archive of their own.
    fn imported(&self, files: &[&str]) -> App {
        let other = App::new();
        files.iter().for_each(|file| drop(other.run(0, &["import", self.path(file).to_str().unwrap()])));
        other
    }

    fn warnings(&self, command: &[&str]) -> String {
        self.json(0, &[command, &["--force"]].concat())["warnings"].to_string()
    }
}

#[test]
fn the_film_is_read_before_its_raw_twin_a_screen_capture_or_a_mirrored_copy() {
    let app = App::new();
    app.write_in_study("film.dcm", &[STUDY, "ViewPosition=AP", "BodyPartExamined=KNEE"]);
    for drawback in
        ["PresentationIntentType=FOR PROCESSING", "SOPClassUID=1.2.840.10008.5.1.4.1.1.7", "PatientOrientation=R\\F"]
    {
        // The guard names the body part of the image that it is given.
        app.write_in_study("other.dcm", &[STUDY, "ViewPosition=PA", "BodyPartExamined=HAND", drawback]);
        for files in [["film.dcm", "other.dcm"], ["other.dcm", "film.dcm"]] {
            assert_has(&app.imported(&files).json(1, &["observe", "2.25.1"])["error"].to_string(), &["KNEE"]);
        }
    }
}

#[test]
fn positions_lie_on_the_stored_grid_of_a_mirrored_film_and_sides_are_the_patients() {
    let app = App::new();
    let prior = app.import_film("prior.dcm", &["StudyDate=20240101"]);
    let upright = app.import_film("upright.dcm", &["StudyDate=20240201", "PatientOrientation=L\\F"]);
    let mirrored = app.write_film("mirrored.dcm", &["StudyDate=20240201", "PatientOrientation=R\\F"]);
    let film = imaging::Radiograph::open(&app.path("mirrored.dcm")).unwrap();
    let [width, height] = [film.header().width, film.header().height].map(|side| side as usize);
    let mut bytes = fs::read(app.path("mirrored.dcm")).unwrap();
    let pixels = bytes.len() - 2 * width * height;
    bytes[pixels..].as_chunks_mut::<2>().0.chunks_mut(width).for_each(<[_]>::reverse);
    fs::write(app.path("mirrored.dcm"), bytes).unwrap();
    app.run(0, &["import", "mirrored.dcm"]);

    let mirror = |map: &Value| {
        let rows: Vec<Vec<Value>> = serde_json::from_value(map.clone()).unwrap();
        json!(Vec::from_iter(rows.into_iter().map(|row| Vec::from_iter(row.into_iter().rev()))))
    };
    let [seen, seen_mirrored] = [&upright, &mirrored].map(|study| app.json(0, &["observe", study, "--force"]));
    assert_eq!(seen["opacity"], seen_mirrored["opacity"]);
    let [found, found_mirrored] = [&seen, &seen_mirrored].map(|it| &it["findings"][0]);
    assert_eq!((&found["side"], mirror(&found["map"])), (&found_mirrored["side"], found_mirrored["map"].clone()));
    assert_ne!(found["map"], found_mirrored["map"]);

    let [change, change_mirrored] =
        [&upright, &mirrored].map(|study| app.json(0, &["compare", &prior, study, "--force"])["findings"][2].take());
    assert_eq!(mirror(&change["maps"]["worsened"]), change_mirrored["maps"]["worsened"]);
    for key in ["prior_maps", "probabilities", "side"] {
        assert_eq!(change[key], change_mirrored[key]);
    }
}

#[test]
fn another_image_is_chosen_to_be_read() {
    let app = App::new();
    app.write_in_study("film.dcm", &[STUDY, "BodyPartExamined=KNEE"]);
    app.write_in_study("raw.dcm", &[STUDY, "BodyPartExamined=HAND", "PresentationIntentType=FOR PROCESSING"]);
    app.run(0, &["import", "film.dcm", "raw.dcm"]);
    for (flags, image, part) in [(&[][..], 1, "KNEE"), (&["--read", "2"], 2, "HAND"), (&["--auto"], 1, "KNEE")] {
        let first = &app.json(0, &[&["images", "2.25.1"], flags].concat())[0];
        assert_eq!(
            [&first["image"], &first["read"], &first["chosen"]],
            [&json!(image), &json!(true), &json!(image == 2)]
        );
        assert_has(&app.json(1, &["observe", "2.25.1"])["error"].to_string(), &[part]);
    }
    assert_has(&app.text(&["images", "2.25.1"]), &["unprocessed"]);
    assert_has(&app.error(1, &["images", "2.25.1", "--read", "3"]), &["no image 3"]);
}

#[test]
fn a_withdrawn_film_is_no_prior_whether_its_note_comes_before_or_after() {
    let app = App::new();
    let prior = app.write_film("prior.dcm", &["StudyDate=20240101"]);
    let current = app.write_film("current.dcm", &["StudyDate=20240201"]);
    let note = format!(
        "(0008,0016) UI =KeyObjectSelectionDocumentStorage\n(0008,0018) UI [2.25.9]\n(0040,a040) CS [CONTAINER]\n\
         (0040,a043) SQ\n(fffe,e000) na\n(0008,0100) SH [113038]\n(fffe,e00d) na\n(fffe,e0dd) na\n\
         (0040,a730) SQ\n(fffe,e000) na\n(0008,1199) SQ\n(fffe,e000) na\n(0008,1155) UI [{}]\n\
         (fffe,e00d) na\n(fffe,e0dd) na\n(fffe,e00d) na\n(fffe,e0dd) na\n",
        app.attribute("prior.dcm", "SOPInstanceUID")
    );
    fs::write(app.path("note.txt"), note).unwrap();
    app.tool("dump2dcm", &["+te", "note.txt", "note.dcm"]);

    let history = |app: &App| app.json(0, &["draft", &current, "--force"])["history"].take();
    assert_eq!(history(&app.imported(&["prior.dcm", "current.dcm"])), json!([prior]));
    for files in [["note.dcm", "prior.dcm", "current.dcm"], ["prior.dcm", "current.dcm", "note.dcm"]] {
        let archive = app.imported(&files);
        assert_eq!(history(&archive), json!([]));
        assert_has(&archive.json(1, &["draft", &prior])["error"].to_string(), &["withdrawn"]);
        let exported = archive.json(1, &["patient", "export", "--all", "--out", "set"]);
        assert!(exported["images"] == 1 && exported["left_out"][0]["study"] == prior, "{exported}");
    }
    assert_has(&app.json(0, &["import", "note.dcm"])["skipped"].to_string(), &["withdraws 1 ", "incorrect worklist"]);

    app.run(0, &["import", "prior.dcm"]);
    let signing = ["report", "sign", &prior, "--findings", "Clear lungs.", "--impression", "Normal."];
    assert_has(&app.error(1, &signing), &["withdrawn"]);
    app.export(&prior, "pdf", "report.pdf");
    assert_has(
        &app.pdf_text("report.pdf"),
        &["WITHDRAWN by a rejection note", "withdrawn an image that this report may rest on"],
    );
}

#[test]
fn studies_are_ordered_by_the_instant_and_in_any_century() {
    let app = App::new();
    let clocks = [
        ("22010107", "0900", ""),
        ("20240302", "0030", "+0900"),
        ("20240301", "1520", "-0400"),
        ("20240301", "1805", "+0000"),
    ];
    let studies = clocks.map(|(date, time, zone)| {
        let attributes =
            [format!("StudyDate={date}"), format!("StudyTime={time}"), format!("TimezoneOffsetFromUTC={zone}")];
        app.import_film("film.dcm", &attributes.each_ref().map(String::as_str))
    });
    assert_eq!(app.listed("study"), [1, 3, 2, 0].map(|at| json!(studies[at])));
    assert_eq!(app.listed("study_date")[3], "2201-01-07");
    assert_eq!(app.json(0, &["draft", &studies[3], "--force"])["history"], json!([studies[1]]));
}

#[test]
fn a_view_is_known_however_it_is_spelled() {
    let app = App::new();
    app.write_set("ward", 4);
    let rows = ["p.a.", "AP Supine", "Postero-anterior erect", "Left Lateral"].into_iter().enumerate();
    let rows = rows.map(|(at, view)| format!("1,{at},{at}.png,{at},{view}\n"));
    fs::write(
        app.path("ward/studies.csv"),
        "patient_id,study_id,image,order,view\n".to_owned() + &String::from_iter(rows),
    )
    .unwrap();
    app.run(0, &["import", "ward"]);
    assert_has(&app.warnings(&["compare", "0", "1"]), &["The prior is PA and this study is AP"]);
    assert!(!app.warnings(&["compare", "0", "2"]).contains("The prior is"));
    assert_has(&app.warnings(&["observe", "3"]), &["only lateral views"]);
}

#[test]
fn a_study_stays_whole_when_only_one_image_names_the_issuer() {
    let app = App::new();
    app.write_in_study("named.dcm", &[STUDY, "IssuerOfPatientID=NORTH"]);
    app.write_in_study("silent.dcm", &[STUDY, "IssuerOfPatientID="]);
    app.write_film("prior.dcm", &["IssuerOfPatientID=NORTH"]);
    for files in [
        ["named.dcm", "silent.dcm", "prior.dcm"],
        ["silent.dcm", "named.dcm", "prior.dcm"],
        ["prior.dcm", "silent.dcm", "named.dcm"],
    ] {
        let archive = app.imported(&files);
        assert_eq!(archive.listed("issuer"), ["NORTH"; 2], "{files:?}");
        assert_eq!(archive.listed("patient")[0], archive.listed("patient")[1], "{files:?}");
    }
}

#[test]
fn an_issuer_that_comes_late_takes_neither_a_studys_priors_nor_its_patients_name() {
    let app = App::new();
    app.write_film("prior.dcm", &["IssuerOfPatientID=", "PatientName=Synthetic^One"]);
    app.write_in_study("silent.dcm", &[STUDY, "IssuerOfPatientID=", "PatientName=Synthetic^One"]);
    app.write_in_study("named.dcm", &[STUDY, "IssuerOfPatientID=NORTH", "PatientName="]);
    assert_eq!(app.imported(&["prior.dcm", "silent.dcm", "named.dcm"]).listed("patient"), [1, 1]);
    assert_eq!(app.imported(&["silent.dcm", "named.dcm"]).listed("patient_name"), ["Synthetic^One"]);
}

#[test]
fn one_id_with_two_sexes_is_two_flagged_patients() {
    let app = App::new();
    for sex in ["F", "M", "F"] {
        app.import_film("film.dcm", &[&format!("PatientSex={sex}"), "PatientBirthDate="]);
    }
    assert_eq!(app.listed("patient"), [1, 1, 2]);
    assert_eq!(app.listed("conflicted"), [true; 3]);
}

#[test]
fn a_report_on_someone_else_does_not_become_the_studys() {
    let app = App::new();
    app.write_in_study("ours.dcm", &[STUDY, "PatientName=Synthetic^One"]);
    app.write_in_study("theirs.dcm", &[STUDY, "PatientName=Synthetic^Two"]);
    let elsewhere = app.imported(&["theirs.dcm"]);
    elsewhere.sign("2.25.1", "Of the other.", &[]);
    elsewhere.export("2.25.1", "sr", app.path("report.dcm").to_str().unwrap());
    let summary = app.json(0, &["import", "ours.dcm", "report.dcm"]);
    assert_has(&summary["skipped"].to_string(), &["another name"]);
    assert_eq!(app.listed("status"), ["unread"]);
}
