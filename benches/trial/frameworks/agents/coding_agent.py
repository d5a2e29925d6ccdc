"""A coding agent, whose one tool is a shell."""

import json
import subprocess
from typing import Any

import app
from openai import OpenAI

PARAMETERS = {"type": "object", "properties": {"command": {"type": "string"}}}
TOOLS: list[Any] = [{"type": "function", "function": {"name": "shell", "parameters": PARAMETERS}}]


def shell(command: str) -> str:
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    return f"exit {done.returncode}\n{done.stdout}{done.stderr}"


client = OpenAI()
messages: list[Any] = [{"role": "user", "content": app.TASK}]
while True:
    completion = client.chat.completions.create(model="scripted", messages=messages, tools=TOOLS)
    reply = completion.choices[0].message.to_dict()
    messages.append(reply)
    if not reply.get("tool_calls"):
        break
    for call in messages[-1]["tool_calls"]:
        result = shell(**json.loads(call["function"]["arguments"]))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
print(json.dumps([message["content"] for message in messages if message["role"] == "tool"]))
