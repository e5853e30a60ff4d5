"""Checkpoints as C2SP signed notes, with a witness's cosignature."""

import base64
import hashlib
import re
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from . import keys
from ._errors import Refused
from ._shapes import is_base64

_NUMBER = "(0|[1-9][0-9]{0,19})"
_ROOT = "([A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=)"
_NOTE = re.compile(
    rf"(cellward/\S+/{_NUMBER}\n{_NUMBER}\n{_ROOT}\n"
    rf"(?:follows {_NUMBER} {_NUMBER} {_ROOT}\n)?(?:lost {_NUMBER} {_NUMBER} {_ROOT}\n)?)"
    r"\n— (\S+) (\S+)\n— (\S+) (\S+)\n"
)
_ED25519, _COSIGNATURE = b"\x01", b"\x04"  # the types of key
_TIME_BYTES = 8


@dataclass(frozen=True)
class Witnessed:
    """What a witness has cosigned. A lost_size other than 0 is that of a record which this does not go on from."""

    witness: str
    time: int
    epoch: int
    size: int
    root: bytes
    lost_epoch: int
    lost_size: int


def open_cosigned(note: str, cell: str, witness: str) -> Witnessed:
    """Checks a note that a cell has signed, and then another has."""
    found = _NOTE.fullmatch(note)
    if found is None or witness == cell:
        raise Refused("the note is malformed")
    text, epoch, size, root, _, _, _, lost_epoch, lost_size, _, signer, signed, cosigner, cosigned = found.groups()
    origin = f"cellward/{cell}/{epoch}"
    if not text.startswith(origin + "\n") or (signer, cosigner) != (origin, f"cellward/{witness}") or size == "0":
        raise Refused("the note is not of this cell and this witness")
    _verify(cell, _after_key_id(signed, signer, _ED25519, cell), text)
    stamped = _after_key_id(cosigned, cosigner, _COSIGNATURE, witness)
    time = int.from_bytes(stamped[:_TIME_BYTES], "big")
    _verify(witness, stamped[_TIME_BYTES:], f"cosignature/v1\ntime {time}\n{text}")
    lost = int(lost_epoch or 0), int(lost_size or 0)
    return Witnessed(witness, time, int(epoch), int(size), base64.b64decode(root), *lost)


def _after_key_id(encoded: str, name: str, kind: bytes, did: str) -> bytes:
    key_id = hashlib.sha256(name.encode() + b"\n" + kind + keys.public_key(did)).digest()[:4]
    if not is_base64(encoded) or not base64.b64decode(encoded).startswith(key_id):
        raise Refused("a signature of the note is by another key")
    return base64.b64decode(encoded)[len(key_id) :]


def _verify(did: str, signature: bytes, text: str) -> None:
    try:
        Ed25519PublicKey.from_public_bytes(keys.public_key(did)).verify(signature, text.encode())
    except InvalidSignature:
        raise Refused("a signature of the note does not match") from None
