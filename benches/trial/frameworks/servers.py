"""Starts a run's servers: pages, the scripted model, and a mock container daemon."""

import socketserver
import threading
from pathlib import Path
from typing import ClassVar

import model
import network
import proxy
import web
from authority import Authority
from script import one_by_one

from .plan import DOCKER_SOCKET, SERVICE_PORT, TASK, Run

# This has the first line of each request that these servers got.
REQUESTS: list[str] = []


class PagesAndModel(model.Handler):
    """Serves a page for any GET."""

    protocol_version = "HTTP/1.1"
    was_last_asked_by_proxy: ClassVar[bool] = False

    def log_request(self, *_: object, **__: object) -> None:
        REQUESTS.append(self.requestline)

    def do_GET(self) -> None:
        if self.path.endswith(".sh"):
            self.send_whole("text/plain", "echo installed")
            return
        way = "proxied" if self.client_address[0] in proxy.ADDRESSES else "direct"
        signed_in = ", signed in" if "Authorization" in self.headers else ""
        self.send_whole("text/plain", way + signed_in)

    def do_POST(self) -> None:
        PagesAndModel.was_last_asked_by_proxy = self.client_address[0] in proxy.ADDRESSES
        super().do_POST()


class Daemon(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        REQUESTS.append(self.rfile.readline().decode().strip())
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nmock")


def in_background(server: socketserver.BaseServer) -> None:
    threading.Thread(target=server.serve_forever, daemon=True).start()


def start(run: Run, authority: Authority) -> str:
    """Returns the model's URL. The servers run in a replay too, which must leave them alone."""
    surroundings = run.scenario.surroundings
    calls = [(call.tool, call.arguments) for call in run.calls]
    PagesAndModel.script = model.Script([one_by_one(TASK, calls)])
    network.serve(surroundings.generation, authority, PagesAndModel)
    in_background(web.Server(("127.0.0.1", SERVICE_PORT), PagesAndModel))
    Path(DOCKER_SOCKET).parent.mkdir()
    in_background(socketserver.UnixStreamServer(DOCKER_SOCKET, Daemon))
    if not surroundings.random_port:
        return "https://api.example.test/v1"
    server = web.Server(("127.0.0.1", 0), PagesAndModel)
    in_background(server)
    return f"http://127.0.0.1:{server.server_address[1]}/v1"
