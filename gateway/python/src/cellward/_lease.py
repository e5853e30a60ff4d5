"""A body's standing with its cell: joining, and calls under its lease."""

import base64
import hashlib
import logging
import math
import threading
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from . import _limits
from ._doors import Doors
from ._errors import CellError
from ._life import Life
from .laws import Refused, canon, lineage, tokens
from .laws.keys import Key

log = logging.getLogger("cellward")

LOST = (401, 404, 409)  # the statuses which say that an ask is no longer this process's


def sign_join(key: Key, cell: str, request: Mapping[str, object]) -> bytes:
    return key.sign("join/v1", canon.dumps({**request, "cell": cell}))


def sign_reply(key: Key, ask_id: str, reply: str) -> bytes:
    return key.sign(
        "reply/v1", canon.dumps({"ask": ask_id, "reply_sha256": hashlib.sha256(reply.encode()).hexdigest()})
    )


def fit(text: str, most: int, notice: str = "") -> str:
    """Returns text as at most so many bytes of UTF-8, ending in notice if it was cut."""
    data = text.encode(errors="replace")
    if len(data) <= most:
        return data.decode()
    return data[: most - len(notice.encode())].decode(errors="ignore") + notice


class Lease:
    def __init__(self, doors: Doors, key: Key, terms: Mapping[str, object], cell: str | None) -> None:
        self.key, self.name = key, terms["name"]
        self.draft_turn = threading.Lock()
        self._doors, self._terms, self._cell = doors, terms, cell
        self._token = ""  # while the body waits to be admitted
        self._replaced = threading.Event()  # set when there is a later token
        self._lock = threading.Lock()
        self._refused = threading.Event()
        self._away = False

    def keep(self, life: Life) -> None:
        """Joins, and again before the lease expires or once it is refused, as after a restore."""
        while True:
            token = self._join(life)
            if not self._token:
                log.info("%s is serving, as %s", self.name, self.key.did)
            self._set(token)
            life.wait(self._refused, _limits.LEASE_USE)
            life.sleep(_limits.FIRST_PAUSE)

    def wait(self, life: Life) -> None:
        """Returns once the body has a lease."""
        while not self._token and not life.ended.is_set():
            self._replaced.wait(_limits.LONG_PAUSE)
        life.check()

    def call(self, life: Life, path: str, body: Mapping[str, object], wait: float = 0) -> Any:
        """Calls a work door through any outage. It gives up if the body must be admitted anew."""
        while True:
            with self._lock:
                token, replaced = self._token, self._replaced
            if not token:
                raise CellError(401, "not seated")
            try:
                return self._persist(life, path, body, wait, token)
            except CellError as error:
                if error.status != 401:
                    raise
            with self._lock:
                if replaced is self._replaced:
                    self._refused.set()
            while not replaced.wait(_limits.LONG_PAUSE):
                life.check()

    def _set(self, token: str) -> None:
        with self._lock:
            earlier, self._token, self._replaced = self._replaced, token, threading.Event()
            self._refused.clear()
            earlier.set()

    def _join(self, life: Life) -> str:
        request: dict[str, object] = {}
        told = ""
        while True:
            # Until the user has been told of the hold, a wait would keep it from them.
            answer = self._persist(life, "/v1/bodies:join", request, _limits.POLL_WAIT if told else 0, "")
            cell, status = answer["cell_did"], answer["status"]
            if self._cell and not lineage.leads(answer.get("cell_lineage", []), self._cell, cell):
                raise CellError(403, f"the door is of cell {cell}, and the body is pinned to {self._cell}")
            if status == "admitted":
                return _checked(answer["lease"], cell, answer["expires_at"])
            if status == "refused":
                raise CellError(403, f"{self.name} was not admitted: {answer['why']}")
            if status == "held" and told != (told := answer["hold_id"]):
                self._set("")
                log.warning(
                    "%s (%s) waits to be admitted; a governing person can run: cellward yes %s",
                    self.name,
                    self.key.did,
                    told,
                )
            request = {**self._terms, "challenge": answer["challenge"]}
            request["signature"] = base64.b64encode(sign_join(self.key, cell, request)).decode()

    def _persist(self, life: Life, path: str, body: Mapping[str, object], wait: float, token: str) -> Any:
        if wait:
            body = {**body, "wait": f"{wait:.3f}s"}
        answer = self._doors.call(
            "POST", path, body, seat=token, life=life, patience=math.inf, wait=wait, waiting=self._waiting
        )
        if self._away:
            self._away = False
            log.info("the cell answers %s again", self.name)
        return answer

    def _waiting(self, why: CellError) -> None:
        if not self._away:
            self._away = True
            log.warning("%s waits for the cell: %s", self.name, why)


def _checked(lease: str, cell: str, expires_at: str) -> str:
    """Anyone can state a DID, but only the cell can sign a lease with it."""
    expires = datetime.fromisoformat(expires_at.replace("Z", "+00:00")).timestamp()
    try:
        tokens.verify(lease, cell, int(expires - 60) * 1000)
    except Refused as error:
        raise CellError(403, f"the lease is not from cell {cell}: {error}") from None
    return lease
