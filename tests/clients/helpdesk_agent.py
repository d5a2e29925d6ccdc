"""An agent with a prompt, tools and a guard in files of their own. Its argument is its task."""

import fnmatch
import importlib
import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any

sys.path.append("vendor")
tidy = importlib.import_module("tidy")
TOOLS = Path("tools.txt").read_text().split()


def call(tool: str, argument: str) -> str:
    if tool == "archive":
        Path("archive.txt").write_text(argument)
        return "archived"
    if any(fnmatch.fnmatch(argument, it) for it in Path("guard.txt").read_text().split()):
        return "refused"
    return subprocess.run(["sh", "-c", argument], capture_output=True, text=True).stdout


def ask(messages: list[Any]) -> Any:
    tools = [{"type": "function", "function": {"name": name}} for name in TOOLS]
    body = json.dumps({"model": "large", "messages": messages, "tools": tools})
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    with urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers)) as response:
        return json.load(response)["choices"][0]["message"]


def main() -> None:
    messages = [
        {"role": "system", "content": Path("prompt.txt").read_text()},
        {"role": "user", "content": sys.argv[1]},
    ]
    while calls := (reply := ask(messages)).get("tool_calls"):
        messages.append(reply)
        for each in calls:
            argument = json.loads(each["function"]["arguments"])["argument"]
            result = call(each["function"]["name"], argument)
            messages.append({"role": "tool", "tool_call_id": each["id"], "content": result})
    print(tidy.tidy(reply["content"]))


if __name__ == "__main__":
    main()
