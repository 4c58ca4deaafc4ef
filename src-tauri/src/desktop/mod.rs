//! The window: Tauri shows the page, and carries its calls to the [`Backend`].

mod backend;
mod menu;
mod windows;

use reading::{Options, Workstation};
use tauri::http::{self, StatusCode, header::CONTENT_TYPE};
use tauri::ipc::{Invoke, InvokeBody, InvokeResponseBody};
use tauri::{Emitter, Manager, async_runtime};
use tokio::runtime::Runtime;

pub use self::backend::{Answer, Backend, Reply};

/// The name under which the page hears of every `Event`.
pub const EVENTS: &str = "workstation";

/// The page's files, and `tauri.conf.json`.
pub fn context() -> tauri::Context {
    tauri::generate_context!()
}

fn answer(Invoke { message, resolver, .. }: Invoke) -> bool {
    let InvokeBody::Json(arguments) = message.payload().clone() else { return false };
    resolver.respond_async_serialized(async move {
        Ok(match message.webview_ref().state::<Backend>().call(message.command(), arguments).await? {
            Reply::Json(text) => InvokeResponseBody::Json(text),
            Reply::Bytes(bytes) => InvokeResponseBody::Raw(bytes),
        })
    });
    true
}

fn picture(png: Option<Vec<u8>>) -> http::Response<Vec<u8>> {
    let status = if png.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
    let response = http::Response::builder().status(status).header(CONTENT_TYPE, "image/png");
    response.body(png.unwrap_or_default()).expect("the header is a constant")
}

/// Opens the window and returns when it closes. Call it on the main thread.
pub fn open_window(options: Options) -> anyhow::Result<()> {
    let runtime = Runtime::new()?;
    let (workstation, handle) = (runtime.block_on(Workstation::open(options.clone())), runtime.handle().clone());
    async_runtime::set(handle.clone());
    menu::with_menu(tauri::Builder::default())
        .plugin(tauri_plugin_dialog::init())
        .invoke_handler(answer)
        .register_asynchronous_uri_scheme_protocol("thumbnail", |context, request, responder| {
            let app = context.app_handle().clone();
            async_runtime::spawn(async move {
                let path = request.uri().path().trim_start_matches('/');
                responder.respond(picture(app.state::<Backend>().thumbnail(path).await));
            });
        })
        .setup(move |app| {
            let (_inside, page) = (handle.enter(), app.handle().clone());
            // Telling fails only when the window is gone.
            app.manage(Backend::start(workstation, options, move |event| drop(page.emit(EVENTS, event))));
            Ok(windows::open_main(app.handle())?)
        })
        .run(context())?;
    Ok(())
}
