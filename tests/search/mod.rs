//! The index, parallel scans, agreement with git, cut results, and searches that take long.

mod agreement;
mod freshness;
mod git;
mod long;
mod pages;
