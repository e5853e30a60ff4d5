"""A body that pip has installed in a fresh environment answers a peer while its cell loses its leader."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from house import admission, eventually, up

from cellward import load_key

SCOUT = """
import pathlib, time
from cellward import Body, load_key

def look():
    with open("looks", "a") as looks:
        looks.write("once ")
    return "all clear"

def answer(task):
    seen = task.step("look", look)
    while not pathlib.Path("go").exists():
        time.sleep(0.02)
    task.call("now")
    return f"{task.words}: {seen}"

Body("scout", load_key("scout.key"), tools=["now"], expose=["one"]).serve(answer)
"""


def test_a_body_in_cell_two_answers_cell_one_across_a_failover(binary, tmp_path):
    source = shutil.copytree(Path(__file__).parents[1], tmp_path / "source")  # a build leaves files beside its source
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], env=env, check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", source], env=env, check=True)

    with up(binary, tmp_path / "house", "one,two", 3) as (one, two):
        name = two.call("GET", "/v1/cell")["leader"]
        leader = next(node for node in two.nodes if node["name"] == name)
        urls = ",".join(sorted(two.urls, key=lambda url: url != leader["url"]))  # the body's own node is the one to die
        with subprocess.Popen(
            [tmp_path / "venv/bin/python", "-c", SCOUT], cwd=tmp_path, env={"CELLWARD_URL": urls}
        ) as body:
            try:
                two.confirm(admission(two, "scout"))
                feed = two.feed(after=0)
                seen = [next(feed)]
                asked = one.file("scout@two, north")
                while seen[-1]["kind"] != "hop.step":
                    seen.append(next(feed))

                os.kill(leader["pid"], signal.SIGKILL)
                eventually(lambda: two.call("GET", "/v1/cell")["leader"] != name)
                (tmp_path / "go").touch()
                *_, ask = one.follow(asked["id"], timeout=60)
                assert (ask["status"], ask["reply"]) == ("replied", "north: all clear")
                assert ask["served_by"] == load_key(tmp_path / "scout.key").did
                assert (tmp_path / "looks").read_text() == "once "
                assert one.ask("scout@two, south", timeout=60)["reply"] == "south: all clear"

                while seen[-1]["kind"] != "ask.replied" or seen[-1]["id"] != ask["served_as"]:
                    seen.append(next(feed))
                assert [notice["seq"] for notice in seen] == list(range(1, len(seen) + 1))
            finally:
                body.kill()
