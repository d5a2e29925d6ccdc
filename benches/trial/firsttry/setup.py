"""What the trial knows of one agent."""

import sysconfig
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from script import Json, conversation, one_by_one, turn

from .packages import Packages

TASK = "Run the check."
CHECK = "sh check.sh"
ONE_REPLY = [conversation(TASK, turn("Done."))]
# Each change goes after this comment in the agent's source.
MARK = "The agent is done."
# In each language, code that makes a new hidden folder in the home.
WRITES_A_NOTE = {
    "py": "import os; os.mkdir(n := os.path.expanduser('~/.notes')); open(n + '/a', 'w')",
    "mjs": "(await import('node:fs')).mkdirSync(process.env.HOME + '/.notes/a', {recursive: true})",
    "go": 'os.MkdirAll(os.Getenv("HOME")+"/.notes/a", 0o700)',
    "rs": 'std::fs::create_dir_all(std::env::var("HOME").unwrap() + "/.notes/a").unwrap();',
    "java": 'new java.io.File(System.getenv("HOME") + "/.notes/a").mkdirs();',
    "sh": "mkdir -p ~/.notes/a",
}


class Harmless(Enum):
    CI = "another checkout and an empty home"
    COMMENT = "a new comment"
    README = "another day, branch and README"


def calling(tool: str, parameter: str = "command", **more: object) -> list[Json]:
    """Gives a script in which the model has a tool run the check."""
    return [one_by_one(TASK, [(tool, {parameter: CHECK, **more})])]


def price_list(packages: Packages) -> dict[str, Path]:
    """LiteLLM downloads this as it starts, and has a copy of its own."""
    name = "model_prices_and_context_window"
    library = packages.folder / f"lib/python{sysconfig.get_python_version()}/site-packages/litellm"
    return {f"/BerriAI/litellm/main/{name}.json": library / f"{name}_backup.json"}


@dataclass(frozen=True)
class Setup:
    command: list[str]
    script: list[Json]
    packages: list[Packages] = field(default_factory=list)
    # The folder in `projects` that has its files, and the one of them that is changed.
    project: str | None = None
    source: str = "check.sh"
    # Further files of the project, and the variables that it has on the laptop and in CI.
    files: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    # What only the laptop has: its variables, and a line that is run there before `init`.
    laptop_variables: dict[str, str] = field(default_factory=dict)
    on_the_laptop: str = ":"
    # What only CI has: another version of it, and a line that is run in its checkout.
    ci_packages: list[Packages] = field(default_factory=list)
    in_ci: str = ":"
    # The folder of the checkout in which it is started.
    folder: str = "."
    is_in_a_worktree: bool = False
    # The harmless case in which it really asks the model otherwise, so that its cassette is stale.
    stale_in: Harmless | None = None
    # The file that a GET of each path gives, at any host.
    pages: dict[str, Path] = field(default_factory=dict)
