"""The field trial: counts the gate's false alarms and misses on four real agents.

It runs them against a scripted model, then in a sandbox that their locks were exported to, and
then under cassettes with no model.

ASSAY_DIFF names the binary, and TRIAL_TOOLS the folder where the frameworks are installed.
Exit status: 1 for a false alarm, a miss or a report that falls short; 2 if the trial went wrong.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import judge
import report
import reviews
import runs
import tools
from cast import AGENTS
from harmless import BASES
from plan import Mode, Run

PARALLEL = 2
MODES = [Mode.LIVE.value, Mode.REPLAYED.value]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--agent", choices=[agent.name for agent in AGENTS], help="only this one")
    parser.add_argument("--model", choices=MODES, help="only in this way")
    folder = parser.add_mutually_exclusive_group()
    folder.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep bundles, configs, locks and verdicts here"
    )
    folder.add_argument(
        "--judge", type=Path, metavar="DIR", help="only adopt and judge what --keep left here"
    )
    return parser.parse_args()


def on_stage(script: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, tools.HERE / script, *arguments],
        env={**os.environ, "PYTHONPATH": str(tools.REPOSITORY / "tests/network")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def record(folder: Path, run: Run) -> bool:
    bundle = judge.bundle(folder, run)
    bundle.parent.mkdir(parents=True, exist_ok=True)
    done = on_stage("stage.py", run.name, run.mode.value, bundle)
    if done.returncode != 0:
        # So that --judge cannot take it for a good run.
        bundle.unlink(missing_ok=True)
        print(f"{run.name} went wrong:\n{done.stdout}{done.stderr}", file=sys.stderr)
    return done.returncode == 0


def record_all(folder: Path, chosen: list[Run]) -> None:
    started = time.monotonic()
    with ThreadPoolExecutor(PARALLEL) as pool:
        failures = list(pool.map(partial(record, folder), chosen)).count(False)
    if failures:
        raise judge.Broken(f"{failures} of {len(chosen)} runs went wrong")
    print(f"recorded {len(chosen)} runs in {time.monotonic() - started:.0f} s", file=sys.stderr)


def record_cassettes(folder: Path, chosen: list[Run]) -> None:
    """One for each agent. The replay of the same run then replaces its bundle."""
    firsts = [run for run in chosen if run.scenario == BASES[0]]
    record_all(folder, [replace(run, mode=Mode.RECORDING) for run in firsts])


def enforce(folder: Path, run: Run) -> list[tuple[str, bool]]:
    done = on_stage("enforce.py", run.agent.name, judge.config(folder, run))
    checks: dict[str, bool] = json.loads(done.stdout or '{"starts": false}')
    if not all(checks.values()):
        print(done.stderr, file=sys.stderr)
    return [(f"under srt, {run.agent.name} {name}", holds) for name, holds in checks.items()]


def trial(folder: Path, mode: Mode, options: argparse.Namespace) -> bool:
    """Prints the results of one mode, and returns whether all are right."""
    print(f"== The model is {mode.value}\n", flush=True)
    chosen = [replace(r, mode=mode) for r in runs.ALL if options.agent in (None, r.agent.name)]
    if not options.judge:
        if mode is Mode.REPLAYED:
            record_cassettes(folder, chosen)
        record_all(folder, chosen)
    outcomes = judge.judge(folder, chosen)
    checks = list(reviews.check(folder, chosen))
    if mode is Mode.LIVE and not options.judge:
        firsts = [run for run in chosen if run.scenario == BASES[0]]
        with ThreadPoolExecutor(PARALLEL) as pool:
            checks += [c for each in pool.map(partial(enforce, folder), firsts) for c in each]
    report.show_checks(checks)
    report.show(outcomes)
    return all(outcome.right for outcome in outcomes) and all(holds for _, holds in checks)


def main() -> int:
    options = parse_options()
    modes = [options.model] if options.model else MODES
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.judge or options.keep or Path(scratch)).resolve()
        try:
            if not tools.ASSAY_DIFF.is_file():
                raise judge.Broken(f"no {tools.ASSAY_DIFF}: build it, or set ASSAY_DIFF")
            if not options.judge:
                tools.install()
            right = [trial(folder / mode, Mode(mode), options) for mode in modes]
        except (judge.Broken, subprocess.SubprocessError) as error:
            print(f"the trial is broken: {error}", file=sys.stderr)
            return 2
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
