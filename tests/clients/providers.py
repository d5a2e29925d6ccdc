"""Puts the scripted model behind the providers' real names, in namespaces that have `network.ETC`.

Every name resolves, as on the internet, so an agent's requests on the side arrive too.
"""

import socketserver
import struct
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import network
import resolver
import web
from authority import Authority

import model
from script import Json


class AnyName(socketserver.DatagramRequestHandler):
    def handle(self) -> None:
        query = self.rfile.read()
        name, kind, asked = resolver.question(query)
        found = resolver.records(name, kind, generation=0)
        counts = struct.pack("!5H", resolver.RECURSIVE_ANSWER, 1, len(found), 0, 0)
        self.wfile.write(query[:2] + counts + asked + b"".join(found))


@contextmanager
def serving(
    conversations: list[Json], pages: dict[str, Path] | None = None
) -> Iterator[dict[str, str]]:
    """Runs the resolver and the model, and gives the variables by which a client trusts it.

    `pages` are the files that a GET of each path gives, at any host.
    """

    class Scripted(model.Handler):
        script = model.Script(conversations)

        def do_GET(self) -> None:
            if pages and self.path in pages:
                return self.send_whole("text/plain", pages[self.path].read_text())
            super().do_GET()

    with ExitStack() as stack:
        authority = Authority(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        for server in [
            socketserver.UDPServer((network.RESOLVERS[0], 53), AnyName),
            web.SecureServer(("", 443), Scripted, authority.server_context()),
        ]:
            stack.enter_context(server)
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            stack.callback(server.shutdown)
        yield dict.fromkeys(network.CA_VARIABLES, str(authority.certificate))
