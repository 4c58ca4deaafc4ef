//! Downloads through a proxy, from a busy, silent or gated hub, and with no network. Every server is a stand-in on
//! loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use super::judges::assert_has;
use super::*;

const PROXY_VARIABLES: [&str; 4] = ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

/// The head of a request, in lower case.
fn read_request(stream: &TcpStream) -> String {
    let lines = BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n").to_lowercase()
}

enum Answer {
    /// The file of a small CXRMate that the request's path ends in.
    File,
    /// A status and any headers.
    Head(String),
    /// These bytes, and then nothing on an open connection.
    Stall(&'static str),
}

struct Server {
    port: u16,
    requests: Receiver<String>,
}

impl Server {
    /// As a proxy it answers for the hub itself, inside the tunnel.
    fn start(mut answer: impl FnMut(&str) -> Answer + Send + 'static) -> Server {
        let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let port = listener.local_addr().unwrap().port();
        std::thread::spawn(move || {
            let mut stalled = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let mut request = read_request(&stream);
                if request.starts_with("connect") && matches!(answer(&request), Answer::File) {
                    sender.send(request).unwrap();
                    stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                    request = read_request(&stream);
                }
                sender.send(request.clone()).unwrap();
                let (head, mut body) = match answer(&request) {
                    Answer::File => {
                        let name = request.split(' ').nth(1).unwrap().rsplit('/').next().unwrap();
                        let path = in_repository(&format!("tests/parity/references/cxrmate/{name}"));
                        ("200 OK".to_owned(), fs::read(path).unwrap())
                    }
                    Answer::Head(head) => (head, Vec::new()),
                    Answer::Stall(start) => {
                        stream.write_all(start.as_bytes()).unwrap();
                        stalled.push(stream);
                        continue;
                    }
                };
                let head = format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
                body.truncate(if request.starts_with("head") { 0 } else { body.len() });
                stream.write_all(&[head.into_bytes(), body].concat()).unwrap();
            }
        });
        Server { port, requests }
    }

    fn address(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    fn heard(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}

fn head(head: &str) -> Answer {
    Answer::Head(head.to_owned())
}

impl App {
    /// With an empty cache, and none of the user's own settings for downloads.
    fn against(&self, hub: &Server, mut command: Command) -> Command {
        for name in PROXY_VARIABLES.into_iter().chain(["HF_TOKEN", "HF_HUB_OFFLINE"]) {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        command.env("HF_ENDPOINT", hub.address()).env("HF_HUB_CACHE", self.path("hub")).env("NO_PROXY", "127.0.0.1");
        command
    }

    /// Returns stderr.
    fn download(&self, status: i32, hub: &Server, variables: &[(&str, &str)]) -> String {
        let mut command = self.against(hub, self.command(&["model", "add", "aehrc/cxrmate"]));
        String::from_utf8(expect(status, command.envs(variables.iter().copied())).stderr).unwrap()
    }
}

#[test]
fn a_busy_hub_is_asked_again_unless_it_wants_a_long_wait() {
    let busy = |wait: &str| head(&format!("429 Too Many Requests\r\nRetry-After: {wait}"));
    let mut refusals = vec![busy("0"), busy("Wed, 21 Oct 2015 07:28:00 GMT"), head("503 Busy\r\nRetry-After: 0")];
    App::new().download(0, &Server::start(move |_| refusals.pop().unwrap_or(Answer::File)), &[]);

    for (wait, tries, said) in [("0", 4, "429"), ("3600", 1, "in 3600 seconds"), ("1 Jan 2999 00:00 GMT", 1, "busy")] {
        let hub = Server::start(move |_| busy(wait));
        assert_has(&App::new().download(1, &hub, &[]), &[said]);
        assert_eq!(hub.heard().len(), tries, "{wait}");
    }
}

#[test]
fn the_token_follows_the_hubs_own_redirect_and_never_reaches_another_host() {
    let store = Server::start(|_| Answer::File);
    let port = store.port;
    let hub = Server::start(move |request| {
        let path = request.split(' ').nth(1).unwrap();
        match path {
            _ if !request.contains("authorization: bearer hf_secret") => head("401 Unauthorized"),
            _ if path.starts_with("/cached") => Answer::File,
            _ if path.ends_with(".json") => head(&format!("307 Moved\r\nLocation: /cached{path}")),
            _ => head(&format!("302 Found\r\nLocation: http://localhost:{port}{path}")),
        }
    });
    let app = App::new();
    let refusal = app.download(1, &hub, &[("HF_TOKEN", "hf_expired")]);
    assert!(refusal.contains("set HF_TOKEN") && !refusal.contains("hf_expired"), "{refusal}");
    app.download(0, &hub, &[("HF_TOKEN", "hf_secret"), ("NO_PROXY", "127.0.0.1,localhost")]);
    let heard = store.heard();
    assert!(!heard.is_empty() && !heard.concat().contains("hf_secret"), "{heard:?}");
}

#[test]
fn silence_before_or_within_an_answer_ends_the_download() {
    for start in ["", "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{"] {
        let hub = Server::start(move |it| if it.starts_with("head") { Answer::File } else { Answer::Stall(start) });
        assert_has(&App::new().download(1, &hub, &[("HF_HUB_DOWNLOAD_TIMEOUT", "1")]), &["fell silent"]);
    }
}

#[test]
fn a_filters_web_page_is_not_kept_as_the_file() {
    let (app, filter) = (App::new(), Server::start(|_| head("200 OK\r\nContent-Type: text/html; charset=utf-8")));
    assert_has(&app.download(1, &filter, &[]), &["a web page came"]);
    app.download(0, &Server::start(|_| Answer::File), &[]);
}

#[test]
fn offline_nothing_is_asked_and_the_cache_still_serves() {
    let (app, hub) = (App::new(), Server::start(|_| Answer::File));
    assert_has(&app.download(1, &hub, &[("HF_HUB_OFFLINE", "1")]), &["HF_HUB_OFFLINE", "by hand"]);
    assert_eq!(hub.heard(), [""; 0]);
    app.download(0, &hub, &[("HF_HUB_OFFLINE", "0")]);
    app.run(0, &["model", "remove", "cxrmate"]);
    app.download(0, &hub, &[("HF_HUB_OFFLINE", "True")]);
}

#[test]
fn the_environments_proxy_carries_the_download_and_is_given_its_password() {
    let hub = Server::start(|_| head("403 Forbidden"));
    // The Base64 of `reader:word`, in lower case.
    let proxy =
        Server::start(|request| match request.starts_with("connect") && !request.contains("cmvhzgvyondvcmq=") {
            true => head("407 Proxy Authentication Required"),
            false => Answer::File,
        });
    let through =
        |status, address: &str| App::new().download(status, &hub, &[("HTTPS_PROXY", address), ("NO_PROXY", "")]);
    assert_has(&through(1, &proxy.address()), &["407", "USER:PASSWORD"]);
    through(0, &proxy.address().replace("//", "//reader:word@"));
    assert_eq!(hub.heard(), [""; 0]);
}

/// It changes the account's settings, so `scripts/test wine` runs it, alone and in a Wine of its own.
#[cfg(windows)]
#[test]
#[ignore]
fn the_proxy_of_windows_settings_carries_the_download() {
    let set = |name: &str, kind: &str, value: &str| {
        let key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings";
        expect(0, Command::new("reg").args(["add", key, "/f", "/v", name, "/t", kind, "/d", value]));
    };
    let (hub, proxy) = (Server::start(|_| head("403 Forbidden")), Server::start(|_| Answer::File));
    let add = || {
        let app = App::new();
        app.against(&hub, app.command(&["model", "add", "aehrc/cxrmate"])).env_remove("NO_PROXY").output().unwrap()
    };
    set("ProxyEnable", "REG_DWORD", "1");
    let outcomes = ["127.0.0.1:PORT", "http=127.0.0.1:PORT;https=127.0.0.1:PORT"].map(|server| {
        set("ProxyServer", "REG_SZ", &server.replace("PORT", &proxy.port.to_string()));
        add()
    });
    set("ProxyEnable", "REG_DWORD", "0");
    assert!(outcomes.iter().all(|it| it.status.success()) && hub.heard().is_empty(), "{outcomes:?}");
    assert!(!add().status.success() && !hub.heard().is_empty());
}

#[test]
fn what_a_package_brings_is_never_downloaded() {
    let (app, hub) = (App::new(), Server::start(|_| Answer::File));
    app.download(0, &hub, &[]);
    assert!(!hub.heard().is_empty());
    // A link is quicker than a copy, and must lie on the program's disk.
    let package = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = package.path().join(format!("bin/app{}", std::env::consts::EXE_SUFFIX));
    fs::create_dir(package.path().join("bin")).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_app"), &program).unwrap();
    let files = "models--aehrc--cxrmate/snapshots/main";
    for place in ["bin/hub", "lib/Interval/hub", "Resources/hub"].map(|place| package.path().join(place)) {
        fs::create_dir_all(place.join(files)).unwrap();
        for file in fs::read_dir(app.path("hub").join(files)).unwrap().flatten() {
            fs::copy(file.path(), place.join(files).join(file.file_name())).unwrap();
        }
        let user = App::new();
        expect(0, user.against(&hub, user.program(program.to_str().unwrap())).args(["model", "add", "aehrc/cxrmate"]));
        assert!(hub.heard().is_empty() && !user.path("hub").exists(), "{place:?}");
        fs::remove_dir_all(place).unwrap();
    }
}
