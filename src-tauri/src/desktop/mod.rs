//! The window: Tauri commands that only delegate to the use cases of `reading`.

mod windows;

use std::path::PathBuf;

use reading::*;
use tauri::http::{self, StatusCode, header::CONTENT_TYPE};
use tauri::ipc::{Invoke, Response};
use tauri::{AppHandle, Emitter, Manager, State, async_runtime};
use tokio::sync::OnceCell;
use tokio::sync::broadcast::error::RecvError;

const EVENTS: &str = "workstation";

type Answer<T> = std::result::Result<T, Failure>;

/// When the archive cannot be opened the window still opens, and every command answers with the reason until it is rebuilt.
struct Opened {
    at_start: Answer<Workstation>,
    rebuilt: OnceCell<Workstation>,
    options: Options,
}

impl Opened {
    fn station(&self) -> Answer<&Workstation> {
        self.rebuilt.get().map_or_else(|| self.at_start.as_ref().map_err(Failure::clone), Ok)
    }
}

macro_rules! commands {
    ($station:ident; $($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $call:expr $(=> $topic:ident)?;)*) => {
        $(
            #[tauri::command]
            async fn $name(opened: State<'_, Opened>, _app: AppHandle, $($argument: $type),*) -> Answer<$result> {
                let $station = opened.station()?;
                let result: reading::Result<$result> = $call;
                $(announce(&_app, &[Topic::$topic]);)?
                Ok(result?)
            }
        )*

        fn handler() -> impl Fn(Invoke) -> bool {
            tauri::generate_handler![pixels, rebuild, $($name),*]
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

/// Apart from the others, which need an open archive.
#[tauri::command]
async fn rebuild(opened: State<'_, Opened>, app: AppHandle) -> Answer<ImportSummary> {
    let mut summary = ImportSummary::default();
    if opened.at_start.is_err() {
        let rebuilding = async || {
            let follow =
                |activity: &Activity| drop(async_runtime::spawn(forward_events(activity.subscribe(), app.clone())));
            let station;
            (station, summary) = Workstation::rebuild(opened.options.clone(), follow).await?;
            serve(station.clone());
            Answer::Ok(station)
        };
        opened.rebuilt.get_or_try_init(rebuilding).await?;
        announce(&app, &[Topic::Studies, Topic::Settings]);
    }
    Ok(summary)
}

/// Goes ahead of a command's answer, and also of its failure, which may have come half way.
fn announce(app: &AppHandle, topics: &[Topic]) {
    // Fails only when the window is gone.
    let _ = app.emit(EVENTS, Event::Changed { topics: topics.to_vec() });
}

fn serve(station: Workstation) {
    async_runtime::spawn(async move { tokio::join!(station.activity.watch_archive(), station.pacs.serve()) });
}

/// Serves `thumbnail://localhost/IMAGE`, so that the page loads only those that scroll into view, and a series' films
/// as `IMAGE-onto-IMAGE`.
async fn thumbnail(app: &AppHandle, path: &str) -> Option<http::Response<Vec<u8>>> {
    let viewer = app.state::<Opened>().station().ok()?.viewer.clone();
    let (path, id) = (path.strip_prefix('/')?, |text: &str| text.parse().ok().map(ImageId));
    let png = match path.split_once("-onto-") {
        Some((image, onto)) => viewer.aligned_film(id(image)?, id(onto)?).await.ok()?,
        None => viewer.thumbnail(id(path)?).await.ok()?,
    };
    http::Response::builder().header(CONTENT_TYPE, "image/png").body(png).ok()
}

fn not_found() -> http::Response<Vec<u8>> {
    let mut response = http::Response::default();
    *response.status_mut() = StatusCode::NOT_FOUND;
    response
}

async fn forward_events(mut events: tokio::sync::broadcast::Receiver<Event>, app: AppHandle) {
    loop {
        let event = match events.recv().await {
            Ok(event) => event,
            // Of the missed events, only these are not repeated by later ones.
            Err(RecvError::Lagged(_)) => Event::Changed { topics: vec![Topic::Studies, Topic::Settings, Topic::Pacs] },
            Err(RecvError::Closed) => return,
        };
        if app.emit(EVENTS, event).is_err() {
            return;
        }
    }
}

/// Opens the window and returns when it closes. Call it on the main thread, outside the runtime.
pub fn run(
    workstation: reading::Result<Workstation>,
    options: Options,
    runtime: tokio::runtime::Handle,
) -> anyhow::Result<()> {
    async_runtime::set(runtime);
    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(Opened { at_start: workstation.map_err(Failure::from), rebuilt: OnceCell::new(), options })
        .invoke_handler(handler())
        .register_asynchronous_uri_scheme_protocol("thumbnail", |context, request, responder| {
            let app = context.app_handle().clone();
            async_runtime::spawn(async move {
                responder.respond(thumbnail(&app, request.uri().path()).await.unwrap_or_else(not_found));
            });
        })
        .setup(|app| {
            if let Ok(station) = app.state::<Opened>().station().cloned() {
                async_runtime::spawn(forward_events(station.activity.subscribe(), app.handle().clone()));
                serve(station);
            }
            Ok(windows::open_main(app.handle())?)
        })
        .run(tauri::generate_context!())?;
    Ok(())
}
