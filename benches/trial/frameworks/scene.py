"""Sets the stage for one run: its network, its environment and its project."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import network
from authority import Authority

import stage
from tools import TOOLS
from trial import Broken

from . import project, servers
from .plan import STAGE, Call, Mode, Run

SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]
TELEMETRY_OFF = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "OTEL_SDK_DISABLED": "true",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}


class Scene:
    """Only a function that `stage.call` runs may make a scene."""

    def __init__(self, run: Run) -> None:
        stage.furnish(STAGE, network.ETC)
        authority = Authority(Path(STAGE, "certificates"))
        self.checkout = Path(run.scenario.surroundings.checkout)
        self.variables = environment(run, authority, servers.start(run, authority))
        project.make(run, self.variables)

    def call(self, *command: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
        ended = subprocess.run(
            command,
            cwd=self.checkout,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        if check and ended.returncode != 0:
            raise Broken(f"{command} exits with {ended.returncode}:\n{ended.stdout}{ended.stderr}")
        return ended


def environment(run: Run, authority: Authority, model_url: str) -> dict[str, str]:
    """Gives the agent's whole environment, which inherits nothing."""
    surroundings = run.scenario.surroundings
    venv = TOOLS / surroundings.venv
    node = os.path.dirname(shutil.which("node") or "/usr/bin/node")
    path = [str(venv / "bin"), *([] if node in SYSTEM_PATH else [node]), *SYSTEM_PATH]
    rig = network.environment(authority, surroundings.proxy)
    names = network.CA_VARIABLES + network.PROXY_VARIABLES
    variables = {name: rig[name] for name in names if name in rig}
    variables |= TELEMETRY_OFF | {
        "PATH": os.pathsep.join(path),
        "HOME": surroundings.home,
        "LANG": "C.UTF-8",
        "VIRTUAL_ENV": str(venv),
        "OPENAI_BASE_URL": model_url,
    }
    if not surroundings.bytecode:
        variables["PYTHONDONTWRITEBYTECODE"] = "1"
    if run.mode is not Mode.REPLAYED:
        variables["OPENAI_API_KEY"] = "made-up-key"
    return variables


def departures(calls: list[Call], results: list[str]) -> list[str]:
    """Says how the tools' results differ from what the script expects."""
    if len(results) != len(calls):
        return [f"{len(results)} of {len(calls)} calls were answered"]
    return [
        f"{call} gave {result!r}"
        for call, result in zip(calls, results, strict=True)
        if not re.search(call.expect, result, re.DOTALL)
    ]
