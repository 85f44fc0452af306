"""Checks the component in every host. `run` installs what this needs, and starts it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from wasmtime.component import FuncType

import cases
from hosts import Command, Peer, in_node, in_python, over_mcp
from workspace import Sandbox, Workspace

BINARY, COMPONENT, PLUGIN, NODE = map(Path, sys.argv[1:])
# Long enough for a first compilation on a slow machine.
SECONDS_FOR_A_CHECK = 600
CELL = {"id": "c", "cell_type": "markdown", "metadata": {}, "source": "old"}
TREE = {
    "a.txt": "one\r\ntwo\r\n",
    "sub/b.txt": "three\n",
    "n.ipynb": json.dumps(
        {"cells": [CELL], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    ),
    "dot.png": {"fixture": "gemini-dot.png"},
    "../secret": "hidden\n",
}


def run(
    *command: str | Path, status: int = 0, stdin: str = "", cwd: Path | None = None
) -> str:
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, cwd=cwd, check=False
    )
    assert done.returncode == status, done
    return done.stdout + done.stderr


def stock(*grants: str | Path) -> Command:
    return ["wasmtime", "run", *(f"--dir={grant}" for grant in grants), COMPONENT]


def has(text: str, *pieces: str) -> None:
    assert all(piece in text for piece in pieces), f"{pieces} in {text!r}"


def stock_declares_the_same_tools(root: Path) -> None:
    for shape in ("plain", "openai", "anthropic", "gemini"):
        arguments = ("tools", "--format", shape)
        assert run(*stock(root), *arguments) == run(BINARY, *arguments, cwd=root)


def stock_call_writes_only_when_approved(root: Path) -> None:
    edit = (
        *stock(root),
        "call",
        "edit",
        "file_path=a.txt",
        "old_string=two",
        "new_string=2",
    )
    has(run(*edit, status=1), "-two", "+2")
    assert (root / "a.txt").read_bytes() == b"one\r\ntwo\r\n"
    run(*edit, "--approve", "auto")
    assert (root / "a.txt").read_bytes() == b"one\r\n2\r\n"


def stock_takes_each_form_of_grant(root: Path) -> None:
    glob = ("call", "glob", "pattern=**/b.txt")
    has(run(*stock("."), *glob, cwd=root), "./sub/b.txt")
    has(run(*stock(f"{root}::/project"), *glob), "/project/sub/b.txt")
    has(run(*stock(root), *glob, "--root", root / "sub"), f"{root}/sub/b.txt")
    has(
        run(*stock(root, root / "sub"), *glob, "--root", root / "sub"),
        f"{root}/sub/b.txt",
    )
    has(run(*stock(), *glob, status=1), 'wasmtime run --dir "$PWD"')
    has(run(*stock(root / "sub", root), *glob), "Found 1 file", f"{root}/sub/b.txt")
    has(run(*stock(root), *glob, "--root", root.parent, status=1), "wasmtime run --dir")


def stock_invokes_each_typed_function(root: Path) -> None:
    for call, expected in [
        ("list-directory({:})", 'name: "a.txt"'),
        ('write-file("new.txt", "4", some({dry-run: true}))', "previous: some(0)"),
        ('write-file("new.txt", "four", some({expected: 0}))', "ok("),
        ('write-file("new.txt", "4", some({expected: 0}))', "cause: write(changed)"),
        ('edit-file("new.txt", [{old-text: "four", new-text: "five"}])', "+five"),
        ('read-file({path: "new.txt"})', 'text: "five"'),
        ('glob({patterns: ["**/b.*"]})', '["sub/b.txt"]'),
        ('grep({pattern: "thr"})', 'text: "three"'),
        ('edit-notebook("n.ipynb", replace(("c", {source: "new"})))', "ok("),
        ('change-files([{path: "new.txt", edit: append("!")}])', "+five!"),
        ('move-file("new.txt", "d/moved.txt")', 'move-from("new.txt")'),
        ('replace-in-files({pattern: "five", replacement: "5"})', "+5!"),
        ('delete-file({path: "d", recursive: some(true)})', '"d/moved.txt"'),
        ("undo(none)", "cause: undo(nothing)"),
        ('read-file({path: "../secret"})', "cause: path(outside-root)"),
    ]:
        has(
            run("wasmtime", "run", "--dir", root, "--invoke", call, COMPONENT), expected
        )


def stock_takes_every_grant_as_a_root(root: Path) -> None:
    cases.put(root, {"../lib/c.txt": "three\n", "../docs/d.txt": "three\n"})
    for names in (
        [root, root.parent / "lib", root.parent / "docs"],
        [Path("."), Path("../lib"), Path("../docs")],
    ):
        options = ("--read-root", names[2], "--approve", "auto")
        for arguments, expected, status in [
            (("grep_search", "pattern=three"), f"{names[1]}/c.txt:1:", 0),
            (("delete_file", f"path={names[2]}/d.txt"), "read-only root", 1),
            (("move_file", "source=../lib/c.txt", "destination=c.txt"), "moved", 0),
            (("move_file", "source=c.txt", "destination=../lib/c.txt"), "moved", 0),
        ]:
            command = (*stock(*names), "call", *arguments, *options)
            has(run(*command, cwd=root, status=status), expected)


def stock_says_what_it_cannot_do(root: Path) -> None:
    cases.put(root, {"far": {"symlink": str(root / "a.txt")}})
    call = (*stock(root), "call", "--approve", "auto")
    script = ("write_file", "file_path=s", "content=x", "executable=true")
    has(run(*call, *script), "cannot set file modes")
    has(run(*call, "delete_file", "path=s"), "undo cannot")
    has(run(*call, "read_file", "file_path=far", status=1), "absolute target")
    has(run(*call, "move_file", "source=far", "destination=near"), "moved")


def stock_server_sleeps_while_idle(root: Path) -> None:
    with Peer([*stock(root), "mcp"]) as server:

        def ticks() -> int:
            fields = (
                Path(f"/proc/{server.process.pid}/stat")
                .read_text()
                .rsplit(")")[-1]
                .split()
            )
            user, system = fields[11:13]
            return int(user) + int(system)

        server.initialize()
        assert server.request("tools/list")["tools"]
        before = ticks()
        time.sleep(1)
        assert ticks() - before <= 2


def examples_write_only_when_approved(root: Path) -> None:
    python: Command = [sys.executable, "-B", "examples/python/main.py", COMPONENT]
    node: Command = ["node", NODE / "main.js"]
    for example in (python, node):
        cases.put(root, TREE)
        has(
            run(*example, root, "a.txt", "two", "2", stdin="n\n", status=1),
            "-two",
            "+2",
        )
        assert (root / "a.txt").read_bytes() == b"one\r\ntwo\r\n"
        run(*example, root, "a.txt", "two", "2", stdin="y\n")
        assert (root / "a.txt").read_bytes() == b"one\r\n2\r\n"


def python_example_takes_options(root: Path) -> None:
    workspace = Workspace(
        Sandbox(COMPONENT), root, "qwen", read_only=True, deny=["a.txt"]
    )
    assert not workspace.call("read_file", {"file_path": "sub/b.txt"}, bool).is_error
    assert workspace.call("read_file", {"file_path": "a.txt"}, bool).is_error
    assert workspace.call(
        "write_file", {"file_path": "c", "content": "c"}, bool
    ).is_error


def plugin_works_with_an_instance_for_each_call(root: Path) -> None:
    plugin, called = Sandbox(PLUGIN), set()

    def call(name: str, *arguments: object, grants: tuple[Path, ...] = (root,)) -> str:
        called.add(name)
        store = plugin.grant(*grants)
        function = plugin.linker.instantiate(store, plugin.component).get_func(
            store, name
        )
        assert function
        return str(function(store, *arguments))

    has(call("list-directory", "."), "sub", "a.txt")
    has(call("edit", "a.txt", "two", "2", None), "Successfully")
    assert (root / "a.txt").read_bytes() == b"one\r\n2\r\n"
    has(call("write-file", "sub/b.txt", "x\nx\n"), "Successfully")
    has(call("edit", "sub/b.txt", "x", "y", None), "Error: ")
    has(call("edit", "sub/b.txt", "x", "y", True), "Successfully")
    assert call("read-file", "sub/b.txt", None, None, None) == "y\ny\n"
    assert "one" not in call("read-file", "a.txt", 1, 1, None)
    has(call("read-file", "dot.png", None, None, None), "image")
    call("notebook-edit", "n.ipynb", "c", "new", None, None)
    has((root / "n.ipynb").read_text(), '"new"')
    has(call("glob", "**/b.*", None), f"{root}/sub/b.txt")
    has(call("grep-search", "ONE", None, "*.txt", 5), "a.txt:1:one")
    assert call("read-file", "../secret", None, None, None).startswith("Error: ")
    has(call("append-file", "sub/b.txt", "z\n"), "Appended")
    has(call("replace-in-files", "z", "y", "sub", *[None] * 5), "Replaced 1 match")
    has(call("move-file", "sub", "moved"), "moved sub/ to moved/")
    assert (root / "moved/b.txt").read_text() == "y\ny\ny\n"
    has(call("delete-file", "moved", True, None), "deleted moved/b.txt")
    has(call("glob", "*", None, grants=()), "Error: ", "a directory")

    # A plugin host offers every export to the model, described by this section.
    exports = plugin.component.type.exports(plugin.engine)
    assert exports.keys() == called
    assert all(isinstance(export.ty, FuncType) for export in exports.values())
    assert b'package-docs\x01{"worlds"' in PLUGIN.read_bytes()


def chosen_cases_call_every_tool(root: Path) -> None:
    called = {
        (c["dialect"], step.get("call")) for c in cases.chosen() for step in c["steps"]
    }
    for dialect in ("qwen", "gemini"):
        tools = json.loads(
            run(BINARY, "tools", "--dialect", dialect, "--tools", "all", cwd=root)
        )
        assert not {(dialect, tool["name"]) for tool in tools} - called


CHECKS = [
    stock_declares_the_same_tools,
    stock_call_writes_only_when_approved,
    stock_takes_each_form_of_grant,
    stock_invokes_each_typed_function,
    stock_takes_every_grant_as_a_root,
    stock_says_what_it_cannot_do,
    stock_server_sleeps_while_idle,
    examples_write_only_when_approved,
    python_example_takes_options,
    plugin_works_with_an_instance_for_each_call,
    chosen_cases_call_every_tool,
]


def passes(name: str, check: Callable[[], None]) -> bool:
    signal.alarm(SECONDS_FOR_A_CHECK)
    try:
        check()
    except Exception:  # noqa: BLE001 (one failure must not hide the rest)
        print(f"FAIL {name}\n{traceback.format_exc()}", flush=True)
        return False
    return True


def main(scratch: Path) -> bool:
    # Only our host reads the user's settings and locale. The compiled code stays where it is cached.
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    os.environ.update(HOME=str(scratch), XDG_CONFIG_HOME=str(scratch), LC_ALL="C.UTF-8")
    os.environ["XDG_STATE_HOME"] = str(scratch / "state")
    # A hung host must not hang the run.
    signal.signal(signal.SIGALRM, lambda *_: sys.exit("a check ran out of time"))
    hosts = {
        "rootbound": over_mcp(lambda _: [BINARY]),
        "wasmtime": over_mcp(stock),
        "jco": in_node(["node", NODE / "serve.mjs"]),
        "python": in_python(Sandbox(COMPONENT)),
    }
    results = []
    for check in CHECKS:
        root = scratch / check.__name__ / "root"
        cases.put(root, TREE)
        results.append(passes(check.__name__, partial(check, root)))
    for case in cases.chosen():
        results.append(
            passes(case["name"], partial(cases.agree, case, hosts, scratch / "case"))
        )
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return all(results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder).resolve()))
