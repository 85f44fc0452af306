//! A small agent loop on Tokio. A script stands in for the model, so it needs no endpoint.
//!
//! It works in a scratch folder, and asks on the terminal before it writes.

use std::error::Error;

use rootbound::{Decision, Format, Proposal, Value, Workspace, declare, json};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let root = tempfile::tempdir()?;
    std::fs::write(root.path().join("hello.txt"), "Helo, world\n")?;

    // Opening may compile the component, so it stays off the async threads.
    let builder = Workspace::builder(root.path()).without_user_files().on_change(ask);
    let workspace = tokio::task::spawn_blocking(|| builder.open()).await??;
    let tools = declare(&workspace.declarations()?, Format::OpenAi);

    let mut messages = vec![json!({"role": "user", "content": "Fix the typo."})];
    loop {
        let message = complete(&messages, &tools).await;
        messages.push(message.clone());
        let Some(calls) = message["tool_calls"].as_array() else {
            println!("{}", message["content"].as_str().unwrap_or_default());
            return Ok(());
        };
        for call in calls {
            let name = call["function"]["name"].as_str().unwrap_or_default();
            let reply = workspace.call_async(name, &call["function"]["arguments"]).await;
            println!("[{name}] {}", reply.text());
            messages
                .push(json!({"role": "tool", "tool_call_id": call["id"], "content": reply.text()}));
        }
    }
}

/// Runs on the call's own thread, so it may block.
fn ask(proposal: &Proposal) -> Decision {
    println!("{}\nApply? [y/N]", proposal.diff);
    match std::io::stdin().lines().next() {
        Some(Ok(answer)) if answer.trim() == "y" => Decision::Accept,
        _ => Decision::Decline,
    }
}

/// The model's next message. A real agent posts `messages` and `tools` to `/chat/completions`.
async fn complete(messages: &[Value], _tools: &Value) -> Value {
    let turn = messages.iter().filter(|message| message["role"] == "assistant").count();
    let (name, arguments) = match turn {
        0 => ("grep_search", json!({"pattern": "helo"})),
        1 => ("read_file", json!({"file_path": "hello.txt"})),
        2 => {
            ("edit", json!({"file_path": "hello.txt", "old_string": "Helo", "new_string": "Hello"}))
        }
        _ => return json!({"role": "assistant", "content": "That is all."}),
    };
    let function = json!({"name": name, "arguments": arguments.to_string()});
    let call = json!({"id": format!("call-{turn}"), "type": "function", "function": function});
    json!({"role": "assistant", "tool_calls": [call]})
}
