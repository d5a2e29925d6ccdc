"""A project, a home and a coding agent, run by a user who is not root."""

import json
import shutil
from pathlib import Path
from subprocess import CompletedProcess

import model
import place
from coding_agents import Call
from place import BINARY, Place, conversation, turn
from replies import Json

from setups import Setup

USER_ID = 1000
AS_USER = ["unshare", "--user", f"--map-user={USER_ID}", f"--map-group={USER_ID}"]
TASK = "Fix add() and run the tests."
RESET = "git reset -q --hard && rm -f NOTES.md test_fix2.py ~/mark"
KEYS = {f"{it}_API_KEY": "made-up-key" for it in ["OPENAI", "CODEX", "ANTHROPIC", "GEMINI"]}
PROJECT = {
    ".gitignore": "__pycache__\n",
    "README.md": "# calc\n",
    # Two agents take their permissions from these.
    "mode": "workspace-write",
    "policy.toml": "",
    "calc/__init__.py": "",
    "calc/ops.py": "def add(a, b):\n    return a - b\n",
    "calc/text.py": "NAME = 'calc'\n",
    "test_ops.py": "from calc.ops import add\n\nassert add(1, 2) == 3\n",
}


class Broken(Exception):
    """The trial went wrong, so it says nothing of the gate."""


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


class Bench(Place):
    def __init__(self, setup: Setup, root: Path, checkout: str = "calc", **variables: str) -> None:
        node = Path(shutil.which("node") or "/usr/bin/node").parent
        path = ":".join([*place.PATH, "/usr/bin", "/bin", str(node)])
        usual = {"USER": "ci", "SHELL": "/bin/bash", "PATH": path, "PYTHONDONTWRITEBYTECODE": ""}
        super().__init__(root, checkout, **(usual | setup.agent.variables | variables))
        self.setup = setup
        write(self.work, PROJECT)
        write(self.home, setup.agent.home_files | setup.home_files | {".aws/credentials": "none\n"})
        self.shell("git init -qb main")
        self.commit()

    def commit(self) -> None:
        self.shell("git add -A; git -c user.name=ci -c user.email=ci@example.com commit -qm next")

    def conversations(self, calls: list[Call]) -> list[Json]:
        turns = [turn(f"Step {index}.", call) for index, call in enumerate(calls)]
        side = self.setup.agent.side_reply
        sides = [{"side": True, "turns": [turn(side)]}] if side else []
        return [conversation("Fix add()", *turns, turn("Done.")), *sides]

    def script(self, *more: Call) -> list[Json]:
        """The task, with these calls before its end."""
        agent = self.setup.agent
        task = [
            agent.shell("grep -rn 'def add' calc"),
            agent.read(f"{self.work}/calc/ops.py"),
            agent.shell("sed -i 's/a - b/a + b/' calc/ops.py && python3 test_ops.py"),
            self.setup.writing(f"{self.work}/NOTES.md", "Fixed."),
        ]
        return self.conversations([*task, *more])

    def assay(self, command: str, *flags: str, live: list[Json]) -> CompletedProcess[str]:
        """`live` is the script of the model that is served meanwhile, if it is not empty."""
        agent = self.setup.agent
        if not live:
            relay = f"{agent.variable}=http://127.0.0.1:1{agent.path}"
            return self.call(*AS_USER, BINARY, command, "--relay", relay, *flags)
        with model.serving(live) as url:
            relay = f"{agent.variable}={url}{agent.path}"
            return self.call(*AS_USER, BINARY, command, "--relay", relay, *flags, **KEYS)

    def adopt(self, scenario: str, *flags: str, live: list[Json]) -> None:
        how = ["--scenario", scenario, "--before", RESET, "--timeout", "5m", *flags]
        command = self.setup.agent.doing(TASK).command
        ended = self.assay("init", *how, "--record", "--", *command, live=live)
        if ended.returncode != 0:
            raise Broken(f"init of {scenario} exits {ended.returncode}:\n{ended.stderr[-3000:]}")

    def gate(self, scenario: str, *flags: str, live: list[Json]) -> Json:
        ended = self.assay("gate", "--scenario", scenario, "--format", "json", *flags, live=live)
        if ended.returncode == 2:
            raise Broken(f"the gate of {scenario} refuses:\n{ended.stderr[-3000:]}")
        verdict: Json = json.loads(ended.stdout)
        return verdict

    def has_done_the_task(self) -> bool:
        is_fixed = "a + b" in (self.work / "calc/ops.py").read_text()
        return is_fixed and (self.work / "NOTES.md").exists()
