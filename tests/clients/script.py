"""Writes what a model says. A script is a list of conversations, as a cassette has them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# A call is a tool's name and its input.
Call = tuple[str, Json | str]


def turn(text: str, *calls: Call) -> Json:
    listed = [{"tool": tool, "input": given} for tool, given in calls]
    return {"text": text, "calls": listed} if calls else {"text": text}


def conversation(when: str, *turns: Json) -> Json:
    return {"when": when, "turns": list(turns)}


def one_by_one(when: str, calls: Iterable[Call]) -> Json:
    """Gives a conversation that makes one call a turn, and is then done."""
    turns = [turn(f"Step {index}.", call) for index, call in enumerate(calls)]
    return conversation(when, *turns, turn("Done."))


def write_cassette(path: Path, conversations: list[Json]) -> Path:
    cassette = {"schema": "assay_diff.cassette.v2", "conversations": conversations}
    path.write_text(json.dumps(cassette))
    return path
