"""We trust an upstream only if its client would, and say so when a client does not trust us."""

import shutil

import pytest

from project import Project, printed_command
from servers import MISNAMED, TICKETS, World

PRIVATE = "tickets.corp.test"
CHROMIUM = (
    *["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"],
    *["--disable-background-networking", "--disable-component-update", "--disable-sync"],
    # Inside the user namespace we are root, for whom Chromium's sandbox does not start.
    "--no-sandbox",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {TICKETS}",
    "--user-data-dir=profile",
)


@pytest.mark.parametrize(
    ("host", "variable"),
    [(PRIVATE, None), (MISNAMED, None), (PRIVATE, "NODE_EXTRA_CA_CERTS")],
    ids=["unknown-authority", "wrong-name", "authority-of-another-client"],
)
def test_an_upstream_that_the_client_would_refuse_gets_no_request(
    host: str, variable: str | None, project: Project, world: World
) -> None:
    project.variables = {variable: world.private_authority} if variable else {}
    fetch = ["python", "fetch_with.py", "urllib", f"https://{host}/"]
    assert "CERTIFICATE_VERIFY_FAILED" in project.online(*fetch).stderr
    world.heard()
    ended = project.online(*project.recorder("--live", "--store", host), *fetch)
    assert ended.returncode != 0
    assert "CERTIFICATE_VERIFY_FAILED" in ended.stderr
    assert world.asked(host) == []
    assert "https" in world.heard()


@pytest.mark.parametrize("host", [PRIVATE, MISNAMED])
def test_a_client_that_checks_nothing_gets_through(host: str, project: Project) -> None:
    line = f"curl -sSk https://{host}/"
    assert project.record(line, host) == '{"ok": true}'
    assert project.replay(line) == '{"ok": true}'


def test_a_client_that_names_its_authority_is_told_to_pass_through(project: Project) -> None:
    shutil.copy("/etc/ssl/certs/ca-certificates.crt", project.work / "authority.pem")
    project.set_tool(f"python fetch_with.py named-authority https://{TICKETS}/")
    ended = project.init_in_vain()
    assert "not trust" in ended.stderr
    assert f"--pass-through {TICKETS}" in printed_command(ended)

    assert project.online("sh", "-c", printed_command(ended)).returncode == 0
    verdict = project.gate()
    verdict.assert_passed()
    assert '{"ok": true}' in verdict.stderr


def test_chromium_is_told_to_pass_through(project: Project) -> None:
    ended = project.init_in_vain(command=(*CHROMIUM, "--dump-dom", f"https://{TICKETS}/"))
    assert "not trust" in ended.stderr
    assert "--pass-through chromium" in printed_command(ended)
