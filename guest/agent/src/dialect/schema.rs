//! The JSON Schemas of tools' arguments.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use super::arguments::is_required;

/// Marks a parameter that is taken because another agent has it, and is not worth the tokens to declare.
const UNDECLARED: &str = "undeclared";

/// A tool's description, and its schema in the plain subset that every model API takes.
pub fn of<T: JsonSchema>() -> (String, Value) {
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

/// The schema as the model is given it.
pub fn declared(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(properties) = schema["properties"].as_object_mut() {
        properties.retain(|_, property| property.get(UNDECLARED).is_none());
    }
    schema
}
