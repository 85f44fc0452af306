//! The real component on real directories, through the library and the binary.
#![cfg(unix)]

mod changes;
mod limits;
mod search;
mod snapshots;
mod support;
