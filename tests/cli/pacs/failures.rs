use std::net::TcpListener;

use super::*;

#[test]
fn a_server_that_is_down_silent_or_unwilling_is_named_as_such() {
    let app = App::new();
    let orthanc = Orthanc::start(false, &[app.film(3, "20250101", &[])]);
    let test = |address: &str, flags: &[&str]| {
        app.add_server(0, address, flags, "wrong");
        app.json(1, &["pacs", "test", "pacs"])["error"].clone()
    };
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for start in ["ORTHANC@", "http://"] {
        says(test(&format!("{start}127.0.0.1:{}", free_port()), &[]), "cannot be reached");
        says(test(&format!("{start}{}", silent.local_addr().unwrap()), &["--timeout", "1"]), "did not answer in time");
    }
    says(test(&orthanc.address().replace("ORTHANC", "OTHER"), &[]), "called AE title not recognized");
    says(test(&orthanc.url(), &["--user", USER, "--certificate", &orthanc.certificate()]), "HTTP 401");
    app.run(0, &["pacs", "receiver", "--ae-title", "STRANGER"]);
    says(test(&orthanc.address(), &[]), "AE title");

    // Orthanc knows INTERVAL under another port.
    app.run(0, &["pacs", "receiver", "--ae-title", "INTERVAL", "--listen", &format!("127.0.0.1:{}", free_port())]);
    app.add_server(0, &orthanc.address(), &["--move"], "");
    let fetched = &app.json(1, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0];
    assert_eq!(fetched["state"], "failed");
    says(fetched["problem"].clone(), "it must know INTERVAL");

    for (wrong, remedy) in [
        (&["search", "pacs"][..], "whole PACS"),
        (&["search", "pacs", "--from", "2025-01-02", "--to", "2025-01-01"], "Swap"),
        (&["search", "other", "--name", "A"], "app pacs list"),
        (&["add", "other", "127.0.0.1:104"], "TITLE@host:port"),
        (&["add", "other", "A_TITLE_OF_17_CHS@127.0.0.1:104"], "1 to 16"),
        (&["receiver", "--on"], "List the AE titles"),
    ] {
        says(app.error(1, &[&["pacs"], wrong].concat()), remedy);
    }
    says(app.json(1, &["pacs", "fetch", "pacs", ""])["fetched"][0]["problem"].clone(), "not a DICOM UID");
}

#[test]
fn what_came_before_a_server_died_is_kept_and_fetching_again_adds_the_rest() {
    let app = App::new();
    let orthanc = Orthanc::start(false, &[(); 3].map(|()| app.film(3, "20250101", &[])));
    let certificate = orthanc.certificate();
    for (address, port, flags) in [
        (orthanc.address(), orthanc.dicom_port, &[][..]),
        (orthanc.url(), orthanc.web_port, &["--user", USER, "--certificate", &certificate]),
    ] {
        let (app, relay) = (App::new(), Relay::to(port));
        app.add_server(0, &address.replace(&port.to_string(), &relay.port.to_string()), flags, PASSWORD);
        // In the second image: each has 80 to 100 kB.
        relay.die_when(|said| said.len() > 140_000);
        let fetched = &app.json(1, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0];
        assert_eq!([&fetched["state"], &fetched["imported"]], [&json!("partial"), &json!(1)], "{fetched}");
        says(fetched["problem"].clone(), "lost halfway");
        relay.mend();
        let fetched = &app.json(0, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0];
        assert_eq!([&fetched["state"], &fetched["imported"]], [&json!("complete"), &json!(2)]);
    }
}

#[test]
fn a_report_waits_out_a_dead_server_and_a_lost_acknowledgement_and_arrives_once() {
    let app = App::new();
    let mut orthanc = Orthanc::start(false, &[]);
    app.run(0, &["import", &app.film(3, "20250101", &[])]);
    app.import_set("no-dicom", 1);
    app.add_server(0, &orthanc.address(), &["--send-reports"], "");
    orthanc.kill();
    app.sign_as_normal("no-dicom-0");
    app.sign_as_normal(CURRENT);
    let waiting = app.json(1, &["pacs", "outbox", "--send"]);
    assert_eq!(column(&waiting, "study_uid"), [CURRENT]);
    says(waiting[0]["problem"].clone(), "cannot be reached");
    says(app.error(1, &["pacs", "remove", "pacs"]), "Send or withdraw");

    orthanc.resume();
    let relay = Relay::to(orthanc.dicom_port);
    app.add_server(0, &format!("ORTHANC@127.0.0.1:{}", relay.port), &[], "");
    // Past its first PDU, which accepts the association: it has stored the object, and says so in vain.
    relay.die_when(|said| said.len() > 6 + u32::from_be_bytes(said[2..6].try_into().unwrap()) as usize);
    says(app.json(1, &["pacs", "outbox", "--send"])[0]["problem"].clone(), "lost halfway");
    let stored = || ["SR", "DOC"].map(|modality| orthanc.objects(CURRENT, modality).len());
    assert_eq!(stored(), [1, 0]);
    relay.mend();
    let sent = &app.json(0, &["pacs", "outbox", "--send"])[0];
    assert_eq!([&sent["sent"], &sent["attempts"]], [&json!(true), &json!(3)]);
    assert_eq!(stored(), [1, 1]);

    // An earlier acknowledgement does not make a dead server have it now.
    relay.die_when(|_| true);
    app.run(1, &["pacs", "send", "pacs", CURRENT]);
    relay.mend();
    app.run(0, &["pacs", "outbox", "--send"]);
    assert_eq!(stored(), [1, 1]);

    app.run(0, &["report", "addendum", CURRENT, "A nodule after all."]);
    receiving::Service::start(&app).wait_for("Sent the report");
    assert_eq!(stored(), [2, 2]);
    app.run(0, &["report", "addendum", CURRENT, "Not for the PACS."]);
    assert_eq!(app.json(0, &["pacs", "withdraw", "pacs", CURRENT]), json!([]));
}

/// Five studies, in pages of two whatever the limit.
fn short_page(offset: usize) -> (&'static str, String) {
    let study = |number| json!({ "0020000D": { "vr": "UI", "Value": [format!("2.25.{number}")] } });
    match (0..5).skip(offset).take(2).map(study).collect::<Vec<_>>() {
        page if page.is_empty() => ("204 No Content", String::new()),
        page => ("200 OK", json!(page).to_string()),
    }
}

#[test]
fn pages_are_followed_to_their_end_and_a_page_that_is_no_answer_is_an_error() {
    let app = App::new();
    let search = |status, url: String| {
        app.add_server(0, &url, &[], "");
        app.json(status, &["pacs", "search", "pacs", "--name", "A"])
    };
    let offset = |request: &str| request.split("offset=").nth(1).unwrap().split('&').next().unwrap().parse().unwrap();
    let paged = search(0, web_server(move |request| short_page(offset(request))));
    assert_eq!((column(&paged["studies"], "study").len(), &paged["more"]), (5, &json!(false)));
    assert_eq!(column(&search(0, web_server(|_| short_page(0)))["studies"], "study"), ["2.25.0", "2.25.1"]);
    let dying = web_server(move |request| match offset(request) {
        0 => short_page(0),
        _ => ("503 Service Unavailable", String::new()),
    });
    says(search(1, dying)["error"].clone(), "HTTP 503");

    says(search(1, web_server(|_| ("200 OK", "<html>Log in</html>".into())))["error"].clone(), "not DICOM JSON");
    app.run(0, &["import", &app.film(3, "20250101", &[])]);
    app.sign_as_normal(CURRENT);
    says(app.json(1, &["pacs", "send", "pacs", CURRENT])[0]["problem"].clone(), "does not confirm");
}

#[test]
fn a_server_with_fuzzy_matching_and_no_wildcards_is_searched_and_what_it_has_already_counts_as_sent() {
    let app = App::new();
    let study = |number: u32, name: &str| json!({"0020000D": {"vr": "UI", "Value": [format!("2.25.{number}")]}, "00100010": {"vr": "PN", "Value": [{"Alphabetic": name}]}});
    let server = web_server(move |request| match request {
        _ if request.starts_with("POST") => (
            "409 Conflict",
            json!({"00081198": {"vr": "SQ", "Value": [{"00081197": {"vr": "US", "Value": [45070]}}]}}).to_string(),
        ),
        _ if request.contains("00100010=Sam&fuzzymatching=true") && request.contains("offset=0") => {
            ("200 OK", json!([study(1, "Sample^Alma"), study(2, "Synthetic^Sam")]).to_string())
        }
        _ if request.contains("00100010=Nobody&fuzzymatching") => ("400 Bad Request", String::new()),
        _ => ("204 No Content", String::new()),
    });
    app.add_server(0, &server, &[], "");
    let found = |name| app.json(0, &["pacs", "search", "pacs", "--name", name])["studies"].take();
    assert_eq!(column(&found("Sam"), "study"), ["2.25.1"]);
    assert_eq!(found("Nobody"), json!([]));

    app.run(0, &["import", &app.film(3, "20250101", &[])]);
    app.sign_as_normal(CURRENT);
    assert_eq!(app.json(0, &["pacs", "send", "pacs", CURRENT])[0]["sent"], true);
}

#[test]
fn a_server_that_refuses_wildcards_is_asked_for_the_starts_of_words() {
    let app = App::new();
    let study = json!([{"0020000D": {"vr": "UI", "Value": ["2.25.1"]}, "00100010": {"vr": "PN", "Value": [{"Alphabetic": "SAMPLE^ALMA"}]}}]);
    let server = web_server(move |request| match request {
        _ if request.contains(['*']) || request.contains("%2A") || request.contains("Refused") => {
            ("400 Bad Request", String::new())
        }
        _ if request.contains("fuzzymatching=true") && request.replace("%20", "+").contains("00100010=sam+al ") => {
            ("200 OK", study.to_string())
        }
        _ => ("204 No Content", String::new()),
    });
    app.add_server(0, &server, &[], "");
    let search = |status, name| app.json(status, &["pacs", "search", "pacs", "--name", name]);
    assert_eq!(column(&search(0, "sam, al")["studies"], "study"), ["2.25.1"]);
    assert_eq!(search(0, "Nobody")["studies"], json!([]));
    says(search(1, "Refused")["error"].clone(), "HTTP 400");
}
