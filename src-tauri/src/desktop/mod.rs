//! The window: Tauri commands that only delegate to the use cases of `reading`.

use std::path::PathBuf;

use reading::*;
use tauri::http::{self, StatusCode, header::CONTENT_TYPE};
use tauri::ipc::{Invoke, Response};
use tauri::{AppHandle, Emitter, Manager, State, async_runtime};
use tokio::sync::broadcast::error::RecvError;

type Answer<T> = std::result::Result<T, Failure>;

/// When the archive cannot be opened the window still opens, and every command answers with the reason.
struct Opened(Answer<Workstation>);

impl Opened {
    fn station(&self) -> Answer<&Workstation> {
        self.0.as_ref().map_err(Failure::clone)
    }
}

macro_rules! commands {
    ($station:ident; $($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $call:expr;)*) => {
        $(
            #[tauri::command]
            async fn $name(opened: State<'_, Opened>, $($argument: $type),*) -> Answer<$result> {
                let $station = opened.station()?;
                let result: reading::Result<$result> = $call;
                Ok(result?)
            }
        )*

        fn handler() -> impl Fn(Invoke) -> bool {
            tauri::generate_handler![pixels, $($name),*]
        }
    };
}

include!("commands.rs");

/// Raw bytes, since JSON would take seconds: the 16-bit values, then `Display` as JSON, then that JSON's length.
#[tauri::command]
async fn pixels(opened: State<'_, Opened>, image: ImageId, curve: u32, preview: bool) -> Answer<Response> {
    let station = opened.station()?;
    let Pixels { display, values } =
        if preview { station.viewer.preview(image, curve).await? } else { station.viewer.pixels(image, curve).await? };
    let display = serde_json::to_vec(&display).expect("a display has only numbers and strings");
    let length = (display.len() as u32).to_le_bytes();
    Ok(Response::new([bytemuck::cast_slice(&values), display.as_slice(), &length].concat()))
}

/// Serves `thumbnail://localhost/IMAGE`, so that the page loads only those that scroll into view.
async fn thumbnail(app: &AppHandle, path: &str) -> Option<http::Response<Vec<u8>>> {
    let image = ImageId(path.strip_prefix('/')?.parse().ok()?);
    let png = app.state::<Opened>().station().ok()?.viewer.thumbnail(image).await.ok()?;
    http::Response::builder().header(CONTENT_TYPE, "image/png").body(png).ok()
}

fn not_found() -> http::Response<Vec<u8>> {
    let mut response = http::Response::default();
    *response.status_mut() = StatusCode::NOT_FOUND;
    response
}

async fn forward_events(station: Workstation, app: AppHandle) {
    let mut events = station.activity.subscribe();
    loop {
        let event = match events.recv().await {
            Ok(event) => event,
            // Of the missed events, only this one is not repeated by a later one.
            Err(RecvError::Lagged(_)) => Event::ArchiveChanged,
            Err(RecvError::Closed) => return,
        };
        if app.emit("workstation", event).is_err() {
            return;
        }
    }
}

/// Opens the window and returns when it closes. Call it on the main thread, outside the runtime.
pub fn run(workstation: reading::Result<Workstation>, runtime: tokio::runtime::Handle) -> anyhow::Result<()> {
    async_runtime::set(runtime);
    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(Opened(workstation.map_err(Failure::from)))
        .invoke_handler(handler())
        .register_asynchronous_uri_scheme_protocol("thumbnail", |context, request, responder| {
            let app = context.app_handle().clone();
            async_runtime::spawn(async move {
                responder.respond(thumbnail(&app, request.uri().path()).await.unwrap_or_else(not_found));
            });
        })
        .setup(|app| {
            if let Ok(station) = app.state::<Opened>().station().cloned() {
                async_runtime::spawn(forward_events(station.clone(), app.handle().clone()));
                async_runtime::spawn(
                    async move { tokio::join!(station.activity.watch_archive(), station.pacs.serve()) },
                );
            }
            Ok(())
        })
        .run(tauri::generate_context!())?;
    Ok(())
}
