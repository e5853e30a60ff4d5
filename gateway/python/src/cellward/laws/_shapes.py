"""Checks on the shape of JSON that has not been trusted yet."""

import base64
import re
from collections.abc import Callable, Mapping
from typing import Any

from . import canon
from ._errors import Refused

Check = Callable[[Any], bool]


def is_text(value: object) -> bool:
    return isinstance(value, str)


def is_number(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**64


def is_hash(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{64}", value) is not None


def is_base64(value: object) -> bool:
    try:
        return isinstance(value, str) and base64.b64encode(base64.b64decode(value)).decode() == value
    except ValueError:
        return False


def list_of(check: Check) -> Check:
    return lambda value: isinstance(value, list) and all(map(check, value))


def map_of(check: Check) -> Check:
    return lambda value: isinstance(value, dict) and all(map(check, value.values()))


def object_of(fields: Mapping[str, Check], optional: Mapping[str, Check] | None = None) -> Check:
    known = {**fields, **(optional or {})}
    return lambda value: (
        isinstance(value, dict)
        and fields.keys() <= value.keys() <= known.keys()
        and all(known[name](field) for name, field in value.items())
    )


def read(text: bytes, check: Check) -> Any:
    """Returns the value of canonical bytes that pass a check, and None for any others."""
    try:
        value = canon.loads(text)
    except Refused:
        return None
    return value if check(value) and canon.dumps(value) == text else None
