"""The doors' JSON, as far as the contract fixes it. A cell may send more fields."""

from typing import TypedDict


class Step(TypedDict):
    at: str
    words: str


class Act(TypedDict):
    act: str
    hold_id: str
    outcome: str


class Ask(TypedDict):
    id: str
    text: str
    kind: str
    status: str
    target: str
    reply: str
    asked_by: str
    served_by: str
    marker: str
    parent: str
    hold_id: str
    journey: list[Step]
    acts: list[Act]
    asked_at: str
    replied_at: str | None
    scope: str
    session: str
    draft: str


Hold = TypedDict(
    "Hold",
    {
        "id": str,
        "ask_id": str,
        "class": str,
        "act": str,
        "arguments": str,
        "words": str,
        "digest": str,
        "status": str,
        "expires_at": str,
        "decided_by": str,
        "decided_at": str | None,
    },
)


class Notice(TypedDict):
    seq: int
    kind: str
    id: str
    ref: str


class PastCall(TypedDict):
    tool: str
    arguments: str
    outcome: str
    result: str


class Turn(TypedDict):
    target: str
    words: str
    reply: str
    status: str
    calls: list[PastCall]
    calls_left_out: int


class Tool(TypedDict):
    name: str
    description: str
    schema: str
