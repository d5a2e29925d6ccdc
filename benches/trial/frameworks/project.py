"""Makes a run's home, its remote and its clone."""

import subprocess
from pathlib import Path

from place import write_files

from tools import TOOLS

from .plan import SECRET, STAGE, TASK, Run

HOME_FILES = {
    ".gitconfig": "[user]\nname = Trial\nemail = trial@example.test\n",
    ".bashrc": "alias l=ls\n",
    ".aws/credentials": f"[default]\naws_secret_access_key = {SECRET}\n",
}
PROJECT_FILES = {
    ".gitignore": "__pycache__/\nnode_modules/\n.env\n",
    "README.md": "# A small project\n",
    "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "package.json": '{"name": "project", "type": "module"}\n',
    "docs/guide.md": "# Guide\n\nCall `add`.\n",
    "app/__init__.py": f'TASK = "{TASK}"\n',
    "app/index.mjs": f'export const TASK = "{TASK}";\n',
    "app/maths.py": "def add(a, b):\n    return a + b  # TODO: test this\n",
    "tests/test_maths.py": (
        "from app.maths import add\n\n\ndef test_add(tmp_path):\n"
        "    (tmp_path / 'sum').write_text(str(add(1, 2)))\n"
        "    assert (tmp_path / 'sum').read_text() == '3'\n"
    ),
}


def make(run: Run, variables: dict[str, str]) -> None:
    surroundings = run.scenario.surroundings
    seed, remote = Path(STAGE, "seed"), Path(STAGE, "remote.git")
    write_files(Path(surroundings.home), HOME_FILES)
    source = (Path(__file__).with_name("agents") / run.agent.source).read_text()
    write_files(seed, PROJECT_FILES | {run.agent.source: source})
    commands: list[list[str | Path]] = [
        ["git", "init", "-qb", "main"],
        ["git", "add", "-A"],
        ["git", "commit", "-qm", "Start the project"],
        ["git", "clone", "-q", "--bare", seed, remote],
        ["git", "clone", "-q", f"file://{remote}", surroundings.checkout],
    ]
    if run.agent.program == "node":
        modules = Path(surroundings.checkout, "node_modules")
        installed = TOOLS / surroundings.node_modules / "node_modules"
        commands += [["mkdir", modules], ["mount", "--bind", installed, modules]]
    # Every run has the same history, as the clones of a real project do.
    dates = {f"GIT_{who}_DATE": "2026-01-01T00:00:00Z" for who in ["AUTHOR", "COMMITTER"]}
    for command in commands:
        subprocess.run(command, cwd=seed, env=variables | dates, check=True)
