"""`init` adopts an agent with no flag to look up, and asks only whose replies to store."""

import os
import pty
import subprocess
import tomllib
from contextlib import suppress

import pytest

from project import AGENT, CLOSE_TICKET, INIT, Project, printed_command
from servers import MODEL, TICKETS, World


def stored_hosts(project: Project) -> object:
    config = tomllib.loads((project.work / "assay-diff.toml").read_text())
    return config["scenario"]["fix"].get("store")


def test_an_agent_with_only_a_model_needs_no_flag(project: Project, world: World) -> None:
    project.set_tool("cat task.txt")
    project.init()
    assert world.asked(MODEL) == ["POST /v1/chat/completions"] * 2
    assert project.stored() == []
    assert project.locked("tool") == {"work"}
    assert project.locked("request") == set()
    project.gate(offline=True).assert_passed()


def test_without_a_terminal_it_prints_a_command_that_calls_nothing_again(
    project: Project, world: World
) -> None:
    project.set_tool(CLOSE_TICKET)
    ended = project.init_in_vain()
    assert ended.returncode == 2
    assert f"--store {TICKETS}" in printed_command(ended)
    assert world.asked(TICKETS) == ["POST /tickets/T-1/close"]

    world.heard()
    assert project.online("sh", "-c", printed_command(ended)).returncode == 0
    assert world.heard() == []
    assert stored_hosts(project) == [TICKETS]
    assert project.stored() == [f"POST https://{TICKETS}/tickets/T-1/close"]
    project.gate(offline=True).assert_passed()


@pytest.mark.parametrize("answer", ["y", ""])
def test_on_a_terminal_it_asks_once(answer: str, project: Project, world: World) -> None:
    project.set_tool(f"{CLOSE_TICKET}; curl -sS https://api.weather.test/today")
    ours, theirs = pty.openpty()
    init = subprocess.Popen(
        ["setsid", "--ctty", "timeout", "--foreground", "60", *INIT, "--", *AGENT],
        cwd=project.work,
        env=project.place.variables | project.variables,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)
    screen, answered = b"", 0
    # Reading fails once the last process has left the terminal.
    with suppress(OSError), open(ours, "r+b", buffering=0) as terminal:
        while piece := terminal.read(4096):
            screen += piece
            if screen.count(b"[y/N]") > answered:
                answered += 1
                terminal.write(f"{answer}\n".encode())
    print(screen.decode())
    assert answered == 1
    question = screen.decode().partition("[y/N]")[0]
    for shown in [TICKETS, "POST", "/tickets/T-1/close", "api.weather.test", "/today"]:
        assert shown in question
    assert (init.wait() == 0, project.cassette.exists()) == (answer == "y", answer == "y")
    assert world.asked(TICKETS) == ["POST /tickets/T-1/close"]
    if answer == "y":
        assert stored_hosts(project) == [TICKETS, "api.weather.test"]
