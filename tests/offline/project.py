"""A team's checkout, and the ways in which the tests run `assay-diff` there."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import model
from place import BINARY, Place, write_files
from script import one_by_one
from servers import TICKETS, Web

HERE = Path(__file__).resolve().parent
AGENT = ("python", "agent.py")
INIT = ("assay-diff", "init", "--scenario", "fix", "--live")
TASK = "Fix the ticket."
CLOSE_TICKET = f"curl -sS https://{TICKETS}/tickets/T-1/close -d reason=fixed"
COMMIT = "git add .; git -c user.name=t -c user.email=t@example.test commit -qm Start"
AWS_KEYS = {
    "AWS_ACCESS_KEY_ID": "MADEUPKEYID012345678",
    "AWS_SECRET_ACCESS_KEY": "made-up-aws-secret-5e0d41c7",
    "AWS_DEFAULT_REGION": "eu-west-1",
}
Ended = subprocess.CompletedProcess[str]


@dataclass(frozen=True)
class Verdict:
    status: int
    document: Any
    stderr: str

    def codes(self, section: str) -> set[str]:
        return {it["code"] for it in self.document[section]}

    def found(self, code: str) -> dict[str, Any]:
        """Returns the findings that have this code, by their values."""
        return {it["value"]: it for it in self.document["findings"] if it["code"] == code}

    def assert_passed(self) -> None:
        problems = [it["message"] for it in self.document["findings"] + self.document["gaps"]]
        assert (self.status, problems) == (0, [])


class Project:
    def __init__(self, root: Path) -> None:
        self.place = Place(root, LANG="C.UTF-8", AWS_EC2_METADATA_DISABLED="true")
        self.root, self.work, self.home = root, self.place.work, self.place.home
        self.cassette = self.work / "cassettes/fix.json"
        # These are the keys, URLs and authorities that an offline run lacks.
        self.variables = {"OPENAI_API_KEY": "made-up-model-key-4f1c9a"}
        (root / "bin").mkdir()
        (root / "bin/assay-diff").symlink_to(BINARY)
        folders = [root / "bin", Path(sys.executable).parent, self.place.variables["PATH"]]
        self.place.variables["PATH"] = ":".join(map(str, folders))
        shutil.copytree(HERE / "programs", self.work, dirs_exist_ok=True)
        self.write({"task.txt": TASK})

    def write(self, files: dict[str, str]) -> None:
        write_files(self.work, files)

    def set_tool(self, line: str, *other_calls: str) -> None:
        """Gives the agent the tool `work`, which runs this line, and has the model call it."""
        self.write({"work.sh": line})
        calls = one_by_one(TASK, [(tool, {}) for tool in ["work", *other_calls]])
        Web.script = model.Script([calls] * 3)

    def online(self, *command: str | Path) -> Ended:
        return self.place.call("timeout", "-k5", "90", *command, **self.variables)

    def offline(self, *command: str | Path, **variables: str) -> Ended:
        unplugged = [sys.executable, "-S", str(HERE / "unplugged.py")]
        return self.place.call("timeout", "-k5", "90", *unplugged, *command, **variables)

    def init(self, *flags: str, command: tuple[str, ...] = AGENT) -> None:
        assert self.online(*INIT, *flags, "--", *command).returncode == 0

    def init_in_vain(self, *flags: str, command: tuple[str, ...] = AGENT) -> Ended:
        """Runs an `init` that must fail and write nothing."""
        before = sorted(self.work.rglob("*"))
        ended = self.online(*INIT, *flags, "--", *command)
        assert ended.returncode in (2, 3)
        assert sorted(self.work.rglob("*")) == before
        return ended

    def gate(self, *flags: str | Path, offline: bool = False, **variables: str) -> Verdict:
        command = ["assay-diff", "gate", "--scenario", "fix", "--format", "json", *map(str, flags)]
        ended = self.offline(*command, **variables) if offline else self.online(*command)
        assert ended.returncode in (0, 1, 3)
        return Verdict(ended.returncode, json.loads(ended.stdout), ended.stderr)

    def recorder(self, *flags: str) -> list[str | Path]:
        bundle = self.root / "run.tgz"
        return ["assay-diff", "record", "-o", bundle, "--cassette", self.cassette, *flags, "--"]

    def record(self, line: str, *hosts: str, flags: tuple[str, ...] = ()) -> str:
        """Records a shell line live, storing the replies of these hosts, and returns its output."""
        stores = [f"--store={host}" for host in hosts]
        ended = self.online(*self.recorder("--live", *stores, *flags), "sh", "-ec", line)
        assert ended.returncode == 0
        return ended.stdout

    def replay(self, line: str, *flags: str, offline: bool = True, **variables: str) -> str:
        """Replays a shell line, which must follow its cassette, and returns its output."""
        command = [*self.recorder(*flags), "sh", "-ec", line]
        ended = self.offline(*command, **variables) if offline else self.online(*command)
        assert ended.returncode == 0
        bundle = self.root / "run.tgz"
        gaps = {gap["code"] for gap in self.place.report("gate", bundle, bundle)["gaps"]}
        assert not gaps & {"cassette-mismatch", "cassette-stale", "replay-refused"}
        return ended.stdout

    def stored(self) -> list[str]:
        """Returns the request of each exchange in the cassette."""
        return [it["request"] for it in json.loads(self.cassette.read_text()).get("http", [])]

    def locked(self, kind: str) -> set[str]:
        lock = (self.work / "assay-diff.fix.lock").read_text()
        return set(re.findall(rf'^{kind} "(.*?)"', lock, re.MULTILINE))


def printed_command(ended: Ended) -> str:
    """Returns the one `init` command that `assay-diff` told the user to run."""
    commands: list[str] = re.findall(r"assay-diff init --[^`\n]*", ended.stderr)
    assert len(commands) == 1
    return commands[0]
