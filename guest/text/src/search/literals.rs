//! The literal text that every match of a pattern must hold.
//!
//! Literals are folded. Letters beyond ASCII are listed in each of their cases.

use std::collections::BTreeSet;

use regex_syntax::hir::{Hir, HirKind, Look};

use super::folding::Folding;
use super::syntax::characters_of;

const MAX_SPELLINGS: usize = 16;
const MAX_CLASS: usize = 4;
/// Enough for `\s`, which may fold to one character.
const MAX_UNFOLDED_CLASS: usize = 32;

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
    pub(super) fn of(hir: &Hir, folding: Folding) -> Self {
        folding.analyse(hir).into()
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

fn empty_text() -> Spellings {
    Spellings::from([String::new()])
}

impl Folding {
    fn analyse(self, hir: &Hir) -> Knowledge {
        let unknown = Knowledge::Partial(Requirement::All(Vec::new()));
        match hir.kind() {
            HirKind::Look(look) if self == Self::Words && lies_between_words(*look) => {
                Knowledge::Exact([" ".to_owned()].into())
            }
            HirKind::Empty | HirKind::Look(_) => Knowledge::Exact(empty_text()),
            HirKind::Literal(literal) => Knowledge::Exact(
                [self.append(String::new(), &String::from_utf8_lossy(&literal.0))].into(),
            ),
            HirKind::Class(class) => {
                let class = characters_of(class);
                let members = || class.iter().flat_map(|range| range.start()..=range.end());
                let is_small = members().nth(MAX_UNFOLDED_CLASS).is_none();
                let spellings = is_small.then(|| {
                    members().map(|c| self.character(c).to_string()).collect::<Spellings>()
                });
                spellings
                    .filter(|spellings| spellings.len() <= MAX_CLASS)
                    .map_or(unknown, Knowledge::Exact)
            }
            HirKind::Capture(capture) => self.analyse(&capture.sub),
            HirKind::Repetition(repetition) => {
                match (repetition.min, self.analyse(&repetition.sub)) {
                    (min, Knowledge::Exact(once))
                        if repetition.max == Some(1) || self.absorbs_repeats(&once) =>
                    {
                        Knowledge::Exact(if min == 0 { &once | &empty_text() } else { once })
                    }
                    (0, _) => unknown,
                    (_, once) => Knowledge::Partial(once.into()),
                }
            }
            HirKind::Concat(parts) => self.in_sequence(parts),
            HirKind::Alternation(choices) => {
                choices.iter().map(|choice| self.analyse(choice)).reduce(either).unwrap_or(unknown)
            }
        }
    }

    fn absorbs_repeats(self, spellings: &Spellings) -> bool {
        self == Self::Words && spellings.iter().all(|spelling| spelling == " ")
    }

    fn in_sequence(self, parts: &[Hir]) -> Knowledge {
        let mut required = Vec::new();
        let mut run = empty_text();
        for part in parts {
            let (finished, partial) = match self.analyse(part) {
                Knowledge::Exact(next) if run.len() * next.len() <= MAX_SPELLINGS => {
                    run = run
                        .iter()
                        .flat_map(|head| next.iter().map(|tail| self.append(head.clone(), tail)))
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
}

/// Whether an assertion holds only beside a character that is in no word, or at an end of the text.
fn lies_between_words(look: Look) -> bool {
    matches!(
        look,
        Look::StartCRLF
            | Look::EndCRLF
            | Look::WordUnicode
            | Look::WordStartUnicode
            | Look::WordEndUnicode
            | Look::WordStartHalfUnicode
            | Look::WordEndHalfUnicode
    )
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
    for (pattern, folding, literals) in [
        (r"static\s+int\s+\w+_Suspend_late", Folding::Case, Some(vec!["_suspend_late"])),
        ("err_sys|Kick", Folding::Case, Some(vec!["err_sys", "kick"])),
        ("colou?r", Folding::Case, Some(vec!["color", "colour"])),
        ("École", Folding::Case, Some(vec!["École", "école"])),
        (r"abc|\d+", Folding::Case, None),
        (r"static \s+int\s*\(", Folding::Words, Some(vec!["static int "])),
        (r"\bBH\b|^a->b$", Folding::Words, Some(vec![" a b ", " bh "])),
        (r"(?-u:\b)bh\B", Folding::Words, Some(vec!["bh"])),
    ] {
        let requirement =
            Requirement::of(&super::syntax::parse(pattern, false).unwrap().hir, folding);
        assert_eq!(requirement.best_literals(8), literals, "{pattern}");
    }
}
