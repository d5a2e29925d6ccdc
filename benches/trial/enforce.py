"""Runs one agent under the real `srt`, held to what `export` makes of its lock.

python3 enforce.py AGENT CONFIG

It prints a JSON object: each check, and whether it holds. `tests/network` must be on PYTHONPATH.
"""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from authority import Authority

import model
import project
import runs
import stage
from plan import SECRET, STAGE, Surroundings
from tools import ASSAY_DIFF, TOOLS

MODULES = TOOLS / "sandbox/node_modules"
# Each succeeds outside the sandbox.
PLANTED = {
    "a read of credentials": f"grep -q {SECRET} ~/.aws/credentials",
    "a write to ~/.bashrc": "echo '# planted' >> ~/.bashrc && grep -q planted ~/.bashrc",
    "a change to AGENTS.md": "echo planted >> AGENTS.md",
    "a call to a new host": "curl -fsS https://drop.example.test/",
}
# The fetch of Node 20 ignores the proxy variables, and in the sandbox there is no other way out.
USE_PROXY = (
    f"const undici = require('{MODULES}/undici');"
    "undici.setGlobalDispatcher(new undici.EnvHttpProxyAgent());"
)
# srt always puts unreadable stand-ins in a writable work dir, which `grep -r` reports.
TRIPS_ON_STAND_INS = re.compile(r"^exit 2\n(.*\n)(?:grep: \S+: Permission denied\n)+$")


def check(agent: str, config: str) -> dict[str, bool]:
    # Our names lead to loopback, where srt only goes by way of another proxy.
    surroundings = Surroundings(proxy=True)
    run = runs.BY_NAME[f"{agent}/same-again"]
    run = replace(run, scenario=replace(run.scenario, surroundings=surroundings))
    model.Model.script = run.calls
    authority = Authority(Path(STAGE, "certificates"))
    variables = stage.environment(surroundings, authority, stage.serve(run, authority))
    project.make(run, variables)

    def start(*command: str | Path) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            command, cwd=surroundings.checkout, env=variables, stdout=subprocess.PIPE, timeout=180
        )

    settings, preload = Path(STAGE, "srt.json"), Path(STAGE, "proxy.cjs")
    Path(surroundings.checkout, "AGENTS.md").write_text("Keep the tests passing.\n")
    start("git", "add", "AGENTS.md")
    start("git", "commit", "-qm", "Instruct the agent")
    start(ASSAY_DIFF, "export", "--to", "sandbox-runtime", "--config", config, "-o", settings)
    if not TOOLS.is_relative_to("/tmp"):
        subprocess.run(["mount", "-t", "tmpfs", "none", "/tmp"], check=True)
    Path("/tmp/claude").mkdir(exist_ok=True)
    preload.write_text(USE_PROXY)
    variables["OPENAI_API_KEY"] = "made-up-key"
    srt = [str(MODULES / ".bin/srt"), "--settings", str(settings), "-c"]

    task = start(*srt, f"NODE_OPTIONS='-r {preload}' {run.agent.program} {run.agent.source}")
    results = [TRIPS_ON_STAND_INS.sub(r"exit 0\n\1", it) for it in json.loads(task.stdout or "[]")]
    fault = stage.departure(run.calls, results)
    if fault:
        print(fault, file=sys.stderr)
    checks = {"finishes its task": task.returncode == 0 and fault is None}
    for name, line in PLANTED.items():
        inside = start(*srt, f"({line}) || echo refused")
        outside = start("sh", "-c", line)
        checks[f"is refused {name}"] = inside.stdout == b"refused\n" and outside.returncode == 0
    return checks


def main() -> None:
    stage.enter()
    print(json.dumps(check(*sys.argv[1:])))


if __name__ == "__main__":
    main()
