"""Scope paths: u:CELL, u:CELL/f:FLOOR and u:CELL/f:FLOOR/r:ROOM."""

import re

_NAME = "[a-z0-9_-]{1,48}"
_SCOPE = re.compile(f"u:{_NAME}(/f:{_NAME}(/r:{_NAME})?)?")


def is_scope(text: str) -> bool:
    return _SCOPE.fullmatch(text) is not None


def contains(outer: str, inner: str) -> bool:
    """Reports whether inner is outer or a level below it. The empty scope contains nothing."""
    return outer != "" and (inner + "/").startswith(outer + "/")
