//! Qwen Code's tools.

mod find;
mod notebook;
mod read;
mod write;

use super::tool::{Context, Entry};

pub fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<find::ListDirectory>(),
        Entry::of::<read::ReadFile>(),
        Entry::of::<write::WriteFile>(),
        Entry::of::<write::Edit>(),
        Entry::of::<notebook::NotebookEdit>(),
        Entry::of::<find::Glob>(),
        Entry::of::<find::GrepSearch>(),
    ]
}

fn max_characters(context: &Context) -> u32 {
    context.settings.max_characters(Some(25_000))
}
