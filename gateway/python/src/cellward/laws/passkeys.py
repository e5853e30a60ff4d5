"""A passkey's signature of a Yes, as a hold.signed fact has it."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa

from . import canon
from ._errors import Refused
from ._shapes import Check, is_base64, is_text, list_of

KIND = "hold.signed"

_BYTES = ("key", "authenticator_data", "client_data", "signature")
_FIELDS: dict[str, Check] = {"act": is_text, "digest": is_text, "ticket": is_text, "holds": list_of(is_text)}
_FIELDS |= dict.fromkeys(_BYTES, is_base64)

# Of WebAuthn's authenticator data: where its flags are, those that say "present" and "verified", and its least size.
_FLAGS_AT, _PERSON_CHECKED, _LEAST_DATA = 32, 0x01 | 0x04, 37


def _hash(purpose: str, fields: Mapping[str, Any]) -> bytes:
    return hashlib.sha256(f"cellward/{purpose}\n".encode() + canon.dumps(fields)).digest()


def hold_hash(hold: str, act: str, digest: str) -> str:
    """Returns what stands for a hold in a Yes."""
    return _hash("hold/v1", {"act": act, "digest": digest, "id": hold}).hex()


def challenge(person: str, holds: Sequence[str], ticket: str) -> bytes:
    """Returns what a person's passkey signs to say Yes to the holds with those hashes."""
    return _hash("yes/v1", {"holds": list(holds), "person": person, "ticket": ticket})


def verify_yes(fact: Mapping[str, Any], subject: bytes) -> tuple[str, str]:
    """Returns the person and the id of their passkey, or raises Refused. It trusts nothing that the cell signed."""
    said = canon.loads(subject)
    well_formed = isinstance(said, dict) and all(check(said.get(name)) for name, check in _FIELDS.items())
    if not well_formed or not fact["ref"].startswith("holds/") or len(fact["chain"]) != 2:
        raise Refused("it is malformed")
    if hold_hash(fact["ref"].removeprefix("holds/"), said["act"], said["digest"]) not in said["holds"]:
        raise Refused("the passkey signed for another hold, act or digest")
    arguments = fact.get("attached", {}).get("arguments")
    if arguments and hashlib.sha256(arguments["text"].encode()).hexdigest() != said["digest"]:
        raise Refused("its arguments are not those whose digest was signed")
    person = fact["chain"][1]
    key, data, client_data, signature = (base64.b64decode(said[name]) for name in _BYTES)
    client = canon.loads(client_data)
    wanted = base64.urlsafe_b64encode(challenge(person, said["holds"], said["ticket"])).decode().rstrip("=")
    if not isinstance(client, dict) or (client.get("type"), client.get("challenge")) != ("webauthn.get", wanted):
        raise Refused("the passkey was asked to sign something else")
    if len(data) < _LEAST_DATA or data[_FLAGS_AT] & _PERSON_CHECKED != _PERSON_CHECKED:
        raise Refused("the passkey did not check who held it")
    try:
        _verify(key, data + hashlib.sha256(client_data).digest(), signature)
    except InvalidSignature:
        raise Refused("the signature is not the passkey's") from None
    return person, hashlib.sha256(key).hexdigest()


def _verify(der: bytes, message: bytes, signature: bytes) -> None:
    unknown = Refused("the passkey is not Ed25519, P-256, or RSA of 2,048 to 4,096 bits")
    try:
        key = serialization.load_der_public_key(der)
    except (ValueError, UnsupportedAlgorithm):
        raise unknown from None
    if key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo) != der:
        raise unknown
    if isinstance(key, ed25519.Ed25519PublicKey):
        key.verify(signature, message)
    elif isinstance(key, ec.EllipticCurvePublicKey) and isinstance(key.curve, ec.SECP256R1):
        key.verify(signature, message, ec.ECDSA(hashes.SHA256()))
    elif isinstance(key, rsa.RSAPublicKey) and 2048 <= key.key_size <= 4096:
        key.verify(signature, message, padding.PKCS1v15(), hashes.SHA256())
    else:
        raise unknown
