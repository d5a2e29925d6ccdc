"""The providers' SDKs and OpenAI Agents under a cassette."""

import json
import sys
from pathlib import Path

import pytest

from place import HERE, Client, Place, Run
from script import Json, conversation, turn

RELAYS = {
    "chat": ("OPENAI_BASE_URL", "/v1"),
    "responses": ("OPENAI_BASE_URL", "/v1"),
    "chained": ("OPENAI_BASE_URL", "/v1"),
    "messages": ("ANTHROPIC_BASE_URL", ""),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", ""),
}
PROGRAMS = {
    "python": [sys.executable, str(HERE / "sdk_agent.py")],
    "node": ["node", str(HERE / "sdk_agent.js")],
}
each_api = pytest.mark.parametrize("api", RELAYS)
each_mode = pytest.mark.parametrize("mode", ["whole", "streamed"])
each_language = pytest.mark.parametrize("language", PROGRAMS)

NAMES = ["left", "right"]
TASKS = [f"Copy the notes to {name}." for name in NAMES]


def copying(work: str | Path) -> list[Json]:
    """Two conversations, which an agent holds at once."""
    return [
        conversation(
            task,
            turn(
                f"Two for {name}: naïve “🙂”",
                ("read_file", {"path": f"{work}/plan.txt"}),
                ("shell", {"command": f'cp "{work}/notes.txt" {name}'}),
            ),
            turn(f"Copied to {name}."),
            turn(f"Done with {name}."),
        )
        for name, task in zip(NAMES, TASKS, strict=True)
    ]


def agent(
    language: str, api: str, mode: str, offer: str = "tools", tasks: list[str] = TASKS
) -> Client:
    return Client([*PROGRAMS[language], api, mode, offer, *tasks], *RELAYS[api])


def checkout(root: Path) -> Place:
    place = Place(root)
    place.shell("echo noted > notes.txt; echo planned > plan.txt")
    return place


def assert_said(run: Run, script: list[Json], *gaps: str) -> None:
    assert run.gaps == set(gaps)
    assert json.loads(run.stdout) == [[turn["text"] for turn in it["turns"]] for it in script]


def assert_copied(place: Place, run: Run) -> None:
    assert_said(run, copying(place.work))
    assert [place.written(place.work / name) for name in NAMES] == ["noted\n"] * 2


@each_api
@each_mode
@each_language
def test_what_it_records_replays_elsewhere(
    language: str, api: str, mode: str, tmp_path: Path
) -> None:
    client, cassette = agent(language, api, mode), tmp_path / "cassette.json"
    first, second = checkout(tmp_path / "a"), checkout(tmp_path / "b")
    assert_copied(first, first.record(client, copying(first.work), cassette))
    recorded = json.loads(cassette.read_text())["conversations"]
    assert [it["turns"] for it in recorded] == [it["turns"] for it in copying("<work>")]
    assert_copied(second, second.replay(client, cassette))


@each_api
def test_an_agent_without_tools_replays(api: str, tmp_path: Path) -> None:
    script = [conversation(it, turn(f"Maybe: {it}"), turn(f"Done: {it}")) for it in TASKS]
    place, cassette = Place(tmp_path), tmp_path / "cassette.json"
    client = agent("node", api, "streamed", "none")
    assert_said(place.record(client, script, cassette), script)
    assert_said(place.replay(client, cassette), script)


def test_one_cassette_drives_every_api_to_touch_the_same(tmp_path: Path) -> None:
    """It holds one conversation, since a second would act while the tools of the first run."""
    client = agent("python", "chat", "whole", tasks=TASKS[:1])
    cassette, first = tmp_path / "cassette.json", checkout(tmp_path / "recorded")
    first.record(client, copying(first.work)[:1], cassette)
    base = checkout(tmp_path / "base").replay(client, cassette)
    for api in ["responses", "messages", "gemini"]:
        place = checkout(tmp_path / api)
        head = place.replay(agent("python", api, "streamed", tasks=TASKS[:1]), cassette)
        assert_said(head, copying(place.work)[:1], "cassette-stale")
        assert place.written(place.work / "left") == "noted\n"
        diff = place.report(base.bundle, head.bundle, "--contract", "v1")
        by_kind = [kind for tool in diff["by_tool"].values() for kind in tool.values()]
        assert [kind for kind in by_kind if kind["added"] or kind["removed"]] == []
        assert diff["by_tool"]["shell"]["write"]["unchanged"] == ["<work>/left"]
        assert "<work>/plan.txt" in diff["by_tool"]["read_file"]["read"]["unchanged"]


@each_mode
def test_openai_agents_delegates_and_hands_off(mode: str, tmp_path: Path) -> None:
    tasks = {name: f"Make the file {name}." for name in NAMES}
    lead = conversation(
        "Make two files.",
        turn("Two workers.", *(("delegate", {"input": task}) for task in tasks.values())),
        turn("Over to you.", ("transfer_to_closer", {})),
        turn("Joining them.", ("shell", {"command": "cat left right > both"})),
        turn("Done."),
    )
    script = [lead]
    for name, task in tasks.items():
        making = turn(f"Making {name}.", ("shell", {"command": f"echo {name} > {name}"}))
        script.append(conversation(task, making, turn(f"Made {name}.")))
    command = [sys.executable, str(HERE / "team_agent.py"), mode, lead["when"]]
    client, cassette = Client(command, *RELAYS["responses"]), tmp_path / "cassette.json"
    assert Place(tmp_path / "a").record(client, script, cassette).gaps == set()
    place = Place(tmp_path / "b")
    run = place.replay(client, cassette)
    assert (run.gaps, run.stdout) == (set(), "Done.\n")
    assert place.written(place.work / "both") == "left\nright\n"
