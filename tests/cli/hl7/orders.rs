use super::*;

#[test]
fn an_order_and_its_images_meet_whichever_comes_first_and_follow_its_changes() {
    let site = Site::new();
    let app = &site.app;
    let early = app.import_ordered("A1", &[]);
    let unordered = app.referral_of(&early);
    site.accepts(&[order("1", ALMA, "A1", &[]), order("2", ALMA, "A2", &[])]);
    assert_eq!(fields(&app.all_orders(), &["accession", "state"]), json!([["A1", "matched"], ["A2", "waiting"]]));
    // The device names no issuer, and has a middle name that the order lacks.
    let late = app.import_ordered("A2", &["IssuerOfPatientID=", "PatientName=SYNTHETIC^ÄLMA^B"]);
    assert_eq!([app.referral_of(&early), app.referral_of(&late)], [ordered(), ordered()]);
    assert_eq!(app.text(&["hl7", "orders"]), "No order is waiting.\n");

    let moved = order("3", ALMA, "A1", &[("NW", "XO"), ("^S", "^R"), ("4B", "ICU"), ("^Cough", "\"\"")]);
    let cancelled = message("ORM^O01", "4", &["ORC|CA|P-A2^HIS"]);
    // What comes again, even with a new time, undoes nothing that came between.
    let repeated = [order("1", ALMA, "A1", &[]), order("2", ALMA, "A2", &[("120000", "130000")])];
    site.accepts(&[[moved, cancelled], repeated].concat());
    assert_eq!(app.referral_of(&early), json!([unordered[0], false, "Doe^Jo", "ICU"]));
    assert_eq!(app.referral_of(&late), json!(["Cough", false, "Doe^Jo", "4B"]));
    let states = fields(&app.all_orders(), &["accession", "state", "doubtful"]);
    assert_eq!(states, json!([["A1", "matched", false], ["A2", "cancelled", true]]));

    let answer = &send(site.port, &[order("5", BORIS, "A1", &[("NW", "DC")])])[0];
    assert_eq!([&answer["MSA-1"], &app.order_of("A1")["state"]], ["AE", "matched"]);
    assert_has(text(&answer["MSA-3"]), &["another patient's"]);
    assert_has(&app.text(&["audit"]), &["ordered", "matched_order", "changed_order", "cancelled_order", "RIS"]);
}

#[test]
fn a_mismatch_changes_nothing_until_a_reader_settles_it() {
    let site = Site::new();
    let app = &site.app;
    let wrong = ["PatientID=9", "IssuerOfPatientID=SOUTH", "PatientBirthDate=19500102", "PatientName=SYNTHETIC^BERTA"];
    let studies = Vec::from_iter((1..).zip(wrong).map(|(number, it)| app.import_ordered(&format!("A{number}"), &[it])));
    let unordered = app.referral_of(&studies[0]);
    site.accepts(&["A1", "A2", "A3", "A4"].map(|accession| order(accession, ALMA, accession, &[])));
    for ((order, study), difference) in
        app.all_orders().iter().zip(&studies).zip(["ID", "issuer of the ID", "date of birth", "name"])
    {
        assert_eq!([&order["state"], &order["studies"][0]["difference"]], ["mismatched", difference]);
        assert_eq!(app.referral_of(study), unordered);
    }

    let (first, study) = (app.order_of("A1")["id"].to_string(), &studies[0]);
    assert_has(&app.error(1, &["hl7", "match", &first, study]), &["patient's ID", "--same-patient"]);
    app.run(0, &["hl7", "match", &first, study, "--same-patient"]);
    assert_eq!(app.referral_of(study), ordered());
    app.run(0, &["hl7", "part", &first, study]);
    site.accepts(&[order("5", ALMA, "A1", &[("NW", "SC")])]);
    assert_eq!((app.referral_of(study), &app.order_of("A1")["state"]), (unordered.clone(), &json!("waiting")));

    // Images without an accession number are offered, and never matched unasked.
    let bare = app.import_ordered("", &[]);
    let offers = app.order_of("A1")["studies"].as_array().unwrap().clone();
    assert!(offers.iter().any(|it| it["study_uid"] == *bare && it["link"] == "offered"), "{offers:?}");
    app.run(0, &["hl7", "match", &first, &bare]);
    assert_eq!(app.referral_of(&bare), ordered());
    app.run(0, &["hl7", "delete", &first]);
    assert_eq!((app.referral_of(&bare), app.all_orders().len()), (unordered, 3));
}

#[test]
fn orders_are_read_as_real_senders_write_them() {
    let site = Site::new();
    let accented = |id: &str, changes: &[(&str, &str)]| order(id, &ALMA.replace("Alma", "Älma"), id, changes);
    let latin = |text: String| Vec::from_iter(text.chars().map(|letter| letter as u8));
    let escaped = r"^Fever \T\ cough\.br\\XC3A4\ \F\\S\\R\\E\ \H\now\N\ & C:\scans";
    let other_delimiters = |letter| "|^~\\&".find(letter).map_or(letter, |at| b"!*$?%"[at].into());
    let imaging = [
        "PID|1||V9^^^NORTH^VN~7^^^NORTH&1.2.3&ISO^MR~X7^^^NATION^NI||Alias^Al^^^^^A~Synthetic^Älma^^^^^L||195001010830|F",
        "PV1|1|I|4B",
        "ORC|NW|P8|F8|||||||||D1^Doe^Jo",
        "TQ1|1||||||||S^Stat",
        "OBR|1|P8|F8|^Chest|||||||||Cough",
        "IPC|B8|R1|2.25.8|S1|DX",
        "ORC|NW|P9|B9|||||||||D1^Doe^Jo",
        "OBR|1|P9|B9|^Chest|A",
        "DG1|1||R05^Cough^I10",
    ];
    site.accepts(&[
        accented("B1", &[("\r", "\n")]).into_bytes(),
        accented("B2", &[("\r", "\r\n")]).into_bytes(),
        latin(accented("B3", &[("2.5.1", "2.3||||||8859/1")])),
        latin(accented("B4", &[("2.5.1", "2.4")])),
        accented("B5", &[("2.5.1", "2.7||||||UNICODE UTF-8"), ("\\&", "\\&#")]).into_bytes(),
        String::from_iter(accented("B6", &[]).chars().map(other_delimiters)).into_bytes(),
        accented("B7", &[("PV1", "ZZZ\r\rPV1")]).into_bytes(),
        message("OMI^O23^OMI_O23", "8", &imaging).into_bytes(),
        order("C1", ALMA, "C1", &[("^Cough", escaped)]).into_bytes(),
        order("C2", ALMA, "C2", &[("Cough", "Two\nlines")]).into_bytes(),
        latin(order(
            "C3",
            ALMA,
            "C3",
            &[("2.5.1", "2.5||||||8859/5"), ("Cough", "\u{BA}\u{D0}\u{E8}\u{D5}\u{DB}\u{EC}")],
        )),
    ]);
    let orders = site.app.all_orders();
    assert_eq!(orders.len(), 12);
    for (order, number) in orders.iter().zip(1..=9) {
        let said = json!([order["indication"], order["urgent"], order["referrer"], order["ward"]]);
        assert_eq!((text(&order["accession"]), said), (&*format!("B{number}"), ordered()));
        let patient = fields(&[order["patient"].clone()], &["identifier", "issuer", "name", "birth_date"]);
        assert_eq!(patient[0], json!(["7", "NORTH", "Synthetic^Älma", "1950-01-01"]), "B{number}");
    }
    let indications = json!([["Fever & cough\nä |^~\\ now & C:\\scans"], ["Two\nlines"], ["Кашель"]]);
    assert_eq!(fields(&orders[9..], &["indication"]), indications);

    // Any of the patient's IDs will do, and an issuer may go by its universal ID.
    site.app.import_ordered("B8", &["PatientID=X7", "IssuerOfPatientID=NATION"]);
    site.app.import_ordered("b9", &["IssuerOfPatientID=1.2.3"]);
    assert_eq!(fields(&site.app.all_orders()[7..9], &["state"]), json!([["matched"], ["matched"]]));

    site.app.run(0, &["hl7", "listener", "--accession-field", "2"]);
    site.service.wait_for("Listening for HL7");
    site.accepts(&[order("D1", ALMA, "D1", &[])]);
    assert_eq!(site.app.order_of("P-D1")["state"], "waiting");
}

#[test]
fn orders_outlive_a_kill_and_the_database_and_go_with_their_patient() {
    let site = Site::new();
    let (study, port) = (site.app.import_ordered("A1", &[]), site.port);
    let cancelled = order("4", ALMA, "A2", &[("NW", "CA")]);
    site.accepts(&[order("1", ALMA, "A1", &[]), order("2", ALMA, "A2", &[]), order("3", BORIS, "A3", &[]), cancelled]);
    let app = site.stopped();
    let orders = app.all_orders();
    assert_eq!(fields(&orders, &["state"]), json!([["matched"], ["cancelled"], ["waiting"]]));

    app.run(0, &["backup", "copy"]);
    fs::remove_dir_all(app.path("data")).unwrap();
    app.run(0, &["restore", "copy"]);
    fs::remove_file(app.path("data/archive.sqlite3")).unwrap();
    app.run(0, &["rebuild"]);
    let site = Site::serving(app, port);
    site.accepts(&[order("2", ALMA, "A2", &[])]);
    let app = site.stopped();
    assert_eq!((app.all_orders(), app.referral_of(&study)), (orders, ordered()));

    app.run(0, &["patient", "delete", &app.studies()[0]["patient"].to_string(), "--yes"]);
    assert_eq!(fields(&app.all_orders(), &["accession"]), json!([["A3"]]));
    let search = |status, name| expect(status, app.program("grep").args(["-rli", name, "data"]));
    search(0, "Synthetic^Boris");
    search(1, "Synthetic^Alma");
}

#[test]
fn what_only_an_order_says_of_people_stays_out_of_a_deidentified_export() {
    let site = Site::new();
    site.accepts(&[order("1", &ALMA.replace("^MR", "^MR~QUOKKA^^^NATION"), "A1", &[("Doe", "Quillfeather")])]);
    let app = site.stopped();
    let study = app.import_ordered("A1", &[]);
    app.sign(&study, "An effusion, as quillfeather suspected in quokka.", &[]);
    app.run(0, &["patient", "export", "--all", "--keep-unknown-words", "--out", "set"]);
    let table = fs::read_to_string(app.path("set/studies.csv")).unwrap();
    assert!(table.contains("An effusion") && !table.contains("quillfeather") && !table.contains("quokka"), "{table}");
}

#[test]
fn a_later_image_still_adds_what_the_order_leaves_out() {
    let site = Site::new();
    let silent = |id, control| order(id, ALMA, "A1", &[("4B^12^1", ""), ("NW", control)]);
    site.accepts(&[silent("1", "NW")]);
    let study = site.app.import_ordered("A1", &["CurrentPatientLocation="]);
    assert_eq!(site.app.referral_of(&study)[3], Value::Null);
    site.app.tool("dcmodify", &["-nb", "-gin", "-i", "CurrentPatientLocation=ER", "film.dcm"]);
    site.app.run(0, &["import", "film.dcm"]);
    site.accepts(&[silent("2", "SC")]);
    assert_eq!(site.app.referral_of(&study), json!(["Cough", true, "Doe^Jo", "ER"]));
}
