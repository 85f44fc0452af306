//! The only code that calls the operating system: WASI in the component, and cap-std in native tests.
//!
//! Both have the same methods. A `Dir` confines every path to itself, and follows no link at the end of one.

#[cfg_attr(target_family = "wasm", path = "wasi.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod system;

pub(super) use system::{Dir, Handle};

/// A directory that the host has handed over, with the name that it has outside.
pub struct Grant {
    pub(super) dir: Dir,
    pub name: String,
}

#[derive(Clone, Copy)]
pub(super) enum OpenMode {
    Read,
    Write,
    /// For writing. Fails if the name is taken.
    Create,
}
