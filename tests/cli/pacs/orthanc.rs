//! An Orthanc of one test's own, with DICOMweb over HTTPS. It serves only loopback, and only the AE titles it knows.
//!
//! socat ends the TLS, as a hospital's reverse proxy would: Debian 12's Orthanc crashes on its first HTTPS request.

use std::env;
use std::io::{BufRead, BufReader};

use super::*;

pub const USER: &str = "reader";
pub const PASSWORD: &str = "pässword of a test";
pub const TOKEN: &str = "token-of-a-test";

pub struct Orthanc {
    pub dicom_port: u16,
    pub web_port: u16,
    /// Where it sends a C-MOVE to INTERVAL.
    pub move_port: u16,
    http_port: u16,
    running: Option<Running>,
    _proxy: Running,
    folder: TempDir,
}

impl Orthanc {
    /// Takes a password or, if `bearer`, a token.
    pub fn start(bearer: bool, films: &[String]) -> Orthanc {
        Orthanc::configured(bearer, films, |_| ())
    }

    pub fn configured(bearer: bool, films: &[String], change: impl FnOnce(&mut Value)) -> Orthanc {
        let folder = TempDir::new().unwrap();
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem \
                       -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        expect(0, Command::new("openssl").args(request.split_whitespace()).current_dir(&folder));
        let filter = format!(
            "function IncomingHttpRequestFilter(method, uri, ip, user, headers)
               return {} or not uri:find('^/dicom%-web') or headers['authorization'] == 'Bearer {TOKEN}'
             end",
            !bearer
        );
        fs::write(folder.path().join("filter.lua"), filter).unwrap();

        let [dicom_port, web_port, http_port, move_port] = [(); 4].map(|()| free_port());
        let mut configuration = json!({
            "Plugins": [installed("usr/share/orthanc/plugins/libOrthancDicomWeb.so")],
            "DicomPort": dicom_port,
            "DicomModalities": { "interval": ["INTERVAL", "127.0.0.1", move_port] },
            "DicomCheckCalledAet": true,
            "DicomCheckModalityHost": true,
            "DicomAlwaysAllowEcho": false,
            "DicomAlwaysAllowStore": false,
            "DefaultEncoding": "Utf8",
            "HttpPort": http_port,
            "HttpThreadsCount": 4,
            "RemoteAccessAllowed": false,
            "AuthenticationEnabled": !bearer,
            "RegisteredUsers": { USER: PASSWORD },
            "LuaScripts": ["filter.lua"],
            "SyncStorageArea": false,
        });
        change(&mut configuration);
        fs::write(folder.path().join("orthanc.json"), configuration.to_string()).unwrap();
        let tls = "bind=127.0.0.1,reuseaddr,fork,nodelay,cert=certificate.pem,key=key.pem,verify=0";
        let ends = [format!("OPENSSL-LISTEN:{web_port},{tls}"), format!("TCP:127.0.0.1:{http_port},nodelay")];
        let _proxy = start(Command::new("socat").args(["-d", "-d"]).args(ends).current_dir(&folder), "listening on");
        let mut orthanc = Orthanc { dicom_port, web_port, move_port, http_port, running: None, _proxy, folder };
        orthanc.resume();
        for film in films {
            orthanc.agent().post(orthanc.rest("instances")).send(fs::read(film).unwrap()).unwrap();
        }
        orthanc
    }

    pub fn kill(&mut self) {
        self.running = None;
    }

    pub fn resume(&mut self) {
        let mut command = Command::new(installed("usr/sbin/Orthanc"));
        command.arg("orthanc.json").current_dir(&self.folder).env("TCP_NODELAY", "1");
        self.running = Some(start(&mut command, "Orthanc has started"));
    }

    pub fn address(&self) -> String {
        format!("ORTHANC@127.0.0.1:{}", self.dicom_port)
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}/dicom-web", self.web_port)
    }

    pub fn certificate(&self) -> String {
        self.folder.path().join("certificate.pem").display().to_string()
    }

    /// By Orthanc's own API: the attributes of each object of this modality in the study.
    pub fn objects(&self, study: &str, modality: &str) -> Vec<Value> {
        let query = json!({ "Level": "Instance", "Query": { "StudyInstanceUID": study, "Modality": modality } });
        let read =
            |response: ureq::http::Response<ureq::Body>| serde_json::from_reader(response.into_body().into_reader());
        let found: Value = read(self.agent().post(self.rest("tools/find")).send(query.to_string()).unwrap()).unwrap();
        let attributes = |id: &Value| self.rest(&format!("instances/{}/simplified-tags", id.as_str().unwrap()));
        found
            .as_array()
            .unwrap()
            .iter()
            .map(|id| read(self.agent().get(attributes(id)).call().unwrap()).unwrap())
            .collect()
    }

    fn rest(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.http_port)
    }

    fn agent(&self) -> ureq::Agent {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let log_in = |mut request: ureq::http::Request<ureq::SendBody>, next: ureq::middleware::MiddlewareNext| {
            let login = format!("Basic {}", BASE64_STANDARD.encode(format!("{USER}:{PASSWORD}")));
            request.headers_mut().insert("authorization", login.parse().unwrap());
            next.handle(request)
        };
        ureq::Agent::config_builder().proxy(None).middleware(log_in).build().into()
    }
}

/// Returns once the program's log says `ready`. A failing test shows the log.
pub fn start(command: &mut Command, ready: &str) -> Running {
    let mut running = Running(command.stderr(Stdio::piped()).spawn().expect("a program that scripts/test installs"));
    let mut log = BufReader::new(running.0.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(log.by_ref().inspect(|line| println!("{line}")).any(|line| line.contains(ready)));
    std::thread::spawn(move || log.for_each(|line| println!("{line}")));
    running
}

/// `scripts/test` unpacks Debian's packages under `ORTHANC_ROOT`.
fn installed(path: &str) -> PathBuf {
    Path::new(&env::var_os("ORTHANC_ROOT").unwrap_or("/".into())).join(path)
}
