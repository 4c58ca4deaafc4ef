//! C-MOVE from a stand-in that does only what the standard demands: no Pending response, and no Move Originator.

use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use dicom_ul::pdu::{PDataValue, PDataValueType, Pdu};
use dicom_ul::{ServerAssociation, ServerAssociationOptions};

use super::*;

const C_CANCEL: [u8; 10] = [0, 0, 0, 1, 2, 0, 0, 0, 0xFF, 0x0F];

/// `app pacs fetch`, whose request the stand-in has just received.
struct Move {
    fetch: Child,
    association: ServerAssociation<TcpStream>,
    receiver_port: u16,
}

impl Move {
    fn asked_by(app: &App, timeout: &str) -> Move {
        let (listener, receiver_port) = (TcpListener::bind("127.0.0.1:0").unwrap(), free_port());
        app.add_server(0, &format!("QUIET@{}", listener.local_addr().unwrap()), &["--move", "--timeout", timeout], "");
        app.run(0, &["pacs", "receiver", "--listen", &format!("127.0.0.1:{receiver_port}")]);
        let fetch = app.command(&["pacs", "fetch", "pacs", CURRENT, "--json"]).stdout(Stdio::piped()).spawn().unwrap();
        let options = ServerAssociationOptions::new().accept_any().promiscuous(true);
        let mut association = options.establish(listener.accept().unwrap().0).unwrap();
        for _command_and_identifier in 0..2 {
            association.receive().unwrap();
        }
        Move { fetch, association, receiver_port }
    }

    /// Whether the receiver took it.
    fn store(&self, file: &str) -> bool {
        storescu("QUIET", "INTERVAL", self.receiver_port, &[file]).status.success()
    }

    fn succeed(mut self) -> Value {
        let elements = [(0x0100_u16, 0x8021_u16), (0x0120, 1), (0x0800, 0x0101), (0x0900, 0)];
        let data = elements.iter().flat_map(|&(element, value)| [0, element, 2, 0, value]).flat_map(u16::to_le_bytes);
        let presentation_context_id = self.association.presentation_contexts()[0].id;
        let response = PDataValue {
            presentation_context_id,
            value_type: PDataValueType::Command,
            is_last: true,
            data: data.collect(),
        };
        self.association.send(&Pdu::PData { data: vec![response] }).unwrap();
        self.outcome()
    }

    fn outcome(self) -> Value {
        drop(self.association);
        serde_json::from_slice::<Value>(&self.fetch.wait_with_output().unwrap().stdout).unwrap()["fetched"][0].take()
    }
}

#[test]
fn a_move_outlasts_the_time_out_and_its_objects_need_not_say_who_asked() {
    let app = App::new();
    let [own_note, other_note] = [3, 4].map(|study| {
        let note = app.film(study, "20250101", &["SOPClassUID=1.2.840.10008.5.1.4.1.1.88.59"]);
        expect(0, Command::new("dcmodify").args(["-e", "PixelData", "-e", "Rows", &note]));
        note
    });
    let (film, moving) = (app.film(3, "20250101", &[]), Move::asked_by(&app, "3"));
    // The server's silence is what is tested. A slower machine only makes it longer.
    std::thread::sleep(Duration::from_secs(4));
    assert_eq!([&own_note, &other_note, &film].map(|file| moving.store(file)), [true, false, true]);
    let fetched = moving.succeed();
    assert_eq!([&fetched["state"], &fetched["imported"]], [&json!("complete"), &json!(1)], "{fetched}");
}

#[test]
fn a_cancelled_fetch_tells_the_server_and_keeps_what_has_come() {
    let app = App::new();
    let (film, mut moving) = (app.film(3, "20250101", &[]), Move::asked_by(&app, "3600"));
    assert!(moving.store(&film));
    app.tool("sh", &["-c", &format!("kill -INT {}", moving.fetch.id())]);
    let Pdu::PData { data } = moving.association.receive().unwrap() else { panic!("no message") };
    assert!(credentials::holds(&data[0].data, C_CANCEL));
    let fetched = moving.outcome();
    assert_eq!([&fetched["state"], &fetched["imported"]], [&json!("partial"), &json!(1)], "{fetched}");
    says(fetched["problem"].clone(), "cancelled");
}
