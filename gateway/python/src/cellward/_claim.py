"""One delivery of an ask, as the work doors see it."""

import base64
import collections
import contextlib
import hashlib
import json
import threading
from collections.abc import Mapping
from typing import Any

from . import _limits
from ._errors import CellError, Stopped, ToolError
from ._lease import LOST, Lease, fit, log, sign_reply
from ._life import Life


class Claim:
    def __init__(self, lease: Lease, given: Mapping[str, Any]) -> None:
        self.given, self.ask_id = given, given["ask"]["id"]
        self.life = Life()
        self.steps: dict[str, str] = {hop["key"]: hop["text"] for hop in given["hops"]}
        self._lease = lease
        self._renewal = float(given["claim_for"].removesuffix("s")) / 4
        self._lock = threading.Lock()
        self._calls: collections.Counter[str] = collections.Counter()
        self._draft, self._redrafted = "", threading.Event()

    def keep(self, life: Life, key: str, value: object) -> None:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        if len(text.encode()) > _limits.TEXT_BYTES:
            raise ValueError(f"step {key!r} gave more than the 256 KiB that a step keeps")
        self.steps[key] = self._post(life, "keep", {"key": key, "text": text})["text"]

    def name_call(self, step: str, tool: str, arguments: Mapping[str, object] | None) -> dict[str, str]:
        """Counts like calls within a step, since a later delivery skips the calls of the steps that were kept."""
        text = json.dumps(
            dict(arguments or {}), ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":")
        )
        if len(text.encode()) > _limits.TEXT_BYTES:
            raise ValueError(f"the arguments of {tool} take at most 256 KiB")
        call = hashlib.sha256(json.dumps([step, tool, text]).encode()).hexdigest()[:32]
        with self._lock:
            self._calls[call] += 1
            return {"key": f"{call}-{self._calls[call]}", "tool": tool, "arguments": text}

    def call(self, life: Life, named: Mapping[str, str]) -> str:
        while True:
            try:
                answer = self._post(life, "call", named, _limits.POLL_WAIT)
            except CellError as error:
                if error.status != 403:
                    raise
                raise CellError(
                    403, f"{self._lease.name} may not call {named['tool']}; add it to the body's tools"
                ) from None
            if result := answer["result"]:
                if result["is_error"]:
                    raise ToolError(named["tool"], result["text"], answer["cancelled"], result.get("unknown", False))
                return str(result["text"])

    def draft(self, text: str) -> None:
        self._draft = text
        self._redrafted.set()

    def reply(self, text: str) -> None:
        text = fit(text, _limits.TEXT_BYTES, "\n[cut here: a reply keeps at most 256 KiB]")
        signature = base64.b64encode(sign_reply(self._lease.key, self.ask_id, text)).decode()
        self._post(self.life, "finish", {"reply": text, "signature": signature})

    def fail(self, why: str) -> None:
        try:
            self._post(self.life, "finish", {"error": fit(why, _limits.ERROR_BYTES, "…")})
        except CellError as error:
            log.warning("could not end ask %s, so it will be delivered again: %s", self.ask_id, error)

    def loop_renew(self) -> None:
        """Each renewal waits at the cell, so a stop is heard at once."""
        self.life.sleep(_limits.FIRST_RENEWAL)
        while True:
            try:
                self._post(self.life, "renew", {}, self._renewal)
            except CellError:
                self.life.sleep(_limits.LONG_PAUSE)

    def loop_draft(self) -> None:
        """Sends the latest draft, and again before the cell would drop it."""
        self.life.wait(self._redrafted)
        while True:
            with self._lease.draft_turn:
                self.life.sleep(_limits.DRAFT_PACE)
            with contextlib.suppress(CellError):
                self._post(self.life, "renew", {"draft": fit(self._draft, _limits.TEXT_BYTES)})
            self.life.wait(self._redrafted, self._renewal)

    def _post(self, life: Life, verb: str, body: Mapping[str, object], wait: float = 0) -> Any:
        try:
            return self._lease.call(
                life, f"/v1/work/{self.ask_id}:{verb}", {**body, "claim": self.given["claim"]}, wait
            )
        except CellError as error:
            if error.status not in LOST:
                raise
            self.life.end()
            raise Stopped(error.words) from None
