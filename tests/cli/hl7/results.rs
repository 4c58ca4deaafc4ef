use super::*;

const AWKWARD: &str =
    "Opacity | 3^4 cm & more ~ C:\\scans \\.br\\ größer.\r\nOBX|9|TX\n\n\"\"\nEnd\u{1C}\u{B} of\ttext.";

impl App {
    fn add_ris(&self, ris: &Ris) {
        self.run(0, &["hl7", "add", "ris", &ris.address(), "--application", "RIS", "--facility", "NORTH"]);
    }

    fn send_results(&self, status: i32) -> Vec<Value> {
        serde_json::from_value(self.json(status, &["hl7", "outbox", "--send"])).unwrap()
    }
}

fn report(result: &Value) -> String {
    Vec::from_iter(result["lines"].as_array().unwrap().iter().map(text)).join("\n")
}

#[test]
fn every_signed_version_goes_once_and_in_order_with_its_own_text() {
    let (site, mut ris) = (Site::new(), Ris::start());
    site.accepts(&[order("1", &ALMA.replace("^MR", "^MR~X7^^^NATION&1.2.3&ISO^NI"), "A1", &[])]);
    let app = site.stopped();
    let study = app.import_ordered("A1", &[]);
    app.add_ris(&ris);
    app.import_set("research", 1);
    app.sign("research-0", "Of a data set, which no ward has asked for.", &[]);
    ris.kill();
    app.sign(&study, "First look.", &["--preliminary", "--reader", "Test Trainee"]);
    app.sign(&study, AWKWARD, &["--reader", "Test & Reader"]);
    app.run(0, &["report", "addendum", &study, "Seen again.", "--acknowledge"]);
    assert_has(text(&app.send_results(1)[0]["problem"]), &["cannot be reached"]);
    assert_has(&app.error(1, &["hl7", "remove", "ris"]), &["wait in the outbox"]);
    assert_has(&app.text(&["pacs", "outbox"]), &["preliminary result waiting", "corrected result waiting"]);

    ris.restart();
    let sent = app.send_results(0);
    assert_eq!(app.send_results(0).len(), 0);
    let results = ris.results();
    assert_eq!(fields(&results, &["OBR-25", "statuses"]), json!([["P", ["P"]], ["F", ["F"]], ["C", ["C"]]]));
    assert_eq!(fields(&results, &["MSH-10"]), fields(&sent, &["control_id"]));
    let names = ["MSH-5", "MSH-9", "PID-3", "PID-5", "PV1-3", "ORC-2", "OBR-3", "OBR-4", "OBR-16", "OBR-18", "OBR-32"];
    let expected = json!([
        "RIS",
        "ORU^R01^ORU_R01",
        "7^^^NORTH^MR~X7^^^NATION&1.2.3&ISO^NI",
        "Synthetic^Alma",
        "4B^12^1",
        "P-A1^HIS",
        "F-A1^RIS",
        "XCH^Chest X-ray^LOCAL",
        "D1^Doe^Jo",
        "A1",
        "&Test \\T\\ Reader"
    ]);
    assert_eq!(fields(&results, &names)[1], expected);
    let [preliminary, last, corrected] = [0, 1, 2].map(|number| report(&results[number]));
    assert_has(&preliminary, &["PRELIMINARY, signed by Test Trainee", "INDICATION\nCough", "FINDINGS\nFirst look."]);
    assert_has(&last, &[&AWKWARD.replace('\r', ""), "not a medical device"]);
    assert_has(&corrected, &["Seen again.", "größer"]);
    assert!(!preliminary.contains("Opacity") && !last.contains("Seen again."));
    assert_eq!(results[1]["MSH-18"], "UNICODE UTF-8");
    assert_has(&app.text(&["audit"]), &[text(&results[2]["MSH-10"])]);

    // Made anew on request, it is the same message.
    app.run(0, &["hl7", "send", "ris", &study]);
    assert_eq!(ris.results()[3]["raw"], results[2]["raw"]);
}

#[test]
fn only_a_positive_acknowledgement_of_its_control_id_counts() {
    let (app, ris) = (App::new(), Ris::start());
    let [first, second] = ["A1", "A2"].map(|accession| app.import_ordered(accession, &[]));
    app.add_ris(&ris);
    app.sign(&first, "First look.", &["--preliminary"]);
    app.sign(&first, "Second look.", &[]);
    let failures = [
        (Answer::Refuse, "refused with AE (Unknown patient)"),
        (Answer::AcceptAnother, "another message's control ID"),
        (Answer::HangUp, "before an acknowledgement"),
    ];
    for (answer, cause) in failures {
        ris.answer(answer);
        let tried = app.send_results(1);
        assert_has(text(&tried[0]["problem"]), &[cause]);
        assert_has(text(&tried[1]["problem"]), &["earlier version"]);
    }
    assert_eq!(fields(&ris.results(), &["OBR-25", "PID-3", "OBR-18"]), json!(vec![["P", "7^^^NORTH", "A1"]; 3]));

    app.sign(&second, "Clear.", &[]);
    app.run(0, &["hl7", "withdraw", "ris", &first]);
    ris.answer(Answer::Accept);
    app.run(0, &["pacs", "outbox", "--send"]);
    assert_eq!(fields(&ris.results()[3..], &["OBR-25", "OBR-18"]), json!([["F", "A2"]]));
}

#[test]
fn a_result_whose_answer_a_crash_has_lost_goes_again_as_the_same_message() {
    let (site, ris) = (Site::new(), Ris::start());
    let study = site.app.import_ordered("A1", &[]);
    site.app.run(0, &["hl7", "add", "ris", &ris.address(), "--timeout", "600"]);
    ris.answer(Answer::Nothing);
    site.app.sign(&study, "Clear.", &[]);
    ris.wait_for(1);
    // Not even what has changed meanwhile makes it another.
    site.accepts(&[order("1", ALMA, "A1", &[])]);
    let app = site.stopped();
    for file in ["archive.sqlite3", "archive.sqlite3-wal", "archive.sqlite3-shm"] {
        fs::remove_file(app.path("data").join(file)).unwrap();
    }
    app.run(0, &["rebuild"]);
    ris.answer(Answer::Accept);
    Service::start(&app).wait_for("ris has acknowledged the final result");
    let results = ris.results();
    assert_eq!((results.len(), &results[0]["raw"]), (2, &results[1]["raw"]));
}

#[test]
fn a_result_waits_while_its_order_names_another_patient_and_never_carries_that_order_s_number() {
    let (site, ris) = (Site::new(), Ris::start());
    site.accepts(&[order("1", BORIS, "A1", &[])]);
    let app = site.stopped();
    let study = app.import_ordered("A1", &[]);
    app.add_ris(&ris);
    app.sign(&study, "Clear.", &[]);
    assert_has(text(&app.send_results(1)[0]["problem"]), &["names another patient"]);
    app.run(0, &["hl7", "part", &app.order_of("A1")["id"].to_string(), &study]);
    app.send_results(0);
    assert_eq!(fields(&ris.results(), &["PID-3", "OBR-3", "OBR-18"]), json!([["7^^^NORTH", study, ""]]));
}

#[test]
fn a_report_that_was_signed_elsewhere_is_not_sent_again_but_an_addendum_to_it_is() {
    let (there, here, ris) = (App::new(), App::new(), Ris::start());
    let study = there.import_ordered("A1", &[]);
    there.sign(&study, "Signed elsewhere.", &[]);
    there.run(0, &["report", "export", &study, "--format", "sr", "--out", "report.dcm"]);
    here.add_ris(&ris);
    for file in ["film.dcm", "report.dcm"] {
        here.run(0, &["import", there.path(file).to_str().unwrap()]);
    }
    assert_eq!((&here.studies()[0]["status"], here.send_results(0).len()), (&json!("final"), 0));
    assert_has(&here.error(1, &["hl7", "send", "ris", &study]), &["signed elsewhere"]);

    here.run(0, &["report", "addendum", &study, "Added here.", "--acknowledge"]);
    here.send_results(0);
    let results = ris.results();
    assert_eq!(fields(&results, &["OBR-25"]), json!([["C"]]));
    assert_has(&report(&results[0]), &["Added here.", "Signed elsewhere."]);
}

#[test]
fn a_preliminary_result_that_was_held_up_does_not_follow_a_final_one_from_elsewhere() {
    let (there, here, ris) = (App::new(), App::new(), Ris::start());
    let study = there.import_ordered("A1", &[]);
    here.add_ris(&ris);
    here.run(0, &["import", there.path("film.dcm").to_str().unwrap()]);
    here.sign(&study, "First look.", &["--preliminary"]);
    there.sign(&study, "Second look.", &[]);
    there.run(0, &["report", "export", &study, "--format", "sr", "--out", "report.dcm"]);
    here.run(0, &["import", there.path("report.dcm").to_str().unwrap()]);
    let waiting = here.send_results(1);
    assert_eq!((waiting.len(), ris.results().len()), (1, 0));
    assert_has(text(&waiting[0]["problem"]), &["since been signed elsewhere"]);
}

#[test]
fn one_report_answers_each_order_that_still_stands() {
    let (site, ris) = (Site::new(), Ris::start());
    let numbered = |id, control| order(id, ALMA, "A1", &[("F-A1", id), ("NW", control)]);
    site.accepts(&[numbered("F1", "CA"), numbered("F2", "NW"), numbered("F3", "NW")]);
    let app = site.stopped();
    let study = app.import_ordered("A1", &[]);
    assert_eq!(app.referral_of(&study), ordered());
    app.add_ris(&ris);
    app.sign(&study, "Clear.", &[]);
    app.send_results(0);
    let result = &ris.results()[0];
    let requests = text(&result["raw"]).split('\r').filter(|segment| segment.starts_with("OBR"));
    assert_eq!(Vec::from_iter(requests.map(|it| &it[..21])), ["OBR|1|P-A1^HIS|F2^RIS", "OBR|2|P-A1^HIS|F3^RIS"]);
    assert_eq!(report(result).matches("FINDINGS\nClear.").count(), 2);
}
