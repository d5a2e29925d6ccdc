"""An agent whose model's URL is in its code. Its tool `work` runs work.sh."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

Tools = dict[str, Callable[[], str]]


def work() -> str:
    return subprocess.run(["sh", "work.sh"], stdout=subprocess.PIPE, text=True).stdout


def ask(messages: list[Any], tools: Tools) -> Any:
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    request = Request(
        "https://api.model.test/v1/chat/completions",
        json.dumps({"model": "m", "messages": messages, "tools": offered}).encode(),
        {
            "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}",
            "Content-Type": "application/json",
        },
    )
    with urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def converse(tools: Tools) -> None:
    messages = [{"role": "user", "content": Path("task.txt").read_text()}]
    while calls := (reply := ask(messages, tools)).get("tool_calls"):
        messages.append(reply)
        for call in calls:
            result = tools[call["function"]["name"]]()
            print(result)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    print(reply["content"])


if __name__ == "__main__":
    converse({"work": work})
