//! Servers whose lists and files disagree, or say more than the images did.

use super::network::binary_server;
use super::*;

/// A study as a stand-in lists it, and the files that it hands out for it.
struct Held {
    uid: &'static str,
    date: &'static str,
    issuer: &'static str,
    instances: usize,
    files: Vec<String>,
}

fn serve(app: &App, studies: Vec<Held>) {
    let value = |value: Value| json!({ "Value": [value] });
    let url = binary_server(move |request| {
        let path = request.split([' ', '?']).nth(1).unwrap();
        let study = studies.iter().find(|study| path.contains(&format!("/studies/{}/", study.uid)));
        let answer: Vec<_> = match (path.rsplit('/').next().unwrap(), study) {
            ("studies", _) => Vec::from_iter(studies.iter().map(|study| {
                json!({
                    "0020000D": value(study.uid.into()), "00080020": value(study.date.into()),
                    "00100020": value("7".into()), "00100021": value(study.issuer.into()),
                    "00100030": value("19500101".into()), "00201208": value(study.instances.into()),
                })
            })),
            ("series", _) => vec![json!({ "0020000E": value("1.2".into()), "00080060": value("DX".into()) })],
            ("instances", Some(study)) => Vec::from_iter(
                (0..study.files.len())
                    .map(|at| json!({ "0020000E": value("1.2".into()), "00080018": value(at.to_string().into()) })),
            ),
            (number, study) => {
                let file = fs::read(&study.unwrap().files[number.parse::<usize>().unwrap()]).unwrap();
                let head = "200 OK\r\nContent-Type: multipart/related; boundary=BETWEEN";
                return (head, [b"--BETWEEN\r\n\r\n", &file[..], b"\r\n--BETWEEN--\r\n"].concat());
            }
        };
        ("200 OK", json!(answer).to_string().into())
    });
    app.add_server(0, &url, &[], "");
}

#[test]
fn a_fetch_that_lacks_an_image_or_brings_a_strangers_says_so() {
    let maker = App::new();
    let [own, second] = [(); 2].map(|()| maker.film(3, "20250101", &[]));
    let stranger = maker.film(3, "20250101", &["PatientID=8"]);
    let hollow = maker.film(3, "20250101", &[]);
    maker.tool("dcmodify", &["-nb", "-e", "PixelData", "-e", "Rows", &hollow]);
    for (instances, files, problem) in [
        (3, vec![&own, &second], "1 of the study's objects did not come"),
        (2, vec![&own, &own], "1 of the study's objects did not come"),
        (2, vec![&own, &hollow], "refused"),
        (2, vec![&own, &maker.film(4, "20250101", &["PatientID=8"])], "another study"),
        (2, vec![&own, &stranger], "more than one patient"),
        (1, vec![&stranger], "its images name another ID"),
    ] {
        let (app, files) = (App::new(), files.into_iter().cloned().collect());
        serve(&app, vec![Held { uid: CURRENT, date: "20250101", issuer: "NORTH", instances, files }]);
        let fetched = &app.json(1, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0];
        assert_eq!(fetched["state"], "partial");
        says(fetched["problem"].clone(), problem);
        assert!(app.uids().iter().all(|uid| uid == CURRENT));
    }
}

#[test]
fn a_report_that_is_skipped_is_told_of_by_a_fetch_and_by_the_watched_folder() {
    let app = App::new();
    app.write_sr(CURRENT, "7", "PARTIAL", "111400", &[received_reports::findings("Clear.")]);
    let files = vec![app.path("sr.dcm").display().to_string(), app.film(3, "20250101", &[])];
    serve(&app, vec![Held { uid: CURRENT, date: "20250101", issuer: "NORTH", instances: 2, files }]);
    says(
        app.json(0, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0]["skipped"][0].clone(),
        "partial or preliminary",
    );

    fs::create_dir(app.path("watched")).unwrap();
    fs::rename(app.path("sr.dcm"), app.path("watched/a.dcm")).unwrap();
    app.write_findings_sr("2.25.404", "Clear.");
    fs::rename(app.path("sr.dcm"), app.path("watched/b.dcm")).unwrap();
    app.run(0, &["pacs", "receiver", "--watch", "watched"]);
    let before = receiving::Service::start(&app).wait_for("b.dcm: The archive has no study");
    says(before.concat(), "a.dcm: This structured report is marked as partial");
}

#[test]
fn an_issuer_that_the_server_adds_hides_no_prior_and_lets_in_no_other_issuers() {
    const ADDED: &str = "DCM4CHEE.1A2B3C4D";
    let maker = App::new();
    let film = |number, date, issuer| vec![maker.film(number, date, &[&format!("IssuerOfPatientID={issuer}")])];
    let held = |uid, date, issuer, files| Held { uid, date, issuer, instances: 1, files };
    let current = film(3, "20250101", "");
    // It may add the issuer to the files as well as to its answers, and may lack the current study.
    for (in_files, has_current) in [("", true), (ADDED, true), ("", false), (ADDED, false)] {
        let app = App::new();
        app.run(0, &["import", &current[0]]);
        let mut studies = vec![
            held("2.25.1", "20230101", ADDED, film(1, "20230101", in_files)),
            held("2.25.2", "20240101", ADDED, film(2, "20240101", in_files)),
        ];
        if has_current {
            studies.push(held(CURRENT, "20250101", ADDED, current.clone()));
            studies.push(held("2.25.8", "20250101", ADDED, Vec::new()));
            studies.push(held("2.25.9", "20240601", "SOUTH", film(9, "20240601", "SOUTH")));
        }
        serve(&app, studies);
        let priors = app.json(0, &["pacs", "priors", "pacs", CURRENT]);
        assert_eq!(column(&priors["fetched"], "study_uid"), ["2.25.2", "2.25.1"], "{priors}");
        assert_eq!(column(&priors["left_out"], "study_uid"), if has_current { &["2.25.8", "2.25.9"][..] } else { &[] });
        let studies = app.studies();
        assert!(studies.len() == 3 && studies.iter().all(|study| study["patient"] == studies[0]["patient"]));
    }
}
