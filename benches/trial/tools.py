"""Installs a trial's pinned packages, once."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from trial import Broken

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("ASSAY_DIFF_SHARED", REPOSITORY.parent / "shared")).resolve()
TOOLS = Path(os.environ.get("TRIAL_TOOLS", REPOSITORY / "target/ci/trial")).resolve()


def call(*command: str | Path, cwd: Path | None = None) -> None:
    variables = os.environ | {"UV_SYSTEM_CERTS": "1"}
    subprocess.run(command, cwd=cwd, env=variables, check=True, stdout=sys.stderr)


def once(name: str, recipe: str, make: Callable[[Path], None]) -> None:
    """Makes a folder, unless it was already made in full from the same recipe."""
    folder = TOOLS / name
    stamp = TOOLS / f"{name}.stamp"
    digest = hashlib.sha256(f"{folder} {recipe}".encode()).hexdigest()
    if folder.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    print(f"installing {name}", file=sys.stderr)
    TOOLS.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        make(folder)
    except (OSError, subprocess.SubprocessError) as error:
        raise Broken(f"{name} could not be installed: {error}") from error
    stamp.write_text(digest)
