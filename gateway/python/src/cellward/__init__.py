"""Cellward for Python: a client of a cell, and bodies that live outside one.

The rules that a cell keeps are in cellward.laws.
"""

from ._body import Body
from ._client import Client
from ._errors import CellError, Stopped, ToolError
from ._keyfile import load_key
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
    "Stopped",
    "Task",
    "ToolError",
    "load_key",
]
