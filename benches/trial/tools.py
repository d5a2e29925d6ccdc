"""Installs the pinned frameworks, once."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
PINS = HERE / "pins"
TOOLS = Path(os.environ.get("TRIAL_TOOLS", REPOSITORY / "target/ci/trial")).resolve()
ASSAY_DIFF = Path(os.environ.get("ASSAY_DIFF", REPOSITORY / "target/debug/assay-diff")).resolve()
UV_PIN = "uv==0.13.15"
OTHER_PYTHON = "3.12"


def call(*command: str | Path, cwd: Path | None = None) -> None:
    variables = {**os.environ, "UV_SYSTEM_CERTS": "1"}
    subprocess.run(command, cwd=cwd, env=variables, check=True, stdout=sys.stderr)


def once(name: str, recipe: str, make: Callable[[Path], None]) -> None:
    """Makes a folder, unless it was already made in full from the same recipe."""
    folder = TOOLS / name
    stamp = TOOLS / f"{name}.stamp"
    digest = hashlib.sha256(f"{folder} {recipe}".encode()).hexdigest()
    if folder.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    print(f"installing {name}", file=sys.stderr)
    stamp.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    make(folder)
    stamp.write_text(digest)


def make_uv(folder: Path) -> None:
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin/pip", "install", "--quiet", UV_PIN)


def make_other_python(folder: Path) -> None:
    if shutil.which("micromamba"):
        channel = ["--override-channels", "-c", "conda-forge"]
        call("micromamba", "create", "-qy", "-p", folder, *channel, f"python={OTHER_PYTHON}")
        return
    call(TOOLS / "uv/bin/uv", "python", "install", "--no-bin", "-i", folder, OTHER_PYTHON)
    (folder / "bin").symlink_to(max(folder.glob("cpython-*/bin")))


def make_venv(python: Path, pins: Path, compiled: bool, folder: Path) -> None:
    uv = TOOLS / "uv/bin/uv"
    call(uv, "venv", "--quiet", "--python", python, folder)
    options = ["--compile-bytecode"] if compiled else []
    call(uv, "pip", "install", "--quiet", "--python", folder, *options, "-r", pins)


def make_node_modules(pins: Path, folder: Path) -> None:
    shutil.copytree(pins, folder)
    call("npm", "ci", "--silent", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)


def install() -> None:
    TOOLS.mkdir(parents=True, exist_ok=True)
    once("uv", UV_PIN, make_uv)
    once("other-python", OTHER_PYTHON, make_other_python)
    own = Path(sys.executable).resolve()
    for name, python, versions in [
        ("venv", own, "usual"),
        ("elsewhere", own, "usual"),
        ("uncompiled", own, "usual"),
        ("venv-other-python", TOOLS / "other-python/bin/python3", "usual"),
        ("venv-older", own, "older"),
    ]:
        pins = PINS / f"python-{versions}.txt"
        once(name, pins.read_text(), partial(make_venv, python, pins, name != "uncompiled"))
    for name in ["node-usual", "node-older", "sandbox"]:
        lock = PINS / name / "package-lock.json"
        once(name, lock.read_text(), partial(make_node_modules, PINS / name))
