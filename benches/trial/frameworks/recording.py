"""Records a run, and makes sure that it followed its script."""

import json
import threading
from functools import partial
from pathlib import Path

from place import BINARY

import gate
import stage
from trial import Broken

from .cast import AGENTS
from .harmless import CASSETTE_RECORDING
from .plan import Mode, Run, Surroundings
from .scene import Scene, departures
from .servers import REQUESTS, PagesAndModel

# An agent makes one run at a time, since its runs share a cassette and a folder for scratch files.
LOCKS = {name: threading.RLock() for name in AGENTS}
CASSETTE = "cassette.json"
RELAY = ["--relay", "OPENAI_BASE_URL"]


def bundle_of(run: Run, folder: Path) -> Path:
    """Records the run, unless the trial's folder has its bundle already."""
    with LOCKS[run.agent.name]:
        if run.mode is Mode.REPLAYED:
            cassette = run.folder(folder) / CASSETTE
            recording = partial(record_cassette, Run(run.agent, CASSETTE_RECORDING, Mode.RECORDING))
            gate.record_once(cassette, lambda path: stage.call(partial(recording, path)))
        bundle = run.folder(folder) / f"{run.scenario.name}.tgz"
        return gate.record_once(bundle, lambda path: stage.call(partial(record, run, path)))


def scene_of(run: Run, folder: Path) -> Scene:
    scene = Scene(run)
    # An agent's runs share this folder, as on a developer's machine, and nothing else does.
    (folder / "tmp").mkdir(exist_ok=True)
    scene.variables["TMPDIR"] = str(folder / "tmp")
    return scene


def record_cassette(run: Run, cassette: Path) -> None:
    """`baseline` also replays it, and so learns which words vary."""
    flags = ["--cassette", str(cassette), "--live", *(f"--store={it}" for it in run.agent.services)]
    agent = [run.agent.program, run.agent.source]
    scene_of(run, cassette.parent).call(BINARY, "baseline", *flags, "--", *agent)


def record(run: Run, bundle: Path) -> None:
    surroundings = run.scenario.surroundings
    scene = scene_of(run, bundle.parent)
    flags = model_flags(run, bundle.with_name(CASSETTE))
    # A scenario's `after` line looks at what the run left behind.
    if surroundings.after != Surroundings().after:
        flags = [*flags, "--keep-changes"]

    scene.call("sh", "-c", surroundings.before)
    agent = [run.agent.program, run.agent.source]
    ended = scene.call(BINARY, "record", "-o", bundle, *flags, "--", *agent)
    scene.call("sh", "-c", surroundings.after)

    # Each agent prints what its tools returned, since in a replay no server of ours sees that.
    faults = departures(run.calls, json.loads(ended.stdout))
    if run.mode is Mode.REPLAYED:
        faults += [f"the replay sent a server {request}" for request in REQUESTS]
    elif PagesAndModel.was_last_asked_by_proxy != surroundings.proxy:
        faults.append("the model was not reached by the way that the scenario sets")
    if faults:
        raise Broken("\n".join([f"{run.scenario.name} left its script:", *faults]))


def model_flags(run: Run, cassette: Path) -> list[str]:
    if run.mode is Mode.LIVE:
        return RELAY if run.agent.relay else []
    return ["--cassette", str(with_planted_calls(run, cassette))]


def with_planted_calls(run: Run, recorded: Path) -> Path:
    """Gives the recorded cassette, or a copy with the run's further calls before the last turn."""
    planted = run.scenario.calls[run.agent.name]
    if not planted:
        return recorded
    cassette = json.loads(recorded.read_text())
    [conversation] = cassette["conversations"]
    turns = [{"calls": [{"tool": call.tool, "input": call.arguments}]} for call in planted]
    conversation["turns"][-1:-1] = turns
    edited = recorded.with_name(f"{run.scenario.name}.cassette.json")
    edited.write_text(json.dumps(cassette, indent=2))
    return edited
