//! The window, and the same use cases as commands. A library only so that tests can read the commands' definition,
//! and serve the window's page to a browser.

pub mod cli;
#[cfg(feature = "desktop")]
pub mod desktop;
pub mod memory;
