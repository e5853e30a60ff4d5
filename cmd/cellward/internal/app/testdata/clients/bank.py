"""A bank whose payments have an output schema. It prints each one."""

import sys

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

bank = MCPServer("bank")


class Payment(BaseModel):
    paid: str


@bank.tool()
def balance() -> int:
    return 100


@bank.tool()
def pay(to: str) -> Payment:
    print("paying", to, flush=True)
    return Payment(paid=to)


bank.run("streamable-http", port=int(sys.argv[1]))
