"""How a cell came by its key: for each earlier one, a JWS by that key which names the next."""

import base64
import json
from collections.abc import Sequence

from . import keys


def leads(lineage: Sequence[str], pinned: str, present: str) -> bool:
    """Reports whether someone who trusts the key pinned may trust the present one. A stolen key vouches for none."""
    for succession in reversed(lineage):
        if present == pinned:
            break
        present = _predecessor(succession, present)
    return present == pinned


def _predecessor(succession: str, successor: str) -> str:
    try:
        header, claims, signature = succession.split(".")
        said = json.loads(_decode(claims))
        signed = keys.verifies(said["iss"], f"{header}.{claims}".encode(), _decode(signature))
        return (
            str(said["iss"]) if signed and successor and said["successor"] == successor and not said["stolen"] else ""
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""


def _decode(part: str) -> bytes:
    return base64.urlsafe_b64decode(part + "==")
