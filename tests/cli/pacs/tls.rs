//! TLS in both directions, with the certificates that `openssl req -x509` makes: marked as an authority, and with no
//! alternative name.

use std::net::{Shutdown, TcpStream};

use super::receiving::Service;
use super::*;

impl App {
    /// Writes `NAME.pem` and `NAME.key`.
    pub fn certify(&self, name: &str, more: &str) {
        let request =
            format!("req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.pem -subj /CN={name} {more}");
        expect(0, self.program("openssl").args(request.split_whitespace()));
    }
}

const OWN: [&str; 4] = ["--own-certificate", "own.pem", "--own-key", "own.key"];

#[test]
fn orthanc_is_reached_over_mutual_tls_and_moves_a_study_back_over_it() {
    let app = App::new();
    for name in ["pacs", "own", "stranger"] {
        app.certify(name, "");
    }
    let films = [app.film(2, "20240101", &[]), app.film(3, "20250101", &[])];
    let orthanc = Orthanc::configured(false, &films, |configuration| {
        configuration["DicomTlsEnabled"] = true.into();
        configuration["DicomTlsCertificate"] = json!(app.path("pacs.pem"));
        configuration["DicomTlsPrivateKey"] = json!(app.path("pacs.key"));
        configuration["DicomTlsTrustedCertificates"] = json!(app.path("own.pem"));
        let known = &mut configuration["DicomModalities"]["interval"];
        *known = json!({ "AET": known[0], "Host": known[1], "Port": known[2], "UseDicomTls": true });
    });
    let add = |flags: &[&[&str]]| app.add_server(0, &orthanc.address(), &flags.concat(), "");
    let fails = |flags: &[&[&str]], part: &str| {
        add(flags);
        says(app.error(1, &["pacs", "test", "pacs"]), part);
    };
    let trusting = &["--certificate", "pacs.pem"][..];
    fails(&[], "TLS");
    fails(&[&["--tls"], &OWN], "certificate was not accepted");
    fails(&[&["--certificate", "stranger.pem"], &OWN], "certificate was not accepted");
    fails(&[trusting], "certificate");

    add(&[trusting, &OWN]);
    assert_eq!(app.json(0, &["pacs", "fetch", "pacs", CURRENT])["fetched"][0]["imported"], 1);
    app.sign_as_normal(CURRENT);
    app.run(0, &["pacs", "send", "pacs", CURRENT]);
    assert_eq!(orthanc.objects(CURRENT, "SR").len(), 1);

    add(&[trusting, &OWN, &["--move"]]);
    app.run(0, &["pacs", "receiver", "--listen", &format!("127.0.0.1:{}", orthanc.move_port)]);
    says(app.json(1, &["pacs", "fetch", "pacs", "2.25.2"])["fetched"][0]["problem"].clone(), "back unencrypted");
    app.run(0, &[&["pacs", "receiver"], trusting, &OWN].concat());
    assert_eq!(app.json(0, &["pacs", "fetch", "pacs", "2.25.2"])["fetched"][0]["imported"], 1);
}

#[test]
fn the_receiver_admits_only_senders_whose_certificate_is_named_or_issued_by_a_named_authority() {
    let (app, port) = (App::new(), free_port());
    for name in ["own", "room", "authority", "stranger"] {
        app.certify(name, "");
    }
    app.certify("issued", "-CA authority.pem -CAkey authority.key -addext basicConstraints=critical,CA:FALSE");
    let expired = "x509 -in room.pem -key room.key -days -1 -out expired.pem";
    expect(0, app.program("openssl").args(expired.split_whitespace()));
    let named = ["room.pem", "authority.pem", "expired.pem"].map(|file| fs::read(app.path(file)).unwrap());
    fs::write(app.path("senders.pem"), named.concat()).unwrap();

    let on = ["pacs", "receiver", "--on", "--listen", &format!("127.0.0.1:{port}"), "--allow", "ROOM_1"];
    says(app.error(1, &[&on[..], &["--tls"]].concat()), "needs this workstation's own certificate");
    says(app.error(1, &[&on[..], &OWN[..2]].concat()), "holds no key");
    says(app.error(1, &[&on[..], &OWN[..3], &["room.key"]].concat()), "key that belongs to it");
    app.run(0, &[&on[..], &OWN, &["--certificate", "senders.pem"]].concat());
    let service = Service::start(&app);
    service.wait_for("Receiving as INTERVAL");

    let file = |name: &str| app.path(name).display().to_string();
    let send = |study: u32, tls: &[&str]| {
        let film = app.film(study, "20250101", &[]);
        storescu("ROOM_1", "INTERVAL", port, &[tls, &[&film]].concat()).status.success()
    };
    let send_as =
        |study, key, certificate| send(study, &["+tls", &file(key), &file(certificate), "+cf", &file("own.pem")]);
    assert!(!send(1, &[]));
    service.wait_for("does not use TLS");
    assert!(!send(1, &["+tla", "+cf", &file("own.pem")]));
    service.wait_for("showed no certificate");
    assert!(!send_as(1, "stranger.key", "stranger.pem"));
    service.wait_for("that very certificate");
    assert!(!send_as(1, "room.key", "expired.pem"));
    service.wait_for("has expired");
    assert!(send_as(2, "room.key", "room.pem"));
    assert!(send_as(3, "issued.key", "issued.pem"));
    assert_eq!(app.uids(), ["2.25.2", CURRENT]);

    app.run(0, &["pacs", "receiver", "--no-tls"]);
    service.wait_for("Receiving as INTERVAL");
    assert!(!send_as(1, "room.key", "room.pem"));
    service.wait_for("speaks TLS on this port");
    // A site's monitor tries the port and hangs up. More of those than there are places must leave room for a sender.
    for _ in 0..9 {
        TcpStream::connect(("127.0.0.1", port)).unwrap().shutdown(Shutdown::Both).unwrap();
    }
    assert!(send(4, &["--acse-timeout", "300"]));
}

#[test]
fn a_named_certificate_serves_dicomweb_but_only_for_the_hosts_that_it_lists() {
    let app = App::new();
    let plain = web_server(|_| ("200 OK", "[]".into()));
    let backend = plain.trim_start_matches("http://").trim_end_matches("/dicom-web");
    for (name, more, status) in [("usual", "", 0), ("elsewhere", "-addext subjectAltName=DNS:pacs.example.org", 1)] {
        app.certify(name, more);
        let port = free_port();
        let front =
            format!("OPENSSL-LISTEN:{port},bind=127.0.0.1,reuseaddr,fork,cert={name}.pem,key={name}.key,verify=0");
        let _proxy =
            orthanc::start(app.program("socat").args(["-d", "-d", &front, &format!("TCP:{backend}")]), "listening on");
        // As Windows exports it.
        expect(
            0,
            app.program("openssl").args(["x509", "-in", &format!("{name}.pem"), "-outform", "DER", "-out", "it.cer"]),
        );
        for file in [&format!("{name}.pem"), "it.cer"] {
            app.add_server(0, &format!("https://127.0.0.1:{port}/dicom-web"), &["--certificate", file], "");
            assert_eq!(app.error(status, &["pacs", "test", "pacs"]).contains("does not list this host"), status == 1);
        }
    }
    says(String::from_utf8(app.add_server(1, &plain, &["--tls"], "").stderr).unwrap(), "not encrypted");
}
