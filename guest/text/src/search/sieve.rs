//! Finds the lines that may match a pattern. It decides on a line of ASCII unless the pattern needs backtracking.

use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::Input;
use regex_automata::meta::Regex;
use regex_syntax::hir::Hir;

use super::finder::Finder;
use super::folding::{FOLDING_TO_ASCII, Folding};
use super::literals::Requirement;
use super::runs::Run;
use super::syntax::{self, PatternError};
use crate::lines;

/// Each literal costs a pass over the text; past this many, one pass of the automaton is cheaper.
const MAX_LITERALS: usize = 8;

/// A pattern without its look-around and back-references. It matches at least the same lines.
pub struct LoosePattern(pub(super) Hir);

pub struct Sieve {
    /// Every match holds one of these.
    literals: Option<Vec<Finder>>,
    /// Letters beyond ASCII that could stand for one in those literals, and so hide them.
    stand_ins: Vec<Finder>,
    pub(super) ascii: Regex,
    /// For text in which the literals are of no use. Few searches need it.
    run: OnceLock<(Run, bool)>,
    hir: Hir,
}

impl LoosePattern {
    pub fn new(regex: &str, case_sensitive: bool) -> Result<Self, PatternError> {
        Ok(Self(syntax::parse(regex, case_sensitive)?.hir))
    }

    /// What the filters of an index can test.
    pub fn requirement(&self) -> Requirement {
        Requirement::of(&self.0, Folding::Words)
    }

    /// Fails if its automaton would take more than `max_bytes`.
    pub fn sieve(&self, max_bytes: usize) -> Result<Sieve, PatternError> {
        let literal_text = Requirement::of(&self.0, Folding::Case);
        let best = literal_text.best_literals(MAX_LITERALS);
        let stand_ins = FOLDING_TO_ASCII
            .iter()
            .filter(|(_, ascii)| best.iter().flatten().any(|literal| literal.contains(*ascii)));
        Ok(Sieve {
            stand_ins: stand_ins.map(|(letter, _)| Finder::new(&letter.to_string())).collect(),
            ascii: compile(&syntax::for_ascii(&self.0), best.is_none(), max_bytes)?,
            literals: best.map(|best| best.into_iter().map(Finder::new).collect()),
            run: OnceLock::new(),
            hir: self.0.clone(),
        })
    }
}

impl Sieve {
    pub(super) fn has_literals(&self) -> bool {
        self.literals.is_some()
    }

    /// A test that runs no automaton, and so takes a time that depends on the length of the text alone.
    pub fn may_match(&self, text: &str, is_ascii: bool) -> bool {
        match self.literals_for(text, is_ascii) {
            Some(literals) => {
                literals.iter().any(|literal| literal.find(text.as_bytes()).is_some())
            }
            None => self.run().0.find(text.as_bytes()).is_some(),
        }
    }

    /// Where each line of `text` is that may match, with its ending.
    pub fn lines<'a>(
        &'a self,
        text: &'a str,
        is_ascii: bool,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut finder = match self.literals_for(text, is_ascii) {
            Some(literals) => CandidateFinder::Literals(
                text.as_bytes(),
                literals.iter().map(|literal| (literal, literal.find(text.as_bytes()))).collect(),
            ),
            None => match self.run() {
                (_, false) if is_ascii => CandidateFinder::Automaton(&self.ascii, text),
                (run, _) => CandidateFinder::Run(run, text.as_bytes()),
            },
        };
        let (mut from, shortest) = (0, self.hir.properties().minimum_len().unwrap_or(0));
        std::iter::from_fn(move || {
            while from < text.len() {
                let around = lines::around(&text[from..], finder.next(from)? - from);
                let range = from + around.start..from + around.end;
                from = range.end;
                let line = lines::without_ending(&text[range.clone()]);
                if range.is_empty() || line.len() < shortest {
                    continue;
                }
                if !(is_ascii || line.is_ascii()) || self.ascii.is_match(line) {
                    return Some(range);
                }
            }
            None
        })
    }

    /// With whether it is quicker than the automaton.
    fn run(&self) -> &(Run, bool) {
        self.run.get_or_init(|| {
            let run = Run::best_of(&self.hir);
            let is_quicker = run.beats_an_automaton();
            (run, is_quicker)
        })
    }

    /// `None` if a match in this text need hold none of them.
    fn literals_for(&self, text: &str, is_ascii: bool) -> Option<&[Finder]> {
        let has_stand_in =
            || self.stand_ins.iter().any(|letter| letter.find(text.as_bytes()).is_some());
        self.literals.as_deref().filter(|_| is_ascii || !has_stand_in())
    }
}

pub(super) fn compile(
    hir: &Hir,
    with_prefilter: bool,
    max_bytes: usize,
) -> Result<Regex, PatternError> {
    let config = Regex::config()
        .auto_prefilter(with_prefilter)
        .onepass(false)
        .hybrid_cache_capacity(16 << 20);
    Regex::builder()
        .configure(config.nfa_size_limit(Some(max_bytes)))
        .build_from_hir(hir)
        .map_err(|_| PatternError::TooLarge)
}

/// Finds an offset in the next line that may match.
enum CandidateFinder<'a> {
    /// The text, and each literal with where it next occurs.
    Literals(&'a [u8], Vec<(&'a Finder, Option<usize>)>),
    Automaton(&'a Regex, &'a str),
    Run(&'a Run, &'a [u8]),
}

impl CandidateFinder<'_> {
    fn next(&mut self, from: usize) -> Option<usize> {
        match self {
            Self::Literals(text, literals) => {
                for (literal, next) in
                    literals.iter_mut().filter(|(_, next)| next.is_some_and(|at| at < from))
                {
                    *next = literal.find(&text[from..]).map(|at| from + at);
                }
                literals.iter().filter_map(|(_, next)| *next).min()
            }
            Self::Automaton(regex, text) => {
                Some(regex.search_half(&Input::new(text).range(from..).earliest(true))?.offset())
            }
            Self::Run(run, text) => Some(from + run.find(&text[from..])?),
        }
    }
}
