//! `app hl7`, with python-hl7 as the other end.

mod listening;
mod orders;
mod patients;
pub mod peer;
mod results;
mod tls;

use serde_json::json;
use sqlx::Connection;

use self::peer::{Answer, Ris, message, send};
use super::judges::assert_has;
use super::pacs::{Running, Service, free_port};
use super::*;

const ALMA: &str = "PID|1||7^^^NORTH^MR||Synthetic^Alma||19500101|F";
const BORIS: &str = "PID|1||8^^^NORTH^MR||Synthetic^Boris||19600202|M";
const VISIT: &str = "PV1|1|I|4B^12^1";

/// An archive whose listener admits the application `RIS`.
struct Site {
    app: App,
    port: u16,
    service: Service,
}

impl Site {
    fn new() -> Site {
        let (app, port) = (App::new(), free_port());
        app.run(0, &["hl7", "listener", "--on", "--listen", &format!("127.0.0.1:{port}"), "--allow", "RIS"]);
        Site::serving(app, port)
    }

    fn serving(app: App, port: u16) -> Site {
        let service = Service::start(&app);
        service.wait_for("Listening for HL7");
        Site { app, port, service }
    }

    /// Kills the service.
    fn stopped(self) -> App {
        self.app
    }

    #[track_caller]
    fn accepts(&self, messages: &[impl AsRef<[u8]>]) {
        for answer in send(self.port, messages) {
            assert_eq!(answer["MSA-1"], "AA", "{}", answer["raw"]);
        }
    }
}

/// A new urgent order from the ward 4B. `changes` replaces text in it.
fn order(control_id: &str, patient: &str, accession: &str, changes: &[(&str, &str)]) -> String {
    let numbers = format!("P-{accession}^HIS|F-{accession}^RIS");
    let orc = format!("ORC|NW|{numbers}||||^^^^^S");
    let obr = format!("OBR|1|{numbers}|XCH^Chest X-ray^LOCAL||||||||||||D1^Doe^Jo||{accession}|||||||||||||^Cough");
    let order = message("ORM^O01", control_id, &[patient, VISIT, &orc, &obr]);
    changes.iter().fold(order, |order, (old, new)| {
        assert!(order.contains(old), "{old}");
        order.replace(old, new)
    })
}

impl App {
    /// Imports a study of Alma's, then sets `changes`, and returns its UID.
    fn import_ordered(&self, accession: &str, changes: &[&str]) -> String {
        let accession = format!("AccessionNumber={accession}");
        let patient = ["PatientID=7", "IssuerOfPatientID=NORTH", "PatientName=SYNTHETIC^ALMA", "PatientSex=F"];
        let all = [
            &patient[..],
            &["PatientBirthDate=19500101", "ReasonForTheRequestedProcedure=From the header", &accession],
            changes,
        ];
        let uid = self.write_film("film.dcm", &all.concat());
        self.run(0, &["import", "film.dcm"]);
        uid
    }

    /// By accession number.
    fn all_orders(&self) -> Vec<Value> {
        let mut orders = self.json(0, &["hl7", "orders", "--all"])["orders"].as_array().unwrap().clone();
        orders.sort_by_key(|order| order["accession"].to_string());
        orders
    }

    fn order_of(&self, accession: &str) -> Value {
        self.json(0, &["hl7", "orders", accession])["orders"][0].clone()
    }

    /// A study's indication, urgency, referrer and ward.
    fn referral_of(&self, uid: &str) -> Value {
        let read = async {
            let mut database =
                sqlx::SqliteConnection::connect(self.path("data/archive.sqlite3").to_str().unwrap()).await?;
            let query = sqlx::query_as("SELECT indication, urgent, referrer, ward FROM studies WHERE uid = ?");
            query.bind(uid).fetch_one(&mut database).await
        };
        let row: (Option<String>, bool, Option<String>, Option<String>) =
            tokio::runtime::Runtime::new().unwrap().block_on(read).unwrap();
        json!(row)
    }
}

fn ordered() -> Value {
    json!(["Cough", true, "Doe^Jo", "4B"])
}

/// Of each row, these fields.
fn fields(rows: &[Value], names: &[&str]) -> Value {
    rows.iter().map(|row| Value::from_iter(names.iter().map(|name| row[name].clone()))).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}
