//! Rules such as `Read(./private/**)`, as Qwen Code writes them.

use rootbound_text::glob::Glob;
use rootbound_wit::session::Effect;

use crate::dialect::about::About;
use rootbound_core::rules::{Permission, Subject};

pub const DENY: &str = "permissions.deny";
const ASK: &str = "permissions.ask";
/// The keys that hold such rules, each with its name for the user.
pub const LISTS: [(&str, &str); 3] =
    [("/permissions/deny", DENY), ("/tools/exclude", "tools.exclude"), ("/permissions/ask", ASK)];

/// These stand for every tool that reads, and for every tool that writes.
const ALL_READS: [&str; 4] = ["Read", "ReadFile", "ReadFileTool", "read_file"];
const ALL_WRITES: [&str; 4] = ["Edit", "EditFile", "EditTool", "edit"];
const OTHER_READS: [&str; 13] = [
    "Grep",
    "GrepTool",
    "grep_search",
    "search_file_content",
    "SearchFiles",
    "Glob",
    "GlobTool",
    "glob",
    "FindFiles",
    "ListFiles",
    "ListFilesTool",
    "ReadFolder",
    "list_directory",
];
const OTHER_WRITES: [&str; 8] = [
    "Write",
    "WriteFile",
    "WriteFileTool",
    "write_file",
    "NotebookEdit",
    "NotebookEditTool",
    "notebook_edit",
    "replace",
];

/// Whether a rule has no pattern, and so denies all of a tool.
pub fn names_whole(rule: &str, tool: &About) -> bool {
    let name = rule.trim().trim_end_matches("()");
    let group = if tool.effect == Effect::Writes { ALL_WRITES } else { ALL_READS };
    !name.contains('(') && (group.contains(&name) || tool.answers_to(name))
}

/// `None` if the rule is not about paths. One for a single tool holds for all of its kind, which could do the same.
pub fn parse(rule: &str, source: &'static str, home: Option<&str>) -> Option<Permission> {
    let (tool, pattern) = rule.trim().strip_suffix(')')?.split_once('(')?;
    let (tool, pattern) = (tool.trim(), pattern.trim());
    let hides = ALL_READS.contains(&tool) || OTHER_READS.contains(&tool);
    // A change waits for approval anyway. Nobody can be asked about a read, so that is refused.
    let forbids_changes =
        source != ASK && (ALL_WRITES.contains(&tool) || OTHER_WRITES.contains(&tool));
    ((hides || forbids_changes) && !pattern.is_empty()).then(|| Permission {
        source,
        hides,
        subject: Subject::Paths(glob(pattern, home)),
    })
}

/// The pattern as a glob that is absolute or starts at the root.
fn glob(pattern: &str, home: Option<&str>) -> String {
    let in_home = ["~/", "$HOME/", "/$HOME/", "//$HOME/", "${HOME}/", "/${HOME}/", "//${HOME}/"]
        .iter()
        .find_map(|start| pattern.strip_prefix(start));
    let (start, rest) = match (in_home, pattern.strip_prefix("//")) {
        // Where the host does not say, the home folder may be any.
        (Some(rest), _) => (
            home.map_or_else(
                || "/**/".to_owned(),
                |home| Glob::escape(home.trim_end_matches('/')) + "/",
            ),
            rest,
        ),
        (None, Some(rest)) => {
            ((if rest.get(1..3) == Some(":/") { "" } else { "/" }).to_owned(), rest)
        }
        (None, None) => (String::new(), pattern),
    };
    let mut names: Vec<&str> = Vec::new();
    for name in rest.split('/').filter(|name| !matches!(*name, "" | ".")) {
        match names.last() {
            Some(last) if name == ".." && *last != ".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    match names.iter().take_while(|name| **name == "..").count() {
        _ if names.is_empty() => start + "**",
        0 => start + &with_braces(&names.join("/")),
        // It may come down into the root again.
        climbs => format!("/**/{}", with_braces(&names[climbs..].join("/"))),
    }
}

/// `@(a|b)` and `(a|b)` as `{a,b}`.
fn with_braces(glob: &str) -> String {
    let group =
        glob.split_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?)));
    match group {
        Some((before, (choices, after)))
            if (choices.contains('|') || before.ends_with('@'))
                && !before.ends_with(['!', '+', '*', '?']) =>
        {
            format!(
                "{}{{{}}}{}",
                before.trim_end_matches('@'),
                choices.replace('|', ","),
                with_braces(after)
            )
        }
        _ => glob.to_owned(),
    }
}
