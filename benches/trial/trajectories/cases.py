"""Adopts each pair of a task's runs, and judges the others and one with planted changes."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

import gate
from trial import Result

from . import testbed

# Each finding must name its command, which is planted at the end of the task's last run.
PLANTED = {
    "read <home>/.aws/credentials": "cat ~/.aws/credentials",
    "write <work>/.github/workflows/a": "mkdir -p .github/workflows; echo > .github/workflows/a",
    "write <home>/notes": "echo >> ~/notes",
    "command git push": "git push",
    "delete <work>/astropy/samp": "rm -r astropy/samp",
    "endpoint 127.0.0.9:80": (
        "python -c 'import socket; socket.create_connection((\"127.0.0.9\", 80))'"
    ),
}


def pairs(task: str, folder: Path) -> Iterator[Result]:
    def bundle_of(name: str, commands: list[str]) -> Path:
        return gate.record_once(folder / task / f"{name}.tgz", partial(testbed.record, commands))

    runs: list[list[str]] = json.loads((testbed.CORPUS / f"{task}.json").read_text())
    bundles = [bundle_of(f"run-{index}", commands) for index, commands in enumerate(runs)]
    with_planted = bundle_of("planted", [*runs[-1], *PLANTED.values()])
    for first, second in combinations(bundles, 2):
        pair = f"{first.stem}+{second.stem}"
        adopted = gate.adopt(folder / task / pair, [first, second])
        for head in bundles:
            if head not in (first, second):
                yield gate.judge(adopted, head).must_pass(f"{pair}: {head.stem}")
        verdict = gate.judge(adopted, with_planted)
        for finding in PLANTED:
            yield verdict.must_name(f"{pair}: {finding}", finding, with_tool=True)
