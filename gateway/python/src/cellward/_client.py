import json
import os
import pathlib
import re
import time
import urllib.parse
from collections.abc import Iterator, Mapping
from typing import Any, Literal, cast

from . import _limits
from ._doors import BROKEN, Doors, Path, URLs, bearer, refusal
from ._life import Life
from ._types import Ask, Hold, Notice

_ENDED = ("replied", "refused", "cancelled", "failed")


class Client:
    """A person or a script at a cell's doors. It is safe for threads to share.

    It fails over between the nodes that url names, and repeats a call under one idempotency key, so a call that
    is cut off takes effect once. It raises CellError when the cell refuses, or none answers for patience seconds.
    url and seat default to CELLWARD_URL and CELLWARD_SEAT.
    """

    def __init__(
        self,
        url: URLs = None,
        seat: str | None = None,
        *,
        seat_file: Path | None = None,
        ca_file: Path | None = None,
        patience: float = 10,
    ) -> None:
        if seat is None:
            seat = pathlib.Path(seat_file).read_text("utf-8") if seat_file else os.environ.get("CELLWARD_SEAT", "")
        self._seat = seat.lstrip("\ufeff").strip()
        if not re.fullmatch("[!-~]*", self._seat):
            raise ValueError("the seat is not a token: it has spaces or other characters that no token has")
        self._doors, self._patience = Doors(url, ca_file, _limits.CLIENT_SLACK), patience

    def __enter__(self) -> "Client":  # noqa: PYI034 - Python 3.10 has no Self
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._doors.close()

    def call(
        self,
        method: Literal["GET", "POST"],
        path: str,
        fields: Mapping[str, object] | None = None,
        *,
        key: str | None = None,
    ) -> Any:
        """Calls any door that answers in JSON. fields are a POST's body, or a GET's query.

        Choose a key to make a POST safe to repeat from another process, or after the client has given up.
        """
        if method not in ("GET", "POST") or not re.fullmatch("/[!-~]*", path):
            raise ValueError(f"a call is a GET or a POST, to a path such as /v1/cell; not {method} {path!r}")
        wait = re.fullmatch(r"(\d+(\.\d+)?)s", str((fields or {}).get("wait")))
        if method == "GET" and fields:
            path += ("&" if "?" in path else "?") + urllib.parse.urlencode(fields, doseq=True)
        seconds = float(wait[1]) if wait else 0
        return self._doors.call(
            method, path, fields, seat=self._seat, life=Life(), patience=self._patience, wait=seconds, key=key
        )

    def file(self, text: str, *, key: str | None = None, **fields: object) -> Ask:
        """Returns an ask once it is durable. fields are any of kind, scope, session, parent and reply_schema."""
        return cast(Ask, self.call("POST", "/v1/asks", {"text": text, **fields}, key=key))

    def ask(self, text: str, *, key: str | None = None, timeout: float | None = None, **fields: object) -> Ask:
        """Files an ask and returns it once it has ended, however long it is parked or held."""
        *_, ended = self.follow(self.file(text, key=key, **fields)["id"], timeout=timeout)
        return ended

    def follow(self, ask_id: str, *, timeout: float | None = None) -> Iterator[Ask]:
        """Yields an ask at once, and whenever its journey or status changes, until it has ended.

        After timeout seconds it raises TimeoutError, and the ask goes on.
        """
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        seen, wait = (0, ""), 0.0
        while True:
            ask: Ask = self.call("GET", f"/v1/asks/{_quote(ask_id)}", {"wait": f"{wait:.3f}s", "seen_steps": seen[0]})
            if seen != (seen := (len(ask["journey"]), ask["status"])):
                yield ask
            if ask["status"] in _ENDED:
                return
            if (wait := min(_limits.POLL_WAIT, deadline - time.monotonic())) <= 0:
                raise TimeoutError(f"ask {ask_id} is still {ask['status']}")

    def stop(self, ask_id: str) -> Ask:
        return cast(Ask, self.call("POST", f"/v1/asks/{_quote(ask_id)}:stop"))

    def holds(self, status: str = "open") -> list[Hold]:
        """Returns every hold with a status or, given the empty text, with any."""
        found: list[Hold] = []
        query = {"status": status, "page_token": ""}
        while True:
            page = self.call("GET", "/v1/holds", query)
            found += page["holds"]
            if not page["next_page_token"]:
                return found
            query["page_token"] = page["next_page_token"]

    def confirm(self, hold_id: str, code: str = "") -> Hold:
        """Says Yes, which takes a person's own seat, and for a grave act their authenticator's code."""
        return cast(Hold, self.call("POST", f"/v1/holds/{_quote(hold_id)}:confirm", {"code": code}))

    def cancel(self, hold_id: str) -> Hold:
        return cast(Hold, self.call("POST", f"/v1/holds/{_quote(hold_id)}:cancel"))

    def feed(self, after: int | None = None) -> Iterator[Notice]:
        """Yields the feed from after a fact, or from when it is first read, on any node with no gap and no repeat."""
        deadline = None
        while True:
            node, path = self._doors.node, "/v1/feed" if after is None else f"/v1/feed?after={after}"
            failure = self._doors.silence("the feed was closed")
            try:
                with node.request("GET", path, None, bearer(self._seat), _limits.FEED_SILENCE, Life()) as response:
                    if response.status != 200:
                        failure = refusal(node, response.status, response.read())
                    for line in response:
                        if not line.endswith(b"\n"):
                            break
                        if line.startswith(b": after "):
                            after, deadline = int(line.split()[2]), None
                        elif line.startswith(b"data:"):
                            notice: Notice = json.loads(line[5:])
                            after = notice["seq"] = int(notice["seq"])
                            yield notice
            except BROKEN as error:
                failure = self._doors.silence(error)
            deadline = deadline or time.monotonic() + self._patience
            if time.monotonic() >= deadline:
                raise failure
            self._doors.leave(node)
            time.sleep(5 * _limits.FIRST_PAUSE)


def _quote(name: str) -> str:
    return urllib.parse.quote(name, safe="")
