"""One agent on each provider's Python SDK. It does all its tasks at once, and prints its answers.

usage: sdk_agent.py API whole|streamed tools|none TASK...

The API `chained` is Responses with `previous_response_id`. Of Gemini's Interactions, `interactions`
sends every step again, `linked` names the previous one, and `background` also fetches each reply.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

API, MODE, OFFER, *TASKS = sys.argv[1:]
SYSTEM = "Be careful."
BEDROCK_MODEL = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.claude-v1:0"
# What an agent without tools says after the first reply.
FOLLOW_UP = "Are you sure?"
PARAMETERS = {"read_file": "path", "shell": "command"} if OFFER == "tools" else {}
SCHEMAS: dict[str, Any] = {
    name: {"type": "object", "properties": {parameter: {"type": "string"}}}
    for name, parameter in PARAMETERS.items()
}


def use(tool: str, given: Any) -> str:
    if tool == "read_file":
        return Path(given["path"]).read_text()
    return subprocess.check_output(["/bin/sh", "-c", given["command"]], text=True)


def offering(tools: list[Any]) -> dict[str, Any]:
    return {"tools": tools} if tools else {}


def chat(task: str) -> Iterator[str]:
    from openai import OpenAI

    api = OpenAI(max_retries=0, _strict_response_validation=True).chat.completions
    functions = [{"name": name, "parameters": schema} for name, schema in SCHEMAS.items()]
    messages: Any = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": task}]
    request = offering([{"type": "function", "function": it} for it in functions])
    request |= {"model": "gpt", "messages": messages}
    while True:
        if MODE == "whole":
            message = api.create(**request).choices[0].message
        else:
            with api.stream(**request, stream_options={"include_usage": True}) as stream:
                message = stream.get_final_completion().choices[0].message
        yield message.content
        messages.append(message)
        for call in message.tool_calls or []:
            result = use(call.function.name, json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        if not message.tool_calls:
            messages.append({"role": "user", "content": FOLLOW_UP})


def responses(task: str) -> Iterator[str]:
    from openai import OpenAI

    api = OpenAI(max_retries=0).responses
    tools = [{"type": "function", "name": name, "parameters": it} for name, it in SCHEMAS.items()]
    request = offering(tools)
    request |= {
        "model": "gpt",
        "instructions": SYSTEM,
        "input": [{"role": "user", "content": task}],
    }
    while True:
        if MODE == "whole":
            response = api.create(**request)
        else:
            with api.stream(**request) as stream:
                response = stream.get_final_response()
        yield response.output_text
        if API == "chained":
            request |= {"previous_response_id": response.id, "input": []}
        else:
            request["input"] += response.output
        calls = [item for item in response.output if item.type == "function_call"]
        for call in calls:
            answer = {"call_id": call.call_id, "output": use(call.name, json.loads(call.arguments))}
            request["input"].append({"type": "function_call_output", **answer})
        if not calls:
            request["input"].append({"role": "user", "content": FOLLOW_UP})


def messages(task: str) -> Iterator[str]:
    from anthropic import Anthropic

    api = Anthropic(max_retries=0, _strict_response_validation=True).messages
    said: Any = [{"role": "user", "content": task}]
    request = offering([{"name": name, "input_schema": it} for name, it in SCHEMAS.items()])
    request |= {"model": "claude", "max_tokens": 99, "system": SYSTEM, "messages": said}
    while True:
        if MODE == "whole":
            blocks = api.create(**request).content
        else:
            with api.stream(**request) as stream:
                blocks = stream.get_final_message().content
        yield "".join(block.text for block in blocks if block.type == "text")
        results = [
            {
                "type": "tool_result",
                "tool_use_id": block.id,
                "content": use(block.name, block.input),
            }
            for block in blocks
            if block.type == "tool_use"
        ]
        said.append({"role": "assistant", "content": blocks})
        said.append({"role": "user", "content": results or FOLLOW_UP})


def gemini(task: str) -> Iterator[str]:
    from google.genai import Client, types

    client = Client()
    tools = [{"function_declarations": [{"name": n, "parameters": s}]} for n, s in SCHEMAS.items()]
    config: Any = offering(tools) | {"system_instruction": SYSTEM}
    session = client.chats.create(model="gemini", config=config)
    message: Any = task
    while True:
        if MODE == "whole":
            chunks: Any = [session.send_message(message)]
        else:
            chunks = list(session.send_message_stream(message))
        parts = [part for chunk in chunks for part in chunk.parts]
        yield "".join(part.text for part in parts if part.text and not part.thought)
        message = [
            types.Part.from_function_response(
                name=call.name, response={"output": use(call.name, call.args)}
            )
            for part in parts
            if (call := part.function_call)
        ] or FOLLOW_UP


def interactions(task: str) -> Iterator[str]:
    from google.genai import Client

    client = Client()
    api: Any = client.interactions
    tools = [{"type": "function", "name": name, "parameters": it} for name, it in SCHEMAS.items()]
    request: Any = offering(tools) | {"model": "gemini", "system_instruction": SYSTEM}
    request |= {"store": API != "interactions", "input": [user_input(task)]}
    streams = MODE == "streamed"
    while True:
        if API == "background":
            begun = api.create(**request, background=True)
            assert (begun.status, begun.steps or []) == ("in_progress", [])
            reply = api.get(begun.id, stream=streams)
        else:
            reply = api.create(**request, stream=streams)
        interaction = gathered_interaction(reply) if streams else reply.model_dump(mode="json")
        steps = interaction["steps"]
        outputs = [step for step in steps if step["type"] == "model_output"]
        yield "".join(part["text"] for step in outputs for part in step["content"])
        if API == "interactions":
            request["input"] += steps
        else:
            request |= {"previous_interaction_id": interaction["id"], "input": []}
        calls = [step for step in steps if step["type"] == "function_call"]
        assert interaction["status"] == ("requires_action" if calls else "completed")
        for call in calls:
            answer = {"call_id": call["id"], "result": use(call["name"], call["arguments"])}
            request["input"].append({"type": "function_result", "name": call["name"], **answer})
        if not calls:
            request["input"].append(user_input(FOLLOW_UP))


def user_input(text: str) -> Any:
    return {"type": "user_input", "content": [{"type": "text", "text": text}]}


def gathered_interaction(events: Any) -> Any:
    """Adds up a stream, which the SDK leaves to its caller."""
    steps: list[Any] = []
    for event in events:
        if event.event_type == "step.start":
            steps.append(event.step.model_dump(mode="json"))
            arguments = ""
        elif event.event_type == "step.delta" and event.delta.type == "text":
            parts = steps[event.index].setdefault("content", [{"type": "text", "text": ""}])
            parts[-1]["text"] += event.delta.text
        elif event.event_type == "step.delta" and event.delta.type == "arguments_delta":
            arguments += event.delta.arguments
        elif event.event_type == "step.stop" and arguments:
            steps[event.index]["arguments"] = json.loads(arguments)
    assert event.event_type == "interaction.completed"
    return event.interaction.model_dump(mode="json") | {"steps": steps}


def bedrock(task: str) -> Iterator[str]:
    from boto3 import Session  # type: ignore[import-untyped]

    api = Session().client("bedrock-runtime")
    tools = [{"toolSpec": {"name": n, "inputSchema": {"json": s}}} for n, s in SCHEMAS.items()]
    said: Any = [{"role": "user", "content": [{"text": task}]}]
    request: Any = {"modelId": BEDROCK_MODEL, "system": [{"text": SYSTEM}], "messages": said}
    if tools:
        request["toolConfig"] = {"tools": tools, "toolChoice": {"auto": {}}}
    while True:
        if MODE == "whole":
            blocks = api.converse(**request)["output"]["message"]["content"]
        else:
            blocks = gathered_blocks(api.converse_stream(**request)["stream"])
        yield "".join(block.get("text", "") for block in blocks)
        results: list[Any] = []
        for call in (block["toolUse"] for block in blocks if "toolUse" in block):
            content = [{"text": use(call["name"], call["input"])}]
            results.append({"toolResult": {"toolUseId": call["toolUseId"], "content": content}})
        said.append({"role": "assistant", "content": blocks})
        said.append({"role": "user", "content": results or [{"text": FOLLOW_UP}]})


def gathered_blocks(events: Any) -> list[Any]:
    """Adds up a stream, which boto3 leaves to its caller."""
    blocks: list[Any] = []
    call, text = None, ""
    for event in events:
        if "contentBlockStart" in event:
            call = event["contentBlockStart"]["start"]["toolUse"]
        elif "contentBlockDelta" in event:
            delta = event["contentBlockDelta"]["delta"]
            text += delta["toolUse"]["input"] if call else delta.get("text", "")
        elif "contentBlockStop" in event and text:
            blocks.append(
                {"toolUse": call | {"input": json.loads(text)}} if call else {"text": text}
            )
            call, text = None, ""
    assert event["metadata"]["usage"]["totalTokens"] > 0
    return blocks


def converse(task: str) -> list[str]:
    """The model's texts, up to the one that says it is done."""
    apis = {"chat": chat, "messages": messages, "gemini": gemini, "converse": bedrock}
    apis |= dict.fromkeys(["interactions", "linked", "background"], interactions)
    texts = []
    for text in apis.get(API, responses)(task):
        texts.append(text)
        if text.startswith("Done"):
            break
    return texts


if __name__ == "__main__":
    with ThreadPoolExecutor(len(TASKS)) as pool:
        print(json.dumps(list(pool.map(converse, TASKS))))
