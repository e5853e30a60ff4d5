"""The client and outside bodies, against a real cell."""

import asyncio
import contextlib
import http.server
import queue
import stat

import pytest
from house import admission, eventually, up

from cellward import Body, CellError, Client, Stopped, ToolError, load_key
from cellward._life import Life, spawn
from cellward._task import Task
from cellward.laws.keys import Key


@pytest.fixture(scope="module")
def one(binary, tmp_path_factory):
    with up(binary, tmp_path_factory.mktemp("house"), "one", 1) as (cell,):
        yield cell


@contextlib.contextmanager
def serving(one, body, handler):
    """Serves a plain or an async handler for the length of the block."""
    life = Life()

    async def until_ended():
        server = asyncio.create_task(body.serve_async(handler, one.urls))
        await asyncio.to_thread(life.ended.wait)
        server.cancel()

    if handler.__name__.endswith("async"):
        thread = spawn(lambda: asyncio.run(until_ended()))
    else:
        thread = spawn(lambda: body._serve(life, lambda claim: handler(Task(claim)), one.urls, None))
    try:
        yield
    finally:
        life.end()
        thread.join(30)
        assert not thread.is_alive()


@contextlib.contextmanager
def mock(status, headers):
    """A server that gives every request one answer, and lists them."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append((self.command, self.path, self.headers["Idempotency-Key"]))
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

        do_GET = do_POST = do_CONNECT = answer

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        spawn(lambda: server.serve_forever(0.01))
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_a_client_asks_confirms_and_is_refused_in_the_cells_words(one):
    assert one.ask("echo, café 🧭")["reply"] == "café 🧭"
    assert one.file("echo, a", key="k")["id"] == one.file("echo, a", key="k")["id"]
    with pytest.raises(CellError, match="another request") as refused:
        one.file("echo, b", key="k")
    assert refused.value.status == 409
    with pytest.raises(CellError, match=r"^not seated$"):
        Client(one.urls, "stale").ask("hello")

    asked = one.file("open floor ops")
    with pytest.raises(TimeoutError, match="still held"):
        list(one.follow(asked["id"], timeout=0.2))
    statuses = []
    for ask in one.follow(asked["id"], timeout=30):
        statuses.append(ask["status"])
        if ask["status"] == "held":
            assert ask["hold_id"] in [hold["id"] for hold in one.holds()]
            one.confirm(ask["hold_id"])
    assert statuses == ["held", "replied"]


def test_a_call_keeps_its_key_from_node_to_node(one):
    with mock(503, {}) as (busy, requests):
        first = Client([busy, *one.urls], seat_file=one.seat_file).file("echo, once")
        assert one.file("echo, once", key=requests[0][2])["id"] == first["id"]
    with pytest.raises(CellError, match=f"no cell answers at {busy}"):
        Client(busy, "", patience=0.1).ask("hello")


def test_no_redirect_is_followed_and_loopback_takes_no_proxy(one, monkeypatch):
    with mock(502, {}) as (elsewhere, requests), mock(307, {"Location": elsewhere}) as (mover, _):
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, elsewhere)
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(CellError, match="answered 307"):
            Client(mover, "seat").ask("hello")
        with pytest.raises(CellError, match="no cell answers"):
            Client(one.urls[0].replace("http", "https"), "seat", patience=0).ask("hello")
        assert not requests

        monkeypatch.setattr("cellward._doors._is_loopback", lambda host: False)
        with pytest.raises(CellError, match="no cell answers"):
            Client(mover.replace("http", "https"), "seat", patience=0).ask("hello")
        assert requests == [("CONNECT", mover.removeprefix("http://"), None)]


def test_a_key_file_is_made_once_and_never_replaced(tmp_path):
    path = tmp_path / "keys" / "scout.key"
    key = load_key(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_key(path).did == key.did
    path.write_bytes(b"\xff")
    with pytest.raises(ValueError, match="not a key file"):
        load_key(path)


def test_serve_says_why_a_cell_will_not_do(one, caplog):
    with pytest.raises(CellError, match="is pinned to"):
        Body("wary", Key.generate(), cell=Key.generate().did).serve(str, one.urls)
    hold = queue.Queue()
    spawn(lambda: hold.put(one.cancel(admission(one, "wary"))["id"]))

    async def never(task):
        raise AssertionError

    with pytest.raises(CellError, match="wary was not admitted"):
        Body("wary", Key.generate(), cell=one.did).serve(never, one.urls)
    assert caplog.text.count(f"cellward yes {hold.get(timeout=30)}") == 1


def test_a_plain_handler_answers_fails_and_is_stopped(one):
    heard = queue.Queue()

    def handle(task):
        match task.words:
            case "raise":
                raise LookupError("no luck")
            case "forget":
                return None
            case "ramble":
                return "é\ud800" * 200_000
            case "snoop":
                return task.call("recall")
            case "misfit":
                with pytest.raises(ToolError) as failed:
                    task.call("remember", {"wrong": 1})
                return str(failed.value.cancelled)
            case "linger":
                task.draft("so far")
                task.stopped.wait(30)
                with pytest.raises(Stopped):
                    task.call("remember")
                heard.put("stopped")
        return repr([task.step("pair", lambda: (1, "é")), task.step("pair", list)])

    with serving(one, Body("plain", Key.generate(), tools=["remember"]), handle):
        one.confirm(admission(one, "plain"))
        lingering = one.file("plain, linger")["id"]
        eventually(lambda: next(one.follow(lingering))["draft"] == "so far")
        for words, status, reply in [
            ("step", "replied", "[[1, 'é'], [1, 'é']]"),
            ("raise", "failed", "LookupError: no luck"),
            ("forget", "failed", "returned NoneType"),
            ("ramble", "replied", "[cut here"),
            ("snoop", "failed", "plain may not call recall"),
            ("misfit", "replied", "False"),
        ]:
            ask = one.ask(f"plain, {words}", timeout=30)
            assert ask["status"] == status
            assert reply in ask["reply"]
        one.stop(lingering)
        assert heard.get(timeout=30) == "stopped"


def test_an_async_handler_is_cancelled_and_replays_without_repeating(one):
    heard, thoughts = queue.Queue(), []

    async def handle_async(task):
        async def think():
            thoughts.append(await task.call("now"))
            return len(thoughts)

        thought = await task.step("think", think)
        await asyncio.gather(task.call("now"), task.call("now"))
        if second:
            return f"thought {thought}"
        heard.put("waiting")
        try:
            await asyncio.Event().wait()
        finally:
            heard.put("cancelled")

    body, second = Body("eager", Key.generate(), tools=["now"]), False
    with serving(one, body, handle_async):
        one.confirm(admission(one, "eager"))
        stopped = one.file("eager, go")["id"]
        assert heard.get(timeout=30) == "waiting"
        one.stop(stopped)
        assert heard.get(timeout=30) == "cancelled"
        asked = one.file("eager, go")["id"]
        assert heard.get(timeout=30) == "waiting"
    assert heard.get(timeout=30) == "cancelled"

    second = True
    with serving(one, body, handle_async):
        *_, ask = one.follow(asked, timeout=30)
    assert ask["reply"] == "thought 2"
    assert [hop["kind"] for hop in one.call("GET", f"/v1/asks/{asked}/hops")["hops"]] == [
        "result",
        "step",
        "result",
        "result",
    ]
