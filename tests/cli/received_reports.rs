use serde_json::json;

use super::judges::assert_has;
use super::*;

const SECTIONS: [&str; 4] = ["indication", "comparison", "findings", "impression"];

fn concept(code: &str, scheme: &str, meaning: &str) -> String {
    format!(
        "<concept><value>{code}</value><scheme><designator>{scheme}</designator></scheme><meaning>{meaning}</meaning></concept>"
    )
}

fn text(name: &str, value: &str) -> String {
    format!("<text><relationship>CONTAINS</relationship>{name}<value>{value}</value></text>")
}

fn container(name: &str, items: &[String]) -> String {
    format!(r#"<container flag="SEPARATE"><relationship>CONTAINS</relationship>{name}{}</container>"#, items.concat())
}

pub fn findings(words: &str) -> String {
    text(&concept("121071", "DCM", "Finding"), words)
}

impl App {
    /// A final report on patient 7.
    pub fn write_findings_sr(&self, study: &str, words: &str) {
        self.write_sr(study, "7", "COMPLETE", "111400", &[findings(words)]);
    }

    /// Has DCMTK write `sr.dcm`, in Latin-1 and implicit VR.
    pub fn write_sr(&self, study: &str, patient: &str, completion: &str, title: &str, items: &[String]) {
        let xml = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
            <report type="Enhanced SR"><sopclass uid="1.2.840.10008.5.1.4.1.1.88.22"/><charset>ISO_IR 100</charset>
              <modality>SR</modality><patient><id>{patient}</id></patient><study uid="{study}"/>
              <series uid="1.2.3"><number>1</number></series><instance uid="1.2.3.4"><number>1</number></instance>
              <document><completion flag="{completion}"/><verification flag="UNVERIFIED"/>
                <content><date>2024-05-22</date><time>10:00:00</time>
                  <container flag="SEPARATE">{}{}</container></content></document></report>"#,
            concept(title, "DCM", "Report"),
            items.concat()
        );
        fs::write(self.path("sr.xml"), xml).unwrap();
        self.tool("xml2dsr", &["+ti", "sr.xml", "sr.dcm"]);
    }

    fn sections(&self, study: &str) -> Value {
        let report = self.json(0, &["report", "show", study]);
        json!(SECTIONS.map(|section| &report[section]))
    }

    #[track_caller]
    fn assert_skipped(&self, file: &str, reason: &str) {
        assert_has(self.json(0, &["import", file])["skipped"][0]["reason"].as_str().unwrap(), &[reason]);
    }
}

#[test]
fn our_own_report_comes_back_whole_and_once() {
    let (here, there) = (App::new(), App::new());
    let study = here.import_film("film.dcm", &[]);
    let more = ["--indication", "Cough.", "--comparison", "None.", "--critical-told", "Ward Doctor"];
    here.sign(&study, "Heart: 正常.\n\nLungs: clear \\ bright.", &more);
    here.export(&study, "sr", "a-final.dcm");
    here.run(0, &["report", "addendum", &study, "It is calcified.", "--reader", "Reader Two"]);
    here.export(&study, "sr", "addended.dcm");
    let [first, addended, film] =
        ["a-final.dcm", "addended.dcm", "film.dcm"].map(|it| here.path(it).display().to_string());

    there.assert_skipped(&first, "Import the images first");
    let summary = there.json(0, &["import", &first, &film]);
    assert_eq!([&summary["imported"], &summary["reports"], &summary["skipped"]], [&json!(1), &json!(1), &json!([])]);
    assert_eq!(there.sections(&study), here.sections(&study));
    assert_eq!(there.json(0, &["import", &addended])["reports"], 1);
    let report = there.json(0, &["report", "show", &study]);
    assert_eq!(
        [&report["status"], &report["signed"][0]["author"], &report["critical"]["told"]],
        ["addended", "a DICOM SR by reader1", "Ward Doctor"]
    );
    assert_eq!([&report["addenda"][0]["text"], &report["addenda"][0]["author"]], ["It is calcified.", "Reader Two"]);
    assert_eq!(report["signed"][0]["imported"], true);
    let audit = there.json(0, &["audit"]);
    let addenda: Vec<_> = audit.as_array().unwrap().iter().filter(|entry| entry["action"] == "addended").collect();
    assert!(addenda.len() == 1 && addenda[0]["actor"].as_str().unwrap().starts_with("a DICOM SR by "), "{audit}");

    for app in [&here, &there] {
        let again = app.json(0, &["import", &first, &addended]);
        assert_eq!([&again["reports"], &again["duplicates"]], [0, 2]);
    }
    there.export(&study, "sr", "passed-on.dcm");
    there.assert_valid_dicom("passed-on.dcm");
}

#[test]
fn an_addendum_that_comes_with_its_report_is_in_the_audit_log_too() {
    let (here, there) = (App::new(), App::new());
    let study = here.import_film("film.dcm", &[]);
    here.sign(&study, "Clear.", &[]);
    here.run(0, &["report", "addendum", &study, "It is calcified."]);
    here.export(&study, "sr", "sr.dcm");
    there.run(0, &["import", here.path("film.dcm").to_str().unwrap(), here.path("sr.dcm").to_str().unwrap()]);
    assert_eq!(there.text(&["audit"]).matches("addended").count(), 1);
}

#[test]
fn a_report_that_comes_again_with_other_words_is_offered_as_a_correction() {
    let app = App::new();
    let study = app.import_film("film.dcm", &["PatientID=7"]);
    let import = |words: &str| {
        app.write_findings_sr(&study, words);
        app.json(0, &["import", "sr.dcm"])
    };
    import("Left pneumothorax.");
    assert_has(
        &import("Right pneumothorax.")["corrections"].to_string(),
        &["Left pneumothorax.", "Right pneumothorax."],
    );
    app.run(0, &["corrections", &study, "--take"]);
    let report = app.json(0, &["report", "show", &study]);
    assert_eq!(report["findings"], "Left pneumothorax.");
    assert_has(report["addenda"][0]["text"].as_str().unwrap(), &["Right pneumothorax."]);
    let again = import("Right pneumothorax.");
    assert_eq!([&again["duplicates"], &again["corrections"], &again["skipped"]], [&json!(1), &json!([]), &json!([])]);
}

#[test]
fn a_report_finds_a_data_sets_study_that_has_no_uid() {
    let (here, there) = (App::new(), App::new());
    for app in [&here, &there] {
        app.import_set("ward", 2);
    }
    here.sign("ward-1", "Clear.", &[]);
    here.export("ward-1", "sr", "sr.dcm");
    there.run(0, &["import", here.path("sr.dcm").to_str().unwrap()]);
    assert_eq!(there.studies().iter().map(|study| &study["status"]).collect::<Vec<_>>(), ["unread", "final"]);
}

#[test]
fn other_writers_reports_are_read_by_their_codes_their_words_or_their_headings() {
    let dcm = |code, meaning| concept(code, "DCM", meaning);
    let private = |meaning| concept("X1", "99SAMPLE", meaning);
    let size = format!(
        "<num><relationship>CONTAINS</relationship>{}<value>12</value><unit><value>mm</value>\
         <scheme><designator>UCUM</designator></scheme><meaning>millimetre</meaning></unit></num>",
        private("Diameter")
    );
    let cases = [
        (
            vec![
                container(&dcm("121060", "Anamnese"), &[text(&dcm("121060", "Anamnese"), "Husten.")]),
                container(&dcm("121070", "Befunde"), &[text(&dcm("121071", "Befund"), "Herz vergrößert."), size]),
                container(&dcm("121076", "Beurteilung"), &[text(&dcm("121077", "Beurteilung"), "Kardiomegalie.")]),
            ],
            ["Husten.", "", "Herz vergrößert.\nDiameter: 12 mm", "Kardiomegalie."],
        ),
        (
            vec![text(&private("Description"), "Left opacity."), text(&private("Diagnosis"), "Pneumonia.")],
            ["", "", "Left opacity.", "Pneumonia."],
        ),
        (
            vec![text(
                &private("Report Text"),
                "Fever.&#13;&#10;FINDINGS:&#13;&#10;LUNGS: Clear.&#13;&#10;IMPRESSION: Normal.",
            )],
            ["Fever.", "", "LUNGS: Clear.", "Normal."],
        ),
    ];
    let app = App::new();
    for (items, expected) in cases {
        let study = app.import_film("film.dcm", &["PatientID=7"]);
        app.write_sr(&study, "7", "COMPLETE", "111400", &items);
        assert_has(&app.text(&["import", "sr.dcm"]), &["and 1 report"]);
        assert_eq!(app.sections(&study), json!(expected));
    }
}

#[test]
fn only_a_finished_report_on_the_same_patient_is_taken_and_none_replaces_a_readers() {
    let app = App::new();
    let study = app.import_film("film.dcm", &["PatientID=7"]);
    let items = [text(&concept("121071", "DCM", "Finding"), "Theirs.")];
    for (patient, completion, title, reason) in [
        ("8", "COMPLETE", "111400", "Patient ID"),
        ("7", "PARTIAL", "111400", "partial or preliminary"),
        ("7", "COMPLETE", "126000", "machine's output"),
    ] {
        app.write_sr(&study, patient, completion, title, &items);
        app.assert_skipped("sr.dcm", reason);
    }
    app.write_sr(
        &study,
        "7",
        "COMPLETE",
        "111400",
        &[text(&concept("121071", "DCM", "Finding"), &"x".repeat(100_001))],
    );
    assert_has(&app.json(1, &["import", "sr.dcm"])["failed"].to_string(), &["past the limit"]);
    assert_eq!(app.studies()[0]["status"], "unread");

    app.run(0, &["report", "edit", &study, "--findings", "Mine."]);
    app.write_sr(&study, "7", "COMPLETE", "111400", &items);
    app.assert_skipped("sr.dcm", "another report");
    assert_eq!(app.sections(&study)[2], "Mine.");
}

#[test]
fn a_long_name_in_three_scripts_goes_out_whole_and_comes_back() {
    let name = "Mihonyama^Shinnosuke=見本山^慎之介=みほんやま^しんのすけ";
    let (here, there) = (App::new(), App::new());
    let study = here.import_film("film.dcm", &[&format!("PatientName={name}")]);
    here.sign(&study, "Clear.", &[]);
    here.export(&study, "sr", "sr.dcm");
    assert_eq!(here.attribute("sr.dcm", "PatientName"), name);
    // As a writer that counts bytes would cut it.
    here.tool("dcmodify", &["-nb", "-m", &format!("PatientName={}", &name[..name.floor_char_boundary(64)]), "sr.dcm"]);
    let [film, report] = ["film.dcm", "sr.dcm"].map(|file| here.path(file).display().to_string());
    assert_eq!(there.json(0, &["import", &film, &report])["reports"], 1);
}
