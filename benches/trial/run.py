"""Runs the trials, which count the gate's false alarms and misses on real agents.

ASSAY_DIFF names the binary, ASSAY_DIFF_SHARED the folder that has the corpus, and TRIAL_TOOLS the
folder where the trials install their packages. `.ci/trials` installs all else, and then runs this.

The exit status is 1 for a miss or too many false alarms, and 2 if a trial itself went wrong.
"""

# ruff: noqa: E402

import argparse
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2] / "tests"
sys.path += [str(TESTS / "clients"), str(TESTS / "network")]

from place import BINARY

import coding
import firsttry
import frameworks
import realmodel
import report
import trajectories
from trial import Broken, Outcome, Part, Result, Trial

TRIALS = {
    "frameworks": frameworks.TRIAL,
    "coding": coding.TRIAL,
    "trajectories": trajectories.TRIAL,
    "realmodel": realmodel.TRIAL,
    "firsttry": firsttry.TRIAL,
}
AGENTS_AT_ONCE = 2


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for flag, names in {
        "--trial": list(TRIALS),
        "--part": sorted({part for trial in TRIALS.values() for part in trial.parts}),
        "--agent": sorted({agent for trial in TRIALS.values() for agent in trial.agents}),
    }.items():
        text = f"run only this one, or with the flag repeated, these: {', '.join(names)}"
        parser.add_argument(flag, action="append", choices=names, metavar="NAME", help=text)
    text = "keep bundles, locks and verdicts here; a bundle that is here already is only judged"
    parser.add_argument("--keep", type=Path, metavar="DIR", help=text)
    return parser.parse_args()


def choose(options: argparse.Namespace) -> dict[str, Trial]:
    """Gives the chosen trials, each with only its chosen parts and agents."""
    chosen = {}
    for name, trial in TRIALS.items():
        parts = {it: trial.parts[it] for it in trial.parts if it in (options.part or trial.parts)}
        agents = [it for it in trial.agents if it in (options.agent or trial.agents)]
        # A trial that lacks its corpus has no agents. It stays chosen, so that it can say so.
        if name in (options.trial or TRIALS) and parts and (agents or not options.agent):
            chosen[name] = replace(trial, parts=parts, agents=agents)
    return chosen


def run_agent(part: Part, agent: str, folder: Path) -> list[Result]:
    """An error becomes a result, so that the other agents still run."""
    try:
        return list(part(agent, folder))
    except Exception as error:
        text = str(error) if isinstance(error, Broken) else traceback.format_exc()
        return [Result("every case", Outcome.BROKEN, text.splitlines()[-report.MOST_NOTES :])]


def run_part(title: str, part: Part, agents: list[str], folder: Path) -> Counter[Outcome]:
    print(f"\n== {title}", flush=True)
    started = time.monotonic()
    counts: Counter[Outcome] = Counter()
    with ThreadPoolExecutor(AGENTS_AT_ONCE) as pool:
        jobs = {agent: pool.submit(run_agent, part, agent, folder) for agent in agents}
        for agent, job in jobs.items():
            for result in job.result():
                report.show(agent, result)
                counts[result.outcome] += 1
    print(f"{title} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return counts


def run_trials(trials: dict[str, Trial], folder: Path) -> int:
    if not BINARY.is_file():
        raise Broken(f"there is no {BINARY}: build it, or set ASSAY_DIFF")
    for trial in trials.values():
        trial.install()
    totals = []
    for name, trial in trials.items():
        for part_name, part in trial.parts.items():
            title = f"{name}, {part_name}"
            if counts := run_part(title, part, trial.agents, folder / name):
                totals.append((title, counts, trial.tolerated_alarm_percent))
    if not totals:
        raise Broken("no case fits these options")
    print("\n== totals")
    return max([report.total(*total) for total in totals])


def main() -> int:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return run_trials(choose(options), (options.keep or Path(scratch)).resolve())
    except Broken as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
