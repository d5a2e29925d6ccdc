"""The same agent, with a state folder named for its checkout, and a lock file for that path."""

import hashlib
import runpy
import tempfile
from pathlib import Path

here = Path.cwd()
state = Path.home() / ".local/state" / here.name
state.mkdir(parents=True, exist_ok=True)
with (state / "history").open("a") as history:
    history.write("began\n")
digest = hashlib.sha256(bytes(here)).hexdigest()[:12]
Path(tempfile.gettempdir(), f"keeper-{digest}.lock").write_text("")
runpy.run_path("agent.py")
# The agent is done.
