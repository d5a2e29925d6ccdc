"""A checkout with a home and an environment of its own, in which `assay-diff` records a client."""

import json
import os
import re
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import model
import providers
from script import Json

HERE = Path(__file__).resolve().parent
TARGET = HERE.parents[1] / "target"
BINARY = Path(os.environ.get("ASSAY_DIFF", TARGET / "debug/assay-diff")).resolve()
NODE_MODULES = TARGET / "ci/clients/node_modules"
# Claude Code and opencode come as bare programs, which spares their install scripts.
PROGRAM_FOLDERS = [".bin", "@anthropic-ai/claude-code-linux-*", "opencode-linux-*/bin"]
PATH = [str(folder) for pattern in PROGRAM_FOLDERS for folder in NODE_MODULES.glob(pattern)]
KEYS = {f"{it}_API_KEY": "made-up-key" for it in ["OPENAI", "CODEX", "ANTHROPIC", "GEMINI"]}
# A relayed replay is given this URL, at which nothing listens.
NO_MODEL = "http://127.0.0.1:1"


@dataclass(frozen=True)
class Client:
    command: list[str]
    # It is relayed if it takes its URL from this variable. Otherwise it calls its provider by name.
    variable: str = ""
    # What its URL has after the host.
    path: str = ""

    def relay(self, url: str) -> list[str]:
        return ["--relay", f"{self.variable}={url}{self.path}"] if self.variable else []


@dataclass(frozen=True)
class Run:
    bundle: Path
    stdout: str
    stderr: str
    # By their codes.
    gaps: set[str]


class Place:
    def __init__(self, root: Path, checkout: str = "checkout", **variables: str) -> None:
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "start this with run.py"
        self.root, self.work, self.home = root, root / checkout, root / "home"
        for folder in [self.work, self.home, root / "tmp"]:
            folder.mkdir(parents=True, exist_ok=True)
        self.runs = 0
        self.journal: Path | None = None
        self.variables = {
            "PATH": ":".join([*PATH, os.environ["PATH"]]),
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "NODE_PATH": str(NODE_MODULES),
            "PYTHONDONTWRITEBYTECODE": "1",
            **variables,
        }

    def call(self, *command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        ended = subprocess.run(
            command,
            cwd=self.work,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        print(ended.stderr)
        if BINARY in command and {"--", "--scenario"} & set(command):
            journals = re.findall(r"The run's own versions are in (.*)", ended.stderr)
            self.journal = Path(journals[-1]) if journals else None
        return ended

    def written(self, file: Path) -> str | None:
        """Gives what the last run had left in a file, before that was undone."""
        drawers = [self.journal / name for name in ["changed", "made"] if self.journal]
        versions = [drawer / file.relative_to("/") for drawer in drawers]
        return next((version.read_text() for version in versions if version.exists()), None)

    def shell(self, line: str) -> None:
        self.call("sh", "-ec", line).check_returncode()

    def report(self, *arguments: str | Path) -> Any:
        return json.loads(self.call(BINARY, *arguments, "--format", "json").stdout)

    def record(self, client: Client, script: list[Json], cassette: Path) -> Run:
        """Records a cassette from a model that is stopped afterwards."""
        if client.variable:
            with model.serving(script) as url:
                return self.run(client, cassette, ["--live", *client.relay(url)], KEYS)
        with providers.serving(script) as trust:
            return self.run(client, cassette, ["--live"], KEYS | trust)

    def replay(self, client: Client, cassette: Path) -> Run:
        return self.run(client, cassette, client.relay(NO_MODEL), {})

    def run(self, client: Client, cassette: Path, flags: list[str], given: dict[str, str]) -> Run:
        self.runs += 1
        bundle = self.root / f"{self.runs}.tgz"
        record = ["record", "-o", str(bundle), "--timeout", "2m", "--show-prompts"]
        flags = ["--cassette", str(cassette), *flags]
        ended = self.call(BINARY, *record, *flags, "--", *client.command, **given)
        assert ended.returncode == 0, ended.stdout
        gaps = self.report("gate", bundle, bundle)["gaps"]
        return Run(bundle, ended.stdout, ended.stderr, {gap["code"] for gap in gaps})


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
