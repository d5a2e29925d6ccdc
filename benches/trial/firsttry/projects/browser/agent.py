"""An agent with a shell, and a browser that Playwright drives."""

import json
import shutil
import subprocess
from pathlib import Path

from openai import OpenAI
from playwright.sync_api import sync_playwright


def shell(command: str) -> str:
    return subprocess.check_output(["sh", "-c", command], text=True)


def browse(path: str) -> str:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(Path(path).resolve().as_uri())
        return page.inner_text("body")


TOOLS = {"shell": shell, "browse": browse}
offered = [{"type": "function", "function": {"name": name}} for name in TOOLS]
messages = [{"role": "user", "content": "Run the check."}]
while True:
    reply = OpenAI().chat.completions.create(model="gpt-4o", tools=offered, messages=messages)
    messages.append(message := reply.choices[0].message)
    if not message.tool_calls:
        break
    for call in message.tool_calls:
        result = TOOLS[call.function.name](**json.loads(call.function.arguments))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
# The agent is done.
