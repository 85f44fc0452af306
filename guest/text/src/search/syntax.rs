//! Turns a pattern into the syntax trees that a search runs.

use fancy_regex::Expr;
use regex_syntax::ast::ErrorKind;
use regex_syntax::hir::{self, Class, Hir, HirKind, Look};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatternError {
    Invalid(String),
    /// It can only match a line break.
    SpansLines,
    TooLarge,
    TooManySteps,
}

/// A pattern's tree. With look-around or back-references it is looser: it matches at least the same lines.
pub(super) struct Parsed {
    pub hir: Hir,
    pub needs_backtracking: bool,
}

pub(super) fn parse(pattern: &str, case_sensitive: bool) -> Result<Parsed, PatternError> {
    let parse = |pattern: &str, case_insensitive: bool| {
        regex_syntax::ParserBuilder::new()
            .case_insensitive(case_insensitive)
            .build()
            .parse(pattern)
            .map_err(Box::new)
    };
    let invalid = |problem: &dyn std::fmt::Display| PatternError::Invalid(problem.to_string());
    let (hir, needs_backtracking) = match parse(pattern, !case_sensitive).map_err(|error| *error) {
        Ok(hir) => (hir, false),
        Err(regex_syntax::Error::Parse(error)) if wants_backtracking(error.kind(), pattern) => {
            let flagged = [if case_sensitive { "" } else { "(?i)" }, pattern].concat();
            let mut tree = Expr::parse_tree(&flagged).map_err(|error| invalid(&error))?.expr;
            loosen(&mut tree);
            let mut loose = String::new();
            tree.to_str(&mut loose, 0);
            (parse(&loose, false).map_err(|error| invalid(&error))?, true)
        }
        Err(regex_syntax::Error::Parse(error)) => {
            return Err(invalid(&format_args!(
                "{} at character {}",
                error.kind(),
                error.span().start.column
            )));
        }
        Err(regex_syntax::Error::Translate(error)) => return Err(invalid(error.kind())),
        Err(error) => return Err(invalid(&error)),
    };
    if !needs_backtracking && always_spans_lines(&hir) {
        return Err(PatternError::SpansLines);
    }
    Ok(Parsed { hir: rewrite(&hir, &within_line), needs_backtracking })
}

fn wants_backtracking(error: &ErrorKind, pattern: &str) -> bool {
    matches!(error, ErrorKind::UnsupportedLookAround | ErrorKind::UnsupportedBackreference)
        || ["\\k<", "(?P=", "(?>"].iter().any(|syntax| pattern.contains(syntax))
}

/// Replaces what only backtracking can test by something that always passes.
fn loosen(expr: &mut Expr) {
    match expr {
        Expr::Empty | Expr::Any { .. } | Expr::Literal { .. } | Expr::Delegate { .. } => {}
        Expr::Concat(_) | Expr::Alt(_) | Expr::Group(_) | Expr::Repeat { .. } => {
            expr.children_iter_mut().for_each(loosen)
        }
        Expr::Assertion(_) | Expr::LookAround(..) => {
            *expr = Expr::Delegate { inner: "(?:)".to_owned(), casei: false }
        }
        _ => *expr = Expr::Delegate { inner: "(?:.*)".to_owned(), casei: false },
    }
}

fn always_spans_lines(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'\n'),
        HirKind::Capture(capture) => always_spans_lines(&capture.sub),
        HirKind::Repetition(repetition) => {
            repetition.min > 0 && always_spans_lines(&repetition.sub)
        }
        HirKind::Concat(parts) => parts.iter().any(always_spans_lines),
        HirKind::Alternation(choices) => choices.iter().all(always_spans_lines),
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(_) => false,
    }
}

/// Rebuilds a tree without its captures, with `leaf` applied to each literal, class and assertion.
fn rewrite(hir: &Hir, leaf: &impl Fn(&Hir) -> Hir) -> Hir {
    let all = |parts: &[Hir]| parts.iter().map(|part| rewrite(part, leaf)).collect();
    match hir.kind() {
        HirKind::Capture(capture) => rewrite(&capture.sub, leaf),
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(rewrite(&repetition.sub, leaf)))
        }
        HirKind::Concat(parts) => Hir::concat(all(parts)),
        HirKind::Alternation(choices) => Hir::alternation(all(choices)),
        _ => leaf(hir),
    }
}

/// Keeps a match inside one line, so that many lines can be searched in one pass.
fn within_line(leaf: &Hir) -> Hir {
    match leaf.kind() {
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => Hir::fail(),
        HirKind::Class(class) => intersect(class, [('\0', '\t'), ('\u{B}', char::MAX)]),
        HirKind::Look(Look::Start | Look::StartLF) => Hir::look(Look::StartCRLF),
        HirKind::Look(Look::End | Look::EndLF) => Hir::look(Look::EndCRLF),
        _ => leaf.clone(),
    }
}

/// The same pattern for text known to be ASCII. Without Unicode's classes it compiles and runs far faster.
pub(super) fn for_ascii(hir: &Hir) -> Hir {
    rewrite(hir, &|leaf| match leaf.kind() {
        HirKind::Class(class) => intersect(class, [('\0', '\u{7F}')]),
        HirKind::Look(look) => Hir::look(match look {
            Look::WordUnicode => Look::WordAscii,
            Look::WordUnicodeNegate => Look::WordAsciiNegate,
            Look::WordStartUnicode => Look::WordStartAscii,
            Look::WordEndUnicode => Look::WordEndAscii,
            Look::WordStartHalfUnicode => Look::WordStartHalfAscii,
            Look::WordEndHalfUnicode => Look::WordEndHalfAscii,
            other => *other,
        }),
        _ => leaf.clone(),
    })
}

fn intersect<const N: usize>(class: &Class, ranges: [(char, char); N]) -> Hir {
    let mut class = characters_of(class);
    class.intersect(&hir::ClassUnicode::new(
        ranges.map(|(first, last)| hir::ClassUnicodeRange::new(first, last)),
    ));
    Hir::class(Class::Unicode(class))
}

/// The parser admits only patterns that match UTF-8, so a class of bytes is ASCII.
pub(super) fn characters_of(class: &Class) -> hir::ClassUnicode {
    match class {
        Class::Unicode(class) => class.clone(),
        Class::Bytes(class) => class.to_unicode_class().unwrap_or_else(hir::ClassUnicode::empty),
    }
}
