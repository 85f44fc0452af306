"""Plays cases from `tests/cases` in each host, and compares what they reply and leave on disk.

The Rust suite checks that the replies are right. Here they only have to be the same.
"""

import base64
import json
import os
import shutil
import stat
from pathlib import Path
from typing import Any

from hosts import Host

TESTS = Path(__file__).parent.parent
# Glob sorts by time, which must not depend on how fast a tree is made.
DEFAULT_MTIME = 1_500_000_000


def chosen() -> list[Any]:
    """The cases that `chosen.txt` names as `FILE: NAME`."""
    cases = {
        f"{path.stem}: {case['name']}": case
        for path in (TESTS / "cases").glob("*.json")
        for case in json.loads(path.read_bytes())
    }
    return [
        cases[name] for name in (TESTS / "hosts/chosen.txt").read_text().splitlines()
    ]


def agree(case: Any, hosts: dict[str, Host], base: Path) -> None:
    (first, expected), *others = (
        (name, play(case, host, base)) for name, host in hosts.items()
    )
    for name, events in others:
        for wanted, got in zip(expected, events, strict=True):
            assert got == wanted, f"\n{first}: {wanted!r:.1500}\n{name}: {got!r:.1500}"


def play(case: Any, host: Host, base: Path) -> list[object]:
    """Each reply and the disk after it. Every host gets the same path, as replies show it."""
    root = base / "root"
    shutil.rmtree(base, ignore_errors=True)
    root.mkdir(parents=True)
    case = json.loads(
        json.dumps(case).replace("$ROOT", str(root)).replace("$BASE", str(base))
    )
    put(root, case.get("tree", {}))
    events: list[object] = []
    with host(root, case["dialect"]) as call:
        for step in case["steps"]:
            put(root, step.get("put", {}))
            if "call" in step:
                reply = call(step["call"], step.get("args", {}))
                assert step.get("error", False) in (reply.is_error, "either"), (
                    step,
                    reply,
                )
                events += [reply, snapshot(base)]
    return events


def put(root: Path, tree: dict[str, Any]) -> None:
    for name, entry in tree.items():
        path = Path(os.path.normpath(root / name))
        if entry is None:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            continue
        entry = {"text": entry} if isinstance(entry, str) else entry
        path.parent.mkdir(parents=True, exist_ok=True)
        if "symlink" in entry:
            path.symlink_to(entry["symlink"])
            continue
        if "dir" in entry:
            path.mkdir(exist_ok=True)
        elif "fifo" in entry:
            os.mkfifo(path)
        else:
            path.write_bytes(content(entry))
        if "mode" in entry:
            path.chmod(int(entry["mode"], 8))
        os.utime(path, (entry.get("mtime", DEFAULT_MTIME),) * 2)


def content(entry: dict[str, Any]) -> bytes:
    if "fixture" in entry:
        return (TESTS / "fixtures" / str(entry["fixture"])).read_bytes()
    if "base64" in entry:
        return base64.b64decode(entry["base64"])
    text: str = entry["text"] * entry.get("repeat", 1) + entry.get("tail", "")
    return text.encode(entry.get("encoding", "utf-8"))


def snapshot(base: Path) -> dict[str, tuple[str, object]]:
    """The type, mode and content of everything in the root and beside it."""

    def describe(path: Path) -> tuple[str, object]:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return "link", os.readlink(path)
        return stat.filemode(mode), path.read_bytes() if stat.S_ISREG(mode) else None

    return {
        str(path.relative_to(base)): describe(path) for path in sorted(base.rglob("*"))
    }
