"""A second implementation of Cellward's laws, one module each. None does I/O of its own."""

from . import canon, keys, lineage, merkle, notes, passkeys, record, scopes, seam, tokens
from ._errors import Refused

__all__ = ["Refused", "canon", "keys", "lineage", "merkle", "notes", "passkeys", "record", "scopes", "seam", "tokens"]
