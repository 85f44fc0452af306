#!/usr/bin/env python3
"""Measures how many of the words that `pdftotext -layout` finds are in rootbound's text of the same pages.

Words are runs of letters and digits after NFKC normalisation, counted with their repeats, page by page. Chinese,
Japanese and Korean count by character. Exits with 1 if overall recall is under the target.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import time
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TARGET = 0.98
PAGES_PER_FILE = 20
CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
WORD = re.compile(rf"(?=\w)[{CJK}]|[^\W_{CJK}]+")


@dataclass
class Tally:
    pages: int = 0
    errors: int = 0
    words: int = 0
    found: int = 0
    our_seconds: float = 0
    their_seconds: float = 0

    @property
    def recall(self) -> float:
        return self.found / self.words if self.words else 1

    def add(self, other: Tally) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def row(self, name: str) -> str:
        return (
            f"{name[:40]:40} {self.pages:5} {self.errors:6} {self.words:7} {self.recall:8.2%}"
            f" {self.our_seconds * 1000:12.0f} {self.their_seconds * 1000:12.0f}"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rootbound", type=Path, help="the rootbound binary")
    parser.add_argument("pdfs", type=Path, nargs="+")
    arguments = parser.parse_args()

    print(f"{'file':40} pages errors   words   recall rootbound ms pdftotext ms")
    total = Tally()
    for pdf in arguments.pdfs:
        tally = measure(arguments.rootbound.resolve(), pdf.resolve())
        print(tally.row(pdf.name), flush=True)
        total.add(tally)
    print(total.row("overall"))
    return int(total.recall < TARGET)


def measure(rootbound: Path, pdf: Path) -> Tally:
    """Both sides open the file anew for each page. Only pdftotext's time includes starting a process."""
    command = [str(rootbound), "mcp", "--root", str(pdf.parent), "--modalities", "none"]
    tally = Tally()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        client = Client(server)
        for page in sample_pages(pdf):
            start = time.perf_counter()
            expected_text = run(
                "pdftotext", "-layout", "-f", str(page), "-l", str(page), str(pdf), "-"
            )
            middle = time.perf_counter()
            text = client.read_page(pdf, page)
            end = time.perf_counter()
            expected = words(expected_text)
            tally.add(
                Tally(
                    pages=1,
                    # A page without text is rightly an error.
                    errors=int(text is None and bool(expected)),
                    words=expected.total(),
                    found=(expected & words(text or "")).total(),
                    our_seconds=end - middle,
                    their_seconds=middle - start,
                )
            )
    return tally


def sample_pages(pdf: Path) -> list[int]:
    """Spread evenly, since the first pages of a manual are only its contents."""
    match = re.search(r"^Pages:\s+(\d+)", run("pdfinfo", str(pdf)), re.MULTILINE)
    if match is None:
        sys.exit(f"pdfinfo gives no page count for {pdf}")
    count = int(match[1])
    return sorted(
        {1 + step * count // PAGES_PER_FILE for step in range(PAGES_PER_FILE)}
    )


def words(text: str) -> Counter[str]:
    return Counter(WORD.findall(unicodedata.normalize("NFKC", text)))


def run(*command: str) -> str:
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(
        errors="replace"
    )


class Client:
    """Speaks MCP to a running server, one request at a time."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self.requests, self.replies = server.stdin, server.stdout
        self.last_id = 0
        client = {"name": "pdf_recall", "version": "1"}
        self.request(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo=client,
        )
        self.send(method="notifications/initialized")

    def read_page(self, pdf: Path, page: int) -> str | None:
        """The page's text, or None if the tool reports an error."""
        arguments = {"file_path": str(pdf), "pages": str(page)}
        result = self.request("tools/call", name="read_file", arguments=arguments)
        if result.get("isError"):
            return None
        return "\n".join(
            part["text"] for part in result["content"] if part["type"] == "text"
        )

    def request(self, method: str, **params: object) -> dict[str, Any]:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        for line in self.replies:
            reply = json.loads(line)
            if reply.get("id") == self.last_id and "method" not in reply:
                if "error" in reply:
                    sys.exit(f"{method} failed: {reply['error']}")
                return dict(reply["result"])
        sys.exit(f"the server exited during {method}")

    def send(self, **message: object) -> None:
        self.requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.requests.flush()


if __name__ == "__main__":
    sys.exit(main())
