"""An MCP server with one tool, on whichever release of Python's SDK runs it. With a port, it speaks legacy SSE."""

import sys
from importlib.metadata import version

if version("mcp").startswith("1."):
    from mcp.server.fastmcp import FastMCP as Server
else:
    from mcp.server.mcpserver import MCPServer as Server

server = Server("adder")


@server.tool()
def add(a: int, b: int | None = None) -> str:
    return f"mcp {version('mcp')} makes it {a + (b or 0)}"


if len(sys.argv) > 1:
    server.settings.host, server.settings.port = "127.0.0.1", int(sys.argv[1])
    server.run("sse")
else:
    server.run()
