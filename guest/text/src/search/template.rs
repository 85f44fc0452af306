//! The text that takes the place of a match, with its groups.
//!
//! The regex crates put nothing for a group that does not exist, and read `$1st` as a group called `1st`. Across many
//! files that is silent damage, so this refuses the first and reads the second as people mean it. It also refuses `\n`,
//! which is a line break to sed and Python, and two characters to JavaScript.

use fancy_regex::{Captures, Regex};

pub struct Template(Vec<Part>);

enum Part {
    Text(String),
    Group(usize),
}

impl Template {
    pub fn literal(text: &str) -> Self {
        Self(vec![Part::Text(text.to_owned())])
    }

    /// Fails with a phrase that says what is wrong.
    pub fn parse(text: &str, regex: &Regex) -> Result<Self, String> {
        if [r"\n", r"\r", r"\t"].iter().any(|escape| text.contains(escape)) {
            return Err(r"has \n, \r or \t, which can mean two things. Send the line break or tab itself, or write ${\} for the backslash".to_owned());
        }
        let mut parts = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            parts.push(Part::Text(before.to_owned()));
            let Some((name, after_name)) = group_name(after) else {
                parts.push(Part::Text("$".to_owned()));
                rest = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            rest = after_name;
            if name == "\\" {
                parts.push(Part::Text(name.to_owned()));
                continue;
            }
            let group = group_number(name, regex).ok_or_else(|| {
                format!("uses the group {name}, which the pattern does not have. Write $$ for a dollar sign")
            })?;
            parts.push(Part::Group(group));
        }
        parts.push(Part::Text(rest.to_owned()));
        let uses_groups = parts.iter().any(|part| matches!(part, Part::Group(_)));
        if !uses_groups && regex.captures_len() > 1 && has_backslash_group(text) {
            return Err("has a backslash before a group. Write $1 for group 1".to_owned());
        }
        Ok(Self(parts))
    }

    pub fn expand(&self, captures: &Captures<str>) -> String {
        let mut expanded = String::new();
        for part in &self.0 {
            expanded += match part {
                Part::Text(text) => text,
                Part::Group(group) => captures.get(*group).map_or("", |found| found.as_str()),
            };
        }
        expanded
    }
}

/// The group that follows a dollar sign, and the text after it.
fn group_name(text: &str) -> Option<(&str, &str)> {
    let is_in_name: fn(char) -> bool = match text.chars().next()? {
        '&' => return Some(("0", &text[1..])),
        '{' => return text[1..].split_once('}'),
        '0'..='9' => |c| c.is_ascii_digit(),
        'a'..='z' | 'A'..='Z' | '_' => |c| c.is_ascii_alphanumeric() || c == '_',
        _ => return None,
    };
    Some(text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len())))
}

fn group_number(name: &str, regex: &Regex) -> Option<usize> {
    match name.parse() {
        Ok(number) => (number < regex.captures_len()).then_some(number),
        Err(_) => regex.capture_names().position(|group| group == Some(name)),
    }
}

/// As sed and Python write one.
fn has_backslash_group(text: &str) -> bool {
    let starts_group =
        |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()) || rest.starts_with("g<");
    text.split('\\').skip(1).any(starts_group)
}
