use super::*;

const RENAMED: &str = "PID|1||7^^^NORTH^MR||Specimen^Alma||19500101|F";

fn update(control_id: &str, patient: &str) -> String {
    message("ADT^A08^ADT_A01", control_id, &["EVN|A08|20250101", patient, VISIT])
}

fn merge(control_id: &str, former: &str) -> String {
    message("ADT^A40^ADT_A39", control_id, &["EVN|A40|20250101", ALMA, &format!("MRG|{former}^^^NORTH^MR")])
}

fn owners(app: &App) -> Value {
    fields(&app.studies(), &["patient_id", "patient_name", "conflicted"])
}

#[test]
fn an_update_renames_a_patient_whom_files_of_either_name_still_find() {
    let site = Site::new();
    let app = &site.app;
    app.import_ordered("A1", &[]);
    site.accepts(&[order("1", ALMA, "A2", &[]), update("2", ALMA), update("3", BORIS), update("4", RENAMED)]);
    assert_eq!(app.order_of("A2")["patient"]["name"], "Specimen^Alma");
    app.import_ordered("A2", &[]);
    app.import_ordered("A3", &["PatientName=SPECIMEN^ALMA"]);
    assert_eq!(owners(app), json!(vec![json!(["7", "Specimen^Alma", false]); 3]));
    assert_eq!(app.order_of("A2")["state"], "matched");

    let elsewhere = "PID|1||7^^^SOUTH^MR||Stranger^Sam||19700303|M";
    site.accepts(&[update("5", ALMA), update("6", elsewhere), message("ADT^A01", "7", &[RENAMED])]);
    assert_eq!(owners(app), json!(vec![json!(["7", "SYNTHETIC^ALMA", false]); 3]));
    assert_eq!(app.json(0, &["hl7", "updates"]), json!([]));
}

#[test]
fn a_merge_moves_studies_and_orders_and_can_be_undone() {
    let site = Site::new();
    let app = &site.app;
    let unknown = ["PatientID=T1", "PatientName=UNKNOWN^FEMALE", "PatientBirthDate="];
    app.import_ordered("A1", &[]);
    app.import_ordered("A2", &unknown);
    let temporary = app.studies()[1]["patient"].to_string();
    site.accepts(&[order("1", "PID|1||T1^^^NORTH^MR||Unknown^Female", "A3", &[]), order("2", ALMA, "A2", &[])]);
    assert_eq!(app.order_of("A2")["state"], "mismatched");

    site.accepts(&[merge("3", "T1"), merge("4", "T1"), merge("5", "T2")]);
    app.import_ordered("A3", &unknown);
    assert_eq!(owners(app), json!(vec![json!(["7", "SYNTHETIC^ALMA", false]); 3]));
    for order in app.all_orders() {
        assert_eq!([&order["state"], &order["patient"]["identifier"]], ["matched", "7"]);
    }
    app.run(0, &["patient", "unmerge", &temporary]);
    assert_eq!(fields(&app.studies(), &["patient_id"]), json!([["7"], ["T1"], ["T1"]]));
    assert_eq!(app.order_of("A2")["state"], "mismatched");
}

#[test]
fn an_id_without_an_issuer_is_no_proof_unless_an_order_has_matched() {
    let site = Site::new();
    let app = &site.app;
    app.import_ordered("A1", &["IssuerOfPatientID="]);
    app.import_ordered("A2", &["IssuerOfPatientID=", "PatientID=T1", "PatientName=UNKNOWN^FEMALE"]);
    let before = owners(app);
    site.accepts(&[merge("1", "T1"), update("2", RENAMED)]);
    assert_eq!(owners(app), before);
    assert_has(&app.text(&["hl7", "updates"]), &["T1 UNKNOWN^FEMALE", "7 Specimen^Alma"]);

    let updates = app.json(0, &["hl7", "updates"]);
    app.run(0, &["hl7", "updates", "--take", &updates[0]["id"].to_string()]);
    assert_eq!(app.json(0, &["hl7", "updates", "--dismiss", &updates[1]["id"].to_string()]), json!([]));
    assert_eq!(owners(app), json!(vec![json!(["7", "SYNTHETIC^ALMA", false]); 2]));

    site.accepts(&[order("3", ALMA, "A1", &[]), update("4", RENAMED)]);
    assert_eq!(owners(app), json!(vec![json!(["7", "Specimen^Alma", false]); 2]));
}
