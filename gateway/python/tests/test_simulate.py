"""A Python function plays worlds in the Go engine."""

import json
import subprocess
from pathlib import Path

import pytest

from cellward import WorldError, simulate

WORLDS = Path(__file__).parents[3] / "docs/examples/worlds"


def test_with_no_agent_it_is_the_run_of_the_command(binary):
    run = simulate(WORLDS / "race.json", seed=42, binary=binary)
    assert (run.terminated_by, run.winner_id, run.round) == ("finish_line", "alice", 5)
    assert run.entities["bob"]["properties"]["distance"] == 7


def test_a_function_plays_its_entity_and_the_run_replays(binary, tmp_path):
    asked = []

    def bidder(entity, perception, valid):
        asked.append(entity)
        return {"action": "bid", "parameters": {"bid": 101 if perception["round"] == 1 else 0}}

    template = json.loads((WORLDS / "auction.json").read_text())
    run = simulate(template, agent=bidder, entities="ada", max_rounds=2, record=tmp_path / "run.json", binary=binary)
    assert asked == ["ada", "ada"]
    assert run.entities["ada"]["properties"]["paintings"] == 1
    assert run.recording == (tmp_path / "run.json").read_text()
    replayed = subprocess.run([binary, "world", "replay", tmp_path / "run.json"], capture_output=True, check=True)
    assert b"matches its recording" in replayed.stdout


def test_an_agent_may_name_an_action_or_pass(binary):
    run = simulate(WORLDS / "race.json", agent=lambda entity, _, valid: valid[0] if entity == "bob" else None)
    assert (run.winner_id, run.entities["alice"]["properties"]["distance"]) == ("bob", 0)


def test_faults_are_raised_with_their_causes(binary):
    with pytest.raises(ZeroDivisionError):
        simulate(WORLDS / "race.json", agent=lambda *_: 1 / 0)
    with pytest.raises(WorldError, match="no decision"):
        simulate(WORLDS / "race.json", agent=lambda *_: 7)
    with pytest.raises(WorldError, match=r"entities\[0\].entity_type"):
        simulate({"entities": [{"id": "a", "entity_type": "elf"}]})
    with pytest.raises(WorldError, match="CELLWARD_BIN"):
        simulate(WORLDS / "race.json", binary="no-such-program")
