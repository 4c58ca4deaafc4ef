use serde_json::json;

use super::judges::assert_has;
use super::*;

const NOTICE: &str = "Interval is for research and is not a medical device.";
const UNAIDED: &str = "No sentence was taken from a model's draft.";
const FINDINGS: &str = "Nodule <5 mm & (faint) \\ left.\nNo effusion.";

impl App {
    /// Imports a radiograph with these attributes, and returns its study.
    pub fn import_film(&self, file: &str, attributes: &[&str]) -> String {
        let study = self.write_film(file, attributes);
        self.run(0, &["import", file]);
        study
    }

    pub fn export(&self, study: &str, format: &str, file: &str) {
        self.run(0, &["report", "export", study, "--format", format, "--out", file]);
    }

    pub fn times_exported(&self) -> usize {
        self.json(0, &["audit"]).as_array().unwrap().iter().filter(|entry| entry["action"] == "exported").count()
    }
}

#[test]
fn every_format_is_valid_and_says_how_far_the_report_has_come() {
    let app = App::new();
    let study = app.import_film("film.dcm", &["PatientName=Prüfmann^Åsa", "InstitutionName=Sample Infirmary"]);
    let steps: [(&dyn Fn(), _, _, _); 4] = [
        (&|| drop(app.run(0, &["report", "edit", &study, "--findings", FINDINGS])), "NOT SIGNED", "partial", "PARTIAL"),
        (
            &|| app.sign(&study, FINDINGS, &["--preliminary"]),
            "PRELIMINARY, signed by reader1",
            "preliminary",
            "PARTIAL",
        ),
        (&|| app.sign(&study, FINDINGS, &["--critical-told", "Ward Doctor"]), "Final, signed by", "final", "COMPLETE"),
        (
            &|| drop(app.run(0, &["report", "addendum", &study, "It is calcified."])),
            "It is calcified.",
            "appended",
            "COMPLETE",
        ),
    ];
    let mut versions = Vec::new();
    for (step, status, fhir_status, completion) in steps {
        step();
        let said = [status, UNAIDED, NOTICE, "No effusion."];
        assert_has(&app.text(&["report", "export", &study]), &said);

        app.export(&study, "sr", "sr.dcm");
        let tree = app.tool("dsrdump", &["+Pl", "sr.dcm"]).replace("\\'", "'");
        assert_has(&tree, &[&said[..], &[completion, "Prüfmann^Åsa"]].concat());
        assert!(!tree.lines().any(|line| line.starts_with("E: ")), "{tree}");
        versions.push(app.attribute("sr.dcm", "SOPInstanceUID"));

        app.export(&study, "dicom-pdf", "pdf.dcm");
        for object in ["sr.dcm", "pdf.dcm"] {
            app.assert_valid_dicom(object);
            for name in ["StudyInstanceUID", "PatientID", "PatientName", "AccessionNumber"] {
                assert_eq!(app.attribute(object, name), app.attribute("film.dcm", name));
            }
        }
        app.tool("dcm2pdf", &["pdf.dcm", "report.pdf"]);
        let printed = ["PRÜFMANN, Åsa", "Sample Infirmary", "Nodule <5 mm & (faint) \\ left.", "Page 1 of"];
        assert_has(&app.pdf_text("report.pdf"), &[&said[..], &printed].concat());

        let mut fhir: Value =
            serde_json::from_str(&app.text(&["report", "export", &study, "--format", "fhir"])).unwrap();
        assert_eq!(app.fhir_errors(&fhir), [Value::Null; 0]);
        assert_eq!([&fhir["status"], &fhir["contained"][1]["valueString"]], [fhir_status, FINDINGS]);
        assert_has(fhir["text"]["div"].as_str().unwrap(), &[&said[..], &["Nodule &lt;5 mm &amp; (faint)"]].concat());
        if fhir_status == "appended" {
            assert_has(fhir["conclusion"].as_str().unwrap(), &["Small nodule.", "It is calcified."]);
            fhir["status"] = json!("finished");
            assert!(!app.fhir_errors(&fhir).is_empty(), "the validator passes anything");
        }
    }
    assert!(versions.is_sorted_by(|one, next| one != next));
    assert_has(&app.tool("dcmdump", &["+P", "PredecessorDocumentsSequence", "sr.dcm"]), &[&versions[2]]);
    assert_eq!(app.times_exported(), 16);
}

#[test]
fn names_in_any_script_are_shaped_and_can_be_read_back() {
    let app = App::new();
    let names =
        ["Mihon^Hotaru=見本^蛍=みほん^ほたる", "견^본", "Образцова^Анна", "نموذج^سمير", "דוגמה^שרה", "नमूना^प्रिया"];
    for (name, id) in names.into_iter().zip(1..) {
        let study = app.import_film("film.dcm", &[&format!("PatientName={name}"), &format!("PatientID={id}")]);
        app.run(0, &["report", "export", &study, "--out", "report.pdf"]);
        let printed =
            name.replace("Mihon", "MIHON").replace("Образцова", "ОБРАЗЦОВА").replace('^', ",").replace('=', "·");
        // poppler takes a comma to run from left to right, and so gives such a name's parts as they lie on the page.
        let is_right_to_left = name.starts_with(|letter| ('\u{590}'..'\u{700}').contains(&letter));
        let printed = if is_right_to_left { printed.rsplit(',').collect::<Vec<_>>().join(",") } else { printed };
        // poppler guesses at spaces, and between Devanagari's syllables guesses wrong.
        assert_has(&app.pdf_text("report.pdf").replace(' ', ""), &[&printed]);
        let fonts = app.tool("pdffonts", &["report.pdf"]);
        assert!(fonts.lines().skip(2).all(|font| font.contains("yes yes yes")), "not embedded: {fonts}");
        app.export(&study, "sr", "sr.dcm");
        app.assert_valid_dicom("sr.dcm");
        assert_eq!(app.attribute("sr.dcm", "PatientName"), name);
    }
}

#[test]
fn a_letter_that_no_font_has_is_named_and_nothing_is_written() {
    let app = App::new();
    let study = app.import_film("film.dcm", &["PatientName=Sample^\u{378}"]);
    fs::write(app.path("report.pdf"), "earlier").unwrap();
    let export = ["report", "export", &study, "--out", "report.pdf"];
    assert_has(&app.error(1, &export), &["No installed font has", "U+0378", "fonts-noto"]);

    fs::write(app.path("fonts.conf"), "<fontconfig></fontconfig>").unwrap();
    let fontless = expect(1, app.command(&export).env("FONTCONFIG_FILE", app.path("fonts.conf")));
    assert_has(&String::from_utf8_lossy(&fontless.stderr), &["No font is installed"]);
    assert_eq!(fs::read_to_string(app.path("report.pdf")).unwrap(), "earlier");
    assert_eq!(app.times_exported(), 0);
}

#[test]
fn pasted_overrides_and_private_characters_are_printed_plainly() {
    let app = App::new();
    let study = app.import_film("film.dcm", &[]);
    app.run(0, &["report", "edit", &study, "--findings", "\u{F0B3} 3 nodules of \u{202E}12 mm\u{202C} each."]);
    app.export(&study, "pdf", "report.pdf");
    assert_has(&app.pdf_text("report.pdf"), &["[U+F0B3] 3 nodules of 12 mm each."]);
}

#[test]
fn a_long_report_runs_over_pages_that_each_name_the_patient() {
    let app = App::new();
    app.import_set("ward", 1);
    let lines: String = (1..=120).map(|number| format!("Line {number} of the findings.\r\n")).collect();
    app.sign("ward-0", &format!("{lines}\u{7}{}\u{2029}שלום end", "x".repeat(400)), &[]);
    app.export("ward-0", "pdf", "report.pdf");
    let text = app.pdf_text("report.pdf");
    (1..=120).for_each(|number| assert_has(&text, &[&format!("Line {number} of")]));
    let pages = text.matches("Page ").count();
    assert!(pages >= 3 && text.matches('x').count() >= 400, "{text}");
    assert_eq!([text.matches("FINAL · ID ward").count(), text.matches(NOTICE).count()], [pages; 2]);

    // A picture has no DICOM study, so one is made up.
    for format in ["sr", "dicom-pdf"] {
        app.export("ward-0", format, format);
        app.assert_valid_dicom(format);
    }
    assert_eq!(app.attribute("sr", "StudyInstanceUID"), app.attribute("dicom-pdf", "StudyInstanceUID"));
}

#[test]
fn values_that_dicom_cannot_hold_never_become_another_patients() {
    let app = App::new();
    let name = format!("PatientName={}^a^b^c^d^e^f", "e".repeat(70));
    let study = app.import_film("film.dcm", &[&name, "AccessionNumber=12345678901234567890"]);
    app.sign(&study, "Clear.", &["--reader", "One\\Two=a=b=c\tReader"]);
    app.export(&study, "sr", "sr.dcm");
    app.assert_valid_dicom("sr.dcm");
    assert_eq!(app.attribute("sr.dcm", "AccessionNumber"), "");

    let study = app.import_film("film.dcm", &[&format!("PatientID={}", "7".repeat(65))]);
    assert_has(&app.error(1, &["report", "export", &study, "--format", "sr", "--out", "sr.dcm"]), &["64 characters"]);
    assert_has(&app.error(1, &["report", "export", &study, "--out", "which.dcm"]), &["--format"]);
    assert_has(&app.error(1, &["report", "export", &study, "--out", "map.png"]), &["no earlier frontal study"]);
    assert_has(&app.error(1, &["report", "export", &study, "--out", "no/such.txt"]), &["no/such.txt"]);
    assert_eq!(app.times_exported(), 1);
}

#[test]
fn a_phantom_is_valid_dicom_and_its_map_and_draft_name_their_models() {
    let app = App::new();
    app.run(0, &["dataset", "phantoms", "--out", "set", "--patients", "3", "--seed", "1", "--size", "224"]);
    for film in fs::read_dir(app.path("set/images")).unwrap() {
        app.assert_valid_dicom(film.unwrap().path());
    }
    app.run(0, &["demo", "--no-window"]);
    let study = "SYN-DEMO-1-4";
    app.run(0, &["draft", study]);
    app.run(0, &["report", "sign", study, "--findings", "", "--accept", "1", "--acknowledge"]);
    app.export(study, "pdf", "report.pdf");
    assert_has(
        &app.pdf_text("report.pdf"),
        &["taken from a draft by Interval's built-in report model", "A phantom, not a person"],
    );

    app.run(0, &["report", "export", study, "--format", "map-dicom", "--finding", "effusion", "--out", "map.dcm"]);
    app.assert_valid_dicom("map.dcm");
    assert_has(
        &app.attribute("map.dcm", "ImageComments"),
        &["effusion", "built-in change model", "which is FINAL", NOTICE],
    );
    app.export(study, "sr", "sr.dcm");
    assert_eq!(app.attribute("map.dcm", "StudyInstanceUID"), app.attribute("sr.dcm", "StudyInstanceUID"));

    app.run(0, &["report", "export", study, "--finding", "effusion", "--out", "map.png"]);
    app.tool("dcm2pnm", &["+on", "map.dcm", "shown.png"]);
    let [exported, shown] = ["map.png", "shown.png"].map(|file| image::open(app.path(file)).unwrap().into_rgb8());
    assert!(exported == shown);
    assert_has(&app.text(&["import", "map.dcm"]), &["change map", "Imported 0 images"]);
}
