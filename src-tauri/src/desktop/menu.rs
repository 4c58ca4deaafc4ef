//! The menu bar of macOS. Its usual Quit ends the process at once, so ours closes the window instead, which lets the
//! page save the report and make a waiting signature.

use tauri::menu::{Menu, MenuItem, MenuItemKind};
use tauri::{AppHandle, Builder, Wry};

use super::windows;

const QUIT: &str = "quit";

pub fn with_menu(builder: Builder<Wry>) -> Builder<Wry> {
    if !cfg!(target_os = "macos") {
        return builder;
    }
    builder.menu(menu).on_menu_event(|app, event| {
        if event.id() == QUIT {
            windows::close_main(app);
        }
    })
}

fn menu(app: &AppHandle) -> tauri::Result<Menu<Wry>> {
    let menu = Menu::default(app)?;
    // The first submenu has the program's name, and ends with Quit.
    if let Some(MenuItemKind::Submenu(own)) = menu.items()?.first() {
        own.remove_at(own.items()?.len().saturating_sub(1))?;
        own.append(&MenuItem::with_id(app, QUIT, "Quit Interval", true, Some("Cmd+Q"))?)?;
    }
    Ok(menu)
}
