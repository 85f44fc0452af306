//! The WIT contract of rootbound, as Rust types.
