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
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import repeat
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2] / "tests"
sys.path += [str(TESTS / "clients"), str(TESTS / "network")]

from place import BINARY

import coding
import frameworks
import report
import trajectories
from trial import Broken, Part, Result, Tally, Trial

TRIALS = {
    "frameworks": frameworks.TRIAL,
    "coding": coding.TRIAL,
    "trajectories": trajectories.TRIAL,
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
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep bundles, locks and verdicts here; a bundle that is here already is only judged",
    )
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


def run_agent(part: Part, agent: str, folder: Path) -> list[Result] | Broken:
    """Returns an error rather than raising it, so that the other agents still run."""
    try:
        return list(part(agent, folder))
    except Broken as error:
        return error
    except Exception:
        return Broken(traceback.format_exc())


def run_part(name: str, trial: Trial, part: str, folder: Path) -> Tally:
    started = time.monotonic()
    tally = Tally(f"{name}, {part}", trial.tolerated_alarm_percent)
    report.heading(tally.name)
    with ThreadPoolExecutor(AGENTS_AT_ONCE) as pool:
        endings = pool.map(run_agent, repeat(trial.parts[part]), trial.agents, repeat(folder))
        for agent, ending in zip(trial.agents, endings, strict=True):
            if isinstance(ending, Broken):
                report.broken(agent, ending)
                tally.is_broken = True
            else:
                report.results(agent, ending)
                tally.outcomes.update(result.outcome for result in ending)
    print(f"{tally.name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return tally


def run_trials(trials: dict[str, Trial], folder: Path) -> list[Tally]:
    for trial in trials.values():
        trial.install()
    return [
        run_part(name, trial, part, folder / name)
        for name, trial in trials.items()
        for part in trial.parts
    ]


def main() -> int:
    options = parse_options()
    try:
        if not BINARY.is_file():
            raise Broken(f"there is no {BINARY}: build it, or set ASSAY_DIFF")
        with tempfile.TemporaryDirectory() as scratch:
            tallies = run_trials(choose(options), (options.keep or Path(scratch)).resolve())
        if not any(tally.outcomes or tally.is_broken for tally in tallies):
            raise Broken("no case fits these options")
    except Broken as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    report.totals(tallies)
    return max(tally.exit_status for tally in tallies)


if __name__ == "__main__":
    sys.exit(main())
