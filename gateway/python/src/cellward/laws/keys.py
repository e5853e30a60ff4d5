"""Ed25519 keys, their did:key names, and signatures for a purpose."""

import re
import secrets

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from ._errors import Refused

_PREFIX = "did:key:z"
_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_DID = re.compile(f"{_PREFIX}([{_BASE58}]{{47}})")
_CODEC = 0xED01  # the two bytes before the key
_KEY_BYTES = 32


class Key:
    """A private key. It prints as its DID."""

    def __init__(self, seed: bytes) -> None:
        if len(seed) != _KEY_BYTES:
            raise Refused(f"a key's seed has {_KEY_BYTES} bytes, not {len(seed)}")
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self.did = _did_of(self._private.public_key().public_bytes_raw())

    @classmethod
    def generate(cls) -> "Key":
        return cls(secrets.token_bytes(_KEY_BYTES))

    def seed(self) -> bytes:
        """Returns the secret from which the key can be made again."""
        return self._private.private_bytes_raw()

    def sign(self, purpose: str, canonical: bytes) -> bytes:
        return self._private.sign(_covered(purpose, canonical))

    def __repr__(self) -> str:
        return f"<key of {self.did}>"


def public_key(did: str) -> bytes:
    """Returns the 32 bytes that a DID names."""
    found, number = _DID.fullmatch(did), 0
    for digit in found[1] if found else "":
        number = number * 58 + _BASE58.index(digit)
    codec, key = divmod(number, 1 << 8 * _KEY_BYTES)
    if codec != _CODEC:
        raise Refused(f"{did[:80]!r} is not an Ed25519 did:key, which starts with did:key:z6Mk and has 56 characters")
    return key.to_bytes(_KEY_BYTES, "big")


def is_signed(did: str, purpose: str, canonical: bytes, signature: bytes) -> bool:
    """Reports whether the key that did names, if it names one, signed these bytes for this purpose."""
    return verifies(did, _covered(purpose, canonical), signature)


def verifies(did: str, covered: bytes, signature: bytes) -> bool:
    """Is is_signed for bytes that name no purpose, as those of a JWS."""
    try:
        Ed25519PublicKey.from_public_bytes(public_key(did)).verify(signature, covered)
    except (InvalidSignature, Refused):
        return False
    return True


def _covered(purpose: str, canonical: bytes) -> bytes:
    return f"cellward/{purpose}\n".encode() + canonical


def _did_of(public: bytes) -> str:
    number, digits = _CODEC << 8 * _KEY_BYTES | int.from_bytes(public, "big"), ""
    while number:
        number, digit = divmod(number, 58)
        digits = _BASE58[digit] + digits
    return _PREFIX + digits
