"""Cellward for Python: a client of a cell, bodies that live outside one, and worlds to play.

The rules that a cell keeps are in cellward.laws.
"""

from ._body import Body
from ._client import Client
from ._errors import CellError, Stopped, ToolError
from ._keyfile import load_key
from ._simulate import Run, WorldError, simulate
from ._task import AsyncTask, Task
from ._types import Ask, Hold, Notice

__all__ = [
    "Ask",
    "AsyncTask",
    "Body",
    "CellError",
    "Client",
    "Hold",
    "Notice",
    "Run",
    "Stopped",
    "Task",
    "ToolError",
    "WorldError",
    "load_key",
    "simulate",
]
