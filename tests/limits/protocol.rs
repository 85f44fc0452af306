//! The MCP server answers every line, however bad or early, and goes on.

use rootbound::{json, limits};

use super::assert_holds;
use crate::support::{Server, Tree};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;

fn assert_goes_on(server: &mut Server) {
    assert_eq!(server.call("read_file", json!({"file_path": "a"})).text, "text");
}

#[test]
fn a_malformed_line_gets_an_error() {
    let tree = Tree::with(&[("a", "text")]);
    let mut server = tree.serve(&[]);
    let nested = "[".repeat(100_000);
    for (line, code, id) in [
        (&b"not json"[..], PARSE_ERROR, None),
        (br#"{"jsonrpc": "2.0", "id": 70, "method": "#, PARSE_ERROR, None),
        (b"\xFF\xFE\0", PARSE_ERROR, None),
        (nested.as_bytes(), PARSE_ERROR, None),
        (b"42", INVALID_REQUEST, None),
        (b"[]", INVALID_REQUEST, None),
        (br#"{"jsonrpc": "2.0", "id": 71}"#, INVALID_REQUEST, Some(71)),
        (br#"{"jsonrpc": "2.0", "id": 72, "method": 3}"#, INVALID_REQUEST, Some(72)),
    ] {
        server.send(line);
        let reply = server.receive();
        assert_eq!(
            (reply["error"]["code"].as_i64(), reply["id"].as_u64()),
            (Some(code), id),
            "{reply}"
        );
        assert_goes_on(&mut server);
    }
}

#[test]
fn a_malformed_call_gets_an_error_under_its_id() {
    let tree = Tree::with(&[("a", "text")]);
    let mut server = tree.serve(&[]);
    for (method, params) in [
        ("no/such", json!({})),
        ("tools/call", json!({})),
        ("tools/call", json!({"name": 1})),
        ("tools/call", json!({"name": "read_file", "arguments": [1]})),
    ] {
        let id = server.request(method, params);
        let reply = server.receive();
        assert_eq!(reply["id"], id);
        assert!(reply["error"].is_object() || reply["result"]["isError"] == true, "{reply}");
        assert_goes_on(&mut server);
    }
}

#[test]
fn an_oversized_line_is_refused_under_its_id() {
    let tree = Tree::with(&[("a", "text")]);
    let mut server = tree.serve(&["--approve", "auto"]);
    let content = "x".repeat(limits::REQUEST.maximum as usize);
    // Some clients put the ID last.
    server.send(format!(
        r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"write_file","arguments":{{"file_path":"b","content":"{content}"}}}},"id":70}}"#
    ));
    let reply = server.receive();
    assert_eq!(reply["id"], 70);
    assert_holds(reply["error"]["message"].as_str().unwrap(), "64 MiB");
    assert_goes_on(&mut server);
    assert_eq!(tree.names(""), ["a"]);
}

#[test]
fn requests_sent_before_any_answer_is_read_are_all_answered() {
    let tree = Tree::new();
    (0..10).for_each(|file| tree.put(file.to_string(), format!("needle{file} {:500}", "")));
    let call = |number: usize| match (number % 10, number % 7) {
        (file, 0) => ("grep_search", json!({"pattern": format!("needle{file}")})),
        (file, _) => ("read_file", json!({"file_path": file.to_string()})),
    };
    // Both directions hold more than a pipe does, so a server that stops reading to write would hang.
    let (sender, answers) = std::sync::mpsc::channel();
    let mut server = tree.serve(&[]);
    std::thread::spawn(move || sender.send(server.call_together((0..2000).map(call))));
    let answers =
        answers.recv_timeout(std::time::Duration::from_secs(60)).expect("the server hangs");
    for (number, answer) in answers.iter().enumerate() {
        assert!(!answer.is_error, "{}", answer.text);
        assert_holds(&answer.text, &format!("needle{} ", number % 10));
    }
}
