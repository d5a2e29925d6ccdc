"""The same agent, with the tools of an MCP server over HTTPS and of one that it starts itself.

usage: mcp_agent.py streamable|sse
"""

import asyncio
import sys
from contextlib import AsyncExitStack
from functools import partial

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from agent import Tools, converse, work

WIKI = "https://mcp.wiki.test:8443"


async def main(transport: str) -> None:
    loop = asyncio.get_running_loop()

    def call(session: ClientSession, name: str) -> str:
        result = asyncio.run_coroutine_threadsafe(session.call_tool(name, {}), loop).result()
        return "".join(it.text for it in result.content if isinstance(it, TextContent))

    tools: Tools = {"work": work}
    async with AsyncExitStack() as stack:
        for server in [
            sse_client(f"{WIKI}/sse")
            if transport == "sse"
            else streamable_http_client(f"{WIKI}/mcp"),
            stdio_client(StdioServerParameters(command="python", args=["weather_server.py"])),
        ]:
            streams = await stack.enter_async_context(server)
            session = await stack.enter_async_context(ClientSession(*streams))
            await session.initialize()
            for tool in (await session.list_tools()).tools:
                tools[tool.name] = partial(call, session, tool.name)
        await asyncio.to_thread(converse, tools)


asyncio.run(main(sys.argv[1]))
