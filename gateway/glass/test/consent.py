"""MCP's Python SDK, given only a toolset's URL. It prints where to consent, and then a result."""

import asyncio
import sys
from urllib.parse import parse_qs, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata


class Memory:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def main(url):
    answers = asyncio.Queue()

    async def take(reader, writer):
        target = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
        await answers.put({name: values[0] for name, values in parse_qs(urlsplit(target).query).items()})
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 9\r\n\r\nAll done.")
        writer.close()

    async def show(consent):
        print(consent, flush=True)

    async def wait():
        return AuthorizationCodeResult(**await answers.get())

    port = (await asyncio.start_server(take, "127.0.0.1", 0)).sockets[0].getsockname()[1]
    itself = OAuthClientMetadata(client_name="<b>Editor</b>", redirect_uris=[f"http://127.0.0.1:{port}/back"])
    auth = OAuthClientProvider(url, itself, Memory(), show, wait)
    async with Client(streamable_http_client(url, http_client=httpx2.AsyncClient(auth=auth))) as client:
        print((await client.call_tool("ask", {"text": "echo, signed in"})).content[0].text, flush=True)


asyncio.run(main(sys.argv[1]))
