"""Plays templates in env-kernel, for the tests beside it. It reads one request a line, and answers each with a line."""

import builtins
import copy
import functools
import json
import logging
import operator
import sys
import time
from collections.abc import Iterable
from typing import Any
from unittest import mock

from fg_env import legacy

Json = dict[str, Any]


def plain_sum(numbers: Iterable[Any], start: Any = 0) -> Any:
    """Adds from left to right, as sum did before Python 3.12. Its last digit can decide how a mean is rounded."""
    return functools.reduce(operator.add, numbers, start)


@mock.patch.object(builtins, "sum", plain_sum)
def play(request: Json) -> Json:
    """Plays each entity's script, and returns all that came of it."""
    scripts = {entity: iter(steps) for entity, steps in request["script"].items()}
    turns: dict[str, list[Json]] = {}
    events: list[Json] = []

    def decide(entity: str, perception: Json, valid: list[str]) -> Any:
        turns.setdefault(entity, []).append({"perception": copy.deepcopy(perception), "valid": list(valid)})
        step = next(scripts.get(entity, iter(())), None)
        return step and legacy.ActionInstance(
            step["action_name"],
            entity,
            step.get("target_id"),
            step.get("parameters", {}),
            speech=step.get("speech", ""),
        )

    world = legacy.Kernel(seed=request["seed"]).load(
        request["template"], decision_fn=decide, on_event=lambda event: events.append(copy.deepcopy(event))
    )
    state = world.state
    if state.temporal.mode == legacy.TimeMode.CONTINUOUS:
        world.run()
    while not world.finished and world.current_round < request["rounds"]:
        world.step()
    return {
        "ending": {"terminated_by": world.terminated_by or "", "round": world.current_round},
        "entities": [e.to_dict() for e in state.entities.values()],
        "resources": {
            name: {"holdings": pool.holdings, "unallocated": pool.unallocated} for name, pool in state.resources.items()
        },
        "relations": [
            {"from": e.from_entity, "to": e.to_entity, "type": e.relation_type, "value": e.value}
            for e in state.relations._edges.values()
        ],
        "events": events,
        "turns": turns,
    }


def measure(request: Json) -> Json:
    """Plays runs by the random policy for a time, and returns the processor time of a turn. Loading is not counted."""
    turns, spent, seed = 0, 0.0, 0
    while spent < request["seconds"]:
        seed += 1
        world = legacy.Kernel(seed=seed).load(copy.deepcopy(request["template"]))
        policy = legacy.random_policy(seed=seed, state=world.state)
        asked: list[str] = []

        def decide(entity: str, perception: Json, valid: list[str], policy: Any = policy, asked: Any = asked) -> Any:
            asked.append(entity)
            return policy(entity, perception, valid)

        world.engine.decision_fn = decide
        began = time.process_time()
        world.run()
        spent += time.process_time() - began
        turns += len(asked)
    return {"seconds": spent / turns}


def contract(_: Json) -> Json:
    """Returns the names that a template may use."""
    return dict(legacy.export_kernel_contract()["live_capabilities"])


def main() -> None:
    logging.disable(logging.CRITICAL)
    jobs = {"play": play, "measure": measure, "contract": contract}
    for line in sys.stdin:
        request = json.loads(line)
        try:
            answer = {"result": jobs[request["job"]](request)}
        except Exception as error:  # noqa: BLE001 - whatever it raises is the answer
            answer = {"error": repr(error)}
        print(json.dumps(answer, default=repr), flush=True)


main()
