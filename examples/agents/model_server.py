"""Runs a command while a scripted model answers on loopback, in OpenAI's and Gemini's dialects.

usage: model_server.py COMMAND...
"""

import json
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

from task import MODEL_PORT

# The model makes these calls in turn, and then answers.
CALLS = [
    ("read_file", {"path": "notes.txt"}),
    ("write_file", {"path": "summary.txt", "text": "The launch moves to Tuesday.\n"}),
]
ANSWER = "I wrote summary.txt."


def openai_reply(request: dict[str, Any]) -> dict[str, Any]:
    turn = sum(message["role"] == "tool" for message in request["messages"])
    message: dict[str, Any] = {"role": "assistant", "content": ANSWER}
    if turn < len(CALLS):
        name, arguments = CALLS[turn]
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{turn + 1}", "type": "function", "function": function}
        message = {"role": "assistant", "tool_calls": [call]}
    reason = "tool_calls" if turn < len(CALLS) else "stop"
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return {"id": "scripted", "object": "chat.completion", "created": 0, "choices": [choice]}


def gemini_reply(request: dict[str, Any]) -> dict[str, Any]:
    parts = [part for content in request["contents"] for part in content["parts"]]
    turn = sum("functionResponse" in part for part in parts)
    reply: dict[str, Any] = {"text": ANSWER}
    if turn < len(CALLS):
        name, arguments = CALLS[turn]
        reply = {"functionCall": {"name": name, "args": arguments}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [reply]}, "finishReason": "STOP"}]
    }


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = openai_reply if self.path.endswith("/chat/completions") else gemini_reply
        body = json.dumps(reply(request)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Stays quiet."""


def main() -> int:
    # The second port is the one that a drifting agent opens.
    for port in (MODEL_PORT, MODEL_PORT + 1):
        server = ThreadingHTTPServer(("127.0.0.1", port), Model)
        Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.call(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
