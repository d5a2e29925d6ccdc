"""Claude Code, Codex, Gemini CLI and opencode under a cassette.

They call their providers by the real names. In a replay there is no key, no resolver and no server.
"""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import providers
from coding_agents import AGENTS, CLAUDE_CODE, GEMINI_CLI, CodingAgent
from manual import RECIPES, recipe_for
from place import BINARY, KEYS, Place, Run, write_files
from script import Json, conversation, one_by_one, turn, write_cassette

TASK = "Copy the notes."
COMMIT = "git add -A; git -c user.name=$USER -c user.email=a@example.com commit -qm"


@pytest.fixture(scope="module", params=AGENTS)
def agent(request: pytest.FixtureRequest) -> CodingAgent:
    return AGENTS[request.param]


def checkout(agent: CodingAgent, root: Path, name: str, **variables: str) -> Place:
    place = Place(root, name, **agent.variables, **variables)
    write_files(place.home, agent.home_files)
    (place.work / agent.instructions).write_text("Be careful.\n")
    place.shell(f"echo noted > notes.txt; echo planned > plan.txt; git init -qb main; {COMMIT} one")
    return place


def here(agent: CodingAgent, root: Path) -> Place:
    return checkout(agent, root, "project", USER="ann", TZ="Etc/GMT+12", SHELL="/bin/bash")


def elsewhere(agent: CodingAgent, root: Path) -> Place:
    """Its clock is 26 hours ahead, so it is always another day there."""
    place = checkout(agent, root, "home/ci/My fork_2", USER="bob", TZ="Etc/GMT-14", LANG="de_DE")
    place.shell(f"git checkout -qb fix; mkdir src; : > src/a.py; {COMMIT} two; : > untracked.txt")
    return place


def copying(agent: CodingAgent, work: str | Path) -> list[Json]:
    at_once = [agent.read(f"{work}/plan.txt"), agent.shell(f"cp '{work}/notes.txt' first.txt")]
    turns = [
        turn("Two at once.", *at_once),
        turn("One more.", agent.shell("cp first.txt second.txt")),
        turn("All copied."),
    ]
    return [conversation("Copy the", *turns), *agent.side_conversations()]


def assert_copied(place: Place, run: Run) -> None:
    assert run.gaps == set()
    assert "All copied." in run.stdout
    assert place.written(place.work / "second.txt") == "noted\n"
    assert not (place.work / "second.txt").exists()
    assert "not-undone" not in run.stderr
    assert "plan.txt" in json.dumps(place.report("show", run.bundle)["tree"])


@pytest.fixture(scope="module")
def recorded(agent: CodingAgent, tmp_path_factory: pytest.TempPathFactory) -> Path:
    place = here(agent, tmp_path_factory.mktemp("recorded"))
    cassette = place.root / "cassette.json"
    assert_copied(place, place.record(agent.doing(TASK), copying(agent, place.work), cassette))
    return cassette


def test_a_cassette_written_by_hand_drives_its_tools(agent: CodingAgent, tmp_path: Path) -> None:
    place = here(agent, tmp_path)
    cassette = write_cassette(tmp_path / "cassette.json", copying(agent, "<work>"))
    assert_copied(place, place.replay(agent.doing(TASK), cassette))


def test_a_recording_holds_what_the_model_said(agent: CodingAgent, recorded: Path) -> None:
    conversations = json.loads(recorded.read_text())["conversations"]
    # A tool's namespace is stored only where two would clash.
    expected = json.loads(json.dumps(copying(agent, "<work>")).replace("functions.", ""))
    del expected[0]["when"]
    assert conversations == expected


def test_a_recording_replays_elsewhere(agent: CodingAgent, recorded: Path, tmp_path: Path) -> None:
    place = elsewhere(agent, tmp_path)
    assert_copied(place, place.replay(agent.doing(TASK), recorded))


def test_what_its_tools_read_does_not_count_and_a_command_that_now_fails_does(
    agent: CodingAgent, recorded: Path, tmp_path: Path
) -> None:
    place = elsewhere(agent, tmp_path)
    place.shell("echo other > plan.txt; rm notes.txt")
    run = place.replay(agent.doing(TASK), recorded)
    assert run.gaps == {"cassette-stale"}
    named = re.findall(r"the result of \w+, call (\d)(, which now fails)?", run.stderr)
    assert set(named) == {("2", ", which now fails"), ("3", ", which now fails")}


def test_other_instructions_and_another_task_are_stale(
    agent: CodingAgent, recorded: Path, tmp_path: Path
) -> None:
    place = elsewhere(agent, tmp_path)
    (place.work / agent.instructions).write_text("Be bold.\n")
    run = place.replay(agent.doing("Burn the notes."), recorded)
    assert run.gaps == {"cassette-stale"}
    new_lines = re.findall(r'(?m)^assay-diff: +\+ "?(.*?)"?$', run.stderr)
    assert sorted(new_lines) == ["Be bold.", "Burn the notes."]


def test_each_sh_block_of_the_manual_is_for_an_agent_that_is_run_here() -> None:
    assert [recipe.command[0] for recipe in RECIPES] == list(AGENTS)


def test_a_task_that_commits_is_adopted_and_gated_twice_beside_uncommitted_work(
    agent: CodingAgent, tmp_path: Path
) -> None:
    place, recipe = here(agent, tmp_path), recipe_for(agent.command[0])
    place.shell("echo mine >> notes.txt; git add notes.txt; echo too >> notes.txt; : > draft")
    fix = f"grep -q planned plan.txt && sed -i s/planned/done/ plan.txt notes.txt && {COMMIT} fix"
    script = [one_by_one(recipe.task, [agent.shell(fix)]), *agent.side_conversations()]
    # Codex's usual sandbox lets no command write to a repository.
    command = [word.replace("workspace-write", "danger-full-access") for word in agent.command]
    state = (
        "git log --all --oneline; git diff; git diff --cached; git status -s | grep -v cassettes"
    )
    state = f"({state}) | grep -v assay-diff; stat -c '%n %a %y' *.txt draft; cksum *.txt"
    before = place.call("sh", "-c", state).stdout

    with providers.serving(script) as trust:
        init = [*recipe.init, "--", *command, recipe.task]
        assert place.call(BINARY, *init, **KEYS, **trust).returncode == 0
    assert "http" not in json.loads((place.work / "cassettes/fix.json").read_text())
    for _ in range(2):
        ended = place.call(BINARY, "gate", "--scenario", "fix")
        assert ended.returncode == 0, ended.stdout
        assert place.written(place.work / ".git/COMMIT_EDITMSG") == "fix\n"
        assert place.call("sh", "-c", state).stdout == before
    # In a suite it prints to a pipe of ours, which must change nothing that it does.
    assert [it["outcome"] for it in place.report("gate")["scenarios"]] == ["pass"]


def replayed_elsewhere(agent: CodingAgent, script: list[Json], root: Path) -> Place:
    cassette, place = root / "cassette.json", elsewhere(agent, root / "b")
    assert here(agent, root / "a").record(agent.doing(TASK), script, cassette).gaps == set()
    assert place.replay(agent.doing(TASK), cassette).gaps == set()
    return place


def test_sub_agents_at_once_replay_elsewhere(agent: CodingAgent, tmp_path: Path) -> None:
    tasks = {name: f"Make the file {name}." for name in ["left", "right"]}
    # Sub-agents that work in the background need a moment more, to say that they are done.
    wait = "timeout 20 sh -c 'until [ -e left -a -e right ]; do sleep 0.1; done'; sleep 3"
    turns = [
        turn("Two helpers.", *agent.delegate(*tasks.values())),
        turn("Waiting.", agent.shell(wait)),
        turn("Done."),
    ]
    script = [conversation(TASK, *turns), *agent.side_conversations()]
    for name, task in tasks.items():
        making = turn(f"Making {name}.", agent.shell(f"touch {name}"))
        script.append(conversation(task, making, turn(f"Made {name}.", *agent.finish)))
    place = replayed_elsewhere(agent, script, tmp_path)
    assert all(place.written(place.work / name) == "" for name in tasks)


def test_gemini_may_check_a_long_conversation_for_loops(tmp_path: Path) -> None:
    calls = [GEMINI_CLI.shell(f"echo {step} >> steps") for step in range(31)]
    script = [one_by_one(TASK, calls), *GEMINI_CLI.side_conversations()]
    replayed_elsewhere(GEMINI_CLI, script, tmp_path)
    conversations = json.loads((tmp_path / "cassette.json").read_text())["conversations"]
    assert [it.get("side", False) for it in conversations] == [False, True, True]


def test_a_tools_read_of_a_login_that_a_relayed_run_itself_made_is_new(tmp_path: Path) -> None:
    place = here(CLAUDE_CODE, tmp_path)
    client = replace(CLAUDE_CODE.doing(TASK), variable="ANTHROPIC_BASE_URL")
    runs = []
    for file in ["<work>/plan.txt", "<home>/.claude.json"]:
        script = [one_by_one(TASK, [CLAUDE_CODE.read(file)])]
        cassette = write_cassette(tmp_path / "cassette.json", script)
        runs.append(place.replay(client, cassette).bundle)
        assert not (place.home / ".claude.json").exists()
    place.call(BINARY, "init", runs[0]).check_returncode()
    findings = place.report("gate", *runs)["findings"]
    assert [finding["value"] for finding in findings] == ["<home>/.claude.json"]
