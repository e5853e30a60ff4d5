"""The leaves of a cell's record, and the checking of an export."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from . import canon, keys, lineage, merkle, notes, passkeys, scopes
from ._errors import Refused
from ._shapes import Check, is_base64, is_hash, is_number, is_text, list_of, map_of, object_of, read

_FORMAT = 2
_SALT_LENGTH = 32
_MAX_LINE = 64 << 20
_MAX_SIZE = 1 << 62

_SELECTION = ("scope", "since", "until")
_WITNESSED = ("witness", "time", "size", "lost_epoch", "lost_size")
_LEAF: dict[str, Check] = {"seq": is_number, "chain": list_of(is_text)}
_LEAF |= dict.fromkeys(("kind", "at", "scope", "marker", "ref"), is_text)
_LINE = _LEAF | {"prev": is_number, "proof": list_of(is_hash)}
_TEXTS = map_of(object_of({"salt": is_text, "text": is_text}))
_FACT = {1: object_of(_LINE), 2: object_of(_LINE | {"attached": _TEXTS})}
_CHECKPOINT = object_of({"epoch": is_number, "size": is_number, "root": is_hash, "signature": is_base64})
_HEAD: dict[str, Check] = {"cellward_record": is_number, "checkpoint": _CHECKPOINT, "signature": is_base64}
_HEAD |= dict.fromkeys(("at", "cell", "did", *_SELECTION), is_text)
_COSIGNED = list_of(object_of({"witness": is_text, "note": is_text, "proof": list_of(is_hash)}))
_SELDOM = {"lineage": list_of(is_text), "pruned": is_number}
_HEADER = {1: object_of(_HEAD), 2: object_of(_HEAD | {"cosigned": _COSIGNED}, _SELDOM)}
_TRAILER = object_of({"count": is_number, "sha256": is_hash, "signature": is_base64})


class Fault(Refused):
    """The first thing that is wrong with an export. fact is 0 if none can be named."""

    def __init__(self, line: int, fact: int, cause: str) -> None:
        super().__init__(line, fact, cause)
        self.line, self.fact, self.cause = line, fact, cause

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


@dataclass(frozen=True)
class Report:
    """An export that has verified. The fields are those of `cellward record verify --json`."""

    cell: str
    did: str
    at: str
    scope: str
    since: str
    until: str
    epoch: int
    size: int
    root: str
    facts: int
    erased: int = 0
    pruned: int = 0
    witnessed: list[dict[str, Any]] = field(default_factory=list)
    signed: list[dict[str, Any]] = field(default_factory=list)


def leaf(fact: Mapping[str, Any], subject: bytes) -> bytes:
    """Returns the bytes that stand for a fact in the Merkle log, given its subject's canonical bytes."""
    return canon.dumps({name: fact[name] for name in _LEAF} | {"subject_sha256": hashlib.sha256(subject).hexdigest()})


def verify_export(file: BinaryIO, did: str | None, witnesses: Sequence[str] = (), allow_loss: bool = False) -> Report:
    """Checks every byte of a JSON Lines export, a line at a time, and raises Fault at the first that is wrong.

    The cell with that DID must have signed it, or named the key that did. Given None any key will do, and the
    result means nothing until the caller has compared the report's did. Each of witnesses
    must have cosigned every fact and, unless allow_loss, never have seen the record lose any.
    """
    if did is not None:
        keys.public_key(did)
    line = file.readline(_MAX_LINE + 1)
    h, digest = _check_header(line, did), hashlib.sha256(line)
    witnessed = [_check_cosigned(h, cosigned) for cosigned in h.get("cosigned", [])]
    facts = _Facts(h)
    while True:
        number, line = facts.count + 2, file.readline(_MAX_LINE + 1)
        text = _strip(line, number, facts.due())
        if text.startswith(b'{"count":'):
            break
        facts.add(text, number)
        digest.update(line)
    if due := facts.due():
        raise Fault(number, due, f"fact {due} is missing: the trailer is in its place")
    trailer = read(text, _TRAILER)
    selection = {name: h[name] for name in _SELECTION}
    if trailer is None or not _is_signed(h["did"], "export/v1", trailer | selection):
        raise Fault(number, 0, "the trailer was changed, or is another export's")
    if (trailer["count"], trailer["sha256"]) != (facts.count, digest.hexdigest()):
        raise Fault(number, 0, "the lines before the trailer are not the ones that the cell signed")
    if file.read(1):
        raise Fault(number + 1, 0, "something was added after the trailer")
    for witness in witnesses:
        _require(witnessed, witness, facts.last, allow_loss)
    seen = [{name: getattr(w, name) for name in _WITNESSED} for w in witnessed]
    checkpoint = {name: h["checkpoint"][name] for name in ("epoch", "size", "root")}
    header = {name: h[name] for name in ("cell", "did", "at")} | {"pruned": h.get("pruned", 0)}
    counts: dict[str, Any] = {"facts": facts.count, "erased": facts.erased, "signed": facts.signers()}
    return Report(witnessed=seen, **counts, **header, **selection, **checkpoint)


def _strip(line: bytes, number: int, due: int) -> bytes:
    if len(line) > _MAX_LINE:
        raise Fault(number, due, f"the line is longer than {_MAX_LINE >> 20} MiB")
    if line.endswith(b"}\r\n"):
        raise Fault(number, due, "the line ending was changed to CRLF; get the file as it was exported")
    if not line.endswith(b"\n"):
        raise Fault(number, due, "the file is cut off: an export ends with a signed trailer and a line feed")
    return line[:-1]


def _is_signed(did: str, purpose: str, fields: Mapping[str, Any]) -> bool:
    statement = {name: value for name, value in fields.items() if name != "signature"}
    return keys.is_signed(did, purpose, canon.dumps(statement), base64.b64decode(fields["signature"]))


def _check_header(line: bytes, did: str | None) -> Any:
    if line.removeprefix(b"\xef\xbb\xbf").startswith((b"seq", b'"seq')):
        raise Fault(1, 0, "this is CSV, which has no proofs or signature; export JSON Lines")
    if line.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        raise Fault(1, 0, "the file was given a byte order mark (BOM); get it as it was exported")
    h = read(_strip(line, 1, 0), lambda value: isinstance(value, dict) and is_number(value.get("cellward_record")))
    if h is None or h["cellward_record"] == 0:
        raise Fault(1, 0, "this is not an export of a cell's record, or its header is missing or damaged")
    if h["cellward_record"] > _FORMAT:
        raise Fault(1, 0, f"the export has format {h['cellward_record']}; use a newer cellward package")
    if not (
        _HEADER[h["cellward_record"]](h)
        and h["checkpoint"]["size"] <= _MAX_SIZE
        and _is_signed(h["did"], "export-header/v1", h)
        and _is_signed(h["did"], "checkpoint/v1", h["checkpoint"] | {"did": h["did"]})
    ):
        raise Fault(1, 0, "the header was changed, or is not signed by the key that it names")
    if did is not None and not lineage.leads(h.get("lineage", []), did, h["did"]):
        raise Fault(1, 0, f"it is signed by another cell's key, {h['did']}, and not by {did}")
    return h


def _check_cosigned(header: Mapping[str, Any], cosigned: Mapping[str, Any]) -> notes.Witnessed:
    try:
        seen = notes.open_cosigned(cosigned["note"], header["did"], cosigned["witness"])
    except Refused:
        raise Fault(1, 0, "a cosignature was changed, or is not of this cell") from None
    checkpoint = header["checkpoint"]
    heads = sorted([(seen.size, seen.root), (checkpoint["size"], bytes.fromhex(checkpoint["root"]))])
    (earlier_size, earlier_root), (size, root) = heads
    proof = [bytes.fromhex(h) for h in cosigned["proof"]]
    agree = size <= _MAX_SIZE and merkle.extends(root, size, earlier_root, earlier_size, proof)
    if seen.epoch != checkpoint["epoch"] or not agree:
        raise Fault(1, 0, f"the record was rewritten: it is not the one that {seen.witness} witnessed")
    return seen


def _require(witnessed: Sequence[notes.Witnessed], witness: str, last: int, allow_loss: bool) -> None:
    seen = next((w for w in witnessed if w.witness == witness), None)
    if seen is None:
        raise Fault(1, 0, f"it has no cosignature of {witness}")
    if seen.size < last:
        raise Fault(1, 0, f"{witness} has witnessed only facts 1 to {seen.size}, and it goes on to fact {last}")
    if seen.lost_size and not allow_loss:
        raise Fault(1, 0, f"{witness} witnessed facts in epoch {seen.lost_epoch} that this record does not begin with")


def _commitment(salt: str, text: str) -> str:
    return hashlib.sha256((salt + text).encode()).hexdigest() if len(salt.encode()) == _SALT_LENGTH else ""


def _commitments(subject: bytes) -> Mapping[str, str]:
    try:
        found = json.loads(subject)["attached"] if b'"attached":{' in subject else {}
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}
    return found if map_of(is_hash)(found) else {}


class _Facts:
    """The facts of an export that have passed so far."""

    def __init__(self, header: Mapping[str, Any]) -> None:
        self.scope, self.since, self.until = (header[name] for name in _SELECTION)
        self.whole = not (self.scope or self.since or self.until or header.get("pruned"))
        self.size, self.root = header["checkpoint"]["size"], bytes.fromhex(header["checkpoint"]["root"])
        self.stack = [self.root]
        self.shape = _FACT[header["cellward_record"]]
        self.count = self.last = self.erased = 0
        self.signed: Counter[tuple[str, str]] = Counter()

    def due(self) -> int:
        """Returns the fact that must come next, or 0 if there is no telling or none is left."""
        return self.last + 1 if self.whole and self.last < self.size else 0

    def add(self, line: bytes, number: int) -> None:
        front, _, rest = line.partition(b',"subject":')
        fact, due = read(front + b"}", self.shape) if rest.endswith(b"}") else None, self.due()
        if due and (fact is None or fact["seq"] != due):
            raise Fault(number, due, f"fact {due} is damaged, missing or out of place")
        if fact is None:
            raise Fault(number, 0, "the line is damaged, or was added")
        seq, prev = fact["seq"], fact["prev"]
        if seq <= self.last:
            raise Fault(number, seq, f"fact {seq} is repeated or out of place")
        if not self._proves(seq, leaf(fact, rest[:-1]), [bytes.fromhex(h) for h in fact["proof"]]):
            raise Fault(number, seq, f"fact {seq} was changed: it and its proof do not give the signed root")
        if not self._selects(fact["scope"], fact["at"]):
            raise Fault(number, seq, f"fact {seq} is outside the scope or period of this export")
        if self.last < prev < seq:
            raise Fault(number, prev, f"fact {prev} is missing or out of place")
        if prev != self.last:
            raise Fault(number, seq, f"fact {seq} does not follow the line before it")
        attached, wanted = fact.get("attached", {}), _commitments(rest[:-1])
        if any(_commitment(**text) != wanted.get(name) for name, text in attached.items()):
            raise Fault(number, seq, f"fact {seq} was changed: an attached text is not the one that it commits to")
        if fact["kind"] == passkeys.KIND:
            try:
                self.signed[passkeys.verify_yes(fact, rest[:-1])] += 1
            except Refused as cause:
                raise Fault(number, seq, f"fact {seq} is no signed Yes: {cause}") from None
        self.erased += len(wanted) - len(attached)
        self.count, self.last = self.count + 1, seq

    def signers(self) -> list[dict[str, Any]]:
        return [{"person": person, "passkey": key, "yeses": n} for (person, key), n in sorted(self.signed.items())]

    def _selects(self, scope: str, at: str) -> bool:
        within = not self.scope or scopes.contains(self.scope, scope)
        return within and self.since <= at and (not self.until or at < self.until)

    def _proves(self, seq: int, leaf: bytes, proof: list[bytes]) -> bool:
        if not self.whole:
            return merkle.includes(self.root, self.size, seq - 1, leaf, proof)
        if seq > self.size:
            return False
        subtree, leaves = self.stack.pop(), self.size - seq + 1
        if seq > 1:
            leaves = min(leaves, (seq - 1) & -(seq - 1))
        self.stack += reversed(proof)
        return merkle.includes(subtree, leaves, 0, leaf, proof)
