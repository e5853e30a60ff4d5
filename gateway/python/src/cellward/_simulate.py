"""Playing a world with a Python function, by way of `cellward world run --agent -`."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

Agent = Callable[[str, dict[str, Any], list[str]], Mapping[str, Any] | str | None]
"""Given an entity, its perception and its valid actions, it returns an action's name, a decision, or None to pass."""


class WorldError(Exception):
    """A world that would not load, or that stopped short, in the engine's words."""


@dataclass(frozen=True)
class Run:
    """A world that has been played to its end."""

    terminated_by: str | None
    round: int
    winner_id: str | None
    entities: dict[str, dict[str, Any]]
    physics: dict[str, float]
    events: list[dict[str, Any]]
    recording: str
    """What `cellward world replay` takes."""


def simulate(
    template: Mapping[str, Any] | str | os.PathLike[str],
    *,
    agent: Agent | None = None,
    seed: int = 0,
    max_rounds: int | None = None,
    entities: Iterable[str] | str = (),
    record: str | os.PathLike[str] | None = None,
    binary: str | os.PathLike[str] | None = None,
) -> Run:
    """Plays a template, or the one in a file, with no cell.

    The agent plays the given entities, or all, and the random policy plays the rest. What the agent raises ends the
    run, and is raised again here. The binary is by default the one that CELLWARD_BIN names, or else that on PATH.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(template, Mapping):
            path = Path(scratch, "template.json")
            path.write_text(json.dumps(dict(template)), encoding="utf-8")
        else:
            path = Path(template)
        recording = Path(record or Path(scratch, "recording.json"))
        command = [_find(binary), "world", "run", "--json", f"--seed={seed}", f"--record={recording}"]
        if max_rounds is not None:
            command.append(f"--max-rounds={max_rounds}")
        if agent is not None:
            command += ["--agent=-", "--turn-timeout=0"]
        command += [f"--entity={entity}" for entity in ([entities] if isinstance(entities, str) else entities)]
        result = _run([*command, "--", str(path)], agent, Path(scratch, "errors"))
        return Run(
            result["terminated_by"],
            result["round"],
            result["winner_id"],
            result["entities"],
            result["physics"],
            result["events"],
            recording.read_text(encoding="utf-8"),
        )


def _find(binary: str | os.PathLike[str] | None) -> str:
    name = os.fspath(binary or os.environ.get("CELLWARD_BIN") or "cellward")
    if found := shutil.which(name):
        return found
    raise WorldError(f"there is no program {name!r}: put cellward on PATH, or name it in CELLWARD_BIN")


def _run(command: list[str], agent: Agent | None, errors: Path) -> Any:
    """Returns the result that the command prints. Its errors go to a file, where they cannot fill a pipe."""
    with errors.open("wb") as sink:
        engine = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=sink)
    assert engine.stdin is not None
    assert engine.stdout is not None
    try:
        printed = _converse(engine.stdout, engine.stdin, agent)
        engine.wait()
    finally:
        engine.kill()
        with contextlib.suppress(BrokenPipeError):
            engine.stdin.close()
        engine.stdout.close()
        engine.wait()
    words = errors.read_text(encoding="utf-8", errors="replace").strip()
    if engine.returncode != 0:
        raise WorldError(words)
    for line in words.splitlines():
        warnings.warn(line.removeprefix("warning: "), stacklevel=3)
    return json.loads(printed)


def _converse(output: IO[bytes], answers: IO[bytes], agent: Agent | None) -> bytes:
    """Answers each turn, and returns what is printed after the last."""
    for line in output:
        if agent is None or not line.startswith(b'{"world":'):
            return line + output.read()
        turn = json.loads(line)
        decision = agent(turn["entity"], turn["perception"], turn["valid_actions"])
        if isinstance(decision, Mapping):
            decision = dict(decision)
        answer = json.dumps(decision, allow_nan=False).encode() + b"\n"
        with contextlib.suppress(BrokenPipeError):  # it has ended, and its errors say why
            answers.write(answer)
            answers.flush()
    return b""
