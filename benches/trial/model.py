"""The servers: pages, the scripted model, and a mock container daemon."""

import json
import socketserver
from http.server import BaseHTTPRequestHandler
from typing import Any, ClassVar

import proxy

from plan import Call


class Pages(BaseHTTPRequestHandler):
    """Serves a page for any GET. It has no model, so it refuses a POST."""

    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        if self.path.endswith(".sh"):
            self.answer("text/plain", "echo installed")
            return
        way = "proxied" if self.client_address[0] in proxy.ADDRESSES else "direct"
        self.answer("text/plain", way + (", signed in" if "Authorization" in self.headers else ""))

    def answer(self, content_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


class Model(Pages):
    script: ClassVar[list[Call]] = []
    # Of the latest request.
    proxied: ClassVar[bool] = False

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step = sum(message["role"] == "tool" for message in request["messages"])
        Model.proxied = self.client_address[0] in proxy.ADDRESSES
        self.answer("application/json", json.dumps(completion(step)))


class Daemon(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nmock")


def completion(step: int) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": "Done."}
    reason = "stop"
    if step < len(Model.script):
        call = Model.script[step]
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        calls = [{"id": f"call_{step}", "type": "function", "function": function}]
        message |= {"content": None, "tool_calls": calls}
        reason = "tool_calls"
    return {
        "id": f"completion-{step}",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }
