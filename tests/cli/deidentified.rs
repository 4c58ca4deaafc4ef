use dataset::DataSet;
use imaging::Radiograph;

use super::judges::assert_has;
use super::*;

/// Wherever a header can hide something.
const TELLING: [&str; 17] = [
    "PatientName=Secretson^Ann",
    "PatientID=SECRET-4711",
    "PatientBirthDate=19240229",
    "PatientSex=F",
    "AccessionNumber=SECRET99",
    "InstitutionName=Secret Infirmary",
    "ReferringPhysicianName=Secretby^Bo",
    "StudyDescription=secret",
    "Manufacturer=secret",
    "BodyPartExamined=SECRET",
    "ViewPosition=SECRET",
    "WindowCenterWidthExplanation=secret",
    "(0009,0010)=SECRET CREATOR",
    "RequestAttributesSequence[0].ScheduledProtocolCodeSequence[0].CodeMeaning=secret",
    "(6000,0022)=secret overlay",
    "KVP=125",
    "StudyTime=081500",
];

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn nothing_that_tells_who_it_was_is_left_and_intervals_survive() {
    let app = App::new();
    let mut secrets = vec!["secret".to_owned(), "19240229".to_owned()];
    for date in ["20240110", "20240301"] {
        let study = app.write_film("film.dcm", &[&TELLING[..], &[&format!("StudyDate={date}")]].concat());
        let mut film = fs::read(app.path("film.dcm")).unwrap();
        film[..6].copy_from_slice(b"secret");
        fs::write(app.path("film.dcm"), film).unwrap();
        app.run(0, &["import", "film.dcm"]);
        let findings = "Ann SECRETSON (secret-4711) has annular 12.5 mm opacity, grade 2/3, new since 10 Jan 2024, \
                        2024-01-10 and 1/10/24. Told Secretby on 555 123 4567.";
        app.sign(&study, findings, &[]);
        app.run(0, &["report", "addendum", &study, "Smaller than on March 1st, 2024."]);
        secrets.extend(["SeriesInstanceUID", "SOPInstanceUID"].map(|name| app.attribute("film.dcm", name)));
        secrets.extend([study, date.to_owned()]);
    }
    app.import_film("film.dcm", &["PatientID=not chosen"]);

    assert_has(
        &app.text(&["patient", "export", "1", "--out", "set"]),
        &["2 images and 2 reports", "burnt", "free text"],
    );
    for file in files(&app.path("set")) {
        let content = format!("{file:?} {}", String::from_utf8_lossy(&fs::read(&file).unwrap())).to_lowercase();
        for secret in &secrets {
            assert!(!content.contains(secret), "{secret} in {file:?}");
        }
    }
    let set = DataSet::open(&app.path("set")).unwrap();
    let [prior, current] = &set.studies[..] else { panic!("{set:?}") };
    assert_eq!((current.date.unwrap() - prior.date.unwrap()).num_days(), 51);
    assert!(prior.date.unwrap().to_string().as_str() < "2023-01-10");
    assert_eq!(
        current.findings,
        "[redacted] [redacted] ([redacted]) has annular 12.5 mm opacity, grade 2/3, new since [date], [date] and [date]. \
         Told [redacted] on [redacted]."
    );
    assert_eq!(current.impression, "Small nodule.\nAddendum: Smaller than on [date].");
    app.assert_valid_dicom(&current.image);
    let kept = ["PatientIdentityRemoved", "PatientID", "PatientAge", "PatientSex", "KVP", "StudyTime"];
    assert_eq!(
        kept.map(|name| app.attribute(current.image.to_str().unwrap(), name)),
        ["YES", &current.patient_id, "090Y", "F", "125", "081500"]
    );
    assert_eq!(app.times_exported(), 2);

    app.run(0, &["dataset", "check", "set"]);
    assert_eq!(app.json(0, &["import", "set"])["imported"], 2);
    assert_eq!(app.json(0, &["report", "show", &current.study_id])["findings"], current.findings);

    let summary = app.json(0, &["patient", "export", "1", "--no-reports", "--out", "again"]);
    assert_eq!(summary["warnings"].as_array().unwrap().len(), 1);
    let again = DataSet::open(&app.path("again")).unwrap().studies.remove(0);
    assert!(again.findings.is_empty() && again.impression.is_empty() && again.patient_id != current.patient_id);
}

#[test]
fn every_kind_of_file_comes_out_valid_and_looks_and_measures_as_it_did() {
    let app = App::new();
    let mut sources: Vec<_> =
        files(Path::new(&case(""))).into_iter().filter(|it| Radiograph::open(it).is_ok()).collect();
    sources.retain(|file| !file.to_string_lossy().ends_with(".expected.png"));
    assert!(sources.len() > 60);
    app.write_film("ct.dcm", &["Modality=CT", "PixelSpacing=0.5\\0.25", "BodyPartExamined=KNEE"]);
    image::ImageBuffer::from_fn(9, 9, |x, y| image::Luma([(x * 400 + y) as u16])).save(app.path("deep.png")).unwrap();
    sources.extend([app.path("ct.dcm"), app.path("deep.png"), case("plain_dx.expected.png").into()]);
    // One patient's numbered studies, so that each file can be found again.
    let rows = sources.iter().zip(0..).map(|(file, order)| format!("one,{order},{},{order}\n", file.display()));
    let table = format!("patient_id,study_id,image,order\n{}", rows.collect::<String>());
    fs::create_dir(app.path("all")).unwrap();
    fs::write(app.path("all/studies.csv"), table).unwrap();
    app.run(0, &["import", "all"]);

    app.run(0, &["patient", "export", "--all", "--out", "set"]);
    let studies = DataSet::open(&app.path("set")).unwrap().studies;
    assert_eq!(studies.len(), sources.len());
    for (study, source) in studies.iter().zip(&sources) {
        let [before, after] = [source, &study.image].map(|file| Radiograph::open(file).unwrap());
        if study.image.extension().unwrap() == "dcm" {
            app.assert_valid_dicom(&study.image);
        }
        let [shown, now] = [&before, &after].map(Radiograph::picture);
        assert_eq!(shown.dimensions(), now.dimensions(), "{source:?}");
        assert!(shown.iter().zip(now.iter()).all(|(one, other)| one.abs_diff(*other) <= 1), "{source:?}");
        assert_eq!(before.for_viewport().values, after.for_viewport().values, "{source:?}");
        assert_eq!(before.header().spacing, after.header().spacing, "{source:?}");
    }
    assert!(!app.dicom_errors(case("invalid_orientation.dcm")).is_empty(), "the validator passes anything");
}

#[test]
fn a_declared_burnt_in_name_is_left_out_and_no_folder_is_overwritten() {
    let app = App::new();
    let branded = app.import_film("film.dcm", &["PatientID=7", "BurnedInAnnotation=YES"]);
    assert_has(&app.error(1, &["patient", "export", "1", "--out", "set"]), &["burnt into it", "nothing was written"]);
    assert_has(&app.error(1, &["patient", "export", "9", "--out", "set"]), &["no patient 9"]);
    assert!(!app.path("set").exists());

    app.import_film("film.dcm", &["PatientID=7"]);
    fs::create_dir(app.path("set")).unwrap();
    let summary = app.json(1, &["patient", "export", "1", "--out", "set"]);
    assert!(summary["images"] == 1 && summary["left_out"][0]["study"] == branded, "{summary}");
    let written = files(&app.path("set"));
    assert_has(&app.error(1, &["patient", "export", "1", "--out", "set"]), &["not empty"]);
    assert_eq!(files(&app.path("set")), written);
}

#[test]
fn a_page_that_was_captured_beside_a_film_is_left_out() {
    let (app, capture) = (App::new(), "SOPClassUID=1.2.840.10008.5.1.4.1.1.7");
    let study = app.import_film("film.dcm", &["PatientID=7"]);
    app.import_film("page.dcm", &["PatientID=7", capture, &format!("StudyInstanceUID={study}")]);
    app.import_film("converted.dcm", &["PatientID=7", capture]);
    let summary = app.json(1, &["patient", "export", "1", "--out", "set"]);
    assert!(summary["images"] == 2 && summary["left_out"][0]["study"] == study, "{summary}");
}

#[test]
fn the_name_and_id_of_a_patient_who_was_merged_in_are_taken_out_too() {
    let app = App::new();
    app.write_set("pictures", 2);
    for (file, id, name) in
        [("pictures/0.png", "KEPT-1", "Synthetic^Kept"), ("pictures/1.png", "GONE-2", "Phantom^Maiden")]
    {
        app.run(0, &["import", file, "--patient-id", id, "--patient-name", name]);
    }
    let studies = app.studies();
    let of = |id: &str| studies.iter().find(|study| study["patient_id"] == id).unwrap();
    app.run(
        0,
        &["patient", "merge", &of("GONE-2")["patient"].to_string(), "--into", &of("KEPT-1")["patient"].to_string()],
    );
    let study = of("KEPT-1")["study"].as_str().unwrap();
    app.run(0, &["report", "sign", study, "--findings", "Clear lungs. Formerly Maiden, GONE-2.", "--acknowledge"]);
    app.run(0, &["patient", "export", "--all", "--out", "set"]);
    let table = fs::read_to_string(app.path("set/studies.csv")).unwrap();
    assert!(table.contains("Formerly [redacted], [redacted]."), "{table}");
}

/// The findings of a patient with these attributes, as they are exported.
fn exported(attributes: &[&str], findings: &str) -> String {
    let app = App::new();
    app.sign(&app.import_film("film.dcm", attributes), findings, &[]);
    app.run(0, &["patient", "export", "--all", "--out", "set"]);
    DataSet::open(&app.path("set")).unwrap().studies.remove(0).findings
}

#[test]
fn names_ids_and_dates_go_in_their_near_spellings_too() {
    let attributes = ["PatientName=D'Synthé_Müster^Zoë", "PatientID=MRN-448812"];
    let names = "Zoe D’Synthe, ZOE\u{308} Dsynthe, Muester; mrn 448812, #448812, 448-812.";
    let dates = "25Mar2021, 2021-Mar-25, March  25, 2021, 25/Mar/21, 25 MAR 2021. Grade 2. May be 12 mm.";
    assert_eq!(
        exported(&attributes, &format!("{names} {dates}")),
        "[redacted] [redacted], [redacted] [redacted], [redacted]; [redacted], #[redacted], [redacted]. \
         [date], [date], [date], [date], [date]. Grade 2. May be 12 mm."
    );
}

#[test]
fn a_name_that_is_a_clinical_word_goes_only_where_it_names_someone() {
    let attributes = ["PatientName=Small^Phantom", "ReferringPhysicianName=NO REFERRING", "InstitutionName=Left"];
    assert_eq!(
        exported(
            &attributes,
            "Phantom Small has a small left effusion. No pneumothorax. Told Mr. Small, as Small asked."
        ),
        "[redacted] [redacted] has a small left effusion. No pneumothorax. Told Mr. [redacted], as [redacted] asked."
    );
    let findings =
        "Told the doctor. Small effusion. Told the Dr. No pneumothorax. Small, Phantom, of St Sample's & Co.";
    assert_eq!(
        exported(&[attributes[0], attributes[1], "InstitutionName=St Sample's & Co"], findings),
        "Told the doctor. Small effusion. Told the Dr. No pneumothorax. [redacted], [redacted], of [redacted]."
    );
}

#[test]
fn a_name_goes_in_any_script_and_from_any_field_that_holds_one() {
    let attributes = [
        "PatientName=ΔΟΚΙΜΑΚΗΣ^ΟΔΥΣΣΕΑΣ=見本^蛍=ミホン^ホタル",
        "OtherPatientNames=Образцова^Алёна\\견^본",
        "PatientBirthName=MUESTERLI",
        "OperatorsName=נמונה^The",
        "RequestAttributesSequence[0].RequestingPhysician=Phantomson",
        "OtherPatientIDsSequence[0].PatientID=0044719",
        "PatientAddress=12 Sample Road, Testtown",
    ];
    let names = "Οδυσσέας Δοκιμάκης, Δοκιμάκη; 見本さん, みほん, ﾎﾀﾙ; Алена, Образцовой; 견; Müsterli; נְמוּנָה; Phantomson's; 44719.";
    assert_eq!(
        exported(&attributes, &format!("{names} Of Testtown. Dr. A. Stranger saw the 겨 film.")),
        "[redacted] [redacted], [redacted]; [redacted], [redacted], [redacted]; [redacted], [redacted]; [redacted]; [redacted]; \
         [redacted]; [redacted]; [redacted]. Of [redacted]. Dr. A. [redacted] saw the [redacted] film."
    );
}

#[test]
fn another_languages_words_stay_on_request_and_the_known_names_still_go() {
    let app = App::new();
    app.sign(&app.import_film("film.dcm", &["PatientName=見本^견"]), "見本さん, 견, 겨: kein Erguss.", &[]);
    let said = app.text(&["patient", "export", "--all", "--keep-unknown-words", "--out", "set"]);
    assert_has(&said, &["Unknown words were kept"]);
    assert_eq!(
        DataSet::open(&app.path("set")).unwrap().studies[0].findings,
        "[redacted]さん, [redacted], 겨: kein Erguss."
    );
}

#[test]
fn short_dates_telephone_numbers_and_great_ages_go_and_measurements_stay() {
    let kept =
        "Fills 2/3 of the lung, ribs 5/6, T11/12, 12.5 x 3.4 cm, from 1.2 to 1.5 cm, 3-5 mm, CTR 0.52, 89 years old.";
    let dates = "Seen 3/25, 25/3, 03/21, on 4/5, on 25.3., Mar '21, since 2019.";
    let numbers = "Call 555.010.4477, (555) 010-4477, 01.55.50.10.44, 010.4477 or ext. 4477.";
    let ages = "A 93-year-old, 101 y/o, aged 95, ninety-two years old, 97F.";
    assert_eq!(
        exported(&[], &format!("{kept} {dates} {numbers} {ages}")),
        format!(
            "{kept} Seen [date], [date], [date], on [date], on [date]., [date], since [date]. \
             Call [redacted], [redacted], [redacted], [redacted] or ext. [redacted]. \
             A 90+-year-old, 90+ y/o, aged 90+, 90+ years old, 90+F."
        )
    );
}

#[test]
fn a_corrected_report_is_exported_as_corrected_without_its_referrer_or_who_was_told() {
    let app = App::new();
    let study = app.import_film("film.dcm", &["PatientID=7"]);
    for words in ["Left nodule.", "Right nodule, seen by Referson."] {
        app.write_findings_sr(&study, words);
        app.tool("dcmodify", &["-nb", "-i", "ReferringPhysicianName=Referson", "sr.dcm"]);
        app.run(0, &["import", "sr.dcm", "--take-corrections"]);
    }
    app.run(0, &["report", "addendum", &study, "Larger.\nCritical result told to Wardson on the telephone."]);
    app.run(0, &["patient", "export", "--all", "--out", "set"]);
    let dataset::Study { findings, impression, .. } = DataSet::open(&app.path("set")).unwrap().studies.remove(0);
    assert_eq!(findings, "Right nodule, seen by [redacted].");
    assert_eq!(impression, "Addendum: Larger.\nCritical result told to [redacted] on the telephone.");
}
