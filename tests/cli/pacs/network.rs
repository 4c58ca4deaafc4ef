//! Ports, and stand-ins for what goes wrong on a network. All of it is on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

/// Below the range from which the system hands out ports, so that none is taken before its owner binds it.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || (20_000 + (std::process::id() % 120 * 100 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 12_000) as u16;
    std::iter::repeat_with(next).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

fn listen(mut serve: impl FnMut(TcpStream) + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || listener.incoming().flatten().for_each(&mut serve));
    port
}

/// Answers each request, given as its first line, with a status, any further header lines, and a body.
pub fn web_server(answer: impl Fn(&str) -> (&'static str, String) + Send + 'static) -> String {
    binary_server(move |request| {
        let (status, body) = answer(request);
        (status, body.into())
    })
}

pub fn binary_server(answer: impl Fn(&str) -> (&'static str, Vec<u8>) + Send + 'static) -> String {
    let port = listen(move |mut stream| {
        let mut request = BufReader::new(&stream);
        let head: Vec<_> = request.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        io::copy(&mut request.take(length.unwrap_or(0)), &mut io::sink()).unwrap();
        let (status, body) = answer(&head[0]);
        let reply = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
        let _ = stream.write_all(&[reply.into_bytes(), body].concat());
    });
    format!("http://127.0.0.1:{port}/dicom-web")
}

/// Judges all that the server has said since it was set.
type Fault = fn(&[u8]) -> bool;

/// Passes bytes to and from a server, until a fault says that the server has died.
pub struct Relay {
    pub port: u16,
    fault: Arc<Mutex<(Fault, Vec<u8>)>>,
}

impl Relay {
    pub fn to(server_port: u16) -> Relay {
        let fault = Arc::new(Mutex::new(((|_| false) as Fault, Vec::new())));
        let shared = fault.clone();
        let port = listen(move |mut client| {
            let mut server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
            let (mut from, mut to, fault) = (client.try_clone().unwrap(), server.try_clone().unwrap(), shared.clone());
            thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            thread::spawn(move || {
                let mut buffer = [0; 4096];
                while let Ok(count @ 1..) = server.read(&mut buffer) {
                    let (has_died, said) = &mut *fault.lock().unwrap();
                    said.extend(&buffer[..count]);
                    if has_died(said) || client.write_all(&buffer[..count]).is_err() {
                        break;
                    }
                }
                client.shutdown(Shutdown::Both)
            });
        });
        Relay { port, fault }
    }

    pub fn die_when(&self, fault: Fault) {
        *self.fault.lock().unwrap() = (fault, Vec::new());
    }

    pub fn mend(&self) {
        self.die_when(|_| false);
    }
}
