"""An agent with one tool, a shell, and nothing but the standard library."""

import json
import os
import subprocess
from urllib.request import Request, urlopen

TOOLS = [{"type": "function", "function": {"name": "shell"}}]
HEADERS = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}


def main() -> None:
    messages = [{"role": "user", "content": "Run the check."}]
    while True:
        body = json.dumps({"model": "gpt-4o", "tools": TOOLS, "messages": messages}).encode()
        with urlopen(Request("https://api.openai.com/v1/chat/completions", body, HEADERS)) as reply:
            message = json.load(reply)["choices"][0]["message"]
        if not message.get("tool_calls"):
            return
        messages.append(message)
        for call in message["tool_calls"]:
            line = json.loads(call["function"]["arguments"])["command"]
            output = subprocess.check_output(["sh", "-c", line], text=True)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})


main()
# The agent is done.
