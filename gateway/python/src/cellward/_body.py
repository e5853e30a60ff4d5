import asyncio
import concurrent.futures
import dataclasses
import functools
import inspect
import threading
from collections.abc import Awaitable, Callable, Sequence
from typing import cast

from . import _limits
from ._claim import Claim
from ._doors import Doors, Path, URLs
from ._errors import CellError, Stopped
from ._lease import LOST, Lease, log
from ._life import Life, spawn
from ._task import AsyncTask, Task, in_thread
from .laws.keys import Key

Handler = Callable[[Task], str]
AsyncHandler = Callable[[AsyncTask], Awaitable[str]]


@dataclasses.dataclass(frozen=True)
class Body:
    """An agent that lives in this process and takes its asks from a cell. Many processes may share one key."""

    name: str
    key: Key
    _: dataclasses.KW_ONLY
    about: str = ""
    scope: str = ""
    """Its level, such as "f:ops". By default it is where it was, or the universe."""
    tools: Sequence[str] = ()
    """Those that it may call: "SERVER/TOOL", "SERVER/*" or a built-in's name."""
    expose: Sequence[str] = ()
    """The peers that may ask it."""
    cell: str | None = None
    """If given, the DID of the only cell that it will serve."""
    at_once: int = 64
    """How many asks it has in hand, held ones among them."""

    def __post_init__(self) -> None:
        if not isinstance(self.key, Key):
            raise TypeError('a body\'s key is a Key, such as load_key("scout.key") returns')
        if isinstance(self.tools, str) or isinstance(self.expose, str):
            raise TypeError('a body\'s tools and expose are lists, such as ["now"]')
        if self.at_once < 1:
            raise ValueError("a body's at_once is at least 1")

    def serve(self, handler: Handler | AsyncHandler, url: URLs = None, *, ca_file: Path | None = None) -> None:
        """Joins the cell, waits to be admitted, and answers asks through any outage, until it is interrupted.

        A plain handler has a thread for each ask. Its exception fails the ask, in words that the asker sees. Asks in
        hand at the end are delivered again. A CellError means that the cell will not have the body.
        """
        if inspect.iscoroutinefunction(handler) or inspect.iscoroutinefunction(type(handler).__call__):
            asyncio.run(self.serve_async(cast(AsyncHandler, handler), url, ca_file=ca_file))
        else:
            self._serve(Life(), lambda claim: cast(Handler, handler)(Task(claim)), url, ca_file)

    async def serve_async(self, handler: AsyncHandler, url: URLs = None, *, ca_file: Path | None = None) -> None:
        """Is serve for a program with a loop of its own, on which the handlers run. Cancel it to stop."""
        loop = asyncio.get_running_loop()

        async def handle(claim: Claim) -> str:
            return await handler(AsyncTask(claim))

        def run(claim: Claim) -> str:
            running = asyncio.run_coroutine_threadsafe(handle(claim), loop)
            try:
                with claim.life.waking(running.cancel):
                    return running.result()
            except concurrent.futures.CancelledError:
                raise Stopped from None
            finally:
                running.cancel()

        await in_thread(lambda life: self._serve(life, run, url, ca_file))

    def _serve(self, life: Life, run: Callable[[Claim], object], url: URLs, ca_file: Path | None) -> None:
        doors = Doors(url, ca_file, _limits.BODY_SLACK)
        terms = {"name": self.name, "did": self.key.did, "about": self.about, "scope": self.scope}
        lease = Lease(doors, self.key, {**terms, "tools": list(self.tools), "expose": list(self.expose)}, self.cell)
        spawn(lambda: self._loop_take(life, lease, run))
        try:
            lease.keep(life)
        finally:
            life.end()
            doors.close()

    def _loop_take(self, life: Life, lease: Lease, run: Callable[[Claim], object]) -> None:
        """Claims an ask whenever there is room for one."""
        room = threading.Semaphore(self.at_once)

        def work(claim: Claim) -> None:
            try:
                with life.waking(claim.life.end):
                    _answer(claim, run)
            finally:
                claim.life.end()
                room.release()

        with life.waking(room.release):
            while room.acquire():
                lease.wait(life)
                try:
                    if given := lease.call(life, "/v1/work:take", {}, _limits.POLL_WAIT)["task"]:
                        spawn(functools.partial(work, Claim(lease, given)))
                        continue
                except CellError as error:
                    if error.status not in LOST:
                        log.warning("%s could not take an ask: %s", self.name, error)
                    life.sleep(_limits.LONG_PAUSE)
                room.release()


def _answer(claim: Claim, run: Callable[[Claim], object]) -> None:
    """Runs the handler while keeping its claim, and ends the ask."""
    spawn(claim.loop_renew)
    spawn(claim.loop_draft)
    try:
        reply = run(claim)
        if not isinstance(reply, str):
            raise TypeError(f"the handler returned {type(reply).__name__}, and a reply is a str")
        claim.life.check()
        claim.reply(reply)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever it is, the asker is told
        claim.life.check()
        log.exception("ask %s failed", claim.ask_id)
        claim.fail(f"{type(error).__name__}: {error}".removesuffix(": "))
