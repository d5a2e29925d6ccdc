"""A turn as each provider sends it: whole, or streamed in small pieces, with its reasoning."""

import json
import struct
import zlib
from collections.abc import Iterator
from typing import Any

from script import Json


def pieces(text: str) -> list[str]:
    return [text[start : start + 7] for start in range(0, len(text), 7)]


def chat(turn: Json, mark: str, streams: bool) -> Iterator[Json]:
    calls: list[Json] = [
        {
            "id": f"call_{mark}_{number}",
            "type": "function",
            "function": {"name": call["tool"], "arguments": json.dumps(call["input"])},
        }
        for number, call in enumerate(turn.get("calls", []))
    ]
    reason = "tool_calls" if calls else "stop"

    def document(**choice: object) -> Json:
        kind = "chat.completion.chunk" if streams else "chat.completion"
        choices = [{"index": 0, "finish_reason": None, **choice}]
        return {"id": mark, "object": kind, "created": 1, "model": "m", "choices": choices}

    if not streams:
        message = {"role": "assistant", "content": turn["text"], "tool_calls": calls or None}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        yield document(message=message, finish_reason=reason) | {"usage": usage}
        return
    yield document(delta={"role": "assistant"})
    yield from (document(delta={"content": piece}) for piece in pieces(turn["text"]))
    for index, call in enumerate(calls):
        empty = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
        yield document(delta={"tool_calls": [empty]})
        for piece in pieces(call["function"]["arguments"]):
            more = {"index": index, "function": {"arguments": piece}}
            yield document(delta={"tool_calls": [more]})
    yield document(delta={}, finish_reason=reason)


def responses(turn: Json, mark: str, streams: bool) -> Iterator[Json]:
    part = {"type": "output_text", "text": turn["text"], "annotations": []}
    output: list[Json] = [
        {"type": "reasoning", "id": f"rs_{mark}", "summary": [], "encrypted_content": "c2VhbGVk"},
        {"type": "message", "id": f"msg_{mark}", "role": "assistant", "content": [part]},
    ]
    for number, call in enumerate(turn.get("calls", [])):
        namespace, _, name = call["tool"].rpartition(".")
        item = {"id": f"fc_{mark}_{number}", "call_id": f"call_{mark}_{number}", "name": name}
        if namespace:
            item["namespace"] = namespace
        if isinstance(call["input"], str):
            output.append({**item, "type": "custom_tool_call", "input": call["input"]})
        else:
            output.append({**item, "type": "function_call", "arguments": json.dumps(call["input"])})
    response = {"id": f"resp_{mark}", "object": "response", "status": "completed", "output": output}
    if not streams:
        yield response
        return
    yield {"type": "response.created", "response": {**response, "output": []}}
    for index, item in enumerate(output):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def messages(turn: Json, mark: str, streams: bool) -> Iterator[Json]:
    blocks: list[Json] = [
        {"type": "thinking", "thinking": "Let me see.", "signature": "c2lnbmVk"},
        {"type": "text", "text": turn["text"]},
    ]
    for number, call in enumerate(turn.get("calls", [])):
        use = {"type": "tool_use", "id": f"toolu_{mark}_{number}"}
        blocks.append({**use, "name": call["tool"], "input": call["input"]})
    end = {"stop_reason": "tool_use" if "calls" in turn else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": mark, "type": "message", "role": "assistant", "model": "m", "usage": usage}
    if not streams:
        yield {**message, **end, "content": blocks}
        return
    yield {"type": "message_start", "message": {**message, "content": []}}
    yield {"type": "ping"}
    for index, block in enumerate(blocks):
        deltas = []
        if block["type"] == "text":
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
            block["text"] = ""
        elif block["type"] == "tool_use":
            parts = pieces(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in parts]
            block["input"] = {}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": it} for it in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": end, "usage": usage}
    yield {"type": "message_stop"}


def gemini(turn: Json, mark: str, streams: bool) -> Iterator[Json]:
    """Its calls have no ids."""
    thought = {"text": "Let me see.", "thought": True}
    calls = [
        {"functionCall": {"name": call["tool"], "args": call["input"]}, "thoughtSignature": "c2ln"}
        for call in turn.get("calls", [])
    ]

    def document(parts: list[Any], **rest: str) -> Json:
        candidate = {"content": {"role": "model", "parts": parts}, **rest}
        return {"candidates": [candidate], "responseId": mark}

    if not streams:
        yield document([thought, {"text": turn["text"]}, *calls], finishReason="STOP")
        return
    parts = [thought, *({"text": piece} for piece in pieces(turn["text"])), *calls]
    yield from (document([part]) for part in parts[:-1])
    yield document(parts[-1:], finishReason="STOP")


def interactions(turn: Json, mark: str, streams: bool) -> Iterator[Json]:
    steps: list[Json] = [
        {"type": "thought", "signature": "c2lnbmVk"},
        {"type": "model_output", "content": [{"type": "text", "text": turn["text"]}]},
    ]
    for number, call in enumerate(turn.get("calls", [])):
        step: Json = {"type": "function_call", "id": f"{mark}{number}", "name": call["tool"]}
        steps.append({**step, "arguments": call["input"]})
    begun = {"id": f"v1_{mark}", "object": "interaction", "model": "m", "status": "in_progress"}
    ended = begun | {
        "status": "requires_action" if "calls" in turn else "completed",
        "usage": {"total_tokens": 9},
        "created": "2027-01-01T12:00:00Z",
        "updated": "2027-01-01T12:00:01Z",
        "service_tier": "standard",
    }
    if not streams:
        yield {**ended, "steps": steps}
        return
    yield {"event_type": "interaction.created", "interaction": begun}
    update = {"interaction_id": begun["id"], "status": "in_progress"}
    yield {"event_type": "interaction.status_update", **update}
    for index, step in enumerate(steps):
        if step["type"] == "thought":
            deltas = [{"type": "thought_signature", "signature": step.pop("signature")}]
        elif step["type"] == "model_output":
            deltas = [{"type": "text", "text": piece} for piece in pieces(turn["text"])]
            del step["content"]
        else:
            parts = pieces(json.dumps(step["arguments"]))
            deltas = [{"type": "arguments_delta", "arguments": piece} for piece in parts]
            step["arguments"] = {}
        yield {"event_type": "step.start", "index": index, "step": step}
        yield from ({"event_type": "step.delta", "index": index, "delta": it} for it in deltas)
        yield {"event_type": "step.stop", "index": index}
    yield {"event_type": "interaction.completed", "interaction": ended}


def converse(turn: Json, mark: str, streams: bool) -> Iterator[Json]:
    """Each event is an object whose one key is its type."""
    reasoning = {"text": "Let me see.", "signature": "c2lnbmVk"}
    blocks: list[Json] = [
        {"reasoningContent": {"reasoningText": reasoning}},
        {"text": turn["text"]},
    ]
    for number, call in enumerate(turn.get("calls", [])):
        use = {"toolUseId": f"tooluse_{mark}_{number}", "type": "tool_use"}
        blocks.append({"toolUse": {**use, "name": call["tool"], "input": call["input"]}})
    stop = {"stopReason": "tool_use" if "calls" in turn else "end_turn"}
    usage = {"inputTokens": 7, "outputTokens": 2, "totalTokens": 9}
    metadata = {"usage": usage, "metrics": {"latencyMs": 623}}
    if not streams:
        yield {"output": {"message": {"role": "assistant", "content": blocks}}, **stop, **metadata}
        return
    yield {"messageStart": {"role": "assistant"}}
    for index, block in enumerate(blocks):
        place = {"contentBlockIndex": index}
        deltas: list[Json] = [{"reasoningContent": {key: it}} for key, it in reasoning.items()]
        if "text" in block:
            deltas = [{"text": piece} for piece in pieces(block["text"])]
        elif "toolUse" in block:
            parts = pieces(json.dumps(block["toolUse"].pop("input")))
            deltas = [{"toolUse": {"input": piece}} for piece in parts]
            yield {"contentBlockStart": {**place, "start": block}}
        yield from ({"contentBlockDelta": {**place, "delta": it}} for it in deltas)
        yield {"contentBlockStop": place}
    yield {"messageStop": stop}
    yield {"metadata": metadata}


def frame(event: Json) -> bytes:
    """Gives an event of Converse in Amazon's binary framing, with its padding."""
    [(kind, fields)] = event.items()
    named = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in named.items()
    )
    payload = json.dumps({**fields, "p": "abcdefgh"}).encode()
    prelude = with_crc(struct.pack(">II", 16 + len(headers) + len(payload), len(headers)))
    return with_crc(prelude + headers + payload)


def with_crc(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))
