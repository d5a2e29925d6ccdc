"""Four coding agents, run without root, with a scripted model. They keep no bundles."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import network
from place import NODE_MODULES

import stage
from trial import Broken, Result, Trial

from . import cases
from .bench import USER_ID
from .setups import SETUPS, Setup

Cases = Callable[[Setup, Path], Iterator[Result]]
# Codex refuses a home in /tmp, and agents read the instructions of any repository above them.
STAGE = Path("/var/tmp")
USERS = f"root:x:0:0::/root:/bin/sh\nci:x:{USER_ID}:{USER_ID}::/nonexistent:/bin/bash\n"


def run_on_stage(part: Cases, agent: str) -> list[Result]:
    stage.furnish(STAGE, network.ETC | {"passwd": USERS})
    stage.empty_tmp()
    return list(part(SETUPS[agent], STAGE / "trial"))


def run(part: Cases, agent: str, _folder: Path) -> list[Result]:
    return stage.call(partial(run_on_stage, part, agent))


def require_agents() -> None:
    if not NODE_MODULES.is_dir():
        raise Broken(f"there is no {NODE_MODULES}: `.ci/trials` installs the coding agents")


TRIAL = Trial(
    agents=list(SETUPS),
    parts={it.__name__: partial(run, it) for it in [cases.live, cases.replayed, cases.guarded]},
    install=require_agents,
)
