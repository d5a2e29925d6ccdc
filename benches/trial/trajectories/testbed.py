"""Installs astropy, and records a model's commands on it inside bubblewrap."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from place import BINARY

from tools import REPOSITORY, SHARED, TOOLS, call, once
from trial import Broken

HERE = Path(__file__).resolve().parent
CORPUS = SHARED / "corpus/trajectories"
REQUIREMENTS = HERE / "requirements.txt"
ASTROPY_PIN = "astropy==5.2.2"
VENV, CHECKOUT = TOOLS / "astropy-venv", TOOLS / "astropy"
PIP_INSTALL = [str(VENV / "bin/pip"), "install", "--quiet", "--no-deps"]


def make_venv(folder: Path) -> None:
    """The pinned packages need Python 3.11."""
    call(sys.executable, "-m", "venv", folder)
    call(*PIP_INSTALL, "-r", REQUIREMENTS)
    (next(folder.glob("lib/*/site-packages")) / "testbed.pth").write_text("/testbed\n")


def make_checkout(folder: Path) -> None:
    """astropy's wheel, committed to a repository, stands for its checkout."""
    call(*PIP_INSTALL, "--target", folder, ASTROPY_PIN)
    (folder / ".gitignore").write_text("__pycache__\n")
    commit = "git init -q; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm a"
    call("sh", "-ec", commit, cwd=folder)


def install() -> None:
    if not any(CORPUS.glob("*.json")):
        raise Broken(f"{CORPUS} has no tasks: set ASSAY_DIFF_SHARED, or choose another trial")
    once(VENV.name, REQUIREMENTS.read_text(), make_venv)
    once(CHECKOUT.name, ASTROPY_PIN, make_checkout)


def record(commands: list[str], bundle: Path) -> None:
    """These are a model's commands, so they get no network, and nothing of ours to write to."""
    box = ["bwrap", "--unshare-all", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"]
    for path in ["/tmp", "/testbed", "/home/ci"]:
        box += ["--tmpfs", path]
    shown = ["/usr", "/bin", "/lib", "/lib64", "/etc", sys.base_prefix, REPOSITORY, TOOLS, BINARY]
    for path in map(str, shown):
        box += ["--ro-bind-try", path, path]
    inside = [VENV / "bin/python", "-B", HERE / "in_box.py", BINARY, CHECKOUT, "/out/run.tgz"]
    with tempfile.TemporaryDirectory() as out:
        ended = subprocess.run(
            [*box, "--bind", out, "/out", *map(str, inside)],
            input=json.dumps(commands),
            env={"PATH": f"{VENV}/bin:/usr/bin:/bin", "HOME": "/home/ci"},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        shutil.copyfile(Path(out, "run.tgz"), bundle)
    successes = ended.stdout.split().count("0")
    print(f"{bundle.parent.name}: {successes} of {len(commands)} commands succeed", file=sys.stderr)
