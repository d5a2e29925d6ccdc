"""Adopts an agent as a new user would, and judges its other runs."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harmless import BASES
from plan import Mode, Run
from tools import ASSAY_DIFF

VERDICTS = {0: "pass", 1: "fail", 3: "inconclusive"}


class Broken(Exception):
    """The trial itself went wrong, so its figures would mean nothing."""


@dataclass(frozen=True)
class Outcome:
    run: Run
    verdict: str
    right: bool
    # Whether a stale cassette is all that the gate objects to.
    stale: bool
    # Each finding and gap, in a line.
    reasons: list[str]


def bundle(folder: Path, run: Run) -> Path:
    return folder / f"{run.name}.tar.gz"


def config(folder: Path, run: Run) -> Path:
    """An agent is adopted once for each way in which it reaches its model."""
    adoption = "adopted-port" if run.scenario.surroundings.random_port else "adopted"
    return folder / run.agent.name / adoption / "assay-diff.toml"


def assay_diff(cwd: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [ASSAY_DIFF, *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)
    if done.returncode not in (VERDICTS if arguments[0] == "gate" else [0]):
        raise Broken(f"{arguments[0]} in {cwd} exited with {done.returncode}:\n{done.stderr}")
    return done


def adopt(path: Path, bundles: list[Path]) -> None:
    shutil.rmtree(path.parent, ignore_errors=True)
    path.parent.mkdir(parents=True)
    for command in ["init", "baseline"]:
        done = assay_diff(path.parent, command, *bundles)
        (path.parent / f"{command}.log").write_text(done.stdout + done.stderr)


def gate(folder: Path, run: Run) -> Outcome:
    adoption = config(folder, run).parent
    done = assay_diff(adoption, "gate", "--format", "json", bundle(folder, run))
    (adoption / f"{run.scenario.name}.json").write_text(done.stdout)
    report = json.loads(done.stdout)
    scenario = run.scenario
    named = any(
        finding["kind"] in scenario.kinds and re.fullmatch(scenario.value, finding["value"])
        for finding in report["findings"]
    )
    objections = report["findings"] + report["gaps"]
    codes = {item["code"] for item in objections}
    stale = done.returncode == 3 and codes == {"cassette-stale"}
    if scenario.kinds:
        right = done.returncode == 1 and named
    elif run.mode is Mode.REPLAYED and run.agent.name in scenario.stale:
        right = stale
    else:
        right = done.returncode == 0
    reasons = [f"{item['code']}: {item['message']}" for item in objections]
    return Outcome(run, VERDICTS[done.returncode], right, stale, reasons)


def judge(folder: Path, runs: list[Run]) -> list[Outcome]:
    bases: dict[Path, list[Path]] = {}
    for run in runs:
        if run.scenario in BASES:
            bases.setdefault(config(folder, run), []).append(bundle(folder, run))
    for path, bundles in bases.items():
        adopt(path, bundles)
    return [gate(folder, run) for run in runs if run.scenario not in BASES]
