//! Schemas for tools' arguments, and the reading of arguments as models really send them.

use rootbound_wit::limits;
use rootbound_wit::tools::Limit;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

/// Where an empty string is content, and so not the same as leaving the parameter out.
const CONTENT: [&str; 3] = ["old_string", "new_string", "new_source"];

/// A tool's description, and its schema in the plain subset that every model API takes.
pub fn schema<T: JsonSchema>() -> (String, Value) {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings
        .with_transform(RecursiveTransform(simplify))
        .into_generator()
        .into_root_schema_for::<T>();
    let description = schema
        .remove("description")
        .as_ref()
        .and_then(Value::as_str)
        .unwrap_or_default()
        .to_owned();
    (description, schema.to_value())
}

fn simplify(schema: &mut Schema) {
    for noise in ["title", "format", "default", "additionalProperties"] {
        schema.remove(noise);
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        schema.insert("type".to_owned(), types[0].clone());
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

/// The parameters in a line, for an error.
pub fn summary(schema: &Value) -> String {
    let names = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
        let required = if is_required(schema, name) { ", required" } else { "" };
        format!("{name} ({}{required})", property["type"].as_str().unwrap_or_default())
    });
    names.collect::<Vec<_>>().join(", ")
}

fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"]
        .as_array()
        .is_some_and(|required| required.iter().any(|required| required == name))
}

/// Parses arguments and brings them to the schema's types. Fails with a phrase.
pub fn read(arguments: &str, schema: &Value, aliases: &[(&str, &str)]) -> Result<Value, String> {
    limits::REQUEST.check(arguments.len()).map_err(|_| Limit::from(limits::REQUEST).to_string())?;
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    let mut arguments: Map<String, Value> =
        serde_json::from_str(arguments).map_err(|error| match error.to_string() {
            why if why.starts_with("recursion limit") => {
                Limit::from(limits::JSON_DEPTH).to_string()
            }
            why => format!("the arguments are not a JSON object: {why}"),
        })?;
    for (alias, name) in aliases {
        if let Some(value) = arguments
            .remove(*alias)
            .filter(|_| arguments.get(*name).is_none_or(|given| given.is_null() || given == ""))
        {
            arguments.insert((*name).to_owned(), value);
        }
    }
    coerce("", Value::Object(arguments), schema)
}

fn coerce(name: &str, value: Value, schema: &Value) -> Result<Value, String> {
    let parsed =
        |text: &str| serde_json::from_str::<Value>(text).ok().filter(|value| !value.is_string());
    Ok(match (schema["type"].as_str().unwrap_or_default(), value) {
        ("object", Value::Object(members)) => {
            let is_absent = |name: &str, value: &Value| {
                let is_blank = value.as_str().is_some_and(|text| text.trim().is_empty());
                value.is_null()
                    || (is_blank && !is_required(schema, name) && !CONTENT.contains(&name))
            };
            let given = members.into_iter().filter(|(name, value)| !is_absent(name, value));
            let coerced = given.map(|(name, value)| {
                Ok((name.clone(), coerce(&name, value, &schema["properties"][&name])?))
            });
            Value::Object(coerced.collect::<Result<_, String>>()?)
        }
        ("array", Value::Array(items)) => items
            .into_iter()
            .map(|item| coerce(name, item, &schema["items"]))
            .collect::<Result<_, _>>()?,
        ("array", Value::String(text)) => coerce(
            name,
            parsed(&text).filter(Value::is_array).unwrap_or_else(|| vec![text].into()),
            schema,
        )?,
        ("array", item @ Value::Object(_)) => coerce(name, vec![item].into(), schema)?,
        ("boolean", Value::String(text)) => parsed(&text.to_lowercase()).unwrap_or(text.into()),
        ("object" | "integer", Value::String(text)) => {
            parsed(&text).map_or(Ok(text.into()), |value| coerce(name, value, schema))?
        }
        ("integer", Value::Number(number)) => {
            let minimum = schema["minimum"].as_f64().unwrap_or(0.0);
            let whole =
                number.as_f64().filter(|number| number.fract() == 0.0 && *number >= minimum);
            // A huge count means "all", so it saturates.
            (whole.ok_or_else(|| {
                format!("{name} must be a whole number of {minimum} or more, not {number}")
            })? as u32)
                .into()
        }
        ("string", scalar @ (Value::Number(_) | Value::Bool(_))) => scalar.to_string().into(),
        ("string", Value::String(text)) if text.trim().is_empty() && name.ends_with("_path") => {
            return Err(format!("{name} is empty"));
        }
        (_, value) => value,
    })
}
