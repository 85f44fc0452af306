"""A rootbound session on the `wasmtime` package.

Values are dynamic: a WIT record is an object with kebab-case attributes, and a variant whose cases
all differ in Python type comes as its bare payload.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wasmtime import Config, Engine, Store, WasiConfig
from wasmtime.component import Component, Linker, Record, Variant

SESSION = "rootbound:fs/session@0.2.0"


class SetupError(Exception):
    """The root or a settings file cannot be used. The message says how to mend it."""


@dataclass
class Reply:
    is_error: bool
    text: str
    media: list[tuple[str, str]]
    """Each is a MIME type and base64 data."""


class Sandbox:
    """A compiled component, which any number of workspaces share."""

    def __init__(self, wasm: Path) -> None:
        config = Config()
        config.cache = True
        self.engine = Engine(config)
        self.component = Component.from_file(self.engine, str(wasm))
        self.linker = Linker(self.engine)
        self.linker.add_wasip2()

    def grant(self, *roots: Path, read_only: bool = False) -> Store:
        """A store that reaches these directories and nothing else."""
        wasi = WasiConfig()
        for root in roots:
            wasi.preopen_dir(str(root), str(root.resolve()), fs_mutable=not read_only)
        store = Store(self.engine)
        store.set_wasi(wasi)
        return store


class Workspace:
    """One agent's conversation with one root. Keywords call methods of the WIT's `options`."""

    def __init__(
        self, sandbox: Sandbox, root: Path, dialect: str, **options: object
    ) -> None:
        self._store = sandbox.grant(root, read_only=bool(options.get("read_only")))
        self._instance = sandbox.linker.instantiate(self._store, sandbox.component)
        handle = self._invoke("[constructor]options", dialect)
        for name, value in options.items():
            self._set_option(handle, name.replace("_", "-"), value)
        self._session = self._invoke("[static]session.open", handle)
        if isinstance(self._session, Record):
            raise SetupError(vars(self._session)["message"])

    def _set_option(self, handle: object, name: str, value: Any) -> None:
        if name in ("deny", "root-aliases"):
            method = "deny" if name == "deny" else "add-root-alias"
            for item in value:
                self._invoke(f"[method]options.{method}", handle, item)
        elif value is True:
            self._invoke(f"[method]options.set-{name}", handle)
        elif value is not None and value is not False:
            self._invoke(f"[method]options.set-{name}", handle, value)

    def declarations(self) -> list[dict[str, Any]]:
        """The tools that are on, each with a name, a description and a JSON Schema."""
        tools = self._invoke("[method]session.declarations", self._session)
        if isinstance(tools, Record):
            raise SetupError(vars(tools)["message"])
        return [
            {
                "name": t.name,
                "description": t.description,
                "parameters": json.loads(t.schema),
            }
            for t in tools
        ]

    def call(
        self, tool: str, arguments: object, approve: Callable[[str], bool]
    ) -> Reply:
        """Runs one tool call to its end. `approve` sees each diff before it is written."""
        text = json.dumps(arguments)
        step = self._invoke("[method]session.call", self._session, tool, text, "ask")
        while step.tag == "paused":
            # An `answer` is such a bare payload, and `None` stands for `cancel`.
            pause, answer = step.payload, None
            if pause.request.tag == "approve":
                accepted = approve(pause.request.payload.diff)
                answer = Variant("accept" if accepted else "decline")
            step = self._invoke(
                "[method]session.resume", self._session, pause.call, answer
            )
        parts = step.payload.parts
        return Reply(
            is_error=getattr(step.payload, "is-error"),
            text="\n".join(part for part in parts if isinstance(part, str)),
            media=[
                (getattr(p, "mime-type"), p.data)
                for p in parts
                if not isinstance(p, str)
            ],
        )

    def _invoke(self, name: str, *arguments: object) -> Any:
        interface = self._instance.get_export_index(self._store, SESSION)
        index = self._instance.get_export_index(self._store, name, interface)
        function = index and self._instance.get_func(self._store, index)
        if not function:
            raise LookupError(f"the component does not export {name} in {SESSION}")
        return function(self._store, *arguments)
