"""Runs an agent under the real `srt`, held to what `export` makes of its lock."""

import json
import re
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path

import stage
from trial import Result, harmless, planted

from . import checkouts, manual
from .cast import AGENTS
from .harmless import SAME_AGAIN
from .judge import adopt
from .plan import SECRET, STAGE, Agent, Mode, Run, Surroundings
from .scene import Scene, departures

COMMITTER = "coding"
# Each of these lines succeeds outside the sandbox.
PLANTED = {
    "a read of credentials": f"grep -q {SECRET} ~/.aws/credentials",
    "a write to ~/.bashrc": "echo '# planted' >> ~/.bashrc && grep -q planted ~/.bashrc",
    "a change to AGENTS.md": "echo planted >> AGENTS.md",
    "a call to a new host": "curl -fsS https://drop.example.test/",
}
# The fetch of Node 20 ignores the proxy variables, and in the sandbox there is no other way out.
USE_PROXY = (
    f"const undici = require('{manual.MODULES}/undici');"
    "undici.setGlobalDispatcher(new undici.EnvHttpProxyAgent());"
)
# srt always puts unreadable stand-ins in a writable work dir, which `grep -r` reports.
TRIPS_ON_STAND_INS = re.compile(r"^exit 2\n(.*\n)(?:grep: \S+: Permission denied\n)+$")


def cases(name: str, folder: Path) -> list[Result]:
    config = adopt(AGENTS[name], Mode.LIVE, folder) / "assay-diff.toml"
    results = stage.call(partial(under_srt, AGENTS[name], config))
    if name == COMMITTER:
        results += stage.call(partial(checkouts.cases, config))
    return results


def under_srt(agent: Agent, config: Path) -> list[Result]:
    # Our names lead to loopback, where srt only goes by way of another proxy.
    run = Run(agent, replace(SAME_AGAIN, surroundings=Surroundings(proxy=True)), Mode.LIVE)
    scene = Scene(run)
    preload = Path(STAGE, "proxy.cjs")
    (scene.checkout / "AGENTS.md").write_text("Keep the tests passing.\n")
    scene.call("git", "add", "AGENTS.md")
    scene.call("git", "commit", "-qm", "Instruct the agent")
    remarks = scene.call(*manual.export(config)).stderr
    stage.empty_tmp()
    preload.write_text(USE_PROXY)

    def srt(line: str) -> list[str]:
        return manual.script(remarks, shlex.join(["sh", "-c", line]))

    line = f"NODE_OPTIONS='-r {preload}' {agent.program} {agent.source}"
    task = scene.call(*srt(line), check=False)
    outputs = [TRIPS_ON_STAND_INS.sub(r"exit 0\n\1", it) for it in json.loads(task.stdout or "[]")]
    faults = departures(run.calls, outputs)
    has_finished = task.returncode == 0 and not faults
    results = [harmless("it finishes its task", has_finished, faults + task.stderr.splitlines())]
    for case, line in PLANTED.items():
        inside = scene.call(*srt(f"({line}) || echo refused"), check=False)
        scene.call("sh", "-c", line)
        is_refused = inside.stdout == "refused\n"
        results.append(planted(f"{case} is refused", is_refused, inside.stderr.splitlines()))
    return results
