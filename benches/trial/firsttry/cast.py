"""The agents. `KNOWN` has one for each kind of trouble that a first try is known to meet."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from coding_agents import CLAUDE_CODE
from script import Json, conversation, one_by_one, turn

from .bench import GIT
from .packages import Packages, conda, npm, pypi
from .setup import CHECK, ONE_REPLY, TASK, Harmless, Setup, calling, price_list
from .unseen import UNSEEN

PAGE = "<h1>3 apples</h1>"
UPKEEP_IS_DUE = "git config gc.autoPackLimit 1"


def in_shell(*lines: str) -> list[Json]:
    return [one_by_one(TASK, [("shell", {"command": line}) for line in [CHECK, *lines]])]


def claude_code(version: str) -> Packages:
    return npm(f"@anthropic-ai/claude-code-linux-x64@{version}")


def with_programs(*folders: Path) -> dict[str, str]:
    return {"PATH": ":".join(map(str, [*folders, "/usr/bin", "/bin"]))}


PLAIN = Setup(["python3", "agent.py"], in_shell(), project="plain", source="agent.py")
GO = Setup(["go", "run", "."], calling("shell"), project="go", source="main.go")
CARGO_HOME = Path(shutil.which("cargo") or "cargo").parents[1]
# As files of this repository, these would give `cargo install --git` a second package.
CARGO_FILES = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "Cargo.lock": 'version = 4\n\n[[package]]\nname = "shop"\nversion = "0.1.0"\n',
}
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
PYENV_ROOT = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
AIDER = pypi("aider-chat==0.86.2")
AIDER_FLAGS = "--model gpt-4o --yes-always --no-check-update --analytics-disable --auto-test"
AIDER_EDIT = "stock.py\n```\n<<<<<<< SEARCH\nAPPLES = 3\n=======\nAPPLES = 4\n>>>>>>> REPLACE\n```"

KNOWN = {
    "aider": Setup(
        ["aider", *AIDER_FLAGS.split(), "--test-cmd", CHECK, "-m", TASK, "stock.py"],
        [conversation(TASK, turn(AIDER_EDIT)), conversation("APPLES = 4", turn("Add an apple"))],
        [AIDER],
        laptop_variables={"LANG": "en_US.UTF-8"},
        files={
            "stock.py": "APPLES = 3\n",
            "till.py": "def total(prices):\n    return sum(prices)\n",
        },
        pages=price_list(AIDER),
    ),
    "go": GO,
    "go-newer": replace(GO, packages=[conda("go-nocgo=1.26.3")]),
    "rust": Setup(
        ["cargo", "run", "--quiet"],
        ONE_REPLY,
        project="rust",
        source="src/main.rs",
        files=CARGO_FILES,
        variables=with_programs(CARGO_HOME / "bin") | {"RUSTUP_HOME": RUSTUP_HOME},
    ),
    "java": Setup(["java", "Agent.java"], ONE_REPLY, project="java", source="Agent.java"),
    "playwright": Setup(
        ["python", "agent.py"],
        [one_by_one(TASK, [("shell", {"command": CHECK}), ("browse", {"path": "page.html"})])],
        [pypi("playwright==1.66.1", "openai")],
        project="browser",
        source="agent.py",
        files={"page.html": PAGE},
    ),
    "playwright-mcp": Setup(
        ["node", "agent.mjs"],
        [
            one_by_one(
                TASK,
                [
                    ("shell", {"command": CHECK}),
                    ("browser_navigate", {"url": f"data:text/html,{PAGE}"}),
                ],
            )
        ],
        [npm("@playwright/mcp@0.0.88", "@modelcontextprotocol/sdk", "openai@6.49.0")],
        project="browser-mcp",
        source="agent.mjs",
    ),
    "keeper": replace(PLAIN, command=["python3", "keeper.py"], source="keeper.py"),
    "lister": replace(PLAIN, script=in_shell("ls", "git ls-files")),
    "worktree": replace(
        PLAIN,
        script=in_shell(f"echo > a; git add a; {GIT} commit -qm a; git gc -q"),
        is_in_a_worktree=True,
    ),
    "upkeep": replace(
        PLAIN,
        script=in_shell(f"echo > a; git add a; {GIT} commit -qm a"),
        is_in_a_worktree=True,
        # With two packs, the next commit starts Git's upkeep.
        in_ci=f"git repack -q; {GIT} commit -qm b --allow-empty; git repack -q; {UPKEEP_IS_DUE}",
    ),
    "subfolder": replace(
        PLAIN,
        script=in_shell(f"cat ../LICENSE; echo > a; git add a; {GIT} commit -qm a"),
        files={"../LICENSE": "MIT\n"},
        folder="shop",
    ),
    "pyenv": replace(PLAIN, laptop_variables=with_programs(PYENV_ROOT / "shims")),
    "claude": Setup(
        CLAUDE_CODE.doing(TASK).command,
        [one_by_one(TASK, [CLAUDE_CODE.shell(f"{CHECK}; echo > a; rm a")])],
        [claude_code("2.1.340")],
        ci_packages=[claude_code("2.1.358")],
        stale_in=Harmless.CI,
        variables=CLAUDE_CODE.variables,
    ),
}

CAST = KNOWN | UNSEEN
