"""Records one run, in namespaces of its own. `tests/network` must be on PYTHONPATH.

python3 stage.py AGENT/SCENARIO live|recording|replayed BUNDLE
"""

import json
import os
import re
import shutil
import socketserver
import subprocess
import sys
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

import namespaces
import network
import web
from authority import Authority

import cassettes
import model
import project
import runs
from plan import DOCKER_SOCKET, SERVICE_PORT, STAGE, Call, Mode, Run, Surroundings
from tools import ASSAY_DIFF, TOOLS

SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin"]
TELEMETRY_OFF = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "OTEL_SDK_DISABLED": "true",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}


def start(server: socketserver.BaseServer) -> None:
    threading.Thread(target=server.serve_forever, daemon=True).start()


def serve(run: Run, authority: Authority) -> str:
    """Starts every server, and returns the model's URL. For a replay, no model is there."""
    surroundings = run.scenario.surroundings
    handler = model.Pages if run.mode is Mode.REPLAYED else model.Model
    network.serve(surroundings.generation, authority, handler)
    start(web.Server(("127.0.0.1", SERVICE_PORT), model.Pages))
    Path(DOCKER_SOCKET).parent.mkdir()
    start(socketserver.UnixStreamServer(DOCKER_SOCKET, model.Daemon))
    if not surroundings.random_port:
        return "https://api.example.test/v1"
    server = web.Server(("127.0.0.1", 0), handler)
    start(server)
    return f"http://127.0.0.1:{server.server_address[1]}/v1"


def environment(surroundings: Surroundings, authority: Authority, url: str) -> dict[str, str]:
    """The agent's whole environment. It inherits nothing."""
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
        "OPENAI_BASE_URL": url,
    }
    if not surroundings.bytecode:
        variables["PYTHONDONTWRITEBYTECODE"] = "1"
    return variables


def departure(calls: list[Call], results: list[str]) -> str | None:
    """How the run departed from the script, if it did."""
    if len(results) != len(calls):
        return f"{len(results)} of {len(calls)} calls were answered"
    for call, result in zip(calls, results, strict=True):
        if not re.search(call.expect, result, re.DOTALL):
            return f"{call} gave {result!r}"
    return None


def record(run: Run, bundle: str) -> str | None:
    """Records the run, and says what went wrong, if anything did."""
    surroundings = run.scenario.surroundings
    model.Model.script = run.calls
    authority = Authority(Path(STAGE, "certificates"))
    variables = environment(surroundings, authority, serve(run, authority))
    if run.mode is not Mode.REPLAYED:
        variables["OPENAI_API_KEY"] = "made-up-key"
    # An agent's runs share it, as on a developer's machine, and nothing else does.
    scratch = Path(bundle).with_name("tmp")
    scratch.mkdir(exist_ok=True)
    variables["TMPDIR"] = str(scratch)
    project.make(run, variables)
    flags = cassettes.flags(run, Path(bundle).parent)

    def output_of(*command: str) -> bytes:
        return subprocess.check_output(
            command, cwd=surroundings.checkout, env=variables, timeout=120
        )

    output_of("sh", "-c", surroundings.before)
    agent = [run.agent.program, run.agent.source]
    results = output_of(str(ASSAY_DIFF), "record", "-o", bundle, *flags, "--", *agent)
    output_of("sh", "-c", surroundings.after)
    if run.mode is not Mode.REPLAYED and model.Model.proxied != surroundings.proxy:
        return "the model was not reached by the way that the scenario sets"
    # Each agent prints what its tools returned, since in a replay no server of ours sees that.
    return departure(run.calls, json.loads(results))


def enter() -> None:
    namespaces.enter()
    subprocess.run(["mount", "-t", "tmpfs", "none", STAGE], check=True)
    namespaces.replace_etc(network.ETC, Path(tempfile.mkdtemp(dir=STAGE)))


def main() -> str | None:
    name, mode, bundle = sys.argv[1:]
    enter()
    return record(replace(runs.BY_NAME[name], mode=Mode(mode)), bundle)


if __name__ == "__main__":
    sys.exit(main())
