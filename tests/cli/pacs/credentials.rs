use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

pub fn all_bytes(folder: &Path) -> Vec<u8> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { all_bytes(&path) } else { fs::read(path).unwrap() }).collect()
}

pub fn holds(bytes: &[u8], part: impl AsRef<[u8]>) -> bool {
    bytes.windows(part.as_ref().len()).any(|window| window == part.as_ref())
}

#[test]
fn a_token_goes_only_to_a_trusted_server_and_is_kept_out_of_the_archive_and_the_output() {
    let app = App::new();
    let orthanc = Orthanc::start(true, &[app.film(3, "20250101", &[])]);
    let (url, trusting) = (orthanc.url(), ["--bearer", "--certificate", &orthanc.certificate()]);
    let mut outputs = Vec::new();
    let mut fails = |output: Output, part: &str| {
        says(String::from_utf8_lossy(&output.stderr), part);
        outputs.extend([output.stdout, output.stderr].concat());
    };

    fails(app.add_server(1, &url.replace("https", "http"), &["--bearer"], TOKEN), "never sent unencrypted");
    fails(app.add_server(1, &url.replace("//", &format!("//{USER}:{TOKEN}@")), &[], ""), "no password");
    fails(app.add_server(1, &format!("{url}?token={TOKEN}"), &[], ""), "no password");
    fails(app.add_server(1, &format!("{USER}:{TOKEN}@127.0.0.1:{}", orthanc.web_port), &[], ""), "Write the address");
    fails(app.add_server(1, &url, &trusting, &format!("{TOKEN}\x07")), "control character");
    app.add_server(0, &url, &["--bearer"], TOKEN);
    fails(app.run(1, &["pacs", "test", "pacs", "--json"]), "certificate was not accepted");

    // A failure that the outbox writes into the database.
    app.add_server(0, &url, &trusting, TOKEN);
    app.run(0, &["pacs", "fetch", "pacs", CURRENT]);
    app.sign_as_normal(CURRENT);
    app.add_server(0, &url, &trusting, &format!("{TOKEN}-expired"));
    fails(app.run(1, &["pacs", "test", "pacs"]), "did not let us in");
    says(app.json(1, &["pacs", "send", "pacs", CURRENT])[0]["problem"].clone(), "Enter its credentials again");
    outputs.extend(app.add_server(0, &url, &[&trusting[..], &["--json"]].concat(), TOKEN).stdout);
    app.run(0, &["pacs", "outbox", "--send"]);
    assert_eq!(orthanc.objects(CURRENT, "SR").len(), 1);

    let kept = app.path("config/Interval/pacs-credentials");
    let [file] = &fs::read_dir(&kept).unwrap().flatten().collect::<Vec<_>>()[..] else { panic!("not one file") };
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    assert!(!holds(&all_bytes(&app.path("config")), TOKEN));

    outputs.extend(app.add_server(0, &url, &["--user", "someone"], PASSWORD).stdout);
    let basic = BASE64_STANDARD.encode(format!("someone:{PASSWORD}"));
    let exposed = [outputs, all_bytes(&app.path("data"))].concat();
    for secret in [TOKEN, PASSWORD, "someone", &basic] {
        assert!(!holds(&exposed, secret), "{secret}");
    }
    app.run(0, &["pacs", "remove", "pacs"]);
    assert!(all_bytes(&kept).is_empty());
}

#[test]
fn a_redirect_is_not_followed() {
    let app = App::new();
    let url = web_server(|request| match request.contains("/elsewhere") {
        true => ("200 OK", "[]".into()),
        false => ("307 Temporary Redirect\r\nLocation: /elsewhere", String::new()),
    });
    app.add_server(0, &url, &[], "");
    says(app.error(1, &["pacs", "test", "pacs"]), "Redirects are not followed");
}

/// A session bus and GNOME's Secret Service of one test's own, with an unlocked keyring.
fn start_key_store(app: &App) -> [Running; 2] {
    use std::io::{BufRead, BufReader};
    // No service files, so that the bus starts nothing by itself.
    let configuration = format!(
        r#"<busconfig><type>session</type><listen>unix:path={}</listen>
           <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#,
        app.path("bus").display()
    );
    fs::write(app.path("bus.conf"), configuration).unwrap();
    let mut bus = app.program("dbus-daemon");
    let mut bus =
        Running(bus.args(["--config-file=bus.conf", "--print-address"]).stdout(Stdio::piped()).spawn().unwrap());
    BufReader::new(bus.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();

    let mut daemon = app.program("gnome-keyring-daemon");
    daemon.args(["--foreground", "--unlock", "--components=secrets"]).stdin(Stdio::piped()).stdout(Stdio::null());
    for folder in ["HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"] {
        daemon.env(folder, app.path(""));
    }
    let mut daemon = Running(daemon.spawn().unwrap());
    daemon.0.stdin.take().unwrap().write_all(b"of a test").unwrap();
    app.tool("gdbus", &["wait", "--session", "--timeout=300", "org.freedesktop.secrets"]);
    [daemon, bus]
}

#[test]
fn a_password_is_in_the_key_store_or_in_no_file() {
    let app = App::new();
    let orthanc = Orthanc::start(false, &[]);
    let add = || {
        let added =
            app.add_server(0, &orthanc.url(), &["--user", USER, "--certificate", &orthanc.certificate()], PASSWORD);
        fs::remove_file(app.path("secret")).unwrap();
        added
    };
    let in_a_file = || holds(&all_bytes(&app.path("config")), PASSWORD);
    let in_the_key_store = || app.tool("secret-tool", &["search", "service", "Interval PACS"]).contains(PASSWORD);
    says(String::from_utf8(add().stderr).unwrap(), "is not stored");
    assert!(!in_a_file());
    says(app.error(1, &["pacs", "test", "pacs"]), SECRET_VARIABLE);
    expect(0, app.command(&["pacs", "test", "pacs"]).env(SECRET_VARIABLE, PASSWORD));
    // At a terminal it is asked for.
    let mut terminal = app.program("script");
    terminal.args(["-qec", &format!("'{}' pacs test pacs", env!("CARGO_BIN_EXE_app")), "/dev/null"]);
    let mut terminal = Running(terminal.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap());
    // Whatever is typed before the prompt has turned off the echo is thrown away.
    let mut keys = terminal.0.stdin.take().unwrap();
    std::thread::spawn(move || {
        while writeln!(keys, "{PASSWORD}").is_ok() {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    });
    assert!(terminal.0.wait().unwrap().success());

    let file = fs::read_dir(app.path("config/Interval/pacs-credentials")).unwrap().next().unwrap().unwrap().path();
    let as_earlier_releases_kept_it =
        || fs::write(&file, json!({ "user": USER, "secret": PASSWORD }).to_string()).unwrap();
    as_earlier_releases_kept_it();
    says(app.error(0, &["pacs", "test", "pacs"]), "has been erased");
    assert!(!in_a_file());

    as_earlier_releases_kept_it();
    let key_store = start_key_store(&app);
    app.run(0, &["pacs", "test", "pacs"]);
    assert!(!in_a_file() && in_the_key_store());
    app.run(0, &["pacs", "remove", "pacs"]);
    assert!(!in_the_key_store());

    assert_eq!(add().stderr, b"");
    app.run(0, &["pacs", "test", "pacs"]);
    assert!(!in_a_file() && in_the_key_store() && !holds(&all_bytes(&app.path("keyrings")), PASSWORD));
    drop(key_store);
    says(app.error(1, &["pacs", "test", "pacs"]), "locked or out of reach");
}

#[test]
fn a_token_is_kept_in_entries_that_windows_would_take_however_long_it_is() {
    let app = App::new();
    let (orthanc, _key_store) = (Orthanc::start(true, &[]), start_key_store(&app));
    let add = |token: &str| {
        let flags = ["--bearer", "--certificate", &orthanc.certificate()];
        assert_eq!(app.add_server(0, &orthanc.url(), &flags, token).stderr, b"");
        fs::remove_file(app.path("secret")).unwrap();
    };
    let entry_sizes = || {
        let listed = app.tool("secret-tool", &["search", "--all", "service", "Interval PACS"]);
        listed.lines().filter_map(|line| Some(line.strip_prefix("secret = ")?.len())).collect::<Vec<_>>()
    };
    add(&"0123456789".repeat(600));
    assert_eq!((entry_sizes().len(), entry_sizes().into_iter().max()), (3, Some(2560)));
    // The server was asked, so the parts were found and joined.
    says(app.error(1, &["pacs", "test", "pacs"]), "did not let us in");

    add(TOKEN);
    assert_eq!(entry_sizes().len(), 1);
    app.run(0, &["pacs", "test", "pacs"]);
    add(&"0123456789".repeat(600));
    app.run(0, &["pacs", "remove", "pacs"]);
    assert_eq!(entry_sizes().len(), 0);
}
