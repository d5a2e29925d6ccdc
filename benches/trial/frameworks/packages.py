"""Installs the pinned frameworks."""

import shutil
import sys
from functools import partial
from pathlib import Path

from tools import TOOLS, call, once

PINS = Path(__file__).with_name("pins")
UV_PIN = "uv==0.13.15"
OTHER_PYTHON = "3.12"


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
