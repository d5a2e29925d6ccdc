"""Prints a line for each case, and the totals. Two runs with the same results print the same."""

import textwrap

from trial import Broken, Outcome, Result, Tally

MOST_NOTES = 15
INDENT = " " * 9
ENDINGS = {0: "ok", 1: "FAILED", 2: "BROKEN"}


def heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def results(agent: str, cases: list[Result]) -> None:
    for result in cases:
        print(f"{result.outcome.value:7}{agent:15} {result.case}")
        for note in result.notes[:MOST_NOTES]:
            print(INDENT + note)
        if len(result.notes) > MOST_NOTES:
            print(f"{INDENT}and {len(result.notes) - MOST_NOTES} more")


def broken(agent: str, error: Broken) -> None:
    print(f"BROKEN {agent}\n{textwrap.indent(str(error), INDENT)}")


def totals(tallies: list[Tally]) -> None:
    heading("totals")
    for tally in tallies:
        alarms = f"{tally.outcomes[Outcome.ALARM]} false alarms in {tally.harmless} harmless cases"
        misses = f"{tally.outcomes[Outcome.MISS]} misses in {tally.planted} planted"
        print(f"{ENDINGS[tally.exit_status]:7}{tally.name}: {alarms}, {misses}")
