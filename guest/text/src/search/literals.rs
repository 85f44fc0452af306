//! The literal text that every match of a pattern must hold.
//!
//! Literals are folded: ASCII is in lower case, and so are the two other letters whose case partners are
//! ASCII. Other letters are listed in each of their cases.

use std::collections::BTreeSet;

use regex_syntax::hir::{Hir, HirKind};

use super::syntax::characters_of;

/// The Kelvin sign and the long s, which match `k` and `s` when case is ignored.
pub(super) const FOLDING_TO_ASCII: [(char, char); 2] = [('\u{212A}', 'k'), ('\u{17F}', 's')];
const MAX_SPELLINGS: usize = 16;
const MAX_CLASS: usize = 4;

/// A condition on folded text, which holds wherever the pattern matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Requirement {
    Contains(String),
    /// Of none, this always holds.
    All(Vec<Requirement>),
    Any(Vec<Requirement>),
}

type Spellings = BTreeSet<String>;

enum Knowledge {
    /// Every text that the node can match.
    Exact(Spellings),
    Partial(Requirement),
}

impl Requirement {
    pub(super) fn of(hir: &Hir) -> Self {
        analyse(hir).into()
    }

    /// A few literals, as long as can be had, of which every match holds one.
    pub(super) fn best_literals(&self, most: usize) -> Option<Vec<&str>> {
        let literals = match self {
            Self::Contains(literal) => vec![literal.as_str()],
            Self::Any(choices) => choices
                .iter()
                .map(|choice| choice.best_literals(most))
                .collect::<Option<Vec<_>>>()?
                .concat(),
            Self::All(parts) => {
                parts.iter().filter_map(|part| part.best_literals(most)).max_by_key(|literals| {
                    let shortest =
                        literals.iter().map(|literal| literal.len()).min().unwrap_or(usize::MAX);
                    (shortest.min(4), std::cmp::Reverse(literals.len()), shortest)
                })?
            }
        };
        (literals.len() <= most && literals.iter().all(|literal| literal.len() >= 2))
            .then_some(literals)
    }
}

impl From<Knowledge> for Requirement {
    fn from(knowledge: Knowledge) -> Self {
        match knowledge {
            Knowledge::Exact(spellings) => {
                Self::Any(spellings.into_iter().map(Self::Contains).collect())
            }
            Knowledge::Partial(requirement) => requirement,
        }
    }
}

pub(super) fn fold(c: char) -> char {
    FOLDING_TO_ASCII
        .iter()
        .find(|(from, _)| *from == c)
        .map_or(c.to_ascii_lowercase(), |(_, to)| *to)
}

fn empty_text() -> Spellings {
    Spellings::from([String::new()])
}

fn analyse(hir: &Hir) -> Knowledge {
    let unknown = Knowledge::Partial(Requirement::All(Vec::new()));
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Knowledge::Exact(empty_text()),
        HirKind::Literal(literal) => Knowledge::Exact(
            [String::from_utf8_lossy(&literal.0).chars().map(fold).collect()].into(),
        ),
        HirKind::Class(class) => {
            let class = characters_of(class);
            let members: Vec<_> = class
                .iter()
                .flat_map(|range| range.start()..=range.end())
                .take(3 * MAX_CLASS + 1)
                .collect();
            let spellings: Spellings = members.iter().map(|c| fold(*c).to_string()).collect();
            if members.len() <= 3 * MAX_CLASS && spellings.len() <= MAX_CLASS {
                Knowledge::Exact(spellings)
            } else {
                unknown
            }
        }
        HirKind::Capture(capture) => analyse(&capture.sub),
        HirKind::Repetition(repetition) => {
            match (repetition.min, repetition.max, analyse(&repetition.sub)) {
                (0, Some(1), Knowledge::Exact(spellings)) => {
                    Knowledge::Exact(&spellings | &empty_text())
                }
                (0, ..) => unknown,
                (_, _, once) => Knowledge::Partial(once.into()),
            }
        }
        HirKind::Concat(parts) => in_sequence(parts),
        HirKind::Alternation(choices) => {
            choices.iter().map(analyse).reduce(either).unwrap_or(unknown)
        }
    }
}

fn in_sequence(parts: &[Hir]) -> Knowledge {
    let mut required = Vec::new();
    let mut run = empty_text();
    for part in parts {
        let (finished, partial) = match analyse(part) {
            Knowledge::Exact(next) if run.len() * next.len() <= MAX_SPELLINGS => {
                run = run
                    .iter()
                    .flat_map(|head| next.iter().map(move |tail| format!("{head}{tail}")))
                    .collect();
                continue;
            }
            Knowledge::Exact(next) => (std::mem::replace(&mut run, next), None),
            Knowledge::Partial(partial) => {
                (std::mem::replace(&mut run, empty_text()), Some(partial))
            }
        };
        required.push(Knowledge::Exact(finished).into());
        required.extend(partial);
    }
    if required.is_empty() {
        return Knowledge::Exact(run);
    }
    required.push(Knowledge::Exact(run).into());
    Knowledge::Partial(Requirement::All(required))
}

fn either(a: Knowledge, b: Knowledge) -> Knowledge {
    match (a, b) {
        (Knowledge::Exact(a), Knowledge::Exact(b)) if a.len() + b.len() <= MAX_SPELLINGS => {
            Knowledge::Exact(&a | &b)
        }
        // Staying flat keeps a long list of choices from becoming a deep tree.
        (Knowledge::Partial(Requirement::Any(mut choices)), b) => {
            choices.push(b.into());
            Knowledge::Partial(Requirement::Any(choices))
        }
        (a, b) => Knowledge::Partial(Requirement::Any(vec![a.into(), b.into()])),
    }
}

#[test]
fn the_best_literals_are_folded_and_certain() {
    for (pattern, literals) in [
        (r"static\s+int\s+\w+_Suspend_late", Some(vec!["_suspend_late"])),
        ("err_sys|Kick", Some(vec!["err_sys", "kick"])),
        ("colou?r", Some(vec!["color", "colour"])),
        ("École", Some(vec!["École", "école"])),
        (r"abc|\d+", None),
    ] {
        let requirement = Requirement::of(&super::syntax::parse(pattern, false).unwrap().hir);
        assert_eq!(requirement.best_literals(8), literals, "{pattern}");
    }
}
