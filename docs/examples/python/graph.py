"""A LangGraph graph as an outside body. Its tool calls hold as any body's do.

Ask it “payer, pay ada 12”. The cell needs an MCP server named bank, with a tool pay.
"""

from dataclasses import dataclass

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime, tools_condition
from langgraph.runtime import Runtime

from cellward import Body, Task, ToolError, load_key


@dataclass
class Context:
    task: Task


@tool
def pay(to: str, amount: float, runtime: ToolRuntime[Context]) -> str:
    """Pays someone."""
    try:
        return runtime.context.task.call("bank/pay", {"to": to, "amount": amount})  # waits for a person's Yes
    except ToolError as error:
        return error.words


def model(messages: list[BaseMessage]) -> AIMessage:
    """A rule in place of a model, so that this runs with no key. Yours is chat.bind_tools([pay]).invoke."""
    if messages[-1].type == "tool":
        return AIMessage(f"The bank says: {messages[-1].text}")
    match messages[-1].text.split():
        case ["pay", to, amount]:
            return AIMessage("", tool_calls=[{"id": "1", "name": "pay", "args": {"to": to, "amount": amount}}])
    return AIMessage("Say “pay NAME AMOUNT”.")


def think(state: MessagesState, runtime: Runtime[Context]) -> MessagesState:
    # Each answer is kept, so a run that starts again comes to the same calls, and finds them made.
    messages = state["messages"]
    kept = runtime.context.task.step(f"think {len(messages)}", lambda: model(messages).model_dump(mode="json"))
    return {"messages": [AIMessage(**kept)]}


builder = StateGraph(MessagesState, context_schema=Context)
builder.add_node(think).add_node(ToolNode([pay]))
builder.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
graph = builder.compile()


def answer(task: Task) -> str:
    return graph.invoke({"messages": [task.words]}, context=Context(task))["messages"][-1].text


Body("payer", load_key("payer.key"), about="pays people", tools=["bank/pay"]).serve(answer)
