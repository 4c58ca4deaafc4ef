//! `app` for a browser: where `app` would open its window, this serves the same page and commands on the loopback address.
//! It lets the window tests run in Chromium, and is no part of any package.

use std::io::{self, Cursor, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use anyhow::anyhow;
use base64::prelude::{BASE64_STANDARD, Engine};
use interval::desktop::{self, Backend, EVENTS, Reply};
use reading::{Options, Workstation};
use serde::Deserialize;
use serde_json::{Value, json};
use tauri::utils::config::{Csp, CspDirectiveSources};
use tiny_http::{Header, Method, Request, Response, Server};
use tokio::runtime::Runtime;

/// Stands in for the scripts that Tauri puts into its web view.
const SHIM: &str = include_str!("tauri.js");

fn main() -> ExitCode {
    interval::memory::keep_freed_memory();
    interval::cli::main(serve)
}

/// Events and answers share one stream to each page. That keeps their order, and no slow command holds one of the
/// browser's six connections.
#[derive(Default)]
struct Pages(Mutex<Vec<Box<dyn Write + Send>>>);

impl Pages {
    fn join(&self, request: Request) -> io::Result<()> {
        let (mut pages, mut stream) = (self.0.lock().unwrap(), request.into_writer());
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")?;
        stream.flush()?;
        pages.push(stream);
        Ok(())
    }

    fn tell(&self, message: &Value) {
        let text = format!("data: {message}\n\n");
        self.0.lock().unwrap().retain_mut(|page| page.write_all(text.as_bytes()).and_then(|()| page.flush()).is_ok());
    }
}

#[derive(Deserialize)]
struct Call {
    id: String,
    command: String,
    arguments: Value,
}

struct Bridge {
    address: String,
    context: tauri::Context,
    backend: Arc<Backend>,
    pages: Arc<Pages>,
}

fn serve(options: Options) -> anyhow::Result<()> {
    let runtime = Runtime::new()?;
    let workstation = runtime.block_on(Workstation::open(options.clone()));
    let _inside = runtime.enter();
    let pages = Arc::new(Pages::default());
    let listeners = pages.clone();
    let tell_page = move |event| listeners.tell(&json!({ "event": EVENTS, "payload": event }));
    let backend = Arc::new(Backend::start(workstation, options, tell_page));
    let server = Server::http("127.0.0.1:0").map_err(|cause| anyhow!(cause))?;
    let bridge = Bridge { address: server.server_addr().to_string(), context: desktop::context(), backend, pages };
    println!("http://{}/", bridge.address);
    for request in server.incoming_requests() {
        // It fails only when that page has gone.
        let _ = bridge.route(request);
    }
    Ok(())
}

impl Bridge {
    /// The browser itself says who asks, and under which name it found this address. No page can forge either.
    fn is_from_own_page(&self, request: &Request) -> bool {
        let header = |name| request.headers().iter().find(|it| it.field.equiv(name)).map(|it| it.value.as_str());
        let is_typed_in = request.url() == "/" && header("Sec-Fetch-Site") == Some("none");
        header("Host") == Some(&self.address) && (is_typed_in || header("Sec-Fetch-Site") == Some("same-origin"))
    }

    fn route(&self, mut request: Request) -> io::Result<()> {
        if !self.is_from_own_page(&request) {
            return request.respond(Response::empty(403));
        }
        let path = request.url().split('?').next().unwrap_or_default().to_owned();
        if let Some(image) = path.strip_prefix("/thumbnail/") {
            let (backend, image) = (self.backend.clone(), image.to_owned());
            tokio::spawn(async move { request.respond(file(backend.thumbnail(&image).await, "image/png")) });
            return Ok(());
        }
        match (request.method(), path.as_str()) {
            (Method::Post, "/call") => {
                self.start(serde_json::from_reader(request.as_reader())?);
                request.respond(Response::empty(202))
            }
            (_, "/events") => self.pages.join(request),
            (_, "/") => request.respond(self.page()),
            (_, "/tauri.js") => request.respond(file(Some(SHIM.into()), "text/javascript")),
            _ => {
                let kind = tauri::utils::mime_type::MimeType::parse_from_uri(&path).to_string();
                request.respond(file(self.asset(&path), &kind))
            }
        }
    }

    fn start(&self, Call { id, command, arguments }: Call) {
        let (backend, pages) = (self.backend.clone(), self.pages.clone());
        tokio::spawn(async move {
            pages.tell(&match backend.call(&command, arguments).await {
                Ok(Reply::Json(text)) => json!({ "id": id, "json": text }),
                Ok(Reply::Bytes(bytes)) => json!({ "id": id, "bytes": BASE64_STANDARD.encode(bytes) }),
                Err(failure) => json!({ "id": id, "failure": failure }),
            });
        });
    }

    fn asset(&self, path: &str) -> Option<Vec<u8>> {
        Some(self.context.assets().get(&path.into())?.into_owned())
    }

    /// Under the window's own content security policy, but for where its calls go.
    fn page(&self) -> Response<Cursor<Vec<u8>>> {
        let html = String::from_utf8(self.asset("index.html").expect("the page is built in")).expect("it is UTF-8");
        let html = html.replacen("<head>", r#"<head><script src="/tauri.js"></script>"#, 1);
        let Some(Csp::DirectiveMap(mut policy)) = self.context.config().app.security.csp.clone() else {
            panic!("tauri.conf.json gives its policy by directive");
        };
        for (directive, sources) in [("connect-src", "'self'"), ("frame-ancestors", "'none'")] {
            policy.insert(directive.into(), CspDirectiveSources::Inline(sources.into()));
        }
        let policy = header("Content-Security-Policy", &Csp::DirectiveMap(policy).to_string());
        file(Some(html.into()), "text/html").with_header(policy)
    }
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("it is ASCII")
}

fn file(bytes: Option<Vec<u8>>, kind: &str) -> Response<Cursor<Vec<u8>>> {
    let status = if bytes.is_some() { 200 } else { 404 };
    Response::from_data(bytes.unwrap_or_default()).with_status_code(status).with_header(header("Content-Type", kind))
}
