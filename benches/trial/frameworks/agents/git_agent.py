"""A pydantic-ai agent whose tools come from mcp-server-git."""

import json

import app
from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

server = MCPToolset(StdioTransport("mcp-server-git", ["--repository", "."]), init_timeout=60)
messages = Agent("openai-chat:scripted", toolsets=[server]).run_sync(app.TASK).all_messages()
parts = [part for message in messages for part in message.parts]
print(json.dumps([part.model_response_str() for part in parts if part.part_kind == "tool-return"]))
