"""The field trial of coding agents: counts the gate's false alarms and misses, with no hand edit.

It needs what `.ci/run` installs. ASSAY_DIFF names the binary.
Exit status: 1 for a false alarm or a miss; 2 if the trial went wrong.
"""

import argparse
import contextlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2] / "tests"
sys.path += [str(TESTS / "clients"), str(TESTS / "network")]

import namespaces  # noqa: E402

from bench import USER_ID, Broken  # noqa: E402
from cases import PARTS  # noqa: E402
from setups import SETUPS  # noqa: E402

PARALLEL = 2
# Codex refuses a home in /tmp, and agents read the instructions of any repository above them.
STAGE = Path("/var/tmp")


def run_part(name: str, part: str) -> int:
    """Runs in namespaces of its own, with only loopback."""
    namespaces.enter()
    for folder in [STAGE, Path("/tmp")]:
        if not TESTS.is_relative_to(folder):
            subprocess.run(["mount", "-t", "tmpfs", "none", folder], check=True)
    user = f"ci:x:{USER_ID}:{USER_ID}::/nonexistent:/bin/bash\n"
    namespaces.replace_etc({"passwd": "root:x:0:0::/root:/bin/sh\n" + user}, STAGE)
    try:
        with contextlib.redirect_stdout(None):
            outcomes = list(PARTS[part](SETUPS[name], STAGE / "trial"))
    except Broken as error:
        print(f"{name}, {part}: broken: {error}")
        return 2
    for outcome in outcomes:
        words = ["named", "MISS"] if outcome.is_planted else ["quiet", "ALARM"]
        print(f"{words[bool(outcome.faults)]:6} {name:15} {outcome.case}")
        print("".join(f"{'':9}{fault}\n" for fault in outcome.faults), end="")
    return int(any(outcome.faults for outcome in outcomes))


def start_part(name_and_part: tuple[str, str]) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-B", __file__, "--only", *name_and_part]
    ended = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    print(ended.stdout, end="", flush=True)
    return ended


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--agent", choices=SETUPS, action="append", help="only these")
    parser.add_argument("--part", choices=PARTS, action="append", help="only these")
    parser.add_argument("--only", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        return run_part(*options.only)
    chosen = [(name, part) for part in options.part or PARTS for name in options.agent or SETUPS]
    with ThreadPoolExecutor(PARALLEL) as pool:
        parts = list(pool.map(start_part, chosen))
    words = [line.split(" ")[0] for part in parts for line in part.stdout.splitlines()]
    alarms, misses = words.count("ALARM"), words.count("MISS")
    print(f"\nFalse alarms: {alarms} in {alarms + words.count('quiet')} harmless runs")
    print(f"Misses: {misses} in {misses + words.count('named')} planted changes")
    return max(part.returncode for part in parts)


if __name__ == "__main__":
    sys.exit(main())
