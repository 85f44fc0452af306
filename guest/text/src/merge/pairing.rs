//! Finds the line of the old text that each line of the new text comes from.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use similar::DiffTag;

use super::passage::FileLine;
use super::pieces::Line;
use super::words::{self, OldLine};
use crate::diff;

/// A line of the new text, in the file's spelling.
pub struct Merged<'a> {
    /// The line of the old text that it repeats or changes.
    pub origin: Option<usize>,
    pub body: Cow<'a, str>,
}

/// `None` if it is unclear which of the file's lines or characters the new text keeps.
pub fn merge_lines<'a>(
    old: &[Line<'a>],
    new: &[Line<'a>],
    file: &[Option<FileLine<'a>>],
) -> Option<Vec<Merged<'a>>> {
    let mut origins = vec![None; new.len()];
    let hunks = pair_shared(old, new, &mut origins);
    let is_taken = pair_moved(old, new, &hunks, &mut origins);
    let stored = |index: usize| file[index].map_or("", |stored| stored.line.body);
    let mut merged = Vec::new();
    for (line, origin) in new.iter().zip(origins) {
        merged.push(Merged { origin, body: origin.map_or(line.body, stored).into() });
    }
    for (removed, added) in hunks {
        if added.is_empty() && could_remove_others(old, file, removed.clone()) {
            return None;
        }
        let removed: Vec<_> = removed.filter(|at| !is_taken[*at] && !old[*at].is_blank()).collect();
        let added: Vec<_> =
            added.filter(|at| merged[*at].origin.is_none() && !new[*at].is_blank()).collect();
        if removed.is_empty() || added.is_empty() {
            continue;
        }
        let old_lines: Vec<_> = removed
            .iter()
            .map(|at| OldLine { typed: old[*at].body, stored: stored(*at) })
            .collect();
        let new_lines: Vec<_> = added.iter().map(|at| new[*at].body).collect();
        for (at, (origin, body)) in added.into_iter().zip(words::merge(&old_lines, &new_lines)?) {
            merged[at] = Merged { origin: origin.map(|origin| removed[origin]), body: body.into() };
        }
    }
    // A further copy of a line is spelled as the file spells that line.
    let spellings: HashMap<_, _> = (0..old.len()).map(|at| (old[at].body, stored(at))).collect();
    for (line, merged) in new.iter().zip(&mut merged).filter(|(_, merged)| merged.origin.is_none())
    {
        if let Some(body) = spellings.get(line.body).filter(|body| !body.contains('\n')) {
            merged.body = Cow::Borrowed(body);
        }
    }
    Some(merged)
}

/// The lines of the old text that give way to lines of the new.
type Hunk = (Range<usize>, Range<usize>);

/// Pairs the lines that both texts have in the same order, and returns the rest.
fn pair_shared(old: &[Line], new: &[Line], origins: &mut [Option<usize>]) -> Vec<Hunk> {
    let (mut old, mut new) = (old, new);
    // What follows a final newline is the file's next line, and no other blank line.
    if let ([old_rest @ .., old_last], [new_rest @ .., new_last]) = (old, new)
        && old_last.is_blank()
        && (old_last == new_last || (new_rest.is_empty() && new_last.is_blank()))
    {
        origins[new_rest.len()] = Some(old_rest.len());
        (old, new) = (old_rest, new_rest);
    }
    let mut hunks = Vec::new();
    for op in diff::between(old, new) {
        let (tag, old_range, new_range) = op.as_tag_tuple();
        if tag == DiffTag::Equal {
            new_range.zip(old_range).for_each(|(at, origin)| origins[at] = Some(origin));
        } else {
            hunks.push((old_range, new_range));
        }
    }
    hunks
}

/// Pairs the lines that only moved or changed their indentation. Returns which old lines those are.
fn pair_moved(
    old: &[Line],
    new: &[Line],
    hunks: &[Hunk],
    origins: &mut [Option<usize>],
) -> Vec<bool> {
    let mut by_body: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for at in hunks.iter().flat_map(|hunk| hunk.0.clone()).filter(|at| !old[*at].is_blank()) {
        by_body.entry(old[at].body).or_default().push_back(at);
    }
    let mut is_taken = vec![false; old.len()];
    for at in hunks.iter().flat_map(|hunk| hunk.1.clone()) {
        if let Some(origin) = by_body.get_mut(new[at].body).and_then(VecDeque::pop_front) {
            origins[at] = Some(origin);
            is_taken[origin] = true;
        }
    }
    is_taken
}

/// Whether removing other lines would give the same new text but another file, since they only look the same.
fn could_remove_others(old: &[Line], file: &[Option<FileLine>], removed: Range<usize>) -> bool {
    let len = removed.len();
    let is_twin = |at: &usize| old[*at] == old[at + len];
    let above = (0..removed.start).rev().take_while(is_twin);
    let below = (removed.start..old.len() - len).take_while(is_twin);
    let stored = |at: usize| file[at].map(|stored| stored.line);
    above.chain(below).any(|at| !old[at].is_blank() && stored(at) != stored(at + len))
}
