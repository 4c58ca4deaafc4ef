use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use super::*;

/// For what python-hl7 cannot send: writes the bytes as they are, and returns the MSA segments that come back.
fn answers_to(port: u16, bytes: &str) -> Vec<String> {
    let (mut stream, mut answers) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
    stream.write_all(bytes.as_bytes()).unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    stream.read_to_string(&mut answers).unwrap();
    answers.split('\r').filter(|segment| segment.starts_with("MSA")).map(str::to_owned).collect()
}

#[test]
fn the_listener_is_off_and_on_loopback_at_first_and_admits_only_listed_senders() {
    let app = App::new();
    let at_first = app.json(0, &["hl7", "listener"]);
    assert_eq!(fields(&[at_first], &["enabled", "address", "senders"])[0], json!([false, "127.0.0.1:2575", []]));
    assert_has(&app.error(1, &["hl7", "listener", "--on"]), &["refuse everyone"]);
    assert_has(&app.error(1, &["hl7", "listener", "--allow", "RIS@ward"]), &["RIS@10.0.0.5"]);
    assert_has(&app.error(1, &["hl7", "add", "ris", "ris"]), &["a host and a port"]);

    let site = Site::new();
    site.app.run(0, &["hl7", "listener", "--allow", "RIS@127.0.0.2, his@127.0.0.1"]);
    site.service.wait_for("Listening for HL7");
    for sender in ["RIS", "LAB"] {
        let answer = &send(site.port, &[order("1", ALMA, "A1", &[("|RIS|", &format!("|{sender}|"))])])[0];
        assert_eq!([&answer["MSA-1"], &answer["MSA-2"]], ["AR", "1"]);
        assert_has(text(&answer["ERR-8"]), &[sender, "not among the listed senders"]);
    }
    assert_eq!(site.app.all_orders().len(), 0);
    site.accepts(&[order("1", ALMA, "A1", &[("|RIS|", "|HIS|")])]);
    assert_eq!(site.app.all_orders().len(), 1);
}

#[test]
fn a_faulty_message_is_refused_whole_with_its_cause_and_the_next_is_taken() {
    let site = Site::new();
    let faulty = |old: &str, new: &str| order("1", ALMA, "A1", &[(old, new)]).into_bytes();
    let mut not_utf_8 = faulty("2.5.1", "2.5.1||||||UNICODE UTF-8");
    not_utf_8.extend(b"NTE|1||\xC4lma");
    let cases = [
        (b"Good morning".to_vec(), "AE", "does not begin with an MSH"),
        (faulty("^~\\&", "^^^^"), "AE", "five different delimiters"),
        (faulty("PV1|", "and then|"), "AE", "Segment 3 does not begin"),
        (faulty("ORM^O01", "SIU^S12"), "AR", "MSH-9"),
        (faulty("O01|1|", "O01||"), "AE", "MSH-10"),
        (faulty("2.5.1", "2.3.1||||||EBCDIC"), "AE", "unknown character set"),
        (not_utf_8, "AE", "not in the character set"),
        (faulty("7^^^NORTH^MR", ""), "AE", "PID-3"),
        (faulty("19500101", "01/02/1950"), "AE", "PID-7"),
        (faulty("Cough\r", "Cough\rORC|??|P2\r"), "AE", "ORC-1"),
        (faulty("Cough\r", "Cough\rORC|XO|P2\rMSH|^~\\&|RIS\r"), "AE", "several messages"),
        (message("ORM^O01", "1", &["ORC|XO|P2"]).into_bytes(), "AE", "No order has these numbers"),
        (message("ADT^A40", "1", &[ALMA]).into_bytes(), "AE", "MRG-1"),
        (faulty("Cough\r", &format!("Cough\r{BORIS}\rORC|NW|P2\r")), "AE", "one patient's"),
        (faulty("Cough", &"a".repeat(4001)), "AE", "4000 characters"),
        (faulty("Cough", &"^".repeat(60_000)), "AE", "50000 fields"),
        (faulty("Cough", &"a".repeat(3 << 20)), "AE", "limit of 1 MiB"),
        (order("2", BORIS, "A2", &[]).into_bytes(), "AA", ""),
    ];
    let answers = send(site.port, &cases.each_ref().map(|case| &case.0));
    assert_eq!(answers.len(), cases.len());
    for (answer, (_, code, cause)) in answers.iter().zip(&cases) {
        assert_eq!(answer["MSA-1"], *code, "{cause}");
        assert_has(answer["MSA-3"].as_str().unwrap_or_default(), &[cause]);
    }
    assert_eq!(answers[cases.len() - 2]["MSA-2"], "1");
    assert_eq!(fields(&site.app.all_orders(), &["accession"]), json!([["A2"]]));
    assert_has(&answers_to(site.port, &order("3", ALMA, "A3", &[]))[0], &["MSA|AE|3|", "MLLP frame"]);
}

#[test]
fn each_message_is_answered_in_the_mode_that_it_asks_for() {
    let site = Site::new();
    let asking = |id: &str, modes: &str, control: &str| {
        format!("\x0B{}\x1C\r", order(id, ALMA, id, &[("2.5.1", &format!("2.5.1|||{modes}")), ("NW", control)]))
    };
    // All at once, with a frame that is begun again and one that is never finished.
    let stream = [
        asking("1", "AL|NE", "NW"),
        asking("2", "AL|AL", "NW"),
        asking("3", "NE|AL", "NW"),
        asking("4", "NE|NE", "NW"),
        asking("5", "ER|ER", "NW"),
        asking("6", "ER|ER", "??"),
        asking("7", "SU|ER", "??"),
        "\n\x0BMSH|^~\\&|RI".into(),
        asking("8", "|", "NW"),
        asking("9", "|", "NW").replace('\x1C', ""),
    ];
    let answers = answers_to(site.port, &stream.concat());
    let expected = ["MSA|CA|1", "MSA|CA|2", "MSA|AA|3", "MSA|CE|6", "MSA|AE|7", "MSA|AA|8"];
    assert_eq!(Vec::from_iter(answers.iter().map(|answer| &answer[..8])), expected);
    assert_eq!(fields(&site.app.all_orders(), &["accession"]), json!([["1"], ["2"], ["3"], ["4"], ["5"], ["8"]]));
}

#[test]
fn what_cannot_be_stored_is_not_acknowledged_and_is_taken_when_it_comes_again() {
    let site = Site::new();
    let execute = |sql: &'static str| {
        let run = async {
            let file = site.app.path("data/archive.sqlite3");
            sqlx::query(sql).execute(&mut sqlx::SqliteConnection::connect(file.to_str().unwrap()).await?).await
        };
        tokio::runtime::Runtime::new().unwrap().block_on(run).unwrap()
    };
    execute("CREATE TRIGGER failing BEFORE INSERT ON order_identifiers BEGIN SELECT RAISE(ABORT, 'disk'); END");
    let answer = &send(site.port, &[order("1", ALMA, "A1", &[])])[0];
    assert_eq!([&answer["MSA-1"], &answer["MSA-3"]], ["AR", "The message could not be stored. Send it again later."]);
    execute("DROP TRIGGER failing");
    site.accepts(&[order("1", ALMA, "A1", &[])]);
    assert_eq!(site.app.all_orders().len(), 1);
}
