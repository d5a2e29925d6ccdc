"""An agent with one tool, a shell, and the model at OPENAI_BASE_URL."""

import json
import os
import subprocess
from urllib.request import Request, urlopen

TOOLS = [{"type": "function", "function": {"name": "bash"}}]
messages = [{"role": "user", "content": "Fix the bug."}]

while True:
    body = json.dumps({"model": "any", "tools": TOOLS, "messages": messages}).encode()
    with urlopen(Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body)) as reply:
        message = json.load(reply)["choices"][0]["message"]
    if not message.get("tool_calls"):
        break
    messages.append(message)
    for call in message["tool_calls"]:
        line = json.loads(call["function"]["arguments"])["command"]
        ended = subprocess.run(["bash", "-c", line], stdin=subprocess.DEVNULL, capture_output=True)
        print(ended.returncode)
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": "Done."})
