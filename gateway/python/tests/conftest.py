"""The Go binary that CELLWARD_BIN names, and a real cell run by it."""

import http.client
import json
import os
import random
import socket
import subprocess
import time

import pytest


@pytest.fixture
def dice():
    return random.Random(int(os.environ.get("CELLWARD_TEST_SEED", "1")))


@pytest.fixture(scope="session")
def binary():
    if path := os.environ.get("CELLWARD_BIN"):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)("CELLWARD_BIN does not name the Go binary")


class Cell:
    """A cell of one node."""

    def __init__(self, directory, address):
        self.directory, self.address = directory, address

    @property
    def seat(self):
        return (self.directory / "owner.seat").read_text().strip()

    def knock(self, path, body=None, seat=""):
        """Returns the status and body of a GET, or of a POST if there is a body."""
        door = http.client.HTTPConnection(self.address, timeout=30)
        try:
            headers = {"Authorization": f"Bearer {seat}"} if seat else {}
            door.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            response = door.getresponse()
            return response.status, response.read()
        finally:
            door.close()

    def call(self, path, body=None):
        """Returns the body that the owner gets."""
        status, answer = self.knock(path, body, self.seat)
        assert status == 200, answer
        return answer

    def is_ready(self):
        try:
            return self.knock("/readyz")[0] == 200
        except ConnectionError:
            return False


def free_addresses():
    with socket.socket() as door, socket.socket() as cluster, socket.socket(type=socket.SOCK_DGRAM) as seam:
        for s in (door, cluster, seam):
            s.bind(("127.0.0.1", 0))
        return [f"127.0.0.1:{s.getsockname()[1]}" for s in (door, cluster, seam)]


@pytest.fixture(scope="session")
def cell(binary, tmp_path_factory):
    door, cluster, seam = free_addresses()
    cell = Cell(tmp_path_factory.mktemp("cell"), door)
    flags = ["--dir", cell.directory, "--http", door, "--cluster", cluster, "--seam", seam, "--knock-rate", "0"]
    with subprocess.Popen([binary, "serve", "--node", "a", *flags], env={}) as node:
        try:
            deadline = time.monotonic() + 60
            while not cell.is_ready():
                assert node.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield cell
        finally:
            node.kill()
