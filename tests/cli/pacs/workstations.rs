//! Two archives that share one PACS.

use super::*;

/// A trainee's workstation and an attending's, which both have the current study.
fn department() -> (Orthanc, [App; 2]) {
    let workstations = [App::new(), App::new()];
    let orthanc = Orthanc::start(false, &[workstations[0].film(3, "20250101", &[])]);
    for (app, (name, role)) in workstations.iter().zip([("Reader One", "trainee"), ("Reader Two", "attending")]) {
        app.run(0, &["readers", "--name", name, "--role", role]);
        app.add_server(0, &orthanc.address(), &["--send-reports"], "");
        app.run(0, &["pacs", "fetch", "pacs", CURRENT]);
    }
    (orthanc, workstations)
}

fn signing<'a>(text: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["report", "sign", CURRENT, "--findings", text, "--impression", text], more].concat()
}

fn sign_and_send(app: &App, text: &str, more: &[&str]) {
    app.run(0, &signing(text, more));
    app.run(0, &["pacs", "outbox", "--send"]);
}

#[test]
fn a_preliminary_report_is_reversed_elsewhere_and_its_author_reads_the_difference() {
    let (orthanc, [trainee, attending]) = department();
    sign_and_send(&trainee, "No pneumothorax.", &["--preliminary"]);
    assert_eq!(trainee.json(0, &["report", "fetch", CURRENT])["signed"].as_array().unwrap().len(), 1);

    let opened = attending.json(0, &["report", "fetch", CURRENT]);
    assert_eq!(
        [&opened["status"], &opened["impression"], &opened["signed"][0]["signer"]],
        ["preliminary", "No pneumothorax.", "Reader One"]
    );
    says(attending.text(&["report", "export", CURRENT]), "PRELIMINARY, signed by Reader One");
    says(attending.error(1, &signing("Left pneumothorax.", &[])), "The preliminary report said \"No pneumothorax\"");
    sign_and_send(
        &attending,
        "Left pneumothorax.",
        &["--critical-told", "Ward 4", "--told-by", "telephone", "--read-back"],
    );
    assert_eq!(attending.json(0, &["calls"]), json!([]));
    for format in ["text", "fhir", "sr"] {
        attending.run(0, &["report", "export", CURRENT, "--format", format, "--out", format]);
        let exported = String::from_utf8_lossy(&fs::read(attending.path(format)).unwrap()).into_owned();
        says(exported.as_str(), "Final, signed by Reader Two");
        says(exported, "preliminary report by Reader One");
    }
    attending.assert_valid_dicom("sr");
    attending.run(0, &["report", "addendum", CURRENT, "It is small."]);
    attending.run(0, &["pacs", "outbox", "--send"]);

    let read = trainee.json(0, &["report", "fetch", CURRENT]);
    assert_eq!(
        [&read["status"], &read["critical"]["told"], &read["critical"]["means"]],
        ["addended", "Ward 4", "telephone"]
    );
    says(trainee.text(&["report", "versions", CURRENT]), "Impression: [-No-]{+Left+} pneumothorax.");
    let revised = trainee.json(0, &["report", "revised"]);
    assert_eq!(
        (column(&revised, "by"), revised[0]["discrepancies"].as_array().unwrap().len()),
        (vec!["Reader Two".into()], 1)
    );
    trainee.run(0, &["pacs", "outbox", "--send"]);
    assert_eq!(orthanc.objects(CURRENT, "SR").len(), 3);

    let third = App::new();
    third.add_server(0, &orthanc.address(), &[], "");
    third.run(0, &["pacs", "fetch", "pacs", CURRENT]);
    let whole = third.json(0, &["report", "show", CURRENT]);
    assert_eq!(column(&whole["signed"], "signer"), ["Reader One", "Reader Two"]);
    assert_eq!(column(&whole["addenda"], "text"), ["It is small."]);
}

#[test]
fn signing_tells_of_a_colleagues_report_and_of_a_pacs_that_is_down() {
    let (mut orthanc, [trainee, attending]) = department();
    sign_and_send(&trainee, "Clear lungs.", &["--preliminary"]);
    says(
        attending.error(1, &signing("Normal chest.", &[])),
        "Reader One signed a preliminary report while you were writing",
    );
    assert_eq!(attending.json(0, &["report", "show", CURRENT])["impression"], "Normal chest.");

    orthanc.kill();
    says(attending.error(0, &signing("Normal chest.", &["--acknowledge"])), "pacs could not be asked");
    assert_eq!(attending.json(0, &["report", "show", CURRENT])["status"], "final");

    orthanc.resume();
    attending.run(0, &["pacs", "outbox", "--send"]);
    let late = signing("Clear lungs and a normal heart.", &["--preliminary"]);
    says(trainee.error(1, &late), "Reader Two has already signed a final report");
}
