//! Declarations in the shapes that model APIs take.

use clap::ValueEnum;
use rootbound_wit::session::{Declaration, Effect};
use serde_json::{Value, json};

/// A shape for tool declarations.
#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum Format {
    /// Name, display name, description, parameters, and whether the tool writes
    #[default]
    Plain,
    /// The `tools` of OpenAI's chat completions
    #[value(name = "openai")]
    OpenAi,
    /// The `tools` of Anthropic's messages
    Anthropic,
    /// The `tools` of Gemini's generateContent
    Gemini,
}

/// The declarations as the JSON array that a request's `tools` takes.
pub fn declare(declarations: &[Declaration], format: Format) -> Value {
    let shaped = declarations.iter().map(|tool| {
        let Declaration { name, display_name, description, schema, effect } = tool;
        let schema: Value = serde_json::from_str(schema).unwrap_or_default();
        match format {
            Format::Plain => {
                json!({"name": name, "display_name": display_name, "description": description, "parameters": schema, "writes": *effect == Effect::Writes})
            }
            Format::OpenAi => json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}}),
            Format::Anthropic => json!({"name": name, "description": description, "input_schema": schema}),
            Format::Gemini => json!({"name": name, "description": description, "parameters": schema}),
        }
    });
    match format {
        Format::Gemini => json!([{"functionDeclarations": shaped.collect::<Value>()}]),
        _ => shaped.collect(),
    }
}
