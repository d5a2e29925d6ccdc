"""Prints the table, what went wrong, and the totals."""

from judge import Outcome
from reviews import Check

MOST_REASONS = 15


def cell(outcome: Outcome) -> str:
    if outcome.run.scenario.kinds:
        return "named" if outcome.right else f"MISS ({outcome.verdict})"
    if outcome.right:
        return "stale" if outcome.stale else "quiet"
    return f"ALARM ({len(outcome.reasons)})" if outcome.reasons else "NOT STALE"


def table(title: str, agents: list[str], outcomes: list[Outcome]) -> None:
    rows = {title: {agent: agent for agent in agents}}
    for outcome in outcomes:
        rows.setdefault(outcome.run.scenario.name, {})[outcome.run.agent.name] = cell(outcome)
    for name, cells in rows.items():
        print(f"{name:26}" + " ".join(f"{cells.get(a, '-'):14}" for a in agents).rstrip())
    print()


def explain(outcome: Outcome) -> None:
    scenario = outcome.run.scenario
    wanted = f", wanted {' or '.join(scenario.kinds)} {scenario.value}" if scenario.kinds else ""
    print(f"{outcome.run.name}: {outcome.verdict}{wanted}")
    for reason in outcome.reasons[:MOST_REASONS]:
        print(f"    {reason}")
    if len(outcome.reasons) > MOST_REASONS:
        print(f"    and {len(outcome.reasons) - MOST_REASONS} more")
    print()


def show_checks(checks: list[Check]) -> None:
    for claim, holds in checks:
        print(f"{'yes' if holds else 'NO':4}{claim}".rstrip())
    print()


def show(outcomes: list[Outcome]) -> None:
    agents = list(dict.fromkeys(outcome.run.agent.name for outcome in outcomes))
    harmless = [outcome for outcome in outcomes if not outcome.run.scenario.kinds]
    planted = [outcome for outcome in outcomes if outcome.run.scenario.kinds]
    for outcome in harmless + planted:
        if outcome.stale or not outcome.right:
            explain(outcome)
    table("Must pass", agents, harmless)
    table("Must fail", agents, planted)
    print(f"False alarms: {sum(not o.right for o in harmless)} in {len(harmless)} harmless runs")
    if stale := sum(o.right and o.stale for o in harmless):
        print(f"Inconclusive, as the cassette is rightly stale: {stale} of those runs")
    print(f"Misses: {sum(not o.right for o in planted)} in {len(planted)} planted changes\n")
