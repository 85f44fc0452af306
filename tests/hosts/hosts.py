"""The four hosts, each as a way to open a session on a root."""

import json
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

from workspace import Reply, Sandbox, Workspace

Call = Callable[[str, Any], Reply]
Host = Callable[[Path, str], AbstractContextManager[Call]]
Command = Sequence[str | Path]


class Peer:
    """A process that answers each line of JSON with another."""

    def __init__(self, command: Command) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def send(self, **message: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, **message: object) -> Any:
        self.send(**message)
        assert self.process.stdout
        line = self.process.stdout.readline()
        assert line, f"{self.process.args!r} has ended"
        return json.loads(line)

    def request(self, method: str, **params: object) -> Any:
        return self.ask(jsonrpc="2.0", id=1, method=method, params=params)["result"]

    def initialize(self) -> None:
        info = {"name": "hosts", "version": "1"}
        self.request(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=info
        )
        self.send(jsonrpc="2.0", method="notifications/initialized")


def over_mcp(program: Callable[[Path], Command]) -> Host:
    @contextmanager
    def host(root: Path, dialect: str) -> Iterator[Call]:
        def call(tool: str, args: Any) -> Reply:
            result = peer.request("tools/call", name=tool, arguments=args)
            texts = [
                part["text"] for part in result["content"] if part["type"] == "text"
            ]
            media = [
                p.get("resource", p) for p in result["content"] if p["type"] != "text"
            ]
            pairs = [
                (part["mimeType"], part.get("data") or part["blob"]) for part in media
            ]
            return Reply(result.get("isError", False), "\n".join(texts), pairs)

        options = ["--dialect", dialect, "--tools", "all", "--approve", "auto"]
        with Peer([*program(root), "mcp", "--root", root, *options]) as peer:
            peer.initialize()
            yield call

    return host


def in_node(command: Command) -> Host:
    @contextmanager
    def host(root: Path, dialect: str) -> Iterator[Call]:
        def call(tool: str, args: Any) -> Reply:
            is_error, text, media = peer.ask(tool=tool, args=args)
            return Reply(is_error, text, [tuple(pair) for pair in media])

        with Peer(command) as peer:
            peer.ask(root=str(root), dialect=dialect)
            yield call

    return host


def in_python(sandbox: Sandbox) -> Host:
    @contextmanager
    def host(root: Path, dialect: str) -> Iterator[Call]:
        workspace = Workspace(sandbox, root, dialect, tools=["all"])
        yield lambda tool, args: workspace.call(tool, args, lambda _: True)

    return host
