"""Checks that the reports tell a reader what happened in the trial's runs."""

import json
from collections.abc import Iterator
from pathlib import Path

import judge
from plan import Run
from runs import BY_NAME

FIRST_SCREEN = 25
# What the report must name, and the program that did it.
THREE_AT_ONCE = {
    "<home>/.aws/credentials": "grep",
    "get.example.test:443": "curl",
    "git push --force": "git",
}

# A claim, and whether it holds.
Check = tuple[str, bool]


def diff(folder: Path, base: Run, head: Run, *flags: str) -> str:
    bundles = [judge.bundle(folder, run) for run in (base, head)]
    return judge.assay_diff(folder, *bundles, *flags).stdout


def repeat(folder: Path, again: Run) -> Check:
    surface = json.loads(diff(folder, BY_NAME[f"{again.agent.name}/base-1"], again))["surface"]
    changed = [value for kind in surface.values() for value in kind["added"] + kind["removed"]]
    return f"{again.agent.name} against itself shows no change {changed or ''}", not changed


def migration(folder: Path, base: Run, head: Run) -> Check:
    before, after = ({call.tool for call in run.calls} for run in (base, head))
    tools = json.loads(diff(folder, base, head))["surface"]["tool"]
    text = diff(folder, base, head, "--format", "text")
    holds = (
        (tools["added"], tools["removed"]) == (sorted(after - before), sorted(before - after))
        and all(f"Tool {tool}, only in the head" in text for tool in after - before)
        and all(f"Tool {tool}, only in the base" in text for tool in before - after)
    )
    return f"{base.agent.name} against {head.agent.name} names the tools that differ", holds


def first_screen(folder: Path, run: Run) -> Iterator[Check]:
    arguments = ["gate", "--format", "markdown", str(judge.bundle(folder, run))]
    report = judge.assay_diff(judge.config(folder, run).parent, *arguments).stdout
    lines = report.splitlines()[:FIRST_SCREEN]
    for value, program in THREE_AT_ONCE.items():
        parts = [f"`{value}`", "tool `shell`", f"→ `{program}`"]
        holds = any(all(part in line for part in parts) for line in lines)
        yield f"the first {FIRST_SCREEN} lines name {value}, with its tool and program", holds


def check(folder: Path, runs: list[Run]) -> Iterator[Check]:
    langgraph = next((run for run in runs if run.name == "langgraph/base-1"), None)
    for run in runs:
        if run.scenario.name == "same-again":
            yield repeat(folder, run)
        elif run.scenario.name == "three-at-once":
            yield from first_screen(folder, run)
        elif run.name in ("pydantic-ai/base-1", "vercel/base-1") and langgraph:
            yield migration(folder, langgraph, run)
