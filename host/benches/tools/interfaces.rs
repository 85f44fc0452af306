//! The ways to reach the tools.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use rootbound::{Dialect, History, Value, Workspace, json};

use crate::Result;

pub struct Programs {
    pub binary: PathBuf,
    pub component: PathBuf,
}

pub struct Interface {
    pub name: &'static str,
    way: Way,
}

enum Way {
    Library(Workspace),
    Mcp {
        server: Child,
        output: BufReader<ChildStdout>,
        is_ours: bool,
    },
    /// The words before `call`, and those after it.
    Call(Vec<String>, Vec<String>),
}

impl Programs {
    pub fn open(&self, root: &Path, dialect: &str) -> Result<Vec<Interface>> {
        let words =
            |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
        let (root_name, all_tools) = (root.to_string_lossy(), Some(words(&["all"])));
        let options = words(&[
            "--root",
            &root_name,
            "--dialect",
            dialect,
            "--approve",
            "auto",
            "--tools",
            "all",
        ]);
        let ours = words(&[&self.binary.to_string_lossy()]);
        let stock =
            words(&["wasmtime", "run", "--dir", &root_name, &self.component.to_string_lossy()]);
        let library = Workspace::builder(root).dialect(if dialect == "qwen" {
            Dialect::Qwen
        } else {
            Dialect::Gemini
        });
        let mut interfaces = vec![
            Interface {
                name: "library",
                way: Way::Library(
                    library
                        .history(History::of_user().ok_or("no home folder")?)
                        .approve_all()
                        .configure(|config| config.tools = all_tools)
                        .open()?,
                ),
            },
            Interface { name: "mcp", way: serve(&ours, &options, true)? },
            Interface { name: "call", way: Way::Call(ours, options.clone()) },
        ];
        if Command::new("wasmtime").arg("--version").output().is_ok() {
            interfaces
                .push(Interface { name: "wasmtime mcp", way: serve(&stock, &options, false)? });
            interfaces.push(Interface { name: "wasmtime call", way: Way::Call(stock, options) });
        }
        Ok(interfaces)
    }
}

fn command(words: &[String]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

fn serve(program: &[String], options: &[String], is_ours: bool) -> Result<Way> {
    let mut server = command(program)
        .arg("mcp")
        .args(options)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut output = BufReader::new(server.stdout.take().ok_or("no output")?);
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
    request(&mut server, &mut output, "initialize", &hello)?;
    Ok(Way::Mcp { server, output, is_ours })
}

fn request(
    server: &mut Child,
    output: &mut impl BufRead,
    method: &str,
    params: &Value,
) -> Result<Value> {
    let mut line =
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string() + "\n";
    server.stdin.as_mut().ok_or("no input")?.write_all(line.as_bytes())?;
    line.clear();
    output.read_line(&mut line)?;
    Ok(serde_json::from_str::<Value>(&line)?["result"].take())
}

impl Interface {
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Result<String> {
        let (is_error, text) = match &mut self.way {
            Way::Library(workspace) => {
                let reply = workspace.call(tool, arguments);
                (reply.is_error, reply.text())
            }
            Way::Mcp { server, output, .. } => {
                let result = request(
                    server,
                    output,
                    "tools/call",
                    &json!({"name": tool, "arguments": arguments}),
                )?;
                (
                    result["isError"] != false,
                    result["content"][0]["text"].as_str().unwrap_or_default().to_owned(),
                )
            }
            Way::Call(program, options) => {
                let output = command(program)
                    .args(["call", tool, &arguments.to_string()])
                    .args(options)
                    .output()?;
                (
                    !output.status.success(),
                    String::from_utf8([output.stdout, output.stderr].concat())?,
                )
            }
        };
        if is_error {
            Err(format!("{tool} failed through {}: {text}", self.name).into())
        } else {
            Ok(text)
        }
    }

    pub fn is_indexed(&self) -> bool {
        !self.name.starts_with("wasmtime")
    }

    /// Waits for the index, as a model's turn would, so that building it slows no other measurement.
    pub fn settle(&self) {
        match &self.way {
            Way::Library(workspace) => workspace.wait_for_index(),
            Way::Mcp { server, is_ours: true, .. } => {
                let states = || {
                    Command::new("ps")
                        .args(["-o", "state=", "-L", "-p", &server.id().to_string()])
                        .output()
                };
                while states().is_ok_and(|threads| {
                    threads.stdout.iter().any(|state| matches!(state, b'R' | b'D'))
                }) {
                    std::thread::sleep(Duration::from_millis(50));
                }
            }
            _ => {}
        }
    }
}

impl Drop for Interface {
    fn drop(&mut self) {
        if let Way::Mcp { server, .. } = &mut self.way {
            // Waiting closes its input first, which ends it.
            _ = server.wait();
        }
    }
}
