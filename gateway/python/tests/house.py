"""Cells of real processes, run by `cellward up`."""

import contextlib
import json
import random
import socket
import subprocess
import time

from cellward import Client


def eventually(find):
    deadline = time.monotonic() + 30
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def admission(client, name):
    """Returns the id of the open hold that would admit a body."""
    return eventually(lambda: [h["id"] for h in client.holds() if f"as body {name}," in h["words"]])[0]


def free_port():
    """Returns a --port for two cells of three, below the ports of outgoing connections."""
    for port in random.sample(range(20000, 30000, 300), 20):
        with contextlib.suppress(OSError):
            for offset in (kind + node for kind in (0, 100, 200) for node in (0, 1, 2, 10, 11, 12)):
                with socket.socket(type=socket.SOCK_DGRAM if offset >= 200 else socket.SOCK_STREAM) as s:
                    s.bind(("127.0.0.1", port + offset))
            return port
    raise AssertionError("no free ports")


class Cell(Client):
    """The owner's client."""

    def __init__(self, shown):
        self.did, self.seat_file, self.nodes = shown["did"], shown["seat_file"], shown["nodes"]
        self.urls = [node["url"] for node in self.nodes]
        super().__init__(self.urls, seat_file=self.seat_file, patience=30)


@contextlib.contextmanager
def up(binary, directory, cells, nodes):
    command = [
        binary,
        "up",
        "--json",
        "--dir",
        directory,
        "--cells",
        cells,
        "--nodes",
        str(nodes),
        "--port",
        str(free_port()),
    ]
    env = {"XDG_CONFIG_HOME": str(directory / "config")}
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as house:
        try:
            text = ""
            for line in house.stdout:
                text += line
                if line.endswith("}\n") and not line.startswith(" "):
                    break
            with contextlib.ExitStack() as clients:
                yield [clients.enter_context(Cell(shown)) for shown in json.loads(text)["cells"]]
        finally:
            house.terminate()
