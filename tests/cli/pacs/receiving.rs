use std::io::{BufRead, BufReader};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use super::*;

/// Only a failing test waits this long. The first draft on a machine downloads the image encoder.
const PATIENCE: Duration = Duration::from_secs(300);

/// `app pacs serve`, killed when dropped.
pub struct Service {
    lines: Receiver<String>,
    _running: Running,
}

impl Service {
    pub fn start(app: &App) -> Service {
        let mut command = app.command(&["pacs", "serve"]);
        let mut running = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let (output, (sender, lines)) = (BufReader::new(running.0.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Service { lines, _running: running }
    }

    /// Returns the lines before.
    pub fn wait_for(&self, part: &str) -> Vec<String> {
        let lines = std::iter::repeat_with(|| self.lines.recv_timeout(PATIENCE).expect(part));
        lines.inspect(|line| println!("{line}")).take_while(|line| !line.contains(part)).collect()
    }
}

fn receiving(app: &App, port: u16, caller: &str) -> Service {
    app.run(0, &["pacs", "receiver", "--on", "--listen", &format!("127.0.0.1:{port}"), "--allow", caller]);
    let service = Service::start(app);
    service.wait_for("Receiving as INTERVAL");
    service
}

fn log(output: Output) -> String {
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn storescu_is_acknowledged_only_if_it_is_listed_and_the_image_is_on_the_disk() {
    let (app, port) = (App::new(), free_port());
    let at_first = app.json(0, &["pacs", "receiver"]);
    assert_eq!([&at_first["enabled"], &at_first["address"]], [&json!(false), &json!("127.0.0.1:11112")]);
    let film = app.film(3, "20250101", &[]);
    let service = receiving(&app, port, "ROOM_1");
    let send = |arguments: &[&str]| log(storescu("ROOM_1", "INTERVAL", port, arguments));

    says(log(storescu("ROOM_2", "INTERVAL", port, &[&film])), "Calling AE Title Not Recognized");
    says(log(storescu("ROOM_1", "OTHER", port, &[&film])), "Called AE Title Not Recognized");
    says(send(&[&app.film(4, "20250101", &["Rows=4000"])]), "CannotUnderstand");
    let note = app.film(5, "20250101", &["SOPClassUID=1.2.840.10008.5.1.4.1.1.88.59"]);
    expect(0, Command::new("dcmodify").args(["-e", "PixelData", "-e", "Rows", &note]));
    says(send(&[&note]), "SOPClassNotSupported");
    // The receiver tells of an association when it has tidied up after it.
    for _ in 0..2 {
        service.wait_for("Refused an object");
    }
    fs::remove_dir_all(app.path("data/incoming")).unwrap();
    fs::write(app.path("data/incoming"), "in the way").unwrap();
    says(send(&[&film]), "OutOfResources");
    fs::remove_file(app.path("data/incoming")).unwrap();
    assert!(app.uids().is_empty());

    expect(0, Command::new("echoscu").args(["-aet", "ROOM_1", "-aec", "INTERVAL", "127.0.0.1", &port.to_string()]));
    says(send(&["--propose-implicit", &film]), "(Success)");
    says(send(&["--max-send-pdu", "4096", &film]), "(Success)");
    says(send(&["--propose-jls-lossless", &case("ts_jpegls_lossless.dcm")]), "(Success)");
    expect(0, Command::new("dcmodify").args(["-i", "ConceptNameCodeSequence[0].CodeValue=113001", &note]));
    says(send(&[&note]), "(Success)");
    drop(service);
    assert_eq!(app.uids().len(), 2);
    app.run(0, &["doctor"]);

    let service = receiving(&app, port, "ROOM_1");
    app.run(0, &["pacs", "receiver", "--off"]);
    service.wait_for("No longer receiving");
    says(send(&[&film]), "Connection refused");
}

#[test]
fn a_c_move_delivers_to_the_receiver_of_another_process_which_drafts_the_study() {
    let app = App::new();
    let orthanc = Orthanc::start(false, &[app.film(3, "20250101", &[])]);
    app.add_server(0, &orthanc.address(), &["--move"], "");
    let service = receiving(&app, orthanc.move_port, "ROOM_1");
    says(app.json(1, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0]["problem"].clone(), "List ORTHANC");
    app.run(0, &["pacs", "receiver", "--allow", "ROOM_1,ORTHANC"]);
    service.wait_for("Receiving as INTERVAL");
    assert_eq!(app.json(0, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0]["imported"], 1);
    service.wait_for("2.25.3 is ready");
    assert!(app.json(0, &["report", "show", CURRENT])["draft"].is_object());
}

#[test]
fn a_study_in_the_watched_folder_is_drafted_and_compared_and_again_when_its_prior_comes() {
    let app = App::new();
    let drop_in = |film: String, name: &str| fs::rename(film, app.path("watched").join(name)).unwrap();
    fs::create_dir_all(app.path("watched/day")).unwrap();
    drop_in(app.film(3, "20250101", &[]), "day/current");
    drop_in(app.film(2, "20240101", &[]), "prior.part");
    drop_in(app.film(9, "20240101", &["Rows=4000"]), "broken.dcm");
    app.run(0, &["pacs", "receiver", "--watch", "watched"]);
    let service = Service::start(&app);
    says(service.wait_for("2.25.3 is ready").concat(), "broken.dcm");
    assert_eq!(app.uids(), [CURRENT]);

    drop_in(app.path("watched/prior.part").display().to_string(), "prior.dcm");
    service.wait_for("2.25.3 is ready");
    drop(service);
    let report = app.json(0, &["report", "show", CURRENT]);
    assert_eq!((&report["status"], &report["draft"]["stale"]), (&json!("unread"), &json!(false)));
    assert_eq!(report["draft"]["history"].as_array().unwrap().len(), 1);
    // With no encoder to be had, only a comparison that is already stored can answer.
    fs::remove_dir_all(app.path("data/cache")).unwrap();
    let no_hub = web_server(|_| ("404 Not Found", String::new()));
    let mut compare = app.command(&["compare", "2.25.2", CURRENT]);
    expect(0, compare.env("HF_HUB_CACHE", app.path("no models")).env("HF_ENDPOINT", no_hub));

    // A deleted patient's files stay in the folder, and do not come back.
    app.run(0, &["patient", "delete", &app.studies()[0]["patient"].to_string(), "--yes"]);
    drop_in(app.film(4, "20250101", &["PatientID=8"]), "z.dcm");
    Service::start(&app).wait_for("z.dcm");
    assert_eq!(app.uids(), ["2.25.4"]);
    assert!(app.path("watched/day/current").exists());
}

#[test]
fn a_correction_is_shown_however_it_arrives() {
    let (app, port) = (App::new(), free_port());
    app.run(0, &["import", &app.film(3, "20250101", &[])]);
    app.sign_as_normal(CURRENT);
    fs::create_dir(app.path("watched")).unwrap();
    app.run(0, &["pacs", "receiver", "--watch", "watched"]);
    let (service, offered) = (receiving(&app, port, "ROOM_1"), || column(&app.json(0, &["corrections"]), "resent"));

    says(log(storescu("ROOM_1", "INTERVAL", port, &[&app.film(3, "20250202", &[])])), "(Success)");
    service.wait_for("app corrections");
    assert_eq!(offered(), ["2025-02-02"]);
    fs::rename(app.film(3, "20250303", &[]), app.path("watched/film")).unwrap();
    service.wait_for("app corrections");
    assert_eq!(offered(), ["2025-03-03"]);

    let orthanc = Orthanc::start(false, &[app.film(3, "20250404", &[])]);
    app.add_server(0, &orthanc.address(), &[], "");
    let fetched = &app.json(0, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0];
    assert_eq!(column(&fetched["corrections"], "resent"), ["2025-04-04"]);
    assert_eq!(app.studies()[0]["study_date"], "2025-01-01");
}

#[test]
fn a_watched_file_that_was_skipped_is_not_read_again_at_the_next_start() {
    let app = App::new();
    fs::create_dir(app.path("watched")).unwrap();
    app.run(0, &["pacs", "receiver", "--watch", "watched"]);
    let (film, skipped) = (fs::read(app.film(2, "20240101", &[])).unwrap(), app.path("watched/a"));
    // The watcher knows a file by its size and time, so only one that reads this again could find the film in it.
    let write = |bytes: &[u8]| {
        fs::write(&skipped, bytes).unwrap();
        fs::File::open(&skipped).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    };
    for (bytes, study) in [(&vec![b'x'; film.len()], 3), (&film, 4)] {
        write(bytes);
        fs::rename(app.film(study, "20250101", &[]), app.path(&format!("watched/z{study}"))).unwrap();
        Service::start(&app).wait_for(&format!("z{study}"));
    }
    assert_eq!(app.uids(), [CURRENT, "2.25.4"]);
}
