//! The rules of the agent's settings, compiled.

use rootbound_text::glob::Glob;
use rootbound_text::search::{LinePattern, PatternOptions};
use rootbound_wit::limits;
use serde_json::Value;

use super::policy::{Permission, Subject};
use crate::fs::{self, Place, Root};

pub struct Compiled {
    pub source: &'static str,
    pub hides: bool,
    /// The root's absolute names, and the empty string for the path alone.
    roots: Vec<String>,
    matcher: Matcher,
}

enum Matcher {
    Paths(Vec<Glob>),
    Arguments(&'static str, Vec<(LinePattern, bool)>),
}

/// The same rule for the real path, if the plain start of its glob leads through a link.
pub fn through_links(root: &Root, permission: &Permission) -> Option<Permission> {
    let Subject::Paths(glob) = &permission.subject else { return None };
    let special = glob.find(['*', '?', '[', '{', '(', '\\']);
    let (start, rest) =
        glob.split_at(special.map_or(glob.len(), |at| glob[..at].rfind('/').unwrap_or(0)));
    let place = Place::resolve(root, start).ok().filter(|place| place.real != place.named)?;
    let glob = Glob::escape(&place.real)
        + if place.real.is_empty() { rest.trim_start_matches('/') } else { rest };
    Some(Permission { subject: Subject::Paths(glob), ..*permission })
}

impl Compiled {
    /// Fails with a phrase.
    pub fn new(root: &Root, permission: &Permission) -> Result<Self, String> {
        let absolute = || root.names().iter().map(|name| format!("{name}/"));
        let (roots, matcher) = match &permission.subject {
            Subject::Paths(glob) => {
                // `a/**` also matches `a` itself.
                let globs = std::iter::once(glob.as_str())
                    .chain(glob.strip_suffix("/**").filter(|start| !start.is_empty()));
                let compile =
                    |glob| Glob::new(glob, false).map_err(|problem| format!("{glob} {problem}"));
                let is_absolute = glob.starts_with('/') || glob.get(1..3) == Some(":/");
                let roots = if is_absolute { absolute().collect() } else { vec![String::new()] };
                (roots, Matcher::Paths(globs.map(compile).collect::<Result<_, _>>()?))
            }
            Subject::Arguments { parameter, rules } => {
                let options = PatternOptions {
                    case_sensitive: true,
                    fixed_string: false,
                    max_steps: limits::BACKTRACKING.maximum as usize,
                    max_bytes: limits::COMPILED_PATTERN.maximum as usize,
                };
                let mut compiled = Vec::new();
                for (pattern, denies) in rules {
                    let regex = LinePattern::new(&pattern.replace("\\0", "\\x00"), options);
                    compiled.push((
                        regex.map_err(|_| {
                            format!("{pattern} is not a regular expression that works here")
                        })?,
                        *denies,
                    ));
                }
                (
                    absolute().chain([String::new()]).collect(),
                    Matcher::Arguments(parameter, compiled),
                )
            }
        };
        Ok(Self { source: permission.source, hides: permission.hides, roots, matcher })
    }

    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        let mut spellings = self.roots.iter().map(|root| fs::join(root, path));
        match &self.matcher {
            Matcher::Paths(globs) => {
                spellings.any(|path| globs.iter().any(|glob| glob.matches(&path)))
            }
            Matcher::Arguments(parameter, _) if is_folder != (*parameter == "dir_path") => false,
            Matcher::Arguments(parameter, rules) => {
                // Gemini CLI marks the top level of the JSON with NULs, and people write patterns with and without.
                let forms = |path: String| {
                    let value = if *parameter == "include" {
                        Value::from([path])
                    } else {
                        Value::from(path)
                    };
                    ["\0", ""].map(|mark| format!("{{{mark}\"{parameter}\":{value}{mark}}}"))
                };
                let calls: Vec<_> = spellings.flat_map(forms).collect();
                let applies = |(regex, denies): &&(LinePattern, bool)| {
                    calls.iter().any(|call| regex.is_match(call).unwrap_or(*denies))
                };
                rules.iter().find(applies).is_some_and(|(_, denies)| *denies)
            }
        }
    }
}
