use super::peer::send_with;
use super::*;

const OWN: [&str; 4] = ["--own-certificate", "own.pem", "--own-key", "own.key"];

#[test]
fn orders_and_results_go_over_tls_only_between_those_who_trust_each_other() {
    let site = Site::new();
    let app = &site.app;
    for name in ["own", "ris", "stranger"] {
        app.certify(name, "");
    }
    let as_peer = |name: &str| {
        let pem = |name: &str| app.path(&format!("{name}.pem")).display().to_string();
        vec!["--trust".to_owned(), pem("own"), "--show".to_owned(), pem(name)]
    };
    assert_has(&app.error(1, &["hl7", "listener", "--tls"]), &["own certificate"]);
    app.run(0, &[&["hl7", "listener", "--certificate", "ris.pem"][..], &OWN].concat());
    site.service.wait_for("Listening for HL7");
    let placed = [order("1", ALMA, "A1", &[])];
    for (flags, cause) in [(Vec::new(), "does not speak TLS"), (as_peer("stranger"), "certificate was not accepted")] {
        send_with(1, &flags, site.port, &placed);
        site.service.wait_for(cause);
    }
    assert_eq!(app.all_orders().len(), 0);
    assert_eq!(send_with(0, &as_peer("ris"), site.port, &placed)[0]["MSA-1"], "AA");

    let (ris, app) = (Ris::start_with(as_peer("ris")), site.stopped());
    let study = app.import_ordered("A1", &[]);
    let add = |trusted, own: &[&str]| {
        app.run(0, &[&["hl7", "add", "ris", &ris.address(), "--certificate", trusted], own].concat())
    };
    add("stranger.pem", &OWN);
    app.sign(&study, "Clear.", &[]);
    assert_has(text(&app.json(1, &["hl7", "outbox", "--send"])[0]["problem"]), &["certificate was not accepted"]);
    add("ris.pem", &[]);
    app.run(1, &["hl7", "outbox", "--send"]);
    assert_eq!(ris.results().len(), 0);
    add("ris.pem", &OWN);
    app.run(0, &["hl7", "outbox", "--send"]);
    assert_eq!(fields(&ris.results(), &["OBR-25", "ORC-2"]), json!([["F", "P-A1^HIS"]]));
}
