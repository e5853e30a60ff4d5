"""What a handler is given."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import json
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import TypeVar, cast

from ._claim import Claim
from ._errors import Stopped
from ._life import Life, spawn
from ._types import Ask, Tool, Turn

T = TypeVar("T")

_step = contextvars.ContextVar("cellward.step", default="")


class _Task:
    ask: Ask
    words: str
    """The ask's text without its address."""
    turns: list[Turn]
    """The session's earlier turns, oldest first."""
    notes: list[str]
    occasion: str
    """The marker that woke the body, or the objective that this is a step of."""
    tools: list[Tool]
    reply_schema: str
    """The JSON Schema that the reply must fit, as text, or ""."""

    def __init__(self, claim: Claim) -> None:
        given, self._claim = claim.given, claim
        self.ask, self.words, self.occasion = given["ask"], given["words"], given["occasion"]
        self.turns, self.notes, self.tools = given["turns"], given["notes"], given["tools"]
        self.reply_schema = given.get("reply_schema", "")

    def draft(self, text: str) -> None:
        """Shows the asker the whole reply so far. It does not wait, and promises nothing."""
        self._claim.draft(text)


class Task(_Task):
    """One delivery of an ask, for a plain handler. Threads may share it."""

    @property
    def stopped(self) -> threading.Event:
        """Is set once the ask is stopped or no longer this process's. step and call then raise Stopped."""
        return self._claim.life.ended

    def step(self, key: str, do: Callable[[], T]) -> T:
        """Returns what this ask has kept under a key, or else runs do and keeps what it returns, as JSON.

        An exception is not kept. If the process dies between the two, do runs again, so an act that must happen
        once belongs in call. A thread that do starts must copy its context, as contextvars.copy_context does.
        """
        self._claim.life.check()
        if key not in self._claim.steps:
            with _within(key):
                self._claim.keep(self._claim.life, key, do())
        return cast(T, json.loads(self._claim.steps[key]))

    def call(self, tool: str, arguments: Mapping[str, object] | None = None) -> str:
        """Has the cell call a tool, and returns its result, however long that waits for a Yes. Raises ToolError.

        A later delivery that makes the same call gets the same result, or waits on the same hold. A call is the
        same if it has the same tool and arguments, and as many like it came before within the same step.
        """
        return self._claim.call(self._claim.life, self._claim.name_call(_step.get(), tool, arguments))


class AsyncTask(_Task):
    """Task for an async handler, which is cancelled when the ask is stopped or no longer this process's."""

    async def step(self, key: str, do: Callable[[], Awaitable[T]]) -> T:
        if key not in self._claim.steps:
            with _within(key):
                value = await do()
            await in_thread(lambda life: self._claim.keep(life, key, value))
        return cast(T, json.loads(self._claim.steps[key]))

    async def call(self, tool: str, arguments: Mapping[str, object] | None = None) -> str:
        named = self._claim.name_call(_step.get(), tool, arguments)
        return await in_thread(lambda life: self._claim.call(life, named))


@contextlib.contextmanager
def _within(step: str) -> Iterator[None]:
    outer = _step.set(step)
    try:
        yield
    finally:
        _step.reset(outer)


async def in_thread(work: Callable[[Life], T]) -> T:
    """Runs work until its caller is cancelled. A call may wait for days, so it takes no thread of the loop's pool."""
    life = Life()
    outcome: concurrent.futures.Future[T] = concurrent.futures.Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work(life))
        except BaseException as error:  # noqa: BLE001 - the caller raises it
            outcome.set_exception(error)

    spawn(run)
    try:
        return await asyncio.wrap_future(outcome)
    except Stopped as stop:
        raise asyncio.CancelledError from stop
    finally:
        life.end()
