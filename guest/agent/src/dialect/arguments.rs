//! Reads arguments as models really send them. Each is used, reported, or refused.

use rootbound_wit::limits;
use rootbound_wit::tools::Limit;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

/// Each row is one meaning, under the names that agents give it. A tool takes all for the one in its schema.
const SYNONYMS: &[&[&str]] = &[
    &["file_path", "path", "dir_path", "notebook_path", "absolute_path"],
    &["source", "source_path", "from", "old_path"],
    &["destination", "destination_path", "to", "new_path"],
    &["content", "file_text"],
    &["old_string", "old_str", "old_text"],
    &["new_string", "new_str", "new_text"],
    &["replace_all", "allow_multiple"],
    &["glob", "include_pattern", "include", "paths"],
    &["exclude", "ignore", "exclude_patterns"],
    &["limit", "total_max_matches", "head_limit", "head"],
    &["context", "-C"],
    &["before", "-B"],
    &["after", "-A"],
    &["respect_qwen_ignore", "respect_gemini_ignore"],
];
/// These ask nothing of a tool. The last two are for the agent itself.
const REMARKS: [&str; 7] = [
    "note",
    "description",
    "explanation",
    "reason",
    "instruction",
    "record_as_artifact",
    "wait_for_previous",
];
/// Where an empty string is content, and so not the same as leaving the parameter out.
const CONTENT: [&str; 3] = ["old_string", "new_string", "new_source"];

pub struct Arguments {
    /// Under the schema's names, and in its types.
    pub known: Value,
    /// The rest that ask for something, each as a path such as `edits[0].file_path`.
    pub unknown: Vec<String>,
}

/// What is wrong with the arguments, as a phrase.
pub struct BadArguments(pub String);

pub fn read(arguments: &str, schema: &Value) -> Result<Arguments, BadArguments> {
    limits::REQUEST
        .check(arguments.len())
        .map_err(|_| BadArguments(Limit::from(limits::REQUEST).to_string()))?;
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    let members =
        serde_json::from_str(arguments).map_err(|error| not_an_object(arguments, &error))?;
    let mut unknown = Vec::new();
    let known = read_object("", members, schema, &mut unknown)?;
    Ok(Arguments { known, unknown })
}

fn not_an_object(arguments: &str, error: &serde_json::Error) -> BadArguments {
    // The parser that only checks the syntax has no limit on depth.
    let is_json = error.is_syntax() && serde_json::from_str::<IgnoredAny>(arguments).is_ok();
    if is_json && limits::JSON_DEPTH.check(arguments.matches(['[', '{']).count()).is_err() {
        BadArguments(Limit::from(limits::JSON_DEPTH).to_string())
    } else {
        BadArguments(format!("the arguments are not a JSON object: {error}"))
    }
}

pub fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"]
        .as_array()
        .is_some_and(|required| required.iter().any(|required| required == name))
}

/// `prefix` leads to the object, and ends in a dot unless it is empty.
fn read_object(
    prefix: &str,
    members: Map<String, Value>,
    schema: &Value,
    unknown: &mut Vec<String>,
) -> Result<Value, BadArguments> {
    let mut known = Map::new();
    for (given, value) in members {
        let Some(name) = parameter(&given, schema) else {
            if asks_for_something(&value)
                && !REMARKS.iter().any(|remark| is_same_name(remark, &given))
            {
                unknown.push(format!("{prefix}{given}"));
            }
            continue;
        };
        if is_absent(name, &value, schema) {
            continue;
        }
        let value =
            coerce(&format!("{prefix}{name}"), value, &schema["properties"][name], unknown)?;
        match known.get(name) {
            Some(other) if *other != value && value != "" && other != "" => {
                return Err(BadArguments(format!(
                    "{prefix}{name} is given twice, under two names and with two values"
                )));
            }
            Some(_) if value == "" => {}
            _ => _ = known.insert(name.to_owned(), value),
        }
    }
    let is_empty = |value: &Value| value.as_str().is_some_and(|text| text.trim().is_empty());
    match known.iter().find(|(name, value)| name.ends_with("_path") && is_empty(value)) {
        Some((name, _)) => Err(BadArguments(format!("{prefix}{name} is empty"))),
        None => Ok(Value::Object(known)),
    }
}

/// The schema's name for an argument.
fn parameter<'a>(given: &str, schema: &'a Value) -> Option<&'a str> {
    let properties = schema["properties"].as_object()?;
    let find =
        |name: &str| properties.keys().find(|own| is_same_name(own, name)).map(String::as_str);
    let synonyms = || SYNONYMS.iter().find(|row| row.iter().any(|name| is_same_name(name, given)));
    find(given).or_else(|| synonyms()?.iter().find_map(|name| find(name)))
}

/// `file_path`, `filePath` and `file-path` are the same.
fn is_same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

fn asks_for_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(_) => true,
        Value::String(text) => !text.is_empty() && !text.eq_ignore_ascii_case("false"),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
    }
}

fn is_absent(name: &str, value: &Value, schema: &Value) -> bool {
    let Some(text) = value.as_str() else { return value.is_null() };
    // A space is a regular expression.
    let is_blank = text.is_empty() || (text.trim().is_empty() && name != "exclude_pattern");
    is_blank && !is_required(schema, name) && !CONTENT.contains(&name)
}

fn coerce(
    name: &str,
    value: Value,
    schema: &Value,
    unknown: &mut Vec<String>,
) -> Result<Value, BadArguments> {
    let parsed =
        |text: &str| serde_json::from_str::<Value>(text).ok().filter(|value| !value.is_string());
    Ok(match (schema["type"].as_str().unwrap_or_default(), value) {
        ("object", Value::Object(members)) => {
            read_object(&format!("{name}."), members, schema, unknown)?
        }
        ("array", Value::Array(items)) => {
            let mut coerced = Vec::new();
            for (position, item) in items.into_iter().enumerate() {
                coerced.push(coerce(
                    &format!("{name}[{position}]"),
                    item,
                    &schema["items"],
                    unknown,
                )?);
            }
            coerced.into()
        }
        ("array", Value::String(text)) => {
            let items = parsed(&text).filter(Value::is_array).unwrap_or_else(|| vec![text].into());
            coerce(name, items, schema, unknown)?
        }
        ("array", item @ Value::Object(_)) => coerce(name, vec![item].into(), schema, unknown)?,
        ("boolean", Value::String(text)) => parsed(&text.to_lowercase()).unwrap_or(text.into()),
        ("object" | "integer", Value::String(text)) => match parsed(&text) {
            Some(value) => coerce(name, value, schema, unknown)?,
            None => text.into(),
        },
        ("integer", Value::Number(number)) => {
            let minimum = schema["minimum"].as_f64().unwrap_or(0.0);
            match number.as_f64().filter(|number| number.fract() == 0.0 && *number >= minimum) {
                // A huge count means "all", so it saturates.
                Some(whole) => (whole as u32).into(),
                None => {
                    return Err(BadArguments(format!(
                        "{name} must be a whole number of {minimum} or more, not {number}"
                    )));
                }
            }
        }
        // JSON parsers, the client's among them, turn 1.10 into 1.1.
        ("string", Value::Number(number)) if number.is_f64() => {
            return Err(BadArguments(format!(
                "{name} is a number that may have lost digits. Put it in quotes"
            )));
        }
        ("string", scalar @ (Value::Number(_) | Value::Bool(_))) => scalar.to_string().into(),
        (_, value) => value,
    })
}
