"""Gives a run its cassette."""

import json
from pathlib import Path

from plan import Mode, Run


def flags(run: Run, folder: Path) -> list[str]:
    """What `record` needs to reach the model. `folder` is the agent's own."""
    relay = ["--relay", "OPENAI_BASE_URL"]
    recorded = folder / "cassette.json"
    if run.mode is Mode.LIVE:
        return relay if run.agent.relay else []
    if run.mode is Mode.RECORDING:
        return [*relay, "--cassette", str(recorded), "--live"]
    return [*relay, "--cassette", str(with_planted_calls(run, recorded))]


def with_planted_calls(run: Run, recorded: Path) -> Path:
    """The recorded cassette, or a copy with the run's further calls before the last answer."""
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
