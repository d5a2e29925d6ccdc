"""Adopts an agent from its bundles as a new user would, and turns verdicts into results."""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from place import BINARY
from script import Json

import trial
from trial import Broken, Result

VERDICTS = {0: "pass", 1: "fail", 3: "inconclusive"}


def describe(objection: Json) -> str:
    chains = {" → ".join(it["tools"] + it["programs"]) for it in objection.get("causes", [])}
    causes = "".join(f" ({chain})" for chain in sorted(chains))
    return f"{objection['code']}: {objection['message']}{causes}"


class Verdict:
    def __init__(self, ended: subprocess.CompletedProcess[str]) -> None:
        """`ended` is a call of `gate --format json`."""
        if ended.returncode not in VERDICTS:
            raise Broken(f"the gate exits with {ended.returncode}:\n{ended.stderr}")
        report = json.loads(ended.stdout)
        self.word: str = report["verdict"]
        self.findings: list[Json] = report["findings"]
        self.objections: list[Json] = report["findings"] + report["gaps"]
        if self.word != VERDICTS[ended.returncode]:
            raise Broken(f"the gate says {self.word}, and exits with {ended.returncode}")

    def evidence(self) -> list[str]:
        return [f"the verdict is {self.word}", *sorted(map(describe, self.objections))]

    def must_pass(self, case: str) -> Result:
        return trial.harmless(case, self.word == "pass" and not self.objections, self.evidence())

    def must_name(self, case: str, finding: str, *, with_tool: bool) -> Result:
        """`finding` is a kind and a value. `with_tool` also asks for the tool that caused it."""
        found = [
            f"{it['kind']} {it['value']}"
            for it in self.findings
            if not with_tool or any(cause["tools"] for cause in it["causes"])
        ]
        evidence = [f"wanted {finding}{', with its tool' if with_tool else ''}", *self.evidence()]
        return trial.planted(case, self.word == "fail" and finding in found, evidence)


def call(folder: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [BINARY, *arguments]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    if ended.returncode not in (VERDICTS if arguments[0] == "gate" else [0]):
        raise Broken(f"{arguments[0]} in {folder} exits with {ended.returncode}:\n{ended.stderr}")
    return ended


def record_once(bundle: Path, record: Callable[[Path], None]) -> Path:
    """A bundle gets its name only once `record` has returned, so no bad run is judged later."""
    if not bundle.exists():
        bundle.parent.mkdir(parents=True, exist_ok=True)
        unchecked = bundle.with_name(f"unchecked-{bundle.name}")
        record(unchecked)
        unchecked.rename(bundle)
    return bundle


def adopt(folder: Path, bases: list[Path]) -> Path:
    """Makes the folder anew, with the config and the lock of these bundles."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for command in ["init", "baseline"]:
        ended = call(folder, command, *bases)
        (folder / f"{command}.log").write_text(ended.stdout + ended.stderr)
    return folder


def judge(adopted: Path, head: Path) -> Verdict:
    ended = call(adopted, "gate", "--format", "json", head)
    (adopted / f"{head.stem}.json").write_text(ended.stdout)
    return Verdict(ended)
