"""A bank that pays only on a cell's receipt, and once for each.

pip install mcp 'pyjwt[crypto]'
python bank.py http://127.0.0.1:4600 9000
"""

import hashlib
import json
import sys
from collections.abc import Mapping
from typing import Annotated, Any

import jwt
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

# An approver sees these titles beside the arguments.
Vendor = Annotated[str, Field(title="Vendor")]
Dollars = Annotated[float, Field(title="Amount")]


def check(keys: jwt.PyJWKClient, meta: Mapping[str, Any], tool: str, arguments: object) -> dict[str, Any]:
    """Returns the claims of a call's receipt, if the cell signed it for just this call."""
    token, text = meta["cellward/receipt"], meta["cellward/arguments"]
    claims = jwt.decode(token, keys.get_signing_key_from_jwt(token), algorithms=["EdDSA"])
    if claims["tool"] != tool or claims["arguments_sha256"] != hashlib.sha256(text.encode()).hexdigest():
        raise ToolError("the receipt is for another call")
    if json.loads(text) != arguments:
        raise ToolError("the arguments are not those that were approved")
    return claims


def serve(cell: str, port: int) -> None:
    bank, keys = MCPServer("bank"), jwt.PyJWKClient(f"{cell}/.well-known/jwks.json")
    paid: dict[str, str] = {}  # A real bank keeps this in the transaction that pays.

    @bank.tool()
    def pay(to: Vendor, usd: Dollars, context: Context) -> str:
        """Pays a vendor."""
        claims = check(keys, context.request_context.meta or {}, "bank/pay", {"to": to, "usd": usd})
        approvers = " and ".join(claims["confirmed_by"]) or "nobody"
        return paid.setdefault(claims["jti"], f"payment {len(paid) + 1}: ${usd:.2f} to {to}, approved by {approvers}")

    bank.run("streamable-http", host="127.0.0.1", port=port)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
