//! The binary's client for OpenAI-compatible endpoints, against a server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use rootbound::{Value, json};

use super::{Ended, assert_has, call, edit, run};
use crate::support::{Tree, fixture};

const KEY: &str = "sk-never-shown";
const BEFORE: &str = "let total = price * count;\n";

struct Request {
    head: String,
    body: Value,
}

struct Endpoint {
    origin: String,
    requests: Receiver<Request>,
}

impl Endpoint {
    /// Gives these responses in turn, and then none.
    fn new(responses: &[String]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        let responses = responses.to_vec();
        std::thread::spawn(move || {
            for response in responses.into_iter().chain([String::new()]) {
                let (mut stream, _) = listener.accept().unwrap();
                _ = sender.send(receive(&stream));
                _ = stream.write_all(response.as_bytes());
                // The client is the one to hang up, so a response that is cut short stalls it.
                _ = stream.read_to_end(&mut Vec::new());
            }
        });
        Self { origin, requests }
    }

    fn run(&self, command: &mut Command) -> Ended {
        command.env("ROOTBOUND_MODEL_URL", format!("{}/v1", self.origin));
        let ended = run(command.env("ROOTBOUND_MODEL_KEY", KEY).arg("--verbose"));
        assert!(!ended.stdout.contains(KEY) && !ended.stderr.contains(KEY), "{ended:?}");
        ended
    }

    /// Sends an edit that needs correction. Returns the structured result.
    fn correct(&self, tree: &Tree, options: &[&str]) -> Value {
        let ended = self.run(
            miss(tree).args(["--model", "small", "--approve", "auto", "--json"]).args(options),
        );
        serde_json::from_str(&ended.stdout).unwrap()
    }

    fn requests(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }
}

fn receive(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    Request { body: serde_json::from_reader(reader.take(length.unwrap())).unwrap(), head }
}

/// `status` may be followed by lines of headers.
fn response(status: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

fn answer(content: &str) -> String {
    response(
        "200 OK",
        &json!({"choices": [{"message": {"role": "assistant", "content": content}}]}).to_string(),
    )
}

fn correction() -> String {
    answer(r#"{"old_string": "price * count"}"#)
}

/// Some servers quote the key in an error.
fn refusal(status: &str) -> String {
    response(
        &format!("{status}\r\nretry-after: 0"),
        &json!({"error": format!("bad key {KEY}")}).to_string(),
    )
}

fn miss(tree: &Tree) -> Command {
    call(tree, "edit", &edit("a", "price * amount", "0"))
}

#[track_caller]
fn assert_fails(endpoint: &Endpoint, options: &[&str], why: &str) {
    let tree = Tree::with(&[("a", BEFORE)]);
    let result = endpoint.correct(&tree, options);
    assert_eq!(result["parts"][0]["text"], run(&mut miss(&tree)).stderr.trim_end());
    let disclosure = format!(
        "Sent a failed edit and nearby lines of a to small at {}, which failed: {why}.",
        endpoint.origin
    );
    assert_eq!(result["disclosures"], json!([disclosure]));
    assert_eq!(tree.text("a"), BEFORE);
}

#[test]
fn a_correction_is_asked_for_with_the_model_and_the_key() {
    let (tree, endpoint) = (Tree::with(&[("a", BEFORE)]), Endpoint::new(&[correction()]));
    endpoint.correct(&tree, &[]);
    assert_eq!(tree.text("a"), "let total = 0;\n");
    let [Request { head, body }] = &endpoint.requests()[..] else { panic!("not one request") };
    assert!(head.starts_with("post /v1/chat/completions "));
    assert_has(head, &format!("authorization: bearer {KEY}\r\n"));
    assert_eq!(body["model"], "small");
    assert_has(body["messages"][1]["content"].as_str().unwrap(), "price * count");
}

#[test]
fn pages_go_as_images_to_the_vision_model() {
    let tree = Tree::with(&[("a.pdf", fixture("qwen-scan.pdf"))]);
    let endpoint = Endpoint::new(&[answer("The words.")]);
    let options = ["--modalities", "none", "--model", "small", "--vision-model", "sighted"];
    let ended =
        endpoint.run(call(&tree, "read_file", &json!({"file_path": "a.pdf"})).args(options));
    assert_has(&ended.stdout, "]\nThe words.");
    assert_has(&ended.stderr, &format!("to sighted at {}.", endpoint.origin));
    let body = &endpoint.requests()[0].body;
    assert_eq!(body["model"], "sighted");
    assert_has(
        body["messages"][1]["content"][2]["image_url"]["url"].as_str().unwrap(),
        "data:image/jpeg;base64,/9j/",
    );
}

#[test]
fn a_malformed_reply_is_not_retried() {
    for body in ["<html>", "{}", r#"{"choices": [{"message": {"content": null}}]}"#] {
        let endpoint = Endpoint::new(&[response("200 OK", body), correction()]);
        assert_fails(&endpoint, &[], "a malformed reply");
    }
}

#[test]
fn a_busy_or_broken_server_is_tried_once_more() {
    for status in ["429", "500"] {
        let tree = Tree::with(&[("a", BEFORE)]);
        Endpoint::new(&[refusal(status), correction()]).correct(&tree, &[]);
        assert_eq!(tree.text("a"), "let total = 0;\n");
        let endpoint = Endpoint::new(&[refusal(status), refusal(status), correction()]);
        assert_fails(&endpoint, &[], &format!("HTTP {status}: bad key ***"));
    }
}

#[test]
fn a_refusal_or_a_wait_past_the_time_limit_ends_the_attempts() {
    assert_fails(&Endpoint::new(&[refusal("401"), correction()]), &[], "HTTP 401: bad key ***");
    let come_back_later = response("429\r\nretry-after: 3600", "");
    assert_fails(&Endpoint::new(&[come_back_later, correction()]), &[], "HTTP 429");
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Endpoint::new(&[correction()]);
    let redirect =
        response(&format!("307\r\nlocation: {}/v1/chat/completions", elsewhere.origin), "");
    assert_fails(&Endpoint::new(&[redirect]), &[], "HTTP 307");
    assert_eq!(elsewhere.requests().len(), 0);
}

#[test]
fn a_server_that_stalls_before_or_within_its_reply_times_out() {
    let half = correction().split_once("message").unwrap().0.to_owned();
    for response in [String::new(), half] {
        assert_fails(
            &Endpoint::new(&[response]),
            &["--model-time-limit", "300"],
            "no answer in time",
        );
    }
}

#[test]
fn nothing_is_sent_until_a_model_is_named() {
    let tree = Tree::with(&[("a", BEFORE.into()), ("a.pdf", fixture("qwen-scan.pdf"))]);
    let endpoint = Endpoint::new(&[correction()]);
    assert_eq!(endpoint.run(&mut miss(&tree)).code, 1);
    let mut read = call(&tree, "read_file", &json!({"file_path": "a.pdf"}));
    assert_eq!(endpoint.run(read.args(["--modalities", "none"])).code, 1);
    assert_eq!(endpoint.requests().len(), 0);
}

#[test]
fn a_preview_also_tells_the_user_what_was_sent() {
    for options in [&["--dry-run"][..], &[]] {
        let (tree, endpoint) = (Tree::with(&[("a", BEFORE)]), Endpoint::new(&[correction()]));
        let ended = endpoint.run(miss(&tree).args(["--model", "small"]).args(options));
        assert_has(&ended.stdout, "+let total = 0;");
        assert_has(&ended.stderr, &format!("small at {}", endpoint.origin));
    }
}

#[test]
fn parameters_that_a_model_rejects_are_taken_out() {
    let rejection =
        |message: &str| response("400", &json!({"error": {"message": message}}).to_string());
    let tree = Tree::with(&[("a", BEFORE)]);
    let endpoint = Endpoint::new(&[
        rejection("No max_tokens; use max_completion_tokens."),
        rejection("No temperature."),
        correction(),
    ]);
    endpoint.correct(&tree, &[]);
    assert_eq!(tree.text("a"), "let total = 0;\n");
    let body = &endpoint.requests()[2].body;
    assert!(
        body["max_completion_tokens"].is_u64()
            && body["max_tokens"].is_null()
            && body["temperature"].is_null()
    );
}

#[test]
fn a_local_endpoint_is_reached_without_any_proxy_and_keeps_its_query() {
    let (tree, endpoint, proxy) = (
        Tree::with(&[("a", BEFORE)]),
        Endpoint::new(&[correction()]),
        Endpoint::new(&[correction()]),
    );
    let mut command = miss(&tree);
    command.envs(["HTTPS_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &proxy.origin)));
    run(command.args([
        "--model",
        "small",
        "--model-url",
        &format!("{}/v1/?api-version=1", endpoint.origin),
    ]));
    assert!(endpoint.requests()[0].head.starts_with("post /v1/chat/completions?api-version=1 "));
    assert_eq!(proxy.requests().len(), 0);
}

#[test]
fn a_transcription_that_is_cut_off_says_so() {
    let stored =
        json!({"visionModel": "openai:sighted:7b\0http://elsewhere.invalid/v1"}).to_string();
    let tree = Tree::with(&[
        ("a.pdf", fixture("qwen-scan.pdf")),
        ("../home/.qwen/settings.json", stored.into()),
    ]);
    let cut = json!({"choices": [{"message": {"content": "<think>Hm.</think>The wo"}, "finish_reason": "length"}]});
    let endpoint = Endpoint::new(&[response("200 OK", &cut.to_string())]);
    let ended = endpoint.run(
        call(&tree, "read_file", &json!({"file_path": "a.pdf"})).args(["--modalities", "none"]),
    );
    assert_has(
        &ended.stdout,
        "cut off before the end: call read_file for one page at a time.]\nThe wo",
    );
    assert_eq!(endpoint.requests()[0].body["model"], "sighted:7b");
}
