"""A reply comes back as the server sent it."""

import gzip
import hashlib
import random
import time
from collections.abc import Iterator

import pytest

from project import Project
from servers import TICKETS, Reply, World, as_json, redirect

URL = f"https://{TICKETS}"
JSON = {"Content-Type": "application/json"}
BODIES = {
    "binary": Reply(random.Random(1).randbytes(300_000), {"Content-Type": "image/png"}),
    "gzip-file": Reply(gzip.compress(b"id,state\n" * 99), {"Content-Type": "application/gzip"}),
    "latin-1": Reply(b"caf\xe9\r\n", {"Content-Type": "text/plain; charset=iso-8859-1"}),
    "compact-json": Reply(b'{"b":1.50,"a":[1e3,"\\u00e9\\/"]}', JSON),
    "indented-json": Reply(b'{\n    "b": 1,\n    "a": [\n        2\n    ]\n}\n', JSON),
    "uneven-json": Reply(b' { "b" : 1,\t"a":[ ] }\r\n', JSON),
}


def digest(body: object) -> str:
    assert isinstance(body, bytes)
    return hashlib.sha256(body).hexdigest()


def test_bodies_are_the_same_byte_for_byte(project: Project, world: World) -> None:
    world.routes |= {f"{TICKETS}/{name}": reply for name, reply in BODIES.items()}
    line = f"curl -sS --remote-name-all {URL}/{{{','.join(BODIES)}}}; sha256sum {' '.join(BODIES)}"
    expected = [f"{digest(reply.body)}  {name}" for name, reply in BODIES.items()]
    assert project.record(line, TICKETS).splitlines() == expected
    assert project.replay(line).splitlines() == expected


def test_a_compressed_reply_inflates_to_the_same(project: Project, world: World) -> None:
    text = '{"state":  "open"}\n'
    world.routes[TICKETS] = Reply(gzip.compress(text.encode()), JSON | {"Content-Encoding": "gzip"})
    line = f"curl -sS --compressed {URL}/"
    assert project.record(line, TICKETS) == text
    assert project.replay(line) == text


def test_the_client_follows_each_redirect_itself(project: Project, world: World) -> None:
    world.routes[f"{TICKETS}/old"] = redirect("/new?page=2")
    world.routes[f"{TICKETS}/new"] = redirect("https://files.storage.test/report")
    world.routes["files.storage.test"] = as_json("moved")
    line = f"curl -sSL -w ' %{{num_redirects}} %{{url_effective}}' {URL}/old"
    expected = '"moved" 2 https://files.storage.test/report'
    assert project.record(line, TICKETS, "files.storage.test") == expected
    assert project.replay(line) == expected


@pytest.mark.parametrize("kind", ["text/event-stream", "application/x-ndjson"])
def test_a_slow_stream_arrives_piece_by_piece(kind: str, project: Project, world: World) -> None:
    def pieces() -> Iterator[bytes]:
        """Sends each piece only once the client has the one before it."""
        deadline = time.monotonic() + 10
        for number in range(3):
            yield f"data: {number}\n\n".encode()
            while not (project.work / f"got-{number}").exists():
                if time.monotonic() > deadline:
                    return
                time.sleep(0.01)

    world.routes[TICKETS] = Reply(pieces(), {"Content-Type": kind})
    line = f"curl -sSN {URL}/ | while read -r _ n; do : > got-$n; printf %s $n; done"
    assert project.record(line, TICKETS) == "012"
    assert project.replay(line) == "012"


def test_a_reply_too_large_to_store_is_an_error(project: Project, world: World) -> None:
    size = 16 * 2**20 + 1
    world.routes[TICKETS] = Reply(bytes(size))
    recorder = project.recorder("--live", "--store", TICKETS)
    ended = project.online(*recorder, "sh", "-c", f"curl -sS {URL}/dump | wc -c")
    assert ended.stdout == f"{size}\n"
    assert ended.returncode != 0
    assert "--pass-through" in ended.stderr
    assert not project.cassette.exists()
