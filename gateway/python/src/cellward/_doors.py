"""REST to whichever node of a cell answers. No redirect is followed."""

import base64
import contextlib
import http.client
import ipaddress
import json
import os
import secrets
import socket
import ssl
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from . import _limits
from ._errors import CellError
from ._life import Life

URLs = str | Sequence[str] | None
Path = str | os.PathLike[str]

BROKEN = (OSError, http.client.HTTPException)
_BUSY = (429, 502, 503, 504)  # the cell's own, and those of a proxy before it


class Node:
    """One door, and its idle connections."""

    def __init__(self, url: str, ca_file: Path | None) -> None:
        parts = urllib.parse.urlsplit(url if "://" in url else f"http://{url}")
        if not parts.hostname or parts.scheme not in ("http", "https") or parts.path.strip("/"):
            raise ValueError(f"{url!r} is not the URL of a door, such as http://127.0.0.1:4600")
        self.url, self._host = url, parts.hostname
        self._tls = ssl.create_default_context(cafile=ca_file) if parts.scheme == "https" else None
        self._port = parts.port or (443 if self._tls else 80)
        self._idle: list[http.client.HTTPConnection] = []

    @contextlib.contextmanager
    def request(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str], timeout: float, life: Life
    ) -> Iterator[http.client.HTTPResponse]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connection()
        try:
            if connection.sock is None:
                connection.connect()
            sock = connection.sock
            sock.settimeout(timeout)
            with life.waking(lambda: _hang_up(sock)):
                connection.request(method, path, body, headers)
                response = connection.getresponse()
                yield response
        except BaseException:
            connection.close()
            self.close()  # the others have most likely gone the same way
            raise
        if response.isclosed() and len(self._idle) < _limits.IDLE_CONNECTIONS and not life.ended.is_set():
            self._idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _connection(self) -> http.client.HTTPConnection:
        """Only TLS goes through a proxy, which would otherwise read the seat."""
        timeout = _limits.CONNECT_TIMEOUT
        if not self._tls:
            return http.client.HTTPConnection(self._host, self._port, timeout)
        proxy = urllib.request.getproxies().get("https")
        if not proxy or _is_loopback(self._host) or urllib.request.proxy_bypass(self._host):
            return http.client.HTTPSConnection(self._host, self._port, timeout=timeout, context=self._tls)
        via, headers = urllib.parse.urlsplit(proxy if "://" in proxy else f"http://{proxy}"), {}
        if via.username:
            login = urllib.parse.unquote(f"{via.username}:{via.password or ''}")
            headers["Proxy-Authorization"] = "Basic " + base64.b64encode(login.encode()).decode()
        tunnel = http.client.HTTPSConnection(via.hostname or "", via.port or 80, timeout=timeout, context=self._tls)
        tunnel.set_tunnel(self._host, self._port, headers)
        return tunnel


class Doors:
    """The nodes of one cell. It stays with one until that fails."""

    def __init__(self, urls: URLs, ca_file: Path | None, slack: float) -> None:
        if urls is None:
            urls = os.environ.get("CELLWARD_URL") or "http://127.0.0.1:4600"
        listed = urls.split(",") if isinstance(urls, str) else urls
        self._nodes = [Node(url.strip(), ca_file) for url in listed if url.strip()]
        if not self._nodes:
            raise ValueError("no URL of a cell was given")
        self.node, self._slack = self._nodes[0], slack

    def close(self) -> None:
        for node in self._nodes:
            node.close()

    def leave(self, node: Node) -> None:
        if self.node is node:
            self.node = self._nodes[(self._nodes.index(node) + 1) % len(self._nodes)]

    def silence(self, cause: object) -> CellError:
        return CellError(503, f"no cell answers at {', '.join(node.url for node in self._nodes)}: {cause}")

    def call(
        self,
        method: str,
        path: str,
        body: Mapping[str, object] | None,
        *,
        seat: str,
        life: Life,
        patience: float,
        wait: float = 0,
        key: str | None = None,
        waiting: Callable[[CellError], None] = lambda _: None,
    ) -> Any:
        """Repeats a call under one key until a node answers it, or patience runs out."""
        headers, text = bearer(seat), None
        if method == "POST":
            headers |= {"Content-Type": "application/json", "Idempotency-Key": key or secrets.token_hex(16)}
            text = json.dumps(body or {}, ensure_ascii=False, allow_nan=False).encode()
        deadline, pause = None, _limits.FIRST_PAUSE
        while True:
            failures: list[CellError] = []  # the cell's own words go first
            for _ in self._nodes:
                node, began = self.node, time.monotonic()
                try:
                    with node.request(method, path, text, headers, wait + self._slack, life) as response:
                        answer = response.read()
                except BROKEN as error:
                    life.check()
                    if isinstance(error, ssl.SSLCertVerificationError):
                        raise self.silence(error) from None  # waiting cannot mend it
                    failures.append(self.silence(error))
                    # A call that waited long before its node failed starts with fresh patience.
                    if not isinstance(error, TimeoutError) and time.monotonic() - began > patience:
                        deadline = None
                else:
                    if response.status == 200:
                        return _decode(node, answer)
                    failures.insert(0, refusal(node, response.status, answer))
                    if response.status == 429:
                        break
                self.leave(node)
            deadline = deadline or time.monotonic() + patience
            if time.monotonic() >= deadline:
                raise failures[0]
            waiting(failures[0])
            life.sleep(pause)
            pause = min(2 * pause, _limits.LONG_PAUSE)


def bearer(seat: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {seat}"} if seat else {}


def refusal(node: Node, status: int, answer: bytes) -> CellError:
    """Returns an error that is worth trying again after, and raises any other."""
    try:
        error = CellError(status, str(json.loads(answer)["error"]))
    except (ValueError, KeyError, TypeError):
        error = CellError(
            status, f"{node.url} answered {status}, and not as a cell does; check the port and the scheme"
        )
    if status not in _BUSY:
        raise error
    return error


def _decode(node: Node, answer: bytes) -> Any:
    try:
        return json.loads(answer)
    except ValueError:
        raise CellError(502, f"the answer from {node.url} is not JSON") from None


def _hang_up(sock: socket.socket) -> None:
    with contextlib.suppress(OSError):
        socket.socket.shutdown(sock, socket.SHUT_RDWR)  # beneath TLS, whose state is the reading thread's


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
