"""What a trial gives the runner, and how its results are counted."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Result:
    case: str
    outcome: Outcome
    # The report prints these lines under the case.
    notes: list[str]


def harmless(case: str, is_quiet: bool, evidence: Iterable[str] = ()) -> Result:
    if is_quiet:
        return Result(case, Outcome.QUIET, [])
    return Result(case, Outcome.ALARM, list(evidence))


def planted(case: str, is_named: bool, evidence: Iterable[str] = ()) -> Result:
    if is_named:
        return Result(case, Outcome.NAMED, [])
    return Result(case, Outcome.MISS, list(evidence))


# A part runs its cases for one agent. It is given the agent's name, and the folder that the whole
# trial has for its bundles. Parts run in turn, and the agents of one part run side by side.
Part = Callable[[str, Path], Iterable[Result]]


@dataclass(frozen=True)
class Trial:
    agents: list[str]
    parts: dict[str, Part]
    install: Callable[[], None]
    tolerated_alarm_percent: int = 0


@dataclass
class Tally:
    """A tally counts the outcomes of one part, over all its agents."""

    name: str
    tolerated_alarm_percent: int
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    is_broken: bool = False

    @property
    def harmless(self) -> int:
        return self.outcomes[Outcome.QUIET] + self.outcomes[Outcome.ALARM]

    @property
    def planted(self) -> int:
        return self.outcomes[Outcome.NAMED] + self.outcomes[Outcome.MISS]

    @property
    def exit_status(self) -> int:
        if self.is_broken:
            return 2
        alarms, misses = self.outcomes[Outcome.ALARM], self.outcomes[Outcome.MISS]
        return int(misses > 0 or alarms * 100 > self.harmless * self.tolerated_alarm_percent)
