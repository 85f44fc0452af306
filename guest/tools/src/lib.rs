//! The file-system tools.
//!
//! Each module uses only those after it: `session`, `setup`, `dialect`, `call`, `tool`, `search`, `workspace`,
//! `rules`, `fs` and `pause`. `typed` is a second way in, straight to `tool`.

mod call;
mod dialect;
mod fs;
mod pause;
mod rules;
mod search;
mod session;
mod setup;
mod tool;
pub mod typed;
mod workspace;

pub use session::Session;
