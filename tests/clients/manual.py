"""Reads from the manual how to start each coding agent, so that the tests run what it shows."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/coding-agents.md"
SH_BLOCK = re.compile(r"```sh\n(.*?)```", re.DOTALL)
SETTINGS_FILE = re.compile(r"`~/([^`]+)`:\n\n```\w+\n(.*?)```", re.DOTALL)


@dataclass(frozen=True)
class Recipe:
    """One `sh` block, which exports variables and then adopts an agent, with its settings files."""

    variables: dict[str, str]
    # The arguments of `assay-diff` that come before `--`.
    init: list[str]
    # The agent's command, up to its task.
    command: list[str]
    task: str
    home_files: dict[str, str]


def read_recipe(block: str, section: str) -> Recipe:
    *exports, adoption = map(shlex.split, block.replace("\\\n", "").splitlines())
    variables = {}
    for export, *assignments in exports:
        assert export == "export", f"{PAGE}: no test runs `{export}`"
        for assignment in assignments:
            name, value = assignment.split("=", 1)
            variables[name] = value
    program, *init = adoption[: adoption.index("--")]
    assert program == "assay-diff", f"{PAGE}: no test runs `{program}`"
    *command, task = adoption[adoption.index("--") + 1 :]
    return Recipe(variables, init, command, task, dict(SETTINGS_FILE.findall(section)))


RECIPES = [
    read_recipe(block, section)
    for section in PAGE.read_text().split("\n## ")
    for block in SH_BLOCK.findall(section)
]


def recipe_for(program: str) -> Recipe:
    [recipe] = [it for it in RECIPES if it.command[0] == program]
    return recipe
