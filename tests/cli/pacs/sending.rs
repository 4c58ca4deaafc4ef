//! "Sent" means that the server has what the archive has.

use rand::prelude::*;

use super::*;

fn reports(orthanc: &Orthanc, study: &str) -> Vec<String> {
    orthanc.objects(study, "SR").iter().map(Value::to_string).collect()
}

/// What the archive ought to know of one study.
#[derive(Clone, Debug, Default)]
struct Known {
    texts: Vec<String>,
    date: String,
    is_final: bool,
    is_imported: bool,
    is_sent: bool,
}

#[test]
fn the_server_holds_the_latest_text_after_any_sequence_of_steps() {
    let orthanc = Orthanc::start(false, &[]);
    for seed in 0..6 {
        let (app, study, mut random) = (App::new(), format!("2.25.{}", seed + 10), StdRng::seed_from_u64(seed.into()));
        let film = app.film(seed + 10, "20250101", &[]);
        app.run(0, &["import", &film]);
        app.add_server(0, &orthanc.address(), &[], "");
        let (mut known, mut backup, mut history) =
            (Known { date: "20250101".into(), ..Known::default() }, None, Vec::new());
        for step in 0..16 {
            let words = format!("Words{step}x.");
            let allowed = [
                ("sign", !known.is_final),
                ("receive", known.texts.is_empty() || known.is_imported),
                ("add", known.is_final),
                ("redate", !known.texts.is_empty()),
                ("send", !known.texts.is_empty() && !known.is_sent),
                ("back up", known.is_sent),
                ("restore", backup.is_some()),
            ];
            let (action, _) = allowed.into_iter().filter(|(_, is_allowed)| *is_allowed).choose(&mut random).unwrap();
            match action {
                "sign" => {
                    known.is_final = random.random();
                    app.sign(&study, &words, if known.is_final { &[] } else { &["--preliminary"] });
                    known.texts = vec![words];
                }
                "receive" => {
                    app.write_findings_sr(&study, &words);
                    app.run(0, &["import", "sr.dcm", "--take-corrections"]);
                    (known.is_final, known.is_imported) = (true, true);
                    known.texts.push(words);
                }
                "add" => {
                    app.run(0, &["report", "addendum", &study, &words]);
                    known.texts.push(words);
                }
                "redate" => {
                    known.date = format!("202502{:02}", step + 1);
                    app.tool("dcmodify", &["-nb", "-m", &format!("StudyDate={}", known.date), &film]);
                    app.run(0, &["import", &film, "--take-corrections"]);
                }
                "send" => {
                    app.run(0, &["pacs", "send", "pacs", &study]);
                    known.is_sent = true;
                }
                "back up" => {
                    app.run(0, &["backup", &format!("backup{step}")]);
                    backup = Some((format!("backup{step}"), known.clone()));
                }
                _ => {
                    let (folder, then) = backup.clone().unwrap();
                    fs::remove_dir_all(app.path("data")).unwrap();
                    app.run(0, &["restore", &folder]);
                    known = then;
                }
            }
            history.push(action);
            // Left alone at times, so that a waiting report is backed up and restored too.
            if known.is_sent && (step == 15 || random.random_bool(0.6)) {
                app.run(0, &["pacs", "outbox", "--send"]);
                let is_latest = |report: &String| {
                    report.contains(&format!(r#""StudyDate":"{}""#, known.date))
                        && report.matches("Words").count() == known.texts.len()
                        && known.texts.iter().all(|text| report.contains(text))
                };
                assert!(reports(&orthanc, &study).iter().any(is_latest), "seed {seed}: {known:?} after {history:?}");
            }
        }
    }
}

#[test]
fn a_restored_archive_corrects_a_report_on_a_server_that_it_has_no_record_of_and_sends_it_no_other() {
    let app = App::new();
    let films = [3, 4].map(|number| app.film(number, "20250101", &[]));
    let mut orthanc = Orthanc::start(false, &films);
    let studies = [CURRENT, "2.25.4", "2.25.5"];
    app.run(0, &["import", &films[0], &films[1], &app.film(5, "20250101", &[])]);
    studies.iter().for_each(|study| app.sign(study, "Clear.", &[]));
    app.run(0, &["backup", "backup"]);
    app.add_server(0, &orthanc.address(), &[], "");
    app.run(0, &["pacs", "send", "pacs", CURRENT]);

    // The server is added again before the corrections, or after them.
    for (words, is_web) in [("First thoughts.", false), ("Second thoughts.", true)] {
        fs::remove_dir_all(app.path("data")).unwrap();
        app.run(0, &["restore", "backup"]);
        if !is_web {
            app.add_server(0, &orthanc.address(), &[], "");
        }
        studies.iter().for_each(|study| drop(app.run(0, &["report", "addendum", study, words])));
        if is_web {
            fs::remove_file(app.path("data/archive.sqlite3")).unwrap();
            app.run(0, &["rebuild"]);
            app.add_server(0, &orthanc.url(), &["--user", USER, "--certificate", &orthanc.certificate()], PASSWORD);
        } else {
            orthanc.kill();
            assert_eq!(column(&app.json(1, &["pacs", "outbox", "--send"]), "study_uid").len(), 3);
            orthanc.resume();
        }
        assert_eq!(column(&app.json(0, &["pacs", "outbox", "--send"]), "study_uid"), [CURRENT]);
        assert!(reports(&orthanc, CURRENT).iter().any(|report| report.contains(words)));
        assert!(studies[1..].iter().all(|study| reports(&orthanc, study).is_empty()));
    }
}

#[test]
fn the_sr_goes_without_a_pdf_that_lacks_a_letter_or_an_image() {
    let app = App::new();
    let orthanc = Orthanc::start(false, &[]);
    app.add_server(0, &orthanc.address(), &[], "");
    app.run(0, &["import", &app.film(3, "20250101", &[])]);
    app.sign(CURRENT, "Nodule \u{378}.", &[]);
    let problem = || app.json(1, &["pacs", "send", "pacs", CURRENT])[0]["problem"].clone();
    says(problem(), "has the SR, but lacks the PDF or a picture. No installed font has");
    assert_eq!(reports(&orthanc, CURRENT).len(), 1);

    // A server that has one version gets the next, though the PDF that it waited for was withdrawn.
    app.run(0, &["pacs", "withdraw", "pacs", CURRENT]);
    for folder in fs::read_dir(app.path("data/images")).unwrap() {
        fs::remove_dir_all(folder.unwrap().path()).unwrap();
    }
    app.run(0, &["report", "addendum", CURRENT, "It is calcified."]);
    says(app.json(1, &["pacs", "outbox", "--send"])[0]["problem"].clone(), "stored image cannot be read");
    let objects = orthanc.objects(CURRENT, "SR");
    let latest = objects.iter().find(|object| object.to_string().contains("calcified")).unwrap();
    assert_eq!([&latest["PatientID"], &latest["IssuerOfPatientID"]], ["7", "NORTH"]);
}
