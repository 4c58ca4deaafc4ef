//! A PACS on loopback that only stores. Like most, it keeps the first object of each SOP Instance UID.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use exchange::pacs::{Arrival, receive};
use reading::*;

use crate::desk::Desk;

pub const SERVER: &str = "ward";

#[derive(Clone, Default)]
pub struct Server {
    pub objects: Arc<Mutex<HashMap<String, Vec<u8>>>>,
}

impl Server {
    pub async fn added_to(desk: &Desk) -> Server {
        let (server, listener) = (Server::default(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (address, objects) = (format!("STORE@{}", listener.local_addr().unwrap()), server.objects.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut keep = |Arrival { file, .. }| {
                    let uid = imaging::context(&file).unwrap().unwrap().instance_uid.unwrap();
                    objects.lock().unwrap().entry(uid).or_insert(file);
                    Ok(())
                };
                let ended = receive(stream, None, &"STORE".parse().unwrap(), &["INTERVAL".parse().unwrap()], &mut keep);
                // Whoever came to search hangs up.
                assert!(matches!(ended, Ok(_) | Err(exchange::pacs::Error::Lost)));
            }
        });
        let settings = PacsServer {
            name: SERVER.into(),
            address,
            retrieval: Retrieval::Get,
            authentication: Authentication::None,
            tls: Tls::default(),
            timeout_seconds: 3600,
            send_reports: false,
            fetch_priors: false,
        };
        desk.archive().save_pacs_server(&settings).await.unwrap();
        server
    }

    /// Each SR of the study, as far as it is text.
    pub fn reports(&self, study_uid: &str) -> Vec<String> {
        let objects = self.objects.lock().unwrap();
        let is_report = |file: &&Vec<u8>| {
            imaging::structured_report(file)
                .unwrap()
                .is_some_and(|it| it.context.study.uid.as_deref() == Some(study_uid))
        };
        objects.values().filter(is_report).map(|file| String::from_utf8_lossy(file).into_owned()).collect()
    }
}
