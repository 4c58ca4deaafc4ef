//! A department's day, with Orthanc as its PACS, DCMTK as its X-ray room and python-hl7 as its RIS.

use super::receiving::Service;
use super::*;
use crate::hl7::peer::{Answer, Ris, message, send};

struct Workstation {
    app: App,
    dicom_port: u16,
    hl7_port: u16,
    service: Option<Service>,
}

impl Workstation {
    fn new(name: &str, role: &str, pacs: &Orthanc, ris: &Ris) -> Workstation {
        let (app, dicom_port, hl7_port) = (App::new(), free_port(), free_port());
        app.run(0, &["readers", "--name", name, "--role", role]);
        app.add_server(0, &pacs.address(), &["--send-reports", "--fetch-priors"], "");
        app.run(0, &["pacs", "receiver", "--on", "--listen", &format!("127.0.0.1:{dicom_port}"), "--allow", "ROOM_1"]);
        app.run(0, &["hl7", "listener", "--on", "--listen", &format!("127.0.0.1:{hl7_port}"), "--allow", "RIS"]);
        app.run(0, &["hl7", "add", "ris", &ris.address()]);
        app.run(0, &["follow-ups", "on"]);
        let mut workstation = Workstation { app, dicom_port, hl7_port, service: None };
        workstation.start(&[]);
        workstation
    }

    fn start(&mut self, news: &[&str]) {
        self.service = Some(Service::start(&self.app));
        self.tells(&[&["Receiving as INTERVAL", "Listening for HL7"], news].concat());
    }

    /// Waits until it has told all of this, in any order.
    fn tells(&self, news: &[&str]) {
        let mut told = String::new();
        for part in news {
            if !told.contains(part) {
                told += &self.service.as_ref().unwrap().wait_for(part).concat();
            }
        }
    }

    fn takes_the_order(&self) {
        let order = [
            "PID|1||7^^^NORTH^MR||Synthetic^Alma||19500101",
            "PV1|1|I|4B",
            "ORC|NW|P3|F3||||^^^^^S",
            "OBR|1|P3|F3|XCH^Chest X-ray^LOCAL||||||||||||||A3|||||||||||||^Sudden dyspnoea",
        ];
        assert_eq!(send(self.hl7_port, &[message("ORM^O01", "1", &order)])[0]["MSA-1"], "AA");
    }

    fn sign(&self, status: i32, findings: &str, impression: &str, more: &[&str]) -> Value {
        let text = ["report", "sign", CURRENT, "--findings", findings, "--impression", impression];
        self.app.json(status, &[&text[..], more].concat())
    }
}

#[test]
fn from_the_order_to_the_addendum_nothing_is_lost_or_doubled() {
    let room = App::new();
    let (pacs, mut ris) = (Orthanc::start(false, &[room.film(2, "20240101", &[])]), Ris::start());
    let trainee = Workstation::new("Reader One", "trainee", &pacs, &ris);
    let mut attending = Workstation::new("Reader Two", "attending", &pacs, &ris);

    // One workstation gets the order before the images, and the other after.
    let film = room.film(3, "20250101", &["AccessionNumber=A3"]);
    trainee.takes_the_order();
    assert!(storescu("INTERVAL", "ORTHANC", pacs.dicom_port, &[&film]).status.success());
    for workstation in [&trainee, &attending] {
        assert!(storescu("ROOM_1", "INTERVAL", workstation.dicom_port, &[&film]).status.success());
        workstation.tells(&["2.25.3 has 1 prior from pacs", "2.25.3 is ready"]);
    }
    attending.takes_the_order();
    let opened = trainee.app.json(0, &["report", "show", CURRENT]);
    assert_eq!(opened["indication"], "Sudden dyspnoea");
    assert_eq!(opened["draft"]["history"].as_array().unwrap().len(), 1);

    trainee.sign(0, "No pneumothorax.", "Normal chest.", &["--preliminary"]);
    trainee.tells(&["Sent the report", "ris has acknowledged the preliminary result"]);

    let opened = attending.app.json(0, &["report", "fetch", CURRENT]);
    assert_eq!([&opened["signed"][0]["signer"], &opened["findings"]], ["Reader One", "No pneumothorax."]);
    let (findings, impression) = ("Small left pneumothorax.", "Left pneumothorax. Repeat film tomorrow.");
    says(attending.sign(1, findings, impression, &[])["error"].clone(), "The preliminary report said");

    // The workstation dies after the RIS has the final result, and before it has answered.
    ris.answer(Answer::Nothing);
    let call = ["--critical-told", "Ward 4B", "--told-by", "telephone", "--read-back", "--acknowledge"];
    attending.sign(0, findings, impression, &call);
    ris.wait_for(2);
    attending.service = None;
    assert_eq!(attending.app.json(0, &["hl7", "outbox"])[0]["sent"], false);
    ris.answer(Answer::Accept);
    attending.start(&["ris has acknowledged the final result"]);
    attending.takes_the_order();
    attending.app.run(0, &["pacs", "outbox", "--send"]);

    // The RIS is dead when the addendum is signed.
    ris.kill();
    attending.app.run(0, &["report", "addendum", CURRENT, "The rim measures 12 mm."]);
    attending.tells(&["corrected result of study 2.25.3 waits for ris"]);
    ris.restart();
    attending.tells(&["ris has acknowledged the corrected result"]);
    attending.app.run(0, &["pacs", "outbox", "--send"]);

    let read = trainee.app.json(0, &["report", "fetch", CURRENT]);
    assert_eq!(column(&read["signed"], "signer"), ["Reader One", "Reader Two"]);
    assert_eq!(column(&read["addenda"], "text"), ["The rim measures 12 mm."]);
    assert_eq!(column(&trainee.app.json(0, &["report", "revised"]), "by"), ["Reader Two"]);
    assert_eq!(column(&attending.app.json(0, &["follow-ups"]), "due"), ["2025-01-02"]);
    for (Workstation { app, .. }, results) in [(&trainee, 1), (&attending, 2)] {
        assert_eq!(app.json(0, &["pacs", "outbox", "--send"]), json!([]));
        let outbox = app.json(0, &["hl7", "outbox"]);
        assert_eq!(Vec::from_iter(outbox.as_array().unwrap().iter().map(|it| &it["sent"])), vec![true; results]);
        assert_eq!(app.json(0, &["hl7", "orders", "--all"])["orders"].as_array().unwrap().len(), 1);
        assert_eq!((app.uids(), app.json(0, &["calls"])), (vec!["2.25.2".into(), CURRENT.into()], json!([])));
    }

    // What got no answer came again letter for letter, so the RIS knows it by its control ID.
    let mut results = ris.results();
    results.dedup_by_key(|result| result["raw"].clone());
    let results = Value::from(results);
    assert_eq!(column(&results, "OBR-25"), ["P", "F", "C"]);
    assert_eq!(column(&results, "OBR-3"), ["F3"; 3]);
    assert_eq!(column(&results, "OBR-32"), ["&Reader One", "&Reader Two", "&Reader Two"]);
    assert_eq!(results[1]["OBR-33"], "&Reader One");
    for part in [findings, "Ward 4B (by telephone, read back)", "The rim measures 12 mm."] {
        says(results[2]["lines"].to_string(), part);
    }
    for modality in ["SR", "DOC"] {
        let mut versions = column(&pacs.objects(CURRENT, modality).into(), "InstanceNumber");
        versions.sort();
        assert_eq!(versions, ["1", "2", "3"], "{modality}");
    }
}

#[test]
fn a_preliminary_result_that_was_held_up_never_follows_the_final_one() {
    let room = App::new();
    let (pacs, mut ris) = (Orthanc::start(false, &[room.film(3, "20250101", &[])]), Ris::start());
    let mut trainee = Workstation::new("Reader One", "trainee", &pacs, &ris);
    let attending = Workstation::new("Reader Two", "attending", &pacs, &ris);
    for workstation in [&trainee, &attending] {
        workstation.app.run(0, &["pacs", "fetch", "pacs", CURRENT]);
    }
    ris.kill();
    trainee.sign(0, "Clear lungs.", "Normal chest.", &["--preliminary"]);
    trainee.tells(&["Sent the report", "preliminary result of study 2.25.3 waits for ris"]);
    trainee.service = None;
    attending.app.run(0, &["report", "fetch", CURRENT]);
    attending.sign(0, "Clear lungs.", "Normal chest.", &[]);
    attending.tells(&["Sent the report"]);
    ris.restart();
    trainee.start(&["since been signed elsewhere"]);
    attending.app.run(0, &["hl7", "outbox", "--send"]);
    assert_eq!(column(&ris.results().into(), "OBR-25"), ["F"]);
}
