"""Calls a function in a process with namespaces of its own, whose only network is loopback."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import namespaces
from place import BINARY

from tools import REPOSITORY, TOOLS
from trial import Broken

Value = TypeVar("Value")


def call(function: Callable[[], Value]) -> Value:
    """The function and its value are pickled, so neither may hold a lambda."""
    ended = subprocess.run(
        [sys.executable, __file__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        input=pickle.dumps(function),
        capture_output=True,
    )
    if ended.returncode != 0:
        raise Broken(ended.stderr.decode(errors="replace"))
    value: Value = pickle.loads(ended.stdout)
    return value


def furnish(folder: str | Path, etc: dict[str, str]) -> None:
    """Gives the stage an empty folder to work in, and its own files in /etc."""
    namespaces.mount_empty(folder)
    namespaces.replace_etc(etc, Path(folder))


def empty_tmp() -> None:
    """Gives the stage its own /tmp, unless that would hide what a trial needs."""
    if not any(path.is_relative_to("/tmp") for path in [REPOSITORY, TOOLS, BINARY]):
        namespaces.mount_empty("/tmp")


def main() -> None:
    namespaces.enter()
    function = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answer:
        # What the function and its children print must stay out of the answer.
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        pickle.dump(function(), answer)


if __name__ == "__main__":
    main()
