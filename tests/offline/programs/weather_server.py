"""An MCP server on stdio, whose tool calls an HTTPS API."""

from urllib.request import urlopen

from mcp.server.mcpserver import MCPServer

server = MCPServer("weather", log_level="ERROR")


@server.tool()
def get_weather() -> str:
    with urlopen("https://api.weather.test/today") as response:
        return str(response.read().decode())


server.run()
