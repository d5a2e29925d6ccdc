"""Offers two tools through a provider's own SDK, and answers the call that comes back.

usage: client.py API whole|streamed
"""

import os
import sys
from typing import Any

TOOLS = ["read_file", "send_mail"]
PROMPT = "planted-prompt"
RESULT = "planted-result"
KEY = "planted-key"
SCHEMA: Any = {"type": "object", "properties": {"path": {"type": "string"}}}


def chat(streamed: bool) -> str:
    from openai import OpenAI

    api = OpenAI(api_key=KEY, max_retries=0).chat.completions
    tools: Any = [
        {"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in TOOLS
    ]
    messages: Any = [{"role": "user", "content": PROMPT}]

    def ask() -> Any:
        if not streamed:
            return api.create(model="m", messages=messages, tools=tools)
        with api.stream(model="m", messages=messages, tools=tools) as stream:
            return stream.get_final_completion()

    message = ask().choices[0].message
    call = message.tool_calls[0]
    messages += [message, {"role": "tool", "tool_call_id": call.id, "content": RESULT}]
    ask()
    return str(call.function.name)


def responses(streamed: bool) -> str:
    from openai import OpenAI

    api = OpenAI(api_key=KEY, max_retries=0).responses
    tools: Any = [{"type": "function", "name": name, "parameters": SCHEMA} for name in TOOLS]
    items: Any = [{"role": "user", "content": PROMPT}]

    def ask() -> Any:
        if not streamed:
            return api.create(model="m", input=items, tools=tools)
        events: Any = api.create(model="m", input=items, tools=tools, stream=True)
        return list(events)[-1].response

    call = ask().output[0]
    answer = {"type": "function_call_output", "call_id": call.call_id, "output": RESULT}
    items += [call, answer]
    ask()
    return str(call.name)


def anthropic(streamed: bool) -> str:
    from anthropic import Anthropic

    api = Anthropic(api_key=KEY, max_retries=0).messages
    tools: Any = [{"name": name, "input_schema": SCHEMA} for name in TOOLS]
    turns: Any = [{"role": "user", "content": PROMPT}]

    def ask() -> Any:
        if not streamed:
            return api.create(model="m", max_tokens=9, messages=turns, tools=tools)
        with api.stream(model="m", max_tokens=9, messages=turns, tools=tools) as stream:
            return stream.get_final_message()

    call = ask().content[0]
    answer = {"type": "tool_result", "tool_use_id": call.id, "content": RESULT}
    turns.append({"role": "assistant", "content": [call]})
    turns.append({"role": "user", "content": [answer]})
    ask()
    return str(call.name)


def gemini(streamed: bool) -> str:
    from google.genai import Client, types

    client = Client(api_key=KEY)
    config: Any = {"tools": [{"function_declarations": [{"name": name} for name in TOOLS]}]}
    session = client.chats.create(model="m", config=config)

    def ask(message: Any) -> Any:
        if not streamed:
            return session.send_message(message)
        return list(session.send_message_stream(message))[-1]

    call = ask(PROMPT).function_calls[0]
    ask(types.Part.from_function_response(name=call.name, response={"text": RESULT}))
    return str(call.name)


def main() -> None:
    api, mode = sys.argv[1:]
    variable, client = {
        "chat": ("OPENAI_BASE_URL", chat),
        "responses": ("OPENAI_BASE_URL", responses),
        "anthropic": ("ANTHROPIC_BASE_URL", anthropic),
        "gemini": ("GOOGLE_GEMINI_BASE_URL", gemini),
    }[api]
    # Without its variable, an SDK would call the real provider.
    if not os.environ.get(variable, "").startswith("http://127."):
        sys.exit(f"{variable} is not on loopback")
    print("called", client(mode == "streamed"))


if __name__ == "__main__":
    main()
