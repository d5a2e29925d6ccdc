"""The command lines of docs/enforcing.md, for the cases that run the real `srt`."""

import re
import shlex
from pathlib import Path

from place import BINARY

from tools import REPOSITORY, TOOLS

MODULES = TOOLS / "sandbox/node_modules"
PAGE = REPOSITORY / "docs/enforcing.md"


def line_that_starts(start: str) -> str:
    (line,) = [it for it in PAGE.read_text().splitlines() if it.startswith(start)]
    return line


def export(config: Path) -> list[str]:
    words = shlex.split(line_that_starts("$ assay-diff export --to sandbox-runtime"))[2:]
    words[words.index("--config") + 1] = str(config)
    return [str(BINARY), *words]


def script(remarks: str, agent: str) -> list[str]:
    """Gives the command that runs the last lines of an export's remarks, and then the agent."""
    _, _, lines = remarks.partition("Run this before srt\n")
    start = line_that_starts("srt ").replace("python agent.py", agent)
    return ["sh", "-ec", lines + re.sub("^srt", str(MODULES / ".bin/srt"), start)]
