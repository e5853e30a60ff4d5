"""Canonical bytes: the one spelling of JSON that is hashed and signed."""

import json
import math
from decimal import Decimal
from typing import Any

from ._errors import Refused

_MAX_DEPTH = 64
_TOO_DEEP = f"nesting is deeper than {_MAX_DEPTH}"


def from_json(text: bytes) -> bytes:
    """Returns the canonical bytes of one JSON text, as `cellward canon` does."""
    return dumps(loads(text))


def dumps(value: object) -> bytes:
    """Returns the canonical bytes of None, a bool, int, float or str, or lists, tuples and dicts of them."""
    return _spell(value, 0).encode()


def loads(text: bytes) -> Any:
    """Reads UTF-8 JSON, and refuses what has no canonical bytes."""
    try:
        # Going through Decimal avoids CPython's limit on the digits of an int.
        value = json.loads(text.decode("utf-8-sig"), object_pairs_hook=_object, parse_int=lambda s: int(Decimal(s)))
    except UnicodeDecodeError as error:
        raise Refused(f"invalid UTF-8 at offset {error.start}") from None
    except json.JSONDecodeError as error:
        raise Refused(f"not JSON: {error}") from None
    except RecursionError:
        raise Refused(_TOO_DEEP) from None
    _spell(value, 0)
    return value


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise Refused(f"duplicate key {key[:64]!r}")
        members[key] = value
    return members


def _spell(value: object, depth: int) -> str:
    match value:
        case None | bool():
            return json.dumps(value)
        case int():
            return str(Decimal(value))
        case float() if not math.isfinite(value):
            raise Refused("NaN and Infinity are not JSON numbers")
        case float():
            return json.dumps(value)
        case str():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise Refused("lone surrogate") from None
            return json.dumps(value)
        case list() | tuple() | dict() if depth == _MAX_DEPTH:
            raise Refused(_TOO_DEEP)
        case list() | tuple():
            return "[" + ",".join(_spell(item, depth + 1) for item in value) + "]"
        case dict() if all(isinstance(key, str) for key in value):
            return "{" + ",".join(f"{_spell(key, 0)}:{_spell(value[key], depth + 1)}" for key in sorted(value)) + "}"
        case dict():
            raise Refused("an object's keys must be strings")
    raise Refused(f"a {type(value).__name__} has no canonical form")
