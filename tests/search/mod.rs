//! The index, parallel scans, and searches that take long.

mod agreement;
mod freshness;
mod long;
