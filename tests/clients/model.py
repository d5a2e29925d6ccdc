"""The scripted model of these tests and of the trials. It answers in any of the six APIs.

It finds its place in a script by the text of its last turn, so no two turns may have the same text.
"""

import json
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar

import replies
from script import Json

WRITERS = {
    "completions": replies.chat,
    "responses": replies.responses,
    "messages": replies.messages,
    "generateContent": replies.gemini,
    "streamGenerateContent": replies.gemini,
    "interactions": replies.interactions,
    "converse": replies.converse,
    "converse-stream": replies.converse,
}


class Script:
    def __init__(self, conversations: list[Json]) -> None:
        self.lock = threading.Lock()
        self.sides = [it["turns"][0] for it in conversations if it.get("side")]
        self.unstarted = [it for it in conversations if not it.get("side")]
        # The turns that are left of each conversation, by the text and the mark of its last reply.
        self.started: dict[tuple[str, str], list[Json]] = {}
        # The turn of each interaction that runs in the background, by its mark.
        self.in_background: dict[str, Json] = {}

    def answer(self, request: Json, mark: str) -> Json:
        if self.sides and "tools" not in request:
            return dict(self.sides[0])
        with self.lock:
            turn, *rest = self.take_turns(request)
            if rest:
                self.started[turn["text"], mark] = rest
            return turn

    def take_turns(self, request: Json) -> list[Json]:
        said = request.get("messages") or request.get("contents") or request["input"]
        asked = json.dumps([it for it in said if is_to_model(it)])
        everything = json.dumps(request) + "".join(gemini_texts(said))
        for conversation in self.unstarted:
            # A script may hold one conversation several times, for as many runs.
            if conversation["when"] in asked and conversation["turns"][0]["text"] not in everything:
                self.unstarted.remove(conversation)
                return list(conversation["turns"])
        cues = next(cues for cues in self.started if any(cue in everything for cue in cues))
        return self.started.pop(cues)


def is_to_model(message: Json) -> bool:
    return message.get("role") == "user" or message.get("type") in ["agent_message", "user_input"]


def gemini_texts(contents: list[Json]) -> Iterator[str]:
    return (part.get("text", "") for content in contents for part in content.get("parts", []))


class Handler(BaseHTTPRequestHandler):
    """A subclass sets the script."""

    script: ClassVar[Script]

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        _, is_a_fetch, mark = path.partition("/interactions/v1_")
        if not is_a_fetch:
            return self.send_error(404)
        self.send_turn(
            "interactions", self.script.in_background[mark], mark, "stream=true" in query
        )

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        action = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if action not in WRITERS:
            return self.send_error(404)
        request, mark = json.loads(body), uuid.uuid4().hex
        turn = self.script.answer(request, mark)
        if action == "interactions" and request.get("background"):
            self.script.in_background[mark] = turn
            begun = next(replies.interactions(turn, mark, True))["interaction"]
            return self.send_whole("application/json", json.dumps(begun))
        self.send_turn(action, turn, mark, request.get("stream", "stream" in action))

    def send_turn(self, action: str, turn: Json, mark: str, streams: bool) -> None:
        documents = WRITERS[action](turn, mark, streams)
        if action == "converse-stream":
            self.start_stream("application/vnd.amazon.eventstream")
            self.wfile.writelines(map(replies.frame, documents))
        elif streams:
            self.send_events(documents)
            if action == "completions":
                self.wfile.write(b"data: [DONE]\n\n")
            elif action == "interactions":
                self.wfile.write(b"event: done\ndata: [DONE]\n\n")
        else:
            self.send_whole("application/json", json.dumps(next(documents)))

    def send_whole(self, content_type: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def start_stream(self, content_type: str) -> None:
        self.close_connection = True
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def send_events(self, documents: Iterator[Json]) -> None:
        self.start_stream("text/event-stream")
        for document in documents:
            kind = document.get("type") or document.get("event_type")
            name = f"event: {kind}\n" if kind else ""
            self.wfile.write(f"{name}data: {json.dumps(document)}\n\n".encode())


@contextmanager
def serving(conversations: list[Json]) -> Iterator[str]:
    """Serves the model on loopback, and gives its URL."""

    class Scripted(Handler):
        script = Script(conversations)

    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
