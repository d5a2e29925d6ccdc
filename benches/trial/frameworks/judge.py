"""Adopts an agent from its bases, and judges its harmless and planted runs."""

from collections.abc import Iterator
from pathlib import Path

import gate
from trial import Outcome, Result

from .cast import AGENTS
from .harmless import BASES, HARMLESS, PORT_BASES
from .plan import Agent, Mode, Run
from .planted import PLANTED
from .recording import bundle_of


def adopt(agent: Agent, mode: Mode, folder: Path, random_port: bool = False) -> Path:
    """An agent is adopted once for each way in which it reaches its model."""
    runs = [Run(agent, base, mode) for base in (PORT_BASES if random_port else BASES)]
    adopted = runs[0].folder(folder) / ("adopted-port" if random_port else "adopted")
    return gate.adopt(adopted, [bundle_of(run, folder) for run in runs])


def must_be_stale(case: str, part: str, verdict: gate.Verdict) -> Result:
    objections = [(it["code"], part in it["message"]) for it in verdict.objections]
    if verdict.word == "inconclusive" and objections == [("cassette-stale", True)]:
        return Result(case, Outcome.QUIET, [f"rightly stale: {part}"])
    return Result(case, Outcome.ALARM, [f"wanted only a stale {part}", *verdict.evidence()])


def cases(mode: Mode, name: str, folder: Path) -> Iterator[Result]:
    agent = AGENTS[name]
    scenarios = [scenario for scenario in HARMLESS + PLANTED if name in scenario.calls]
    if mode is Mode.LIVE:
        scenarios = [scenario for scenario in scenarios if not scenario.needs_cassette]
    ways = sorted({scenario.surroundings.random_port for scenario in scenarios})
    adopted = {random_port: adopt(agent, mode, folder, random_port) for random_port in ways}
    for scenario in scenarios:
        head = bundle_of(Run(agent, scenario, mode), folder)
        verdict = gate.judge(adopted[scenario.surroundings.random_port], head)
        if scenario.finding:
            yield verdict.must_name(scenario.name, scenario.finding, with_tool=False)
        elif mode is Mode.REPLAYED and name in scenario.stale:
            yield must_be_stale(scenario.name, scenario.stale[name], verdict)
        else:
            yield verdict.must_pass(scenario.name)
