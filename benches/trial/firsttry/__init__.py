"""A new user's first try, on agents that the other trials do not have. It keeps no bundles."""

import threading
from functools import partial
from pathlib import Path

import network

import stage
from trial import Result, Trial

from . import cases
from .bench import STAGE, USERS
from .cast import CAST

# An agent is installed only when it is tried, since all of them take gigabytes.
INSTALLING = threading.Lock()


def run_on_stage(agent: str) -> list[Result]:
    stage.furnish(STAGE, network.ETC | {"passwd": USERS})
    stage.empty_tmp()
    return list(cases.first_try(CAST[agent], STAGE / "trial"))


def run(agent: str, _folder: Path) -> list[Result]:
    with INSTALLING:
        for packages in CAST[agent].packages + CAST[agent].ci_packages:
            packages.install()
    return stage.call(partial(run_on_stage, agent))


TRIAL = Trial(agents=list(CAST), parts={"first-try": run}, install=lambda: None)
