//! The main window, and the one that the films can have for themselves.

use tauri::webview::{NewWindowFeatures, NewWindowResponse};
use tauri::{AppHandle, Emitter, Manager, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder, WindowEvent};

const MAIN: &str = "main";
const FILMS: &str = "films";
/// The main page draws into this one, so the two windows can never show different studies.
const BLANK: &str = "about:blank";

pub fn open_main(app: &AppHandle) -> tauri::Result<()> {
    let opener = app.clone();
    let open_films = move |url: Url, features| match url.as_str() == BLANK {
        true => {
            films(&opener, url, features).map_or(NewWindowResponse::Deny, |window| NewWindowResponse::Create { window })
        }
        false => NewWindowResponse::Deny,
    };
    let main =
        WebviewWindowBuilder::from_config(app, &app.config().app.windows[0])?.on_new_window(open_films).build()?;
    let app = app.clone();
    main.on_window_event(move |event| {
        if let (WindowEvent::Destroyed, Some(films)) = (event, app.get_webview_window(FILMS)) {
            let _ = films.destroy();
        }
    });
    Ok(())
}

/// As its close button does, so the page may object. The program ends with its last window.
pub fn close_main(app: &AppHandle) {
    if let Some(main) = app.get_webview_window(MAIN) {
        // These fail only when the window is gone.
        let _ = main.unminimize();
        let _ = main.close();
    }
}

/// Fills another monitor than the main window's, where there is one.
fn films(app: &AppHandle, url: Url, features: NewWindowFeatures) -> tauri::Result<WebviewWindow> {
    let window = WebviewWindowBuilder::new(app, FILMS, WebviewUrl::External(url))
        .window_features(features)
        .title("Interval: films")
        .inner_size(1400.0, 900.0)
        .browser_accelerator_keys(false)
        .general_autofill_enabled(false)
        .background_color([0, 0, 0].into())
        .build()?;
    let taken = app.get_webview_window(MAIN).and_then(|main| main.current_monitor().ok().flatten());
    let mut monitors = app.available_monitors()?.into_iter();
    if let Some(free) = monitors.find(|it| taken.as_ref().is_some_and(|taken| taken.position() != it.position())) {
        window.set_position(*free.position())?;
        window.maximize()?;
    }
    let app = app.clone();
    window.on_window_event(move |event| {
        if matches!(event, WindowEvent::Destroyed) {
            let _ = app.emit("films-closed", ());
        }
    });
    Ok(window)
}
