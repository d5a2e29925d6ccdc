"""The providers' SDKs and OpenAI Agents under a cassette."""

import json
import sys
from pathlib import Path

import pytest

from place import BINARY, HERE, NO_MODEL, Client, Place, Run
from script import Json, conversation, turn, write_cassette

RELAYS = {
    "chat": ("OPENAI_BASE_URL", "/v1"),
    "responses": ("OPENAI_BASE_URL", "/v1"),
    "chained": ("OPENAI_BASE_URL", "/v1"),
    "messages": ("ANTHROPIC_BASE_URL", ""),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", ""),
    "interactions": ("GOOGLE_GEMINI_BASE_URL", ""),
    "linked": ("GOOGLE_GEMINI_BASE_URL", ""),
    "background": ("GOOGLE_GEMINI_BASE_URL", ""),
    "converse": ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", ""),
}
ONLY_IN_PYTHON = ["interactions", "linked", "background", "converse"]
# boto3 signs each request, and would ask the machine's metadata service for what it lacks.
AWS = {
    "AWS_ACCESS_KEY_ID": "made-up-key-id",
    "AWS_SECRET_ACCESS_KEY": "made-up-secret-key",
    "AWS_SESSION_TOKEN": "made-up-session-token",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
PROGRAMS = {
    "python": [sys.executable, str(HERE / "sdk_agent.py")],
    "node": ["node", str(HERE / "sdk_agent.js")],
}
each_api = pytest.mark.parametrize("api", RELAYS)
each_mode = pytest.mark.parametrize("mode", ["whole", "streamed"])
each_sdk = pytest.mark.parametrize(
    ("language", "api"),
    [("python", api) for api in RELAYS]
    + [("node", api) for api in RELAYS if api not in ONLY_IN_PYTHON],
)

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
    place = Place(root, **AWS)
    place.shell("echo noted > notes.txt; echo planned > plan.txt")
    return place


def assert_said(run: Run, script: list[Json], *gaps: str) -> None:
    assert run.gaps == set(gaps)
    assert json.loads(run.stdout) == [[turn["text"] for turn in it["turns"]] for it in script]


def assert_copied(place: Place, run: Run) -> None:
    assert_said(run, copying(place.work))
    assert [place.written(place.work / name) for name in NAMES] == ["noted\n"] * 2


@each_sdk
@each_mode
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
    place, cassette = Place(tmp_path, **AWS), tmp_path / "cassette.json"
    client = agent("python" if api in ONLY_IN_PYTHON else "node", api, "streamed", "none")
    assert_said(place.record(client, script, cassette), script)
    assert_said(place.replay(client, cassette), script)


@pytest.mark.parametrize("api", ONLY_IN_PYTHON)
@each_mode
def test_a_live_run_names_the_tool_of_each_act(api: str, mode: str, tmp_path: Path) -> None:
    client, place = agent("python", api, mode, tasks=TASKS[:1]), checkout(tmp_path)
    run = place.record(client, copying(place.work)[:1], tmp_path / "cassette.json")
    by_tool = place.report(run.bundle, run.bundle, "--contract", "v1")["by_tool"]
    assert by_tool["shell"]["write"]["unchanged"] == ["<work>/left"]
    assert "<work>/plan.txt" in by_tool["read_file"]["read"]["unchanged"]


def test_boto3_raises_the_exception_that_ended_a_stream(tmp_path: Path) -> None:
    error = {":exception-type": "throttlingException", "message": "Slow down."}
    turns = [{"api": "converse", "reply": {"error": error}}]
    cassette = write_cassette(tmp_path / "cassette.json", [{"turns": turns}])
    client = agent("python", "converse", "streamed", tasks=TASKS[:1])
    relay = f"{client.variable}={NO_MODEL}"
    record = ["record", "-o", str(tmp_path / "run.tgz"), "--relay", relay, "--cassette"]
    stderr = checkout(tmp_path).call(BINARY, *record, cassette, "--", *client.command).stderr
    assert "(throttlingException) when calling the ConverseStream operation: Slow down." in stderr


def test_one_cassette_drives_every_api_to_touch_the_same(tmp_path: Path) -> None:
    """It holds one conversation, since a second would act while the tools of the first run."""
    client = agent("python", "chat", "whole", tasks=TASKS[:1])
    cassette, first = tmp_path / "cassette.json", checkout(tmp_path / "recorded")
    first.record(client, copying(first.work)[:1], cassette)
    base = checkout(tmp_path / "base").replay(client, cassette)
    for api in ["responses", "messages", "gemini", "interactions", "converse"]:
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
