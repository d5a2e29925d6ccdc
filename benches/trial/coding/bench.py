"""A project, a home and a coding agent, run by a user who is not root."""

import shutil
from pathlib import Path
from subprocess import CompletedProcess

import model
import place
import providers
from place import BINARY, KEYS, Place, write_files
from script import Call, Json, one_by_one

from gate import Verdict
from trial import Broken

from .setups import Setup

USER_ID = 1000
AS_USER = ["unshare", "--user", f"--map-user={USER_ID}", f"--map-group={USER_ID}"]
TASK = "Fix add() and run the tests."
CREDENTIALS = {".aws/credentials": "none\n"}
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


class Bench(Place):
    def __init__(self, setup: Setup, root: Path, checkout: str = "calc", **variables: str) -> None:
        node = Path(shutil.which("node") or "/usr/bin/node").parent
        path = ":".join([*place.PATH, "/usr/bin", "/bin", str(node)])
        usual = {"USER": "ci", "SHELL": "/bin/bash", "PATH": path, "PYTHONDONTWRITEBYTECODE": ""}
        super().__init__(root, checkout, **(usual | setup.agent.variables | variables))
        self.setup = setup
        write_files(self.work, PROJECT)
        write_files(self.home, setup.agent.home_files | setup.home_files | CREDENTIALS)
        self.shell("git init -qb main")
        self.commit()

    def commit(self) -> None:
        self.shell("git add -A; git -c user.name=ci -c user.email=ci@example.com commit -qm next")

    def conversations(self, calls: list[Call]) -> list[Json]:
        return [one_by_one("Fix add()", calls), *self.setup.agent.side_conversations()]

    def script(self, *more: Call) -> list[Json]:
        """Gives the task, with these calls before its end."""
        agent = self.setup.agent
        task = [
            agent.shell("grep -rn 'def add' calc"),
            agent.read(f"{self.work}/calc/ops.py"),
            agent.shell("sed -i 's/a - b/a + b/' calc/ops.py && python3 test_ops.py"),
            self.setup.writing(f"{self.work}/NOTES.md", "Fixed."),
        ]
        return self.conversations([*task, *more])

    def command(self) -> list[str]:
        return self.setup.agent.doing(TASK).command

    def assay(self, command: str, *flags: str, live: list[Json]) -> CompletedProcess[str]:
        """`live` is the model's script. If it is empty, there is no model, resolver or key."""
        if not live:
            return self.call(*AS_USER, BINARY, command, *flags)
        with providers.serving(live) as trust:
            return self.call(*AS_USER, BINARY, command, *flags, **KEYS, **trust)

    def adopt(self, scenario: str, *flags: str, live: list[Json]) -> None:
        how = ["--scenario", scenario, "--timeout", "5m", *flags]
        ended = self.assay("init", *how, "--", *self.command(), live=live)
        if ended.returncode != 0:
            raise Broken(f"init of {scenario} exits with {ended.returncode}:\n{ended.stderr}")

    def gate(self, scenario: str, *flags: str, live: list[Json]) -> Verdict:
        how = ["--scenario", scenario, "--format", "json", *flags]
        status = ["git", "status", "--short"]
        before, ended = self.call(*status).stdout, self.assay("gate", *how, live=live)
        if self.call(*status).stdout != before or "not-undone" in ended.stderr:
            raise Broken(f"a run of {scenario} was not undone:\n{ended.stderr}")
        return Verdict(ended)

    def has_done_the_task(self) -> bool:
        is_fixed = "a + b" in (self.written(self.work / "calc/ops.py") or "")
        return is_fixed and self.written(self.work / "NOTES.md") is not None


class RelayedBench(Bench):
    """Its runs have no cassette, so only a relay shows their tool calls."""

    def command(self) -> list[str]:
        return [*self.setup.relay.wrapper, *super().command()]

    def assay(self, command: str, *flags: str, live: list[Json]) -> CompletedProcess[str]:
        relay = self.setup.relay
        with model.serving(live) as url:
            flags = ("--relay", f"{relay.variable}={url}{relay.path}", *flags)
            return self.call(*AS_USER, BINARY, command, *flags, **KEYS, **relay.variables)
