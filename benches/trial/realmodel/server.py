"""Installs llama.cpp and a small model, and serves that on loopback."""

import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager

from tools import SHARED, TOOLS, call, once
from trial import Broken

SOURCE = SHARED / "realmodel"
SCRIPT = SOURCE / "model.sh"
FOLDER = TOOLS / "realmodel"
PORT = 8080
URL = f"http://127.0.0.1:{PORT}"
SECONDS_TO_START = 120


def install() -> None:
    if not SCRIPT.is_file():
        raise Broken(f"there is no {SCRIPT}: set ASSAY_DIFF_SHARED, or choose another trial")
    once(FOLDER.name, SCRIPT.read_text(), lambda folder: call("sh", SCRIPT, "setup", folder))


def is_up() -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"{URL}/health", timeout=5):
            return True
    except OSError:
        return False


@contextmanager
def serving() -> Iterator[None]:
    """Only a function that `stage.call` runs may serve the model."""
    command = ["sh", str(SCRIPT), "serve", str(FOLDER), str(PORT)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + SECONDS_TO_START
            while not is_up():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise Broken("the model's server did not start")
                time.sleep(0.2)
            yield
        finally:
            server.kill()
