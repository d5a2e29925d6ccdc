"""Installs each agent from its registry, into a folder of its own."""

import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from frameworks.packages import UV_PIN, make_uv
from tools import TOOLS, call, once


class Registry(Enum):
    PYPI = "pypi"
    NPM = "npm"
    CONDA = "conda"


@dataclass(frozen=True)
class Packages:
    """Only these are pinned, and not what they depend on. The first names the folder."""

    registry: Registry
    pins: tuple[str, ...]

    @property
    def folder(self) -> Path:
        return TOOLS / f"first-{''.join(c if c.isalnum() else '-' for c in self.pins[0])}"

    @property
    def programs(self) -> Path:
        if self.registry is not Registry.NPM:
            return self.folder / "bin"
        # A package that is a bare program links none.
        linked = self.folder / "node_modules/.bin"
        return linked if linked.exists() else linked.parent / self.pins[0].rpartition("@")[0]

    def install(self) -> None:
        once(self.folder.name, " ".join(self.pins), self.make)

    def make(self, folder: Path) -> None:
        match self.registry:
            case Registry.PYPI:
                once("uv", UV_PIN, make_uv)
                uv = TOOLS / "uv/bin/uv"
                call(uv, "venv", "--quiet", "--python", Path(sys.executable).resolve(), folder)
                call(uv, "pip", "install", "-q", "--compile-bytecode", "-p", folder, *self.pins)
            case Registry.NPM:
                quietly = ["--silent", "--ignore-scripts", "--no-audit", "--no-fund"]
                call("npm", "install", *quietly, "--prefix", folder, *self.pins)
            case Registry.CONDA:
                channel = ["--override-channels", "-c", "conda-forge"]
                call("micromamba", "create", "-qy", "-p", folder, *channel, *self.pins)


def pypi(*pins: str) -> Packages:
    return Packages(Registry.PYPI, pins)


def npm(*pins: str) -> Packages:
    return Packages(Registry.NPM, pins)


def conda(*pins: str) -> Packages:
    return Packages(Registry.CONDA, pins)
