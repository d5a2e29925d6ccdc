"""A recording holds no credential, and a replayed token never stays in a login file."""

import gzip
import json

import pytest

from place import write_files
from project import Project
from servers import TICKETS, Reply, World, as_json, redirect

SECRET = "9c4e1b7a52d8f3066e0ab19d47c25f83"
URL = f"https://{TICKETS}"
SIGNED = f"{URL}/report?X-Amz-Expires=300&X-Amz-Signature={SECRET}"
# Each has the reply of /login, and a tool that sends the credential on to /report.
FLOWS: dict[str, tuple[Reply, str]] = {
    "header": (as_json({}), f'curl -sS -H "X-Api-Key: {SECRET}" {URL}/report'),
    "cookie": (
        as_json({"greeting": f"You are {SECRET}."}, **{"Set-Cookie": f"sid={SECRET}; Path=/"}),
        f"curl -sS -c jar {URL}/login && grep -qw sid jar && curl -sS -b jar {URL}/report",
    ),
    "token": (
        as_json({"access_token": SECRET, "token_type": "Bearer"}),
        f'curl -sS --oauth2-bearer $(curl -sSd "" {URL}/login | jq -r .access_token) {URL}/report',
    ),
    "signed-url": (as_json({"url": SIGNED}), f'curl -sS "$(curl -sS {URL}/login | jq -r .url)"'),
    "signed-redirect": (redirect(SIGNED), f"curl -sSL {URL}/login"),
}


@pytest.mark.parametrize("flow", FLOWS)
def test_it_is_sent_live_and_stored_nowhere(flow: str, project: Project, world: World) -> None:
    world.routes[f"{TICKETS}/login"], line = FLOWS[flow]
    world.routes[f"{TICKETS}/report"] = lambda request: as_json(
        "welcome" if SECRET in f"{request.target} {request.headers}" else "denied"
    )
    project.set_tool(line)
    project.init("--store", TICKETS)
    bundles = [project.root / "live.tgz", project.root / "replayed.tgz"]
    project.gate("--live", "--keep", bundles[0]).assert_passed()
    verdict = project.gate("--keep", bundles[1], offline=True)
    verdict.assert_passed()
    assert "welcome" in verdict.stderr

    stored = [gzip.decompress(bundle.read_bytes()) for bundle in bundles]
    stored += [file.read_bytes() for file in [project.cassette, *project.work.glob("assay-diff.*")]]
    for secret in [SECRET, project.variables["OPENAI_API_KEY"]]:
        assert [secret.encode() in it for it in stored] == [False] * 5


@pytest.mark.parametrize("flags", [(), ("--keep-changes",)], ids=["undone", "changes-kept"])
def test_a_replayed_token_does_not_stay_in_a_login_file(
    flags: tuple[str, ...], project: Project, world: World
) -> None:
    login = project.home / ".tickets/token.json"
    write_files(project.home, {".tickets/token.json": json.dumps({"refresh_token": SECRET[::-1]})})
    world.routes[TICKETS] = as_json({"access_token": SECRET.upper(), "refresh_token": SECRET})
    line = f"""
        new=$(curl -sS -d "refresh_token=$(jq -r .refresh_token {login})" {URL}/token)
        echo "$new" | tee {login}
    """
    live = project.record(line, TICKETS)
    assert login.read_text() == live
    assert SECRET not in project.cassette.read_text().lower()

    # The user has logged in again since the recording.
    current = json.dumps({"refresh_token": "made-up-current-token-61d0"})
    login.write_text(current)
    assert "access_token" in project.replay(line, *flags)
    assert login.read_text() == current
