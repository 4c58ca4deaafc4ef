//! Downloads, from a stand-in for the hub on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{App, expect, in_repository};

const CUT_AT: usize = 5000;

fn reference(path: &str) -> String {
    in_repository(&format!("tests/parity/references/{path}"))
}

/// Serves one of the small models as the hub does: the weights lie behind a redirect that states their checksum. Their
/// first download is garbled, and their second breaks off.
struct Hub {
    address: String,
    weights: Vec<u8>,
    /// Where each download of the weights started.
    offsets: Receiver<usize>,
}

impl Hub {
    fn serve(root: &'static str, model: &'static str) -> Hub {
        let (listener, (sender, offsets)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let weights = fs::read(reference(&format!("{model}/model.safetensors"))).unwrap();
        let hub = Hub { address: format!("http://{}", listener.local_addr().unwrap()), weights, offsets };
        let (weights, sha256) = (hub.weights.clone(), hub.sha256());
        let mut mishaps = [vec![0; weights.len()], weights[..CUT_AT].to_vec()].into_iter();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(|line| line.unwrap().to_lowercase());
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let (head, length, body) = match request[0].split(' ').nth(1).unwrap().strip_prefix(root) {
                    Some("model.safetensors") => {
                        (format!("302 Found\r\nLocation: /store\r\nX-Linked-Etag: \"{sha256}\""), 0, Vec::new())
                    }
                    Some(name) => {
                        let file = fs::read(reference(&format!("{model}/{name}"))).unwrap();
                        (format!("200 OK\r\nETag: \"{}\"", "a".repeat(40)), file.len(), file)
                    }
                    None => {
                        assert_eq!(request[0], "get /store http/1.1");
                        let range = request.iter().find_map(|line| line.strip_prefix("range: bytes=")).unwrap();
                        let offset: usize = range.trim_end_matches('-').parse().unwrap();
                        sender.send(offset).unwrap();
                        let body = mishaps.next().unwrap_or_else(|| weights[offset..].to_vec());
                        ("206 Partial Content".into(), weights.len() - offset, body)
                    }
                };
                let head = format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n");
                let body = if request[0].starts_with("get") { body } else { Vec::new() };
                // In one piece, since a client hangs up as soon as it has seen a redirect's address.
                stream.write_all(&[head.into_bytes(), body].concat()).unwrap();
            }
        });
        hub
    }

    fn sha256(&self) -> String {
        hex::encode(Sha256::digest(&self.weights))
    }

    /// Runs `command` against this hub with an empty cache, and returns its stderr.
    fn answer(&self, app: &App, status: i32, command: &mut Command) -> String {
        command.env("HF_ENDPOINT", &self.address).env("HF_HUB_CACHE", app.path("hub")).env("NO_PROXY", "127.0.0.1");
        String::from_utf8(expect(status, command).stderr).unwrap()
    }
}

#[test]
fn a_download_is_checked_resumed_and_made_once() {
    let (app, hub) = (App::new(), Hub::serve("/lab/tiny/resolve/first/", "dinov2"));
    app.run(0, &["dataset", "phantoms", "--out", "set", "--patients", "14", "--seed", "1", "--size", "64"]);
    let train = |status: i32, out: &str| {
        let checksum = format!("sha256={}", hub.sha256());
        let encoder = ["source=lab/tiny", "revision=first", &checksum, "layers=2", "width=8", "heads=2"];
        let encoder = encoder.into_iter().chain(["patch_size=2", "image_size=6", "feature_layers=[2]"]);
        let mut command = app.command(&["train", "protrans", "--data", "set", "--out", out]);
        command.args(["--set=stages.pretraining.steps=0", "--set=stages.prototypes.steps=1"]);
        command.args(encoder.map(|setting| format!("--set=model.encoder.{setting}")));
        hub.answer(&app, status, command.env("INTERVAL_CACHE_DIR", app.path(&format!("cache-{out}"))))
    };
    assert!(train(1, "wrong").contains(&format!("not the {}", hub.sha256())));
    assert!(train(1, "cut").contains("Could not download"));
    train(0, "resumed");
    train(0, "again");
    assert_eq!(hub.offsets.try_iter().collect::<Vec<_>>(), [0, 0, CUT_AT]);
    assert_eq!(fs::read(app.path("hub/models--lab--tiny/snapshots/first/model.safetensors")).unwrap(), hub.weights);
}

#[test]
fn cxrmate_is_installed_from_the_hub_or_from_a_folder_and_drafts_as_in_transformers() {
    let (app, hub) = (App::new(), Hub::serve("/aehrc/cxrmate/resolve/main/", "cxrmate"));
    let add = |status: i32, source: &str| hub.answer(&app, status, &mut app.command(&["model", "add", source]));
    assert!(add(1, "aehrc/cxrmate").contains(&format!("not the hub's {}", hub.sha256())));
    assert!(add(1, "aehrc/cxrmate").contains("Could not download"));
    assert!(app.text(&["model", "list"]).contains("not installed"));
    assert!(add(0, "aehrc/cxrmate").contains("huggingface.co/aehrc/cxrmate"), "it names the terms");
    // The files in a folder give the very model that is installed, or its name would be refused.
    add(0, &reference("cxrmate"));
    assert_eq!(hub.offsets.try_iter().collect::<Vec<_>>(), [0, 0, CUT_AT]);
    assert!(!app.text(&["model", "use", "cxrmate"]).contains("not installed"));

    let expected: Value = serde_json::from_slice(&fs::read(reference("cxrmate/expected.json")).unwrap()).unwrap();
    let Value::Array(prior) = &expected["as_installed"]["prior"] else { panic!() };
    app.run(0, &["dataset", "phantoms", "--out", "phantoms", "--patients", "1", "--seed", "1", "--size", "224"]);
    let chest = dataset::DataSet::open(&app.path("phantoms")).unwrap().studies.remove(0).image;
    let rows = [
        "patient_id,study_id,order,image,findings,impression".to_owned(),
        format!("p,prior,1,{},{},{}", chest.display(), prior[0], prior[1]),
        format!("p,current,2,{},,", reference("cxrmate/0.png")),
    ];
    fs::write(app.path("studies.csv"), rows.join("\n")).unwrap();
    app.run(0, &["import", "studies.csv"]);
    let draft = app.json(0, &["draft", "current", "--force"]);
    assert_eq!(json!([draft["findings"], draft["impression"]]), expected["as_installed"]["sections"]);
    assert_eq!([&draft["history"], &draft["model"]], [&json!(["prior"]), &json!("cxrmate")]);
    assert!(app.error(1, &["eval", "hergen", "--data", "phantoms", "--split", "all"]).contains("Name a HERGen model"));
}
