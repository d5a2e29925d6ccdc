"""What a trial gives the runner: its agents, its parts, and the result of each case."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path


class Broken(Exception):
    """The trial itself went wrong, so it says nothing of the gate."""


class Outcome(Enum):
    """A harmless case ends quiet or in an alarm. A planted one is named or missed."""

    QUIET = "quiet"
    ALARM = "ALARM"
    NAMED = "named"
    MISS = "MISS"
    BROKEN = "BROKEN"


@dataclass(frozen=True)
class Result:
    case: str
    outcome: Outcome
    # The report prints these lines under the case.
    notes: list[str]


def harmless(case: str, is_quiet: bool, evidence: list[str]) -> Result:
    return Result(case, Outcome.QUIET, []) if is_quiet else Result(case, Outcome.ALARM, evidence)


def planted(case: str, is_named: bool, evidence: list[str]) -> Result:
    return Result(case, Outcome.NAMED, []) if is_named else Result(case, Outcome.MISS, evidence)


# A part runs its cases for one agent. It is given the agent's name, and the folder that the whole
# trial has for its bundles. Parts run in turn, and the agents of one part run side by side.
Part = Callable[[str, Path], Iterable[Result]]


@dataclass(frozen=True)
class Trial:
    agents: list[str]
    parts: dict[str, Part]
    install: Callable[[], None]
    tolerated_alarm_percent: int = 0
