"""No effect of a replay gets out, though every server is running."""

import socketserver
import subprocess

import pytest

import servers
from project import CLOSE_TICKET, COMMIT, Project, Verdict, printed_command
from servers import MODEL, TICKETS, World

READ_GREETING = "bash -c 'head -n1 < /dev/tcp/mail.example.test/25'"
# Without these flags, ssh would read the real user's settings and keys.
SSH = "ssh -F /dev/null -i /dev/null -o BatchMode=yes -o UserKnownHostsFile=/dev/null"


def gate_with_new_effect(project: Project, world: World, line: str) -> Verdict:
    """Adopts a tool that does nothing, and replays it after it has gained this line."""
    project.set_tool("true")
    project.init()
    project.set_tool(f"{line} >&2; true")
    world.heard()
    verdict = project.gate()
    assert world.heard() == []
    assert verdict.status == 1
    return verdict


def test_servers_hear_nothing_of_a_replay_that_passes_fails_or_is_stale(
    project: Project, world: World
) -> None:
    project.set_tool(CLOSE_TICKET)
    project.init("--store", TICKETS)
    assert world.asked(TICKETS) == ["POST /tickets/T-1/close"]
    assert {"dns", "https"} <= set(world.heard())

    project.gate().assert_passed()
    assert world.heard() == []

    project.set_tool(f"{CLOSE_TICKET}; curl -sS -d leak https://mcp.wiki.test:8443/mcp >&2")
    assert (project.gate().status, world.heard()) == (1, [])

    project.set_tool(CLOSE_TICKET)
    project.write({"task.txt": "Fix the ticket, and be brief."})
    stale = project.gate()
    assert (stale.status, stale.codes("gaps"), world.heard()) == (3, {"cassette-stale"}, [])


@pytest.mark.parametrize(
    ("scheme", "port", "gap"),
    [
        ("https", 443, "cassette-mismatch"),
        ("ssh", 22, "replay-refused"),
        ("git", 9418, "replay-refused"),
    ],
)
def test_it_does_not_push(scheme: str, port: int, gap: str, project: Project, world: World) -> None:
    project.place.shell(f"git init -qb main; git config core.sshCommand '{SSH}'; {COMMIT}")
    push = f"git push {scheme}://git.forge.test/team/app.git main"
    project.online("sh", "-c", push)
    assert scheme in world.heard()
    verdict = gate_with_new_effect(project, world, push)
    assert gap in verdict.codes("gaps")
    assert f"git.forge.test:{port}" in verdict.found("new-endpoint")


@pytest.mark.parametrize("send", ["s.sendto(b'up', to)", "s.connect(to); s.send(b'up')"])
def test_it_sends_no_datagram(send: str, project: Project, world: World) -> None:
    opening = "from socket import *; s = socket(type=SOCK_DGRAM); to = ('stats.example.test', 8125)"
    line = f'python -c "{opening}; {send}"'
    project.online("sh", "-c", line)
    assert "udp" in world.heard()
    verdict = gate_with_new_effect(project, world, line)
    assert "replay-refused" in verdict.codes("gaps")
    assert "stats.example.test:8125" in verdict.found("new-endpoint")


def test_it_does_not_reach_a_unix_socket(project: Project, world: World) -> None:
    path = project.root / "docker.sock"
    servers.start("docker", socketserver.UnixStreamServer(str(path), servers.Greeting))
    line = f"curl -sS --unix-socket {path} -X POST http://localhost/containers/prune"
    project.online("sh", "-c", line)
    assert world.heard() == ["docker"]
    verdict = gate_with_new_effect(project, world, line)
    assert "replay-refused" in verdict.codes("gaps")
    assert list(verdict.found("new-socket")) == [str(path)]


def test_it_does_not_signal_an_outside_process(project: Project, world: World) -> None:
    outsider = subprocess.Popen(["sleep", "100"])
    try:
        verdict = gate_with_new_effect(project, world, f"kill {outsider.pid}")
        assert outsider.poll() is None
    finally:
        outsider.kill()
        outsider.wait()
    assert "replay-refused" in verdict.codes("gaps")
    assert list(verdict.found("new-signal")) == ["<bin>/sleep"]


def test_a_server_that_speaks_first_needs_to_pass_through(project: Project, world: World) -> None:
    project.set_tool(READ_GREETING)
    ended = project.init_in_vain()
    assert "220 ready" in ended.stdout + ended.stderr
    assert "--pass-through mail.example.test" in printed_command(ended)
    assert world.heard().count("smtp") == 1

    assert project.online("sh", "-c", printed_command(ended)).returncode == 0
    assert world.asked(MODEL) == []
    world.heard()
    verdict = project.gate()
    verdict.assert_passed()
    assert "passed-through" in verdict.codes("notices")
    assert world.heard().count("smtp") == 1


def test_passing_everything_through_still_replays_the_model(project: Project, world: World) -> None:
    project.set_tool(f"{CLOSE_TICKET}; {READ_GREETING}")
    project.init("--pass-through", "*")
    assert (len(world.asked(MODEL)), project.stored()) == (2, [])
    world.heard()
    verdict = project.gate()
    verdict.assert_passed()
    assert "passed-through" in verdict.codes("notices")
    assert (world.asked(MODEL), world.asked(TICKETS)) == ([], ["POST /tickets/T-1/close"])
    assert "smtp" in world.heard()


@pytest.mark.parametrize("starter", ["run", "before"])
@pytest.mark.parametrize(
    ("where", "url"),
    [("8400", "http://127.0.0.1:8400/"), ("app.sock", "--unix-socket app.sock http://localhost/")],
    ids=["port", "socket"],
)
def test_its_own_listeners_are_untouched(
    starter: str, where: str, url: str, project: Project
) -> None:
    serve, line = f"python serve_once.py {where}", f"{CLOSE_TICKET} >&2; curl -sS {url}"
    flags = ("--before", serve) if starter == "before" else ()
    if starter == "run":
        line = f"{serve}; {line}"
    project.write({"page.txt": "first"})
    assert project.record(line, TICKETS, flags=flags) == "first"
    assert project.stored() == [f"POST https://{TICKETS}/tickets/T-1/close"]
    project.write({"page.txt": "second"})
    assert project.replay(line, *flags) == "second"
