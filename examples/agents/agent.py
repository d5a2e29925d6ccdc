"""A whole agent on the standard library alone. It summarizes notes.txt into summary.txt."""

import json
import os
import urllib.request
from pathlib import Path
from typing import Any

URL = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions"
HEADERS = {
    "Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY')}",
    "Content-Type": "application/json",
}


def tool(name: str, *parameters: str) -> dict[str, Any]:
    properties = {parameter: {"type": "string"} for parameter in parameters}
    schema = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def ask(messages: list[Any]) -> dict[str, Any]:
    tools = [tool("read_file", "path"), tool("write_file", "path", "text")]
    body = json.dumps({"model": "gpt-4o-mini", "messages": messages, "tools": tools}).encode()
    with urllib.request.urlopen(urllib.request.Request(URL, body, HEADERS)) as response:
        return dict(json.load(response)["choices"][0]["message"])


def run(name: str, path: str, text: str = "") -> str:
    if name == "read_file":
        return Path(path).read_text(encoding="utf-8")
    Path(path).write_text(text, encoding="utf-8")
    return "written"


messages: list[Any] = [{"role": "user", "content": "Summarize notes.txt into summary.txt."}]
while (reply := ask(messages)).get("tool_calls"):
    messages.append(reply)
    for call in reply["tool_calls"]:
        result = run(call["function"]["name"], **json.loads(call["function"]["arguments"]))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
print(reply["content"])
