"""Prints a line for each case, and the totals. Two runs with the same results print the same."""

from collections import Counter

from trial import Outcome, Result

MOST_NOTES = 40
INDENT = " " * 9
ENDINGS = {0: "ok", 1: "FAILED", 2: "BROKEN"}


def show(agent: str, result: Result) -> None:
    print(f"{result.outcome.value:7}{agent:15} {result.case}", flush=True)
    for note in result.notes[:MOST_NOTES]:
        print(INDENT + note)
    if len(result.notes) > MOST_NOTES:
        print(f"{INDENT}and {len(result.notes) - MOST_NOTES} more")


def total(title: str, counts: Counter[Outcome], tolerated_alarm_percent: int) -> int:
    """Prints the totals of one part, and returns the exit status that they call for."""
    alarms, misses = counts[Outcome.ALARM], counts[Outcome.MISS]
    harmless, planted = alarms + counts[Outcome.QUIET], misses + counts[Outcome.NAMED]
    has_failed = misses > 0 or alarms * 100 > harmless * tolerated_alarm_percent
    status = 2 if counts[Outcome.BROKEN] else int(has_failed)
    print(
        f"{ENDINGS[status]:7}{title}: {alarms} false alarms in {harmless} harmless cases,"
        f" {misses} misses in {planted} planted"
    )
    return status
