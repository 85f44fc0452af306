//! The rules of the agent's settings, compiled.

use rootbound_text::glob::Glob;
use rootbound_text::search::{LinePattern, PatternOptions};
use rootbound_wit::limits;
use rootbound_wit::tools::RulesError;
use serde_json::Value;

use super::policy::{Permission, Subject};
use super::rule_file::unreadable;
use crate::fs::Root;
use crate::path::RelPath;

pub struct CompiledPermission {
    pub source: &'static str,
    pub hides: bool,
    /// What is put in front of a path: the root's absolute names with a slash, or nothing.
    starts: Vec<String>,
    matcher: Matcher,
}

enum Matcher {
    Paths(Vec<Glob>),
    Texts { of_folders: bool, forms: Vec<(String, String)>, patterns: Vec<(LinePattern, bool)> },
}

/// A rule's glob as the path with which it starts, and the rest from the first name with a wildcard.
pub fn split_glob(permission: &Permission) -> Option<(&str, &str)> {
    let Subject::Paths(glob) = &permission.subject else { return None };
    let special = glob.find(['*', '?', '[', '{', '(', '\\']);
    Some(glob.split_at(special.map_or(glob.len(), |at| glob[..at].rfind('/').unwrap_or(0))))
}

/// The same rule for the real path, if the plain start of its glob leads through a link.
pub fn through_links(root: &Root, permission: &Permission) -> Option<Permission> {
    let (start, rest) = split_glob(permission)?;
    let real = root.resolve(start).ok().filter(|start| start.real != start.named)?.real;
    let glob = Glob::escape(real.as_str())
        + if real.is_root() { rest.trim_start_matches('/') } else { rest };
    Some(Permission { subject: Subject::Paths(glob), ..*permission })
}

impl CompiledPermission {
    pub fn new(
        root: &Root,
        Permission { source, hides, subject }: &Permission,
    ) -> Result<Self, RulesError> {
        let absolute = root.names().iter().map(|name| format!("{name}/"));
        let (starts, matcher) = match subject {
            Subject::Paths(glob) => {
                // `a/**` also matches `a` itself.
                let folder = glob.strip_suffix("/**").filter(|start| !start.is_empty());
                let mut globs = Vec::new();
                for glob in [glob.as_str()].into_iter().chain(folder) {
                    globs.push(
                        Glob::new(glob, false)
                            .map_err(|problem| unreadable(source, format!("{glob} {problem}")))?,
                    );
                }
                let is_absolute = glob.starts_with('/') || glob.get(1..3) == Some(":/");
                (
                    if is_absolute { absolute.collect() } else { vec![String::new()] },
                    Matcher::Paths(globs),
                )
            }
            Subject::Texts { of_folders, forms, patterns } => {
                let mut compiled = Vec::new();
                for (pattern, denies) in patterns {
                    let problem =
                        || format!("{pattern} is not a regular expression that works here");
                    compiled.push((
                        compile(pattern).ok_or_else(|| unreadable(source, problem()))?,
                        *denies,
                    ));
                }
                let matcher = Matcher::Texts {
                    of_folders: *of_folders,
                    forms: forms.clone(),
                    patterns: compiled,
                };
                (absolute.chain([String::new()]).collect(), matcher)
            }
        };
        Ok(Self { source, hides: *hides, starts, matcher })
    }

    pub fn matches(&self, path: &RelPath, is_folder: bool) -> bool {
        let mut spellings = self.starts.iter().map(|start| [start, path.as_str()].concat());
        match &self.matcher {
            Matcher::Paths(globs) => {
                spellings.any(|path| globs.iter().any(|glob| glob.matches(&path)))
            }
            Matcher::Texts { of_folders, .. } if *of_folders != is_folder => false,
            Matcher::Texts { forms, patterns, .. } => {
                let mut texts = Vec::new();
                for path in spellings.map(Value::from) {
                    texts.extend(
                        forms.iter().map(|(before, after)| format!("{before}{path}{after}")),
                    );
                }
                // A pattern that gives up counts in the way that hides more.
                let decisive = patterns.iter().find(|(pattern, denies)| {
                    texts.iter().any(|text| pattern.is_match(text).unwrap_or(*denies))
                });
                decisive.is_some_and(|(_, denies)| *denies)
            }
        }
    }
}

fn compile(pattern: &str) -> Option<LinePattern> {
    let options = PatternOptions {
        case_sensitive: true,
        fixed_string: false,
        max_steps: limits::BACKTRACKING.maximum as usize,
        max_bytes: limits::COMPILED_PATTERN.maximum as usize,
    };
    LinePattern::new(&pattern.replace("\\0", "\\x00"), options).ok()
}
