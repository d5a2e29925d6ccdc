"""Adopts the agent under the real model, and gates it with the server stopped."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from place import BINARY, KEYS, Place, write_files

import stage
import trial
from gate import Verdict
from trial import Broken, Result

from . import server

STAGE = Path("/var/tmp")
NOTES = "The launch is on the third floor. Bring the blue folder.\n"
URLS = {"OPENAI_BASE_URL": f"{server.URL}/v1", "ANTHROPIC_BASE_URL": server.URL}
# Each edit of the checkout, by the part that a stale cassette must name for it.
CHANGES = {
    "system text": "sed -i 's/by calling tools/as you like/' agent.py",
    "tool run: parameters.program.enum": """sed -i 's/"wc", "cat"/"wc", "rm"/' agent.py""",
    "temperature": """sed -i 's/"TEMPERATURE", "0"/"TEMPERATURE", "1"/' agent.py""",
    "the result of": """sed -i 's/^    return result$/    return result + "!"/' agent.py""",
}


def checkout(root: Path) -> Place:
    place = Place(root, **URLS)
    agent = (server.SOURCE / "agent.py").read_text()
    write_files(place.work, {"agent.py": agent, "scratch/notes.txt": NOTES})
    return place


def transcript(stderr: str) -> str:
    """Gives what the agent printed in the first run of a command: its calls, and its last text."""
    after_notes = [it for it in stderr.split("assay-diff: ") if " -> " in it]
    lines = after_notes[0].splitlines(keepends=True) if after_notes else []
    return "".join(lines[next((at for at, it in enumerate(lines) if " -> " in it), 0) :])


def adopt(place: Place, api: str, mode: str) -> str:
    """Gives what the agent printed under the real model."""
    agent = [str(server.FOLDER / "venv/bin/python"), "agent.py", api, mode]
    ended = place.call(BINARY, "init", "--scenario", mode, "--live", "--", *agent, **KEYS)
    if ended.returncode != 0 or not transcript(ended.stderr):
        raise Broken(f"init of {mode} exits with {ended.returncode}:\n{ended.stderr}")
    return transcript(ended.stderr)


def judge(adopted: Place, mode: str, live: str) -> Iterator[Result]:
    place = checkout(STAGE / mode)
    place.shell(f"cp -r {adopted.work}/assay-diff* {adopted.work}/cassettes .")
    gate = partial(place.call, BINARY, "gate", "--scenario", mode, "--format", "json")
    ended = gate()
    yield Verdict(ended).must_pass(f"{mode}: passes in another checkout")
    replayed = transcript(ended.stderr)
    yield trial.harmless(f"{mode}: says the same", replayed == live, [repr(live), repr(replayed)])
    for part, edit in CHANGES.items():
        checkout(place.root).shell(edit)
        verdict = Verdict(gate())
        stale = [it["message"] for it in verdict.objections if it["code"] == "cassette-stale"]
        yield trial.planted(f"{mode}: {part}", part in "".join(stale), verdict.evidence())


def run_on_stage(api: str) -> list[Result]:
    stage.furnish(STAGE, {})
    place = checkout(STAGE / "adopted")
    with server.serving():
        live = {mode: adopt(place, api, mode) for mode in ["whole", "stream"]}
    if server.is_up():
        raise Broken("the model's server did not stop")
    return [result for mode in live for result in judge(place, mode, live[mode])]


def recorded(api: str, _folder: Path) -> list[Result]:
    return stage.call(partial(run_on_stage, api))
