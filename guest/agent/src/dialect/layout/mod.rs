//! Pieces of replies that dialects share.

pub mod changes;
pub mod excerpts;
pub mod grep;
pub mod media;
pub mod notes;
pub mod readings;
pub mod reports;
pub mod searches;
