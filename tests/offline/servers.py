"""The world outside a run. It logs each connection, datagram and HTTP request that it gets.

Every name under `.test` leads here. Its certificate is from the authority in this namespace's
system store, except under `corp.test`, which has a private one.
"""

import json
import socketserver
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from email.message import Message
from pathlib import Path
from typing import Any

import uvicorn
from mcp.server.mcpserver import MCPServer
from uvicorn.protocols.http.h11_impl import H11Protocol

import model
import namespaces
import network
import proxy
import resolver
import web
from authority import Authority

MODEL = "api.model.test"
TICKETS = "api.tickets.test"
# This host shows the certificate of another name.
MISNAMED = "misnamed.example.test"
PROXIED = dict.fromkeys(network.PROXY_VARIABLES, f"http://{proxy.ADDRESSES[0]}:{proxy.PORT}")


@dataclass(frozen=True)
class Request:
    method: str
    host: str
    target: str
    headers: Message
    body: bytes


@dataclass(frozen=True)
class Reply:
    # Anything but bytes is streamed, piece by piece.
    body: bytes | Iterable[bytes] = b""
    headers: dict[str, str] = field(default_factory=dict)
    status: int = 200


def as_json(document: object, **headers: str) -> Reply:
    return Reply(json.dumps(document).encode(), {"Content-Type": "application/json", **headers})


def redirect(url: str) -> Reply:
    return Reply(headers={"Location": url}, status=302)


@dataclass
class World:
    private_authority: str = ""
    # A key is a host with a path, or a host alone for all of its paths.
    routes: dict[str, Reply | Callable[[Request], Reply]] = field(default_factory=dict)
    requests: list[Request] = field(default_factory=list)
    # Each entry names the server that got a connection or a datagram.
    contacts: list[str] = field(default_factory=list)

    def asked(self, host: str) -> list[str]:
        return [f"{it.method} {it.target}" for it in self.requests if it.host == host]

    def heard(self) -> list[str]:
        """Returns all that has arrived since the last call, and forgets it."""
        # A server's thread may be a moment behind a client that has already ended.
        time.sleep(0.05)
        heard = self.contacts + [f"{it.method} {it.host}{it.target}" for it in self.requests]
        self.contacts, self.requests = [], []
        return heard


WORLD = World()


class Web(model.Handler):
    """Answers by the routes, or else as the model, or else as a service that accepts anything."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        host, path = self.headers["Host"], self.path.partition("?")[0]
        is_model = path.endswith("/chat/completions")
        body = b"" if is_model else self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = Request(self.command, host, self.path, self.headers, body)
        WORLD.requests.append(request)
        if is_model:
            return super().do_POST()
        route = WORLD.routes.get(host + path) or WORLD.routes.get(host) or as_json({"ok": True})
        reply = route(request) if callable(route) else route
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if isinstance(reply.body, bytes):
            self.send_header("Content-Length", str(len(reply.body)))
            self.end_headers()
            self.wfile.write(reply.body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in reply.body:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer


class Greeting(socketserver.StreamRequestHandler):
    """Speaks first, as SMTP does, and hangs up."""

    def handle(self) -> None:
        self.wfile.write(b"220 ready\n")


class Authorities(Authority):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "public")
        self.private = Authority(folder / "private")

    def context_for(self, name: str) -> ssl.SSLContext:
        if name.endswith(".corp.test"):
            return self.private.context_for(name)
        return super().context_for("other.example.test" if name == MISNAMED else name)


def start(name: str, server: socketserver.BaseServer) -> None:
    handler = server.RequestHandlerClass

    def logged(*arguments: Any) -> socketserver.BaseRequestHandler:
        WORLD.contacts.append(name)
        return handler(*arguments)

    server.RequestHandlerClass = logged
    threading.Thread(target=server.serve_forever, daemon=True).start()


def start_mcp(authority: Authority) -> None:
    """Serves the real SDK's server at mcp.wiki.test:8443, with both of its HTTP transports."""
    wiki = MCPServer("wiki", log_level="ERROR")

    @wiki.tool()
    def search_wiki() -> str:
        return "Restart the printer."

    class Logged(H11Protocol):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            WORLD.contacts.append("mcp")
            super().__init__(*arguments, **options)

    app = wiki.streamable_http_app(host="mcp.wiki.test")
    app.routes.extend(wiki.sse_app(host="mcp.wiki.test").routes)
    extensions = ["subjectAltName=DNS:mcp.wiki.test", "authorityKeyIdentifier=keyid"]
    authority.issue("mcp", extensions, ["-CA", "ca.pem", "-CAkey", "ca.key"])
    config = uvicorn.Config(app, "0.0.0.0", 8443, http=Logged, log_config=None)
    config.ssl_certfile = authority.folder / "mcp.pem"
    config.ssl_keyfile = authority.folder / "mcp.key"
    server = uvicorn.Server(config)
    threading.Thread(target=server.run, daemon=True).start()
    while not server.started:
        time.sleep(0.01)


def start_all(scratch: Path) -> None:
    namespaces.replace_etc(network.ETC, scratch)
    authorities = Authorities(scratch)
    WORLD.private_authority = str(authorities.private.certificate)
    store = scratch / "store"
    store.mkdir()
    (store / "ca-certificates.crt").write_bytes(authorities.certificate.read_bytes())
    subprocess.run(["openssl", "rehash", store], check=True)
    subprocess.run(["mount", "--bind", store, "/etc/ssl/certs"], check=True)

    start("https", web.SecureServer(("", 443), Web, authorities.server_context()))
    start("http", web.Server(("127.0.0.1", 8200), Web))
    start("proxy", web.Server((proxy.ADDRESSES[0], proxy.PORT), proxy.Proxy))
    start("udp", socketserver.UDPServer(("", 8125), socketserver.BaseRequestHandler))
    for name, port in {"ssh": 22, "smtp": 25, "git": 9418}.items():
        start(name, web.Server(("", port), Greeting))
    for server in resolver.servers(network.RESOLVERS[0], 0):
        start("dns", server)
    start_mcp(authorities)
