//! Finds the lines that may match a pattern. It decides on a line of ASCII unless the pattern needs backtracking.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_syntax::hir::Hir;

use super::cost;
use super::finder::Finder;
use super::folding::{FOLDING_TO_ASCII, Folding};
use super::literals::Requirement;
use super::probes::Probes;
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
    cache: RefCell<Cache>,
    /// For text in which the literals are of no use. Few searches need it.
    skipping: OnceCell<Skipping>,
    hir: Hir,
}

struct Skipping {
    /// It works on any text.
    run: Run,
    for_ascii: Way,
}

enum Way {
    Run,
    Probes(Probes),
    Automaton,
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
        let ascii = compile(&syntax::for_ascii(&self.0), best.is_none(), max_bytes)?;
        Ok(Sieve {
            stand_ins: stand_ins.map(|(letter, _)| Finder::new(&letter.to_string())).collect(),
            cache: RefCell::new(ascii.create_cache()),
            ascii,
            literals: best.map(|best| best.into_iter().map(Finder::new).collect()),
            skipping: OnceCell::new(),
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
            None => self.skipping().run.find(text.as_bytes()).is_some(),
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
            None => match (&self.skipping().for_ascii, is_ascii) {
                (Way::Automaton, true) => CandidateFinder::Automaton(self, text),
                (Way::Probes(probes), true) => CandidateFinder::Probes(probes, text.as_bytes()),
                _ => CandidateFinder::Run(&self.skipping().run, text.as_bytes()),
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
                if !(is_ascii || line.is_ascii()) || self.end_of_match(line, 0).is_some() {
                    return Some(range);
                }
            }
            None
        })
    }

    /// `is_match` would at times give up the automaton for an engine that is twenty times slower.
    fn end_of_match(&self, ascii: &str, from: usize) -> Option<usize> {
        let input = Input::new(ascii).range(from..).earliest(true);
        Some(self.ascii.search_half_with(&mut self.cache.borrow_mut(), &input)?.offset())
    }

    fn skipping(&self) -> &Skipping {
        self.skipping.get_or_init(|| {
            let run = Run::best_of(&self.hir);
            let for_ascii = match Probes::best_of(&syntax::for_ascii(&self.hir)) {
                Some(probes) if probes.cost() < run.cost().min(cost::AUTOMATON) => {
                    Way::Probes(probes)
                }
                _ if run.cost() < cost::AUTOMATON => Way::Run,
                _ => Way::Automaton,
            };
            Skipping { run, for_ascii }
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
    Automaton(&'a Sieve, &'a str),
    Probes(&'a Probes, &'a [u8]),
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
            Self::Automaton(sieve, text) => sieve.end_of_match(text, from),
            Self::Probes(probes, text) => Some(from + probes.find(&text[from..])?),
            Self::Run(run, text) => Some(from + run.find(&text[from..])?),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::search::{Candidates, Filters, Grams};

    const ATOMS: &[&str] = &[
        r"\d",
        r"\w",
        r"\s",
        r"\.",
        "_",
        "-",
        "k",
        "é",
        ".",
        "[1-2]",
        "[^1]",
        r"(?:\d\.)",
        r"(?:1|k_)",
        "(?:1-)",
    ];
    const REPEATS: &[&str] = &["", "", "", "+", "*", "?", "{2}", "{1,3}", "{2,}", r"\b", "$", "|"];
    const PIECES: &[&str] = &["1", "2", "11", "1.", ".", "_", "-", " ", "K", "k", "\n", "\r\n"];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_line_that_matches_is_skipped_or_filtered_out(
            parts in vec((select(ATOMS), select(REPEATS)), 1..5),
            pieces in vec(select(PIECES), 0..400),
            odd in select(&["2", "2", "٢", "É", "\u{212A}", "，"][..]),
        ) {
            let pattern: String = parts.into_iter().flat_map(|(atom, repeat)| [atom, repeat]).collect();
            let text = pieces.concat().replace('2', odd);
            let loose = LoosePattern::new(&pattern, false).unwrap();
            let sieve = loose.sieve(1 << 20).unwrap();
            let kept: Vec<_> = sieve.lines(&text, text.is_ascii()).map(|line| &text[line]).collect();
            let plain = compile(&loose.0, false, 1 << 24).unwrap();
            let mut matching: Vec<_> = text.split_inclusive('\n').collect();
            matching.retain(|line| plain.is_match(lines::without_ending(line)));
            prop_assert!(matching.iter().all(|line| kept.contains(line)));
            let (mut filters, mut grams, mut rows) = (Filters::default(), Grams::default(), Vec::new());
            let blocks: Vec<_> = matching.iter().map(|line| filters.add(grams.of(line, line.is_ascii()))).collect();
            filters.write(|band| std::io::Write::write_all(&mut rows, band)).unwrap();
            let read = |part| rows.get(part).map(<[u8]>::to_vec);
            let candidates = Candidates::new(&filters.shapes(), &loose.requirement(), read);
            prop_assert!(blocks.into_iter().all(|block| candidates.contains(block)));
        }
    }
}
