//! Declarations and replies in MCP's terms.

use rmcp::model::{
    CallToolResult, ContentBlock, ProtocolVersion, ResourceContents, Tool, ToolAnnotations,
};
use rootbound_wit::limits;
use rootbound_wit::session::{Declaration, Effect, Part, Reply};
use rootbound_wit::tools::{Limit, Media};

use crate::show;

/// For the rest of a message.
const ENVELOPE_BYTES: usize = 16 << 10;

pub fn tool(declaration: Declaration) -> Tool {
    let writes = declaration.effect == Effect::Writes;
    let schema: serde_json::Map<_, _> =
        serde_json::from_str(&declaration.schema).unwrap_or_default();
    let annotations = ToolAnnotations::new()
        .read_only(!writes)
        .destructive(writes)
        .idempotent(!writes)
        .open_world(false);
    Tool::new(declaration.name, declaration.description, schema)
        .with_title(declaration.display_name)
        .with_annotations(annotations)
}

/// Only `content` is sent: some clients drop it if there is structured content too.
pub fn result(mut reply: Reply, version: Option<ProtocolVersion>) -> CallToolResult {
    leave_out_oversized(&mut reply);
    let has_audio = version != Some(ProtocolVersion::V_2024_11_05);
    let block = |part| match part {
        Part::Text(text) => ContentBlock::text(text),
        Part::InlineData(Media { mime_type, data }) => match mime_type.split('/').next() {
            Some("image") => ContentBlock::image(data, mime_type),
            Some("audio") if has_audio => ContentBlock::audio(data, mime_type),
            _ => ContentBlock::resource(
                ResourceContents::blob(data, "rootbound:media").with_mime_type(mime_type),
            ),
        },
    };
    let content = reply.parts.into_iter().map(block).collect();
    let mut result = if reply.is_error {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    };
    // MCP has no part that reaches the user alone, so this goes to the metadata and the server's log.
    if !reply.disclosures.is_empty() {
        reply.disclosures.iter().for_each(|disclosure| eprintln!("{}", show::visible(disclosure)));
        result
            .meta
            .get_or_insert_default()
            .insert("rootbound/display".to_owned(), for_user(reply.display).into());
    }
    result
}

/// Clients hang up on a message past the limit. Text alone always fits.
fn leave_out_oversized(reply: &mut Reply) {
    if reply.parts.iter().all(|part| matches!(part, Part::Text(_))) {
        return;
    }
    let (mut bytes, is_alone) = (
        ENVELOPE_BYTES + serde_json::Value::from(reply.text()).to_string().len(),
        reply.parts.len() == 1,
    );
    for part in &mut reply.parts {
        let Part::InlineData(Media { mime_type, data }) = part else { continue };
        if limits::MESSAGE.check(bytes + data.len()).is_ok() {
            bytes += data.len();
            continue;
        }
        let advice = if mime_type == "application/pdf" {
            "Set pages to get its text."
        } else {
            "Ask the user for a shorter or smaller copy."
        };
        *part = Part::Text(format!(
            "[The {mime_type} file is too large to send: {}, in base64. {advice}]",
            Limit::from(limits::MESSAGE)
        ));
        reply.is_error |= is_alone;
    }
}

/// A text with a diff, cut so that it fits a message.
pub fn for_user(text: String) -> String {
    let (shown, rest) =
        text.split_at(text.floor_char_boundary(limits::SETTING_CHARACTERS as usize));
    if rest.is_empty() {
        text
    } else {
        format!(
            "{shown}\n[The diff is too large to show whole: {} more line(s) follow.]",
            rest.lines().count()
        )
    }
}
