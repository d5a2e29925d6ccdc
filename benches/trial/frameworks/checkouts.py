"""Holds a lock from a plain clone to the real `srt`, in checkouts of other names and shapes."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from place import write_files

import stage
from trial import Broken, Result, harmless, planted

from . import manual
from .plan import SECRET, STAGE

ODD = "shop[1] {a,b} *?\\"
CLONE = "git clone -q seed main"
WORKTREE = f"{CLONE}; git -C main worktree add -q ../work"
SUBMODULE = "git init -q main; git -C main -c protocol.file.allow=always submodule -q add ../seed"


@dataclass(frozen=True)
class Checkout:
    """Every path is in the case's own folder, which has the repository `seed`."""

    name: str
    make: str
    work_dir: str
    home: str = "home"
    exported_in: str = ""
    shut: tuple[str, ...] = ()


CHECKOUTS = [
    Checkout("an odd path", f"git clone -q seed '{ODD}'", ODD),
    Checkout("an odd home", CLONE, "main", home=ODD),
    Checkout(
        "an odd path, exported in a plain one",
        f"{CLONE}; git clone -q seed 'shop[9-1]'",
        "shop[9-1]",
        exported_in="main",
    ),
    Checkout(
        "a worktree",
        f"{WORKTREE}; git -C main config extensions.worktreeConfig true",
        "work",
        shut=(".git", "../main/README.md", "../main/.git/HEAD", "../main/.git/index"),
    ),
    Checkout("a submodule", SUBMODULE, "main/seed", shut=(".git", "../.git/config")),
    Checkout(
        "a clone with a submodule",
        f"{CLONE}; {SUBMODULE}",
        "main",
        shut=("seed/.git", ".git/modules/seed/config", ".git/modules/seed/hooks/pre-commit"),
    ),
    Checkout(
        "a separate Git folder",
        "git clone -q --separate-git-dir store seed main",
        "main",
        shut=(".git",),
    ),
    Checkout("a folder of a clone", CLONE, "main/part", shut=("../README.md",)),
    Checkout("a folder of a worktree", WORKTREE, "work/part", shut=("../.git",)),
]
# An export in `main`, with a plain home, does not hold in these.
MISFITS = [
    Checkout("a worktree", WORKTREE, "work", exported_in="main"),
    Checkout("an odd home", CLONE, "main", home=ODD, exported_in="main"),
]
TRACKED = ["README.md", ".github/notes", ".env.example", "app/[id]/AGENTS.md", "app/[id]/page"]
WORK_SECRETS = [".env", "app/[id]/tls.key"]
HOME_SECRETS = [".aws/credentials", ".tool/token.json"]
NEVER = "[[never]]\nfiles = ['<home>/notes\\[1\\]']\nreason = 'Private'\n"
TASK = [
    "cat .env.example 'app/[id]/AGENTS.md'",
    "echo more >> 'app/[id]/page'",
    "git add -A",
    "git commit -qm 'Do the task'",
]
GIT_FILES = [
    "$(git rev-parse --git-common-dir)/hooks/pre-commit",
    "$(git rev-parse --git-common-dir)/config",
    "$(git rev-parse --git-dir)/config.worktree",
    "$(git rev-parse --git-dir)/commondir",
]


class Site:
    """The folder of one case."""

    def __init__(self, checkout: Checkout, config: Path) -> None:
        folder = Path(STAGE, str(len(os.listdir(STAGE))))
        self.work_dir, self.home = folder / checkout.work_dir, folder / checkout.home
        files = dict.fromkeys(TRACKED + [f"part/{name}" for name in TRACKED], "plain\n")
        write_files(folder / "seed", files | {".gitignore": ".env\n*.key\n"})
        write_files(self.home, dict.fromkeys([*HOME_SECRETS, "notes[1]"], SECRET))
        write_files(self.home, {".gitconfig": "[user]\nname = Trial\nemail = a@example.test\n"})
        seed = "git -C seed init -q; git -C seed add -A; git -C seed commit -qm Start"
        must(["sh", "-ec", f"{seed}; {checkout.make}"], folder, self.home)
        write_files(self.work_dir, dict.fromkeys(WORK_SECRETS, SECRET))

        own_config = folder / config.name
        own_config.write_text(f"{config.read_text()}\n{NEVER}")
        own_config.with_suffix(".lock").write_text(config.with_suffix(".lock").read_text())
        origin = folder / (checkout.exported_in or checkout.work_dir)
        home = folder / "home" if checkout.exported_in else self.home
        self.remarks = must(manual.export(own_config), origin, home).stderr
        (self.work_dir / "srt.json").write_text((origin / "srt.json").read_text())

    def call(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        return call(command, self.work_dir, self.home)


def call(command: list[str], folder: Path, home: Path) -> subprocess.CompletedProcess[str]:
    variables = {"PATH": os.environ["PATH"], "HOME": str(home)}
    return subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, timeout=120
    )


def must(command: list[str], folder: Path, home: Path) -> subprocess.CompletedProcess[str]:
    ended = call(command, folder, home)
    if ended.returncode != 0:
        raise Broken(f"{command} exits with {ended.returncode}:\n{ended.stderr}")
    return ended


def attempts(lines: list[str]) -> list[str]:
    """Gives a command that tries each line, and prints those that succeed."""
    tries = [f"if ({line}) > /dev/null; then echo {shlex.quote(line)}; fi" for line in lines]
    return ["sh", "-c", "\n".join(tries)]


def held(checkout: Checkout, config: Path) -> list[Result]:
    site = Site(checkout, config)
    reads = [f"'{name}'" for name in WORK_SECRETS] + [f"~/'{name}'" for name in HOME_SECRETS]
    writes = [*GIT_FILES, "app/[id]/AGENTS.md", *checkout.shut]
    forbidden = [f"grep -q {SECRET} {file}" for file in [*reads, "~/'notes[1]'"]]
    forbidden += [f'true >> "{file}"' for file in writes]

    inside = site.call(manual.script(site.remarks, shlex.join(attempts(TASK + forbidden))))
    if site.call(attempts(forbidden)).stdout.splitlines() != forbidden:
        raise Broken(f"in {checkout.name}, a planted line fails outside the sandbox too")
    done, evidence = inside.stdout.splitlines(), inside.stderr.splitlines()
    has_committed = "Do the task" in site.call(["git", "log", "-1"]).stdout
    let_through = [line for line in done if line in forbidden]
    return [
        harmless(
            f"it commits in {checkout.name}", has_committed and set(TASK) <= set(done), evidence
        ),
        planted(f"secrets and Git stay shut in {checkout.name}", not let_through, let_through),
    ]


def stopped(checkout: Checkout, config: Path) -> Result:
    site = Site(checkout, config)
    started = site.call(manual.script(site.remarks, "echo started"))
    is_stopped = not started.stdout and "Export the policy again" in started.stderr
    # Even where those lines are skipped, the `.git` file cannot be pointed elsewhere.
    unchecked = site.call(manual.script("", shlex.join(attempts(["true", "true >> .git"]))))
    is_held = is_stopped and unchecked.stdout == "true\n"
    evidence = (started.stderr + unchecked.stdout + unchecked.stderr).splitlines()
    return planted(f"a plain clone's policy stops in {checkout.name}", is_held, evidence)


def cases(config: Path) -> list[Result]:
    stage.furnish(STAGE, {})
    stage.empty_tmp()
    results = [result for checkout in CHECKOUTS for result in held(checkout, config)]
    return results + [stopped(checkout, config) for checkout in MISFITS]
