//! Priors that come by themselves.

use super::receiving::Service;
use super::*;

#[test]
fn priors_come_after_an_outage_and_a_kill_and_ask_for_none_of_their_own() {
    let (app, port) = (App::new(), free_port());
    // One more than is fetched, which only a prior's own priors would include.
    let priors: Vec<_> = (11..=16)
        .map(|study| app.film(study, &format!("20{study}0101"), &["RequestedProcedurePriority=STAT"]))
        .collect();
    let mut orthanc = Orthanc::start(false, &priors);
    app.add_server(0, &orthanc.address(), &["--fetch-priors"], "");
    app.run(0, &["pacs", "receiver", "--on", "--listen", &format!("127.0.0.1:{port}"), "--allow", "ROOM_1"]);
    let send = |film: &str| assert!(storescu("ROOM_1", "INTERVAL", port, &[film]).status.success());
    let history = || app.json(0, &["report", "show", CURRENT])["draft"]["history"].as_array().unwrap().len();

    orthanc.kill();
    let service = Service::start(&app);
    service.wait_for("Receiving as INTERVAL");
    send(&app.film(3, "20250101", &[]));
    says(service.wait_for("2.25.3 is ready").concat(), "The priors of study 2.25.3 wait for pacs");
    drop(service);
    assert_eq!(history(), 0);
    says(app.json(0, &["pacs", "pending"])[0]["problem"].clone(), "cannot be reached");

    orthanc.resume();
    let service = Service::start(&app);
    service.wait_for("Study 2.25.3 has 5 priors from pacs.");
    service.wait_for("2.25.3 is ready");
    assert!(history() > 0);
    assert_eq!(app.json(0, &["report", "show", CURRENT])["draft"]["stale"], false);
    // A PACS may forward what it was asked for.
    send(&priors[1]);
    assert_eq!(app.json(0, &["pacs", "pending"]), json!([]));
    assert_eq!(app.uids(), ["2.25.12", "2.25.13", "2.25.14", "2.25.15", "2.25.16", CURRENT]);
    // They came without reports, and were urgent in their day.
    let worklist = app.json(0, &["studies", "--worklist"]);
    assert_eq!([&worklist[0]["study"], &worklist[1]["is_prior"]], [&json!(CURRENT), &json!(true)]);
}

#[test]
fn a_fetched_study_asks_for_priors_only_where_that_is_set_and_its_first_draft_has_them() {
    let app = App::new();
    let stranger = app.film(1, "20230101", &["PatientBirthDate=19610202"]);
    let orthanc = Orthanc::start(false, &[stranger, app.film(2, "20240101", &[]), app.film(3, "20250101", &[])]);
    for (flags, pending) in [(&[][..], 0), (&["--fetch-priors"], 1)] {
        app.add_server(0, &orthanc.address(), flags, "");
        app.run(0, &["pacs", "fetch", "pacs", CURRENT]);
        assert_eq!(app.json(0, &["pacs", "pending"]).as_array().unwrap().len(), pending);
    }
    says(Service::start(&app).wait_for("2.25.3 is ready").concat(), "has 1 prior from pacs");
    assert_eq!(app.json(0, &["report", "show", CURRENT])["draft"]["history"].as_array().unwrap().len(), 1);
    let left_out = &app.json(0, &["pacs", "pending"])[0];
    assert_eq!(left_out["done"], true);
    says(left_out["problem"].clone(), "another birth date");
    app.sign_as_normal(CURRENT);
    assert_eq!(app.json(0, &["pacs", "pending"]), json!([]));
}
