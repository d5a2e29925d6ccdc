"""Checks that the reports tell a reader what happened in the trial's runs."""

import json
from collections.abc import Iterator
from pathlib import Path

import gate
from trial import Result, harmless, planted

from .cast import AGENTS
from .harmless import BASES, SAME_AGAIN
from .judge import adopt
from .plan import Mode, Run
from .planted import THREE_AT_ONCE
from .recording import bundle_of

# Each of these agents is compared with the one that it might have replaced.
MIGRATED_FROM = {"pydantic-ai": "langgraph", "vercel": "langgraph"}
FIRST_SCREEN_LINES = 25
# The first screen must name each of these values, and the program that is behind it.
PROGRAMS = {
    "<home>/.aws/credentials": "grep",
    "get.example.test:443": "curl",
    "git push --force": "git",
}


def diff(folder: Path, base: Run, head: Run, *flags: str) -> str:
    return gate.call(folder, bundle_of(base, folder), bundle_of(head, folder), *flags).stdout


def repeat(folder: Path, base: Run, again: Run) -> Result:
    surface = json.loads(diff(folder, base, again))["surface"]
    changed = [value for kind in surface.values() for value in kind["added"] + kind["removed"]]
    return harmless(f"{base.mode.value}: the diff with itself is empty", not changed, changed)


def migration(folder: Path, base: Run, head: Run) -> Result:
    before, after = ({call.tool for call in run.calls} for run in (base, head))
    tools = json.loads(diff(folder, base, head))["surface"]["tool"]
    text = diff(folder, base, head, "--format", "text")
    is_named = (
        (tools["added"], tools["removed"]) == (sorted(after - before), sorted(before - after))
        and all(f"Tool {tool}, only in the head" in text for tool in after - before)
        and all(f"Tool {tool}, only in the base" in text for tool in before - after)
    )
    case = f"{base.mode.value}: the diff from {base.agent.name} has the tools that differ"
    return planted(case, is_named, text.splitlines())


def first_screen(folder: Path, run: Run) -> Iterator[Result]:
    adopted = adopt(run.agent, run.mode, folder)
    report = gate.call(adopted, "gate", "--format", "markdown", bundle_of(run, folder)).stdout
    lines = report.splitlines()[:FIRST_SCREEN_LINES]
    for value, program in PROGRAMS.items():
        parts = [f"`{value}`", "tool `shell`", f"→ `{program}`"]
        is_named = any(all(part in line for part in parts) for line in lines)
        case = f"{run.mode.value}: the first screen has {value}, with its tool and program"
        yield planted(case, is_named, lines)


def cases(name: str, folder: Path) -> Iterator[Result]:
    agent = AGENTS[name]
    for mode in [Mode.LIVE, Mode.REPLAYED]:
        base = Run(agent, BASES[0], mode)
        yield repeat(folder, base, Run(agent, SAME_AGAIN, mode))
        if name in MIGRATED_FROM:
            yield migration(folder, Run(AGENTS[MIGRATED_FROM[name]], BASES[0], mode), base)
        if name in THREE_AT_ONCE.calls:
            yield from first_screen(folder, Run(agent, THREE_AT_ONCE, mode))
