"""Each client records and replays under a private authority, directly and behind a proxy."""

import io
import os
import subprocess
import tarfile
import zipfile
from functools import partial
from pathlib import Path

import pytest

from place import TARGET, write_files
from project import AWS_KEYS, COMMIT, HERE, Project
from servers import PROXIED, TICKETS, Reply, Request, World, as_json

HOST = "tickets.corp.test"
URL = f"https://{HOST}/"
REGISTRY = "https://registry.corp.test"
NETWORK_CLIENTS = HERE.parent / "network/clients"
# Each client has a command, and the variable from which it takes an authority.
CLIENTS = {
    "urllib": (f"python fetch_with.py urllib {URL}", "SSL_CERT_FILE"),
    "requests": (f"python fetch_with.py requests {URL}", "REQUESTS_CA_BUNDLE"),
    "httpx": (f"python fetch_with.py httpx {URL}", "SSL_CERT_FILE"),
    "aiohttp": (f"python fetch_with.py aiohttp {URL}", "SSL_CERT_FILE"),
    "boto3": (f"python fetch_with.py boto3 {URL}", "AWS_CA_BUNDLE"),
    "node": (
        f"node -e 'fetch(\"{URL}\").then(it => it.text()).then(console.log)'",
        "NODE_EXTRA_CA_CERTS",
    ),
    "go": (f"./fetch {URL}", "SSL_CERT_FILE"),
    "curl": (f"curl -sS {URL}", "CURL_CA_BUNDLE"),
    "git": (f"git ls-remote {URL}app; git clone -q {URL}app; cat app/note", "GIT_SSL_CAINFO"),
}
each_way = pytest.mark.parametrize("proxied", [False, True], ids=["direct", "proxied"])


@pytest.fixture(scope="session")
def go_client(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("go")
    variables = {"PATH": os.environ["PATH"], "CGO_ENABLED": "0", "GOPATH": str(folder)}
    variables |= {"GOCACHE": str(TARGET / "ci/go-cache"), "GOPROXY": "off"}
    build = ["go", "build", "-o", "fetch", str(NETWORK_CLIENTS / "fetch.go")]
    subprocess.run(build, cwd=folder, env=variables, check=True)
    return folder / "fetch"


def answer_as_git(repository: Path, request: Request) -> Reply:
    command = ["git", "upload-pack", "--stateless-rpc", str(repository)]
    if request.method == "GET":
        command.append("--advertise-refs")
    variables = {"PATH": os.environ["PATH"], "GIT_PROTOCOL": request.headers["Git-Protocol"]}
    body = subprocess.check_output(command, input=request.body, env=variables)
    kind = "advertisement" if request.method == "GET" else "result"
    return Reply(body, {"Content-Type": f"application/x-git-upload-pack-{kind}"})


@each_way
@pytest.mark.parametrize("client", CLIENTS)
def test_it_replays_offline(
    client: str, proxied: bool, project: Project, world: World, request: pytest.FixtureRequest
) -> None:
    line, authority = CLIENTS[client]
    project.variables = {authority: world.private_authority} | (PROXIED if proxied else {})
    world.routes[HOST] = as_json({"Item": {"state": {"S": "reopened"}}})
    if client == "boto3":
        project.variables |= AWS_KEYS
    elif client == "go":
        (project.work / "fetch").symlink_to(request.getfixturevalue("go_client"))
    elif client == "node" and proxied:
        # Node's own fetch ignores the proxy variables, and this one does not.
        line = f"NODE_PATH={TARGET}/ci/node/node_modules node {NETWORK_CLIENTS}/fetch.js {URL}"
    elif client == "git":
        project.place.shell(f"git init -q ../origin; cd ../origin; echo reopened > note; {COMMIT}")
        world.routes[HOST] = partial(answer_as_git, project.root / "origin")

    live = project.record(line, HOST)
    assert "reopened" in live
    assert ("proxy" in world.heard()) == proxied
    assert project.replay(line) == live


def test_a_replay_needs_no_proxy_though_one_is_set(project: Project, world: World) -> None:
    line = f"curl -sS https://{TICKETS}/"
    live = project.record(line, TICKETS)
    assert project.replay(line, offline=True, **PROXIED) == live
    project.variables |= PROXIED
    world.heard()
    assert project.replay(line, offline=False) == live
    assert world.heard() == []


def publish_packages(world: World) -> None:
    """Serves the package `tiny` as a wheel, and as an npm package."""
    wheel, archive, name = io.BytesIO(), io.BytesIO(), "tiny-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as files:
        files.writestr("tiny/__init__.py", "")
        files.writestr(
            "tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n"
        )
        files.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        files.writestr("tiny-1.0.dist-info/RECORD", "")
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        manifest, entry = (
            b'{"name": "tiny", "version": "1.0.0"}',
            tarfile.TarInfo("package/package.json"),
        )
        entry.size = len(manifest)
        tar.addfile(entry, io.BytesIO(manifest))
    version = {
        "name": "tiny",
        "version": "1.0.0",
        "dist": {"tarball": f"{REGISTRY}/files/tiny.tgz"},
    }
    replies = {
        "/simple/tiny/": Reply(
            f'<a href="/files/{name}">{name}</a>'.encode(), {"Content-Type": "text/html"}
        ),
        f"/files/{name}": Reply(wheel.getvalue()),
        "/tiny": as_json({"name": "tiny", "versions": {"1.0.0": version}}),
        "/files/tiny.tgz": Reply(archive.getvalue()),
    }
    for path, reply in replies.items():
        world.routes[f"registry.corp.test{path}"] = reply


# Each has a command, its authority's variable, its registry's variable, and a file for the same.
INSTALLERS = {
    "pip": (
        "pip install -q --no-cache-dir --disable-pip-version-check --target out tiny; ls out",
        "REQUESTS_CA_BUNDLE",
        {"PIP_INDEX_URL": f"{REGISTRY}/simple"},
        {".config/pip/pip.conf": f"[global]\nindex-url = {REGISTRY}/simple\n"},
    ),
    "uv": (
        "uv pip install -q --no-cache --python python --target out tiny; ls out",
        "SSL_CERT_FILE",
        {"UV_DEFAULT_INDEX": f"{REGISTRY}/simple"},
        {".config/uv/uv.toml": f'[[index]]\nurl = "{REGISTRY}/simple"\ndefault = true\n'},
    ),
    "npm": (
        "npm i -s --no-audit --no-update-notifier --cache cache --prefix . tiny; ls node_modules",
        "NODE_EXTRA_CA_CERTS",
        {"npm_config_registry": REGISTRY},
        {".npmrc": f"registry={REGISTRY}\n"},
    ),
}


@pytest.mark.parametrize("proxied", [False, True], ids=["direct-by-variable", "proxied-by-file"])
@pytest.mark.parametrize("installer", INSTALLERS)
def test_a_registry_is_forwarded_and_not_stored(
    installer: str, proxied: bool, project: Project, world: World
) -> None:
    install, authority, variables, files = INSTALLERS[installer]
    publish_packages(world)
    project.variables = {authority: world.private_authority} | (PROXIED if proxied else variables)
    if proxied:
        write_files(project.home, files)
    line = f"{install}; curl -sSk https://{TICKETS}/ >&2"

    assert "tiny" in project.record(line, TICKETS).split()
    assert project.stored() == [f"GET https://{TICKETS}/"]
    world.heard()
    assert "tiny" in project.replay(line, offline=False).split()
    assert any(it.startswith("GET /files/tiny") for it in world.asked("registry.corp.test"))
    assert world.asked(TICKETS) == []
    assert ("proxy" in world.heard()) == proxied
