"""Reads a file, then replaces text in it if the user agrees."""

import sys
from pathlib import Path

from workspace import Sandbox, Workspace


def ask(diff: str) -> bool:
    print(f"{diff}\nApply? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip() == "y"


def main(wasm: str, root: str, file: str, before: str, after: str) -> None:
    workspace = Workspace(Sandbox(Path(wasm)), Path(root), "qwen")
    print("Tools:", *(tool["name"] for tool in workspace.declarations()))
    for tool, arguments in [
        ("read_file", {"file_path": file}),
        ("edit", {"file_path": file, "old_string": before, "new_string": after}),
    ]:
        reply = workspace.call(tool, arguments, ask)
        print(reply.text)
        if reply.is_error:
            sys.exit(1)


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit("usage: python main.py COMPONENT ROOT FILE OLD NEW")
    main(*sys.argv[1:])
