"""The seam's envelopes and acks, and the rules by which each side judges them.

A frame here is the protobuf message alone, without its length.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from . import _protobuf, canon, keys
from ._errors import Refused

_VERSION = 1
_SMALL_FRAME, _LARGE_FRAME = 8192, 2_109_440
_BATCH_MESSAGES, _BATCH_BYTES = 1024, 2 << 20
_SKEW_MS = 5 * 60_000
_ENVELOPE_PURPOSE, _ACK_PURPOSE = "seam-envelope/v1", "seam-ack/v1"

_ENVELOPE = {
    "version": "uint32",
    "sender": "string",
    "to": "string",
    "did": "string",
    "epoch": "uint64",
    "time_ms": "int64",
    "nonce": "uint64",
    "binding": "bytes",
    "messages": "repeated bytes",
    "signature": "bytes",
}
_ACK = {
    "version": "uint32",
    "sender": "string",
    "did": "string",
    "epoch": "uint64",
    "time_ms": "int64",
    "binding": "bytes",
    "envelope": "bytes",
    "verdict": "enum",
    "role": "enum",
    "addresses": "repeated string",
    "answer": "bytes",
    "signature": "bytes",
}


class Verdict(IntEnum):
    ACCEPTED = 1
    REFUSED = 2
    BUSY_NOT_READY = 3
    BUSY_UNPINNED = 4
    BUSY_CLOSED = 5
    BUSY_TRY_AGAIN = 6


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """The message of envelope.proto, where sender is `from`. signed sets version, did and signature."""

    version: int = 0
    sender: str = ""
    to: str = ""
    did: str = ""
    epoch: int = 0
    time_ms: int = 0
    nonce: int = 0
    binding: bytes = b""
    messages: Sequence[bytes] = ()
    signature: bytes = b""

    @classmethod
    def decode(cls, frame: bytes) -> "Envelope":
        return cls(**_protobuf.decode(_ENVELOPE, frame))

    def encode(self) -> bytes:
        return _protobuf.encode(_ENVELOPE, vars(self))

    def statement(self) -> bytes:
        return canon.dumps(_shared(self) | {"to": self.to, "nonce": self.nonce, "batch": _digest(self.messages).hex()})

    def signed(self, cell: keys.Key) -> "Envelope":
        named = replace(self, version=_VERSION, did=cell.did)
        return replace(named, signature=cell.sign(_ENVELOPE_PURPOSE, named.statement()))


@dataclass(frozen=True, kw_only=True)
class Ack:
    """The message of envelope.proto, where sender is `from`. signed sets version, did and signature."""

    version: int = 0
    sender: str = ""
    did: str = ""
    epoch: int = 0
    time_ms: int = 0
    binding: bytes = b""
    envelope: bytes = b""
    verdict: int = 0
    role: int = 0
    addresses: Sequence[str] = ()
    answer: bytes = b""
    signature: bytes = b""

    @classmethod
    def decode(cls, frame: bytes) -> "Ack":
        return cls(**_protobuf.decode(_ACK, frame))

    def encode(self) -> bytes:
        return _protobuf.encode(_ACK, vars(self))

    def statement(self) -> bytes:
        fields = {"envelope": self.envelope.hex(), "verdict": self.verdict, "role": self.role}
        answer = hashlib.sha256(self.answer).hexdigest()
        return canon.dumps(_shared(self) | fields | {"addresses": list(self.addresses), "answer": answer})

    def signed(self, cell: keys.Key) -> "Ack":
        named = replace(self, version=_VERSION, did=cell.did)
        return replace(named, signature=cell.sign(_ACK_PURPOSE, named.statement()))


@dataclass(frozen=True)
class Peer:
    """What a cell knows of a configured peer. did is empty until it is pinned."""

    did: str = ""
    epoch: int = 0
    closed: bool = False


def binding_of(dialler: str, listener: str, dialler_random: bytes, listener_random: bytes) -> bytes:
    """Returns the name of one stream, from its two peer IDs and openings."""
    return _digest([dialler.encode(), listener.encode(), dialler_random, listener_random])


def judge(
    frame: bytes, *, listener: str, peers: Mapping[str, Peer], binding: bytes, nonce: int, now_ms: int
) -> tuple[Verdict, str]:
    """Returns a listener's verdict on the frame of a stream's turn, and the cause if it is refused."""
    if len(frame) > (_LARGE_FRAME if nonce else _SMALL_FRAME):
        return Verdict.REFUSED, "oversized"
    try:
        e = Envelope.decode(frame)
    except Refused:
        return Verdict.REFUSED, "malformed"
    if cause := _check_envelope(e) or _check_place(e, listener, binding, nonce, now_ms):
        return Verdict.REFUSED, cause
    peer = peers.get(e.sender)
    if peer is None:
        return Verdict.REFUSED, "stranger"
    if not peer.did:
        return Verdict.BUSY_UNPINNED, ""
    if cause := _check_pin(peer, e):
        return Verdict.REFUSED, cause
    return Verdict.BUSY_CLOSED if peer.closed else Verdict.ACCEPTED, ""


def distrust(ack: Ack, *, sent: bytes, peer: Peer) -> str:
    """Returns why an ack does not count as a peer's answer to the frame that was sent, or "" if it does."""
    e = Envelope.decode(sent)
    if ack.version != _VERSION:
        return "malformed"
    if not keys.is_signed(ack.did, _ACK_PURPOSE, ack.statement(), ack.signature):
        return "bad signature"
    if ack.binding != e.binding or ack.envelope != hashlib.sha256(sent).digest():
        return "replay"
    if ack.sender != e.to:
        return "wrong recipient"
    return _check_pin(peer, ack) if peer.did else ""


def _check_envelope(e: Envelope) -> str:
    if e.version != _VERSION or e.nonce == 0 and e.messages:
        return "malformed"
    if len(e.messages) > _BATCH_MESSAGES or sum(map(len, e.messages)) > _BATCH_BYTES:
        return "oversized"
    return "" if keys.is_signed(e.did, _ENVELOPE_PURPOSE, e.statement(), e.signature) else "bad signature"


def _check_place(e: Envelope, listener: str, binding: bytes, nonce: int, now_ms: int) -> str:
    if (e.binding, e.nonce) != (binding, nonce):
        return "replay"
    if e.to != listener:
        return "wrong recipient"
    return "stale time" if abs(e.time_ms - now_ms) > _SKEW_MS else ""


def _check_pin(peer: Peer, m: Envelope | Ack) -> str:
    if m.did != peer.did:
        return "another key"
    return "lower epoch" if m.epoch < peer.epoch else ""


def _shared(m: Envelope | Ack) -> dict[str, object]:
    return {
        "version": m.version,
        "from": m.sender,
        "did": m.did,
        "epoch": m.epoch,
        "time": m.time_ms,
        "binding": m.binding.hex(),
    }


def _digest(parts: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(len(part).to_bytes(4, "big") + part for part in parts)).digest()
