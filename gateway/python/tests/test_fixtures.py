"""The conformance fixtures, which the Go implementation passes too."""

import dataclasses
import hashlib
import io
import json
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from cellward import _lease
from cellward.laws import Refused, canon, keys, merkle, record, scopes, seam, tokens

unhex = bytes.fromhex


def load(name):
    return json.loads((Path(__file__).parents[3] / "conformance/fixtures" / f"{name}.json").read_text())


def each(name, part):
    cases = load(name)[part]
    assert cases
    return pytest.mark.parametrize("c", cases, ids=lambda c: c.get("why") if isinstance(c, dict) else None)


def outcome(call, *args):
    try:
        return call(*args)
    except Refused:
        return None


@each("canonical", "accepted")
def test_canonical_bytes(c):
    for saved in (c["text"], f"\ufeff{c['text']}\r\n"):
        assert canon.from_json(saved.encode()) == c["canonical"].encode()


@each("canonical", "refused")
def test_what_has_no_canonical_bytes(c):
    with pytest.raises(Refused):
        canon.loads(unhex(c["bytes"]))


@pytest.mark.parametrize("value", [{1: 2}, b"a", {"a"}, float("nan"), {"\ud800": 1}])
def test_python_values_that_have_no_canonical_bytes(value):
    with pytest.raises(Refused):
        canon.dumps(value)


@each("did-key", "keys")
def test_did_keys(c):
    key = keys.Key(unhex(c["seed"]))
    assert (key.did, keys.public_key(c["did"]).hex(), key.seed().hex()) == (c["did"], c["public"], c["seed"])


@each("did-key", "refused")
def test_what_is_no_did_key(c):
    assert outcome(keys.public_key, c["did"]) is None
    assert not keys.is_signed(c["did"], "reply/v1", b"", bytes(64))


@each("signatures", "rfc8032")
def test_rfc_8032(c):
    public = keys.public_key(keys.Key(unhex(c["seed"])).did)
    assert public.hex() == c["public"]
    Ed25519PublicKey.from_public_bytes(public).verify(unhex(c["signature"]), unhex(c["message"]))


@each("signatures", "signed")
def test_signatures(c):
    key, text = keys.Key(unhex(c["seed"])), c["canonical"].encode()
    assert key.sign(c["purpose"], text).hex() == c["signature"]
    assert keys.is_signed(key.did, c["purpose"], text, unhex(c["signature"]))


@each("signatures", "refused")
def test_bad_signatures(c):
    assert not keys.is_signed(c["did"], c["purpose"], c["canonical"].encode(), unhex(c["signature"]))


def test_scopes():
    f = load("scopes")
    assert [s for s in f["accepted"] + f["refused"] if scopes.is_scope(s)] == f["accepted"]
    assert [c for c in f["contains"] if scopes.contains(c["outer"], c["inner"]) != c["contains"]] == []


def claims_of(o):
    return tokens.Claims(o["id"], o["sub"], o["aud"], set(o["can"]), o["exp"], o.get("key", ""))


@each("tokens", "sign")
def test_issuing_and_narrowing(c):
    args = keys.Key(unhex(c["seed"])), claims_of(c["claims"])
    assert (outcome(tokens.narrow, c["parent"], *args) if c["parent"] else outcome(tokens.issue, *args)) == c["token"]


@each("tokens", "verify")
def test_verifying_tokens(c):
    want = c["seat"] and tokens.Seat(claims_of(c["seat"]), tuple(c["chain"]))
    assert outcome(tokens.verify, c["token"], load("tokens")["cell"], c["now"]) == want


SEAM = load("envelopes")
BINDING, SENT = unhex(SEAM["stream"]["binding"]), unhex(SEAM["envelope"]["frame"])


def test_a_turn_of_the_seam():
    s = SEAM["stream"]
    assert (
        seam.binding_of(s["dialler"], s["listener"], unhex(s["dialler_random"]), unhex(s["listener_random"])) == BINDING
    )
    shared = {"epoch": 1, "time_ms": SEAM["now"], "binding": BINDING}
    envelope = seam.Envelope(sender="one", to="two", nonce=1, messages=[b"hi"], **shared)
    ack = seam.Ack(
        sender="two", verdict=seam.Verdict.ACCEPTED, role=2, addresses=["two.example:4800"], answer=b"ok", **shared
    )
    ack = dataclasses.replace(ack, envelope=hashlib.sha256(SENT).digest())
    for message, want in ((envelope, SEAM["envelope"]), (ack, SEAM["ack"])):
        signed = message.signed(keys.Key(unhex(want["seed"])))
        assert (signed.statement().decode(), signed.encode().hex()) == (want["statement"], want["frame"])


def judge(frame, nonce):
    peers = {name: seam.Peer(**peer) for name, peer in SEAM["peers"].items()}
    return seam.judge(frame, listener=SEAM["listener"], peers=peers, binding=BINDING, nonce=nonce, now_ms=SEAM["now"])


@each("envelopes", "envelopes")
def test_judging_envelopes(c):
    assert judge(unhex(c["frame"]), c["nonce"]) == (c["verdict"], c["cause"])


def test_an_envelope_with_any_bit_changed_or_cut_short_is_refused():
    for i, byte in enumerate(SENT):
        for frame in [SENT[:i], *(SENT[:i] + bytes([byte ^ 1 << bit]) + SENT[i + 1 :] for bit in range(8))]:
            assert judge(frame, 1)[0] == seam.Verdict.REFUSED


@each("envelopes", "acks")
def test_checking_acks(c):
    assert seam.distrust(seam.Ack.decode(unhex(c["frame"])), sent=SENT, peer=seam.Peer()) == c["cause"]


def test_an_ack_must_be_the_pinned_peers():
    ack, key = seam.Ack.decode(unhex(SEAM["ack"]["frame"])), keys.Key(unhex(SEAM["ack"]["seed"]))
    pins = [seam.Peer(ack.did, 1), seam.Peer(ack.did, 2), seam.Peer(keys.Key.generate().did, 1)]
    assert [seam.distrust(ack, sent=SENT, peer=pin) for pin in pins] == ["", "lower epoch", "another key"]
    assert (
        seam.distrust(dataclasses.replace(ack, sender="three").signed(key), sent=SENT, peer=pins[0])
        == "wrong recipient"
    )


LEAVES, ROOTS = ([*map(unhex, load("record-proofs")[part])] for part in ("leaves", "roots"))


def test_roots():
    assert [merkle.tree_hash(LEAVES[:n]) for n in range(len(LEAVES) + 1)] == ROOTS


@each("record-proofs", "inclusion")
def test_inclusion(c):
    proof = [*map(unhex, c["proof"])]
    assert merkle.includes(ROOTS[c["size"]], c["size"], c["index"], LEAVES[c["index"]], proof) == c["holds"]


@each("record-proofs", "consistency")
def test_consistency(c):
    proof = [*map(unhex, c["proof"])]
    assert merkle.extends(ROOTS[c["size"]], c["size"], ROOTS[c["earlier"]], c["earlier"], proof) == c["holds"]


@each("record-proofs", "facts")
def test_leaves(c):
    assert record.leaf(c, c["subject"].encode()).decode() == c["leaf"]


def verify(c):
    return record.verify_export(io.BytesIO("".join(c["lines"]).encode()), load("record-exports")["did"])


@each("record-passkeys", "accepted")
def test_signed_yeses(c):
    assert verify(c).signed == [{"person": c["person"], "passkey": c["passkey"], "yeses": 1}]


@each("record-passkeys", "refused")
def test_forged_yeses(c):
    with pytest.raises(record.Fault, match="no signed Yes") as raised:
        verify(c)
    assert (raised.value.line, raised.value.fact) == (c["line"], c["fact"])


@each("record-exports", "accepted")
def test_exports(c):
    assert verify(c).facts == c["facts"]


@each("record-exports", "refused")
def test_changed_exports(c):
    with pytest.raises(record.Fault) as raised:
        verify(c)
    assert (raised.value.line, raised.value.fact) == (c["line"], c["fact"])


@each("record-witnesses", "cases")
def test_witnessed_exports(c):
    given = load("record-witnesses")

    def report(witnesses, allow_loss):
        try:
            return record.verify_export(io.BytesIO("".join(c["lines"]).encode()), given["did"], witnesses, allow_loss)
        except record.Fault:
            return None

    reports = [report([], False), report([given["witness"]], True), report([given["witness"]], False)]
    assert ["refused", "unwitnessed", "lost", "witnessed"][sum(r is not None for r in reports)] == c["verdict"]
    assert reports[-1] is None or reports[-1].witnessed[0]["time"] == c["time"]


@each("outside-bodies", "joins")
def test_join_signatures(c):
    given = load("outside-bodies")
    assert _lease.sign_join(keys.Key(unhex(given["seed"])), given["cell"], c["request"]) == unhex(c["signature"])


@each("outside-bodies", "replies")
def test_reply_signatures(c):
    key = keys.Key(unhex(load("outside-bodies")["seed"]))
    assert _lease.sign_reply(key, c["ask"], c["reply"]) == unhex(c["signature"])
