//! Reads what a chat endpoint sends back.

use serde_json::Value;

const QUOTED_CHARACTERS: usize = 300;

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub text: String,
    /// Why it is cut off, if it is.
    pub cut: Option<&'static str>,
}

/// Fails with a phrase.
pub fn answer(reply: &Value) -> Result<Answer, String> {
    let (choice, message) = (&reply["choices"][0], &reply["choices"][0]["message"]);
    if let Some(refusal) = message["refusal"].as_str().filter(|refusal| !refusal.is_empty()) {
        return Err(format!("it refused: {}", quoted(refusal)));
    }
    let cut = match choice["finish_reason"].as_str() {
        Some("length") => Some("it reached its token limit"),
        Some("content_filter") => Some("a content filter stopped it"),
        _ => None,
    };
    let text = match &message["content"] {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ if cut.is_some() => String::new(),
        _ => return Err(complaint(reply).map_or_else(|| "a malformed reply".to_owned(), quoted)),
    };
    match (without_thinking(&text), cut) {
        ("", Some(why)) => Err(why.to_owned()),
        (text, _) => Ok(Answer { text: text.to_owned(), cut }),
    }
}

/// The words of an error's body.
pub fn error_text(body: &str) -> String {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    quoted(complaint(&parsed).unwrap_or(body))
}

fn complaint(reply: &Value) -> Option<&str> {
    ["/error/message", "/0/error/message", "/error", "/message", "/detail"]
        .into_iter()
        .find_map(|key| reply.pointer(key)?.as_str())
}

fn quoted(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(QUOTED_CHARACTERS).collect()
}

/// Some servers put the opening tag into the prompt, so that the answer has only the closing one, on its own line.
fn without_thinking(text: &str) -> &str {
    let answer = match text.trim_start().strip_prefix("<think>") {
        Some(rest) => rest.split_once("</think>").map_or("", |(_, answer)| answer),
        None => text
            .split_once("\n</think>\n")
            .filter(|(before, _)| !before.contains("<think>"))
            .map_or(text, |(_, answer)| answer),
    };
    answer.trim_start_matches('\n')
}

#[test]
fn thinking_refusals_and_cuts_are_told_from_answers() {
    let read = |message: Value, finish: &str| {
        answer(&serde_json::json!({"choices": [{"message": message, "finish_reason": finish}]}))
    };
    let text = |content: &str| read(serde_json::json!({"content": content}), "stop").unwrap().text;
    assert_eq!(text("<think>{no}</think>\n\nyes"), "yes");
    assert_eq!(text("hm\n</think>\n\nyes"), "yes");
    assert_eq!(text("A <think>\n</think>\ntag"), "A <think>\n</think>\ntag");
    assert_eq!(
        read(serde_json::json!({"content": [{"text": "a"}, {"text": "b"}]}), "length"),
        Ok(Answer { text: "ab".to_owned(), cut: Some("it reached its token limit") })
    );
    assert_eq!(
        read(serde_json::json!({"content": "<think>hm"}), "length"),
        Err("it reached its token limit".to_owned())
    );
    assert_eq!(
        read(serde_json::json!({"content": null, "refusal": "No."}), "stop"),
        Err("it refused: No.".to_owned())
    );
}
