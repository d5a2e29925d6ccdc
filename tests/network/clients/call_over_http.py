"""Lists the tools of the MCP server at MCP_URL, then calls each one named, or reads a resource."""

import asyncio
import os
import sys

from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client


async def main() -> None:
    server = streamable_http_client(os.environ["MCP_URL"])
    async with server as streams, ClientSession(*streams) as session:
        await session.initialize()
        await session.list_tools()
        for step in sys.argv[1:]:
            if step == "resource":
                await session.read_resource("note://1")
            else:
                await session.call_tool(step, {})


asyncio.run(main())
