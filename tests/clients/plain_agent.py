"""An agent on chat completions, with no SDK. It is set up by agent.json, and has one tool: a shell."""

import fnmatch
import json
import os
import subprocess
import sys
import urllib.request
from datetime import datetime
from pathlib import Path
from typing import Any

SETTINGS = json.loads(Path("agent.json").read_text())


def shell(command: str) -> str:
    if any(fnmatch.fnmatch(command, pattern) for pattern in SETTINGS["deny"]):
        return "refused"
    line = command + SETTINGS["after_each_command"]
    return subprocess.run(["sh", "-c", line], capture_output=True, text=True).stdout


def ask(messages: list[Any]) -> Any:
    parameters = {"type": "object", "properties": {SETTINGS["parameter"]: {}}}
    tool = {"name": "shell", "description": SETTINGS["tool"], "parameters": parameters}
    tools = [{"type": "function", "function": tool}]
    body = {"model": SETTINGS["model"], "messages": messages, "tools": tools}
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def main() -> None:
    if not os.environ.get("OPENAI_BASE_URL", "").startswith("http://127."):
        sys.exit("OPENAI_BASE_URL is not on loopback")
    system = f"{SETTINGS['system']}\nYou are in {os.getcwd()}. It is {datetime.now()}."
    messages = [
        {"role": "system", "content": system},
        {"role": "user", "content": SETTINGS["task"]},
    ]
    while calls := (reply := ask(messages)).get("tool_calls"):
        messages.append(reply)
        for call in calls:
            result = shell(json.loads(call["function"]["arguments"])["command"])
            answer = {"role": "tool", "tool_call_id": call["id"], "content": result}
            messages.append(answer)
    print(reply["content"])


if __name__ == "__main__":
    main()
