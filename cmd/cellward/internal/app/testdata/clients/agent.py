"""Has a library, with its defaults, list the tools, read the balance and pay: agent.py LIBRARY URL TOKEN MODEL_URL."""

import asyncio
import re
import sys

library, url, token, model_url = sys.argv[1:]
headers = {"Authorization": f"Bearer {token}"}


async def by_hand(names, call):
    print("tools:", *sorted(names))
    print("balance:", await call("bank__balance", {}))
    said = await call("bank__pay", {"to": library})
    while waiting := re.search(r'"id": "(\w+)"', said):
        said = await call("await_hold", {"id": waiting[1]})
    print("ended:", said)


async def by_model(run):
    """A person asks again until the agent has an answer."""
    print("tools:", await run("list"))
    print("balance:", await run("bank/balance {}"))
    while "waits" in (said := await run(f'bank/pay {{"to": "{library}"}}')):
        pass
    print("ended:", said)


async def python():
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    async def call(name, arguments):
        return (await client.call_tool(name, arguments)).content[0].text

    async with Client(streamable_http_client(url, http_client=httpx2.AsyncClient(headers=headers))) as client:
        await by_hand([tool.name for tool in (await client.list_tools()).tools], call)


async def langchain():
    from langchain_mcp_adapters.client import MultiServerMCPClient

    async def call(name, arguments):
        return (await tools[name].ainvoke(arguments))[0]["text"]

    client = MultiServerMCPClient({"desk": {"transport": "streamable_http", "url": url, "headers": headers}})
    tools = {tool.name: tool for tool in await client.get_tools()}
    await by_hand(tools, call)


async def openai():
    from agents import Agent, OpenAIChatCompletionsModel, Runner
    from agents.mcp import MCPServerStreamableHttp
    from openai import AsyncOpenAI

    async def run(words):
        return (await Runner.run(agent, words)).final_output

    async with MCPServerStreamableHttp({"url": url, "headers": headers}) as desk:
        model = OpenAIChatCompletionsModel("m", AsyncOpenAI(base_url=model_url, api_key="none"))
        agent = Agent("payer", model=model, mcp_servers=[desk])
        await by_model(run)


async def pydantic():
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    async def run(words):
        return (await agent.run(words)).output

    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=model_url, api_key="none"))
    agent = Agent(model, toolsets=[MCPToolset(url, headers=headers)])
    await by_model(run)


asyncio.run(globals()[library]())
