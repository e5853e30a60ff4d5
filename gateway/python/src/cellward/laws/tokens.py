"""Seats and leases: chains of signed links, each of which only narrows."""

import base64
from collections.abc import Set as AbstractSet
from dataclasses import dataclass

from . import _shapes, canon, keys, scopes
from ._errors import Refused

_PREFIX = "cw1"
_MAX_LINKS = 8
_MAX_LENGTH = 4096
_YEAR_10000 = 253402300800000
_GRANTS = {"govern", "retrieve", "tools", "write"}
_LINK, _CLOSING = "token/v1", "token-closing/v1"
_MALFORMED = "this is not a token"

_FIELDS: dict[str, _shapes.Check] = {
    "id": _shapes.is_text,
    "sub": _shapes.is_text,
    "aud": _shapes.is_text,
    "can": _shapes.list_of(_shapes.is_text),
    "exp": _shapes.is_number,
}
_WITHOUT_KEY, _WITH_KEY = _shapes.object_of(_FIELDS), _shapes.object_of(_FIELDS | {"key": _shapes.is_text})


@dataclass(frozen=True)
class Claims:
    """What one link says."""

    id: str
    subject: str
    audience: str
    grants: AbstractSet[str]
    expires_ms: int
    holder: str = ""
    """The DID that may add a link, if any may."""


@dataclass(frozen=True)
class Seat:
    """A token that has verified. Only its cell knows whether it was revoked."""

    claims: Claims
    """Of the last link, which is the narrowest."""
    chain: tuple[str, ...]
    """Every link's id, root first."""


@dataclass(frozen=True)
class _Link:
    claims: Claims
    statement: bytes
    signature: bytes


def issue(cell: keys.Key, claims: Claims) -> str:
    """Returns a token of one link."""
    return _sign([_PREFIX], cell, claims)


def narrow(token: str, holder: keys.Key, claims: Claims) -> str:
    """Returns token with one more link, whose claims are given in full. It does not verify token."""
    links, _ = _parse(token)
    if links[-1].claims.holder != holder.did:
        raise Refused(f"the token does not name {holder.did} as its holder")
    return _sign(token.split(".")[:-1], holder, claims)


def verify(token: str, cell: str, now_ms: int) -> Seat:
    """Returns the seat that token gives at a time, in the cell with that DID."""
    links, closing = _parse(token)
    signers = [cell, *(link.claims.holder for link in links[:-1])]
    for number, (signer, link) in enumerate(zip(signers, links, strict=True), 1):
        if not keys.is_signed(signer, _LINK, link.statement, link.signature):
            raise Refused(f"link {number} is not signed by the key that may sign it")
    last = links[-1]
    if closing is not None and not keys.is_signed(signers[-1], _CLOSING, last.statement, closing):
        raise Refused("the closing is not by the last link's signer")
    if now_ms >= last.claims.expires_ms:
        raise Refused("the token has expired")
    return Seat(last.claims, tuple(link.claims.id for link in links))


def _sign(parts: list[str], key: keys.Key, claims: Claims) -> str:
    _check(claims)
    parts = [*parts, _encode(_spell(claims))]
    statement = canon.dumps(".".join(parts))
    purposes = [_LINK, _CLOSING] if claims.holder else [_LINK]
    token = ".".join([*parts, *(_encode(key.sign(purpose, statement)) for purpose in purposes)])
    _parse(token)  # so that nothing is issued that would be refused
    return token


def _parse(token: str) -> tuple[list[_Link], bytes | None]:
    """Checks all but the signatures and the time. Returns the links and the closing."""
    if len(token) > _MAX_LENGTH:
        raise Refused(f"a token has at most {_MAX_LENGTH} characters")
    parts = token.split(".")
    if len(parts) < 3 or parts[0] != _PREFIX:
        raise Refused(_MALFORMED)
    links: list[_Link] = []
    for i in range(1, len(parts) - 1, 2):
        claims = _read(_decode(parts[i]))
        if links:
            _check_narrows(claims, links[-1].claims)
        links.append(_Link(claims, canon.dumps(".".join(parts[: i + 1])), _decode(parts[i + 1])))
    if len(links) > _MAX_LINKS:
        raise Refused(f"a token has at most {_MAX_LINKS} links")
    closed = len(parts) % 2 == 0
    if closed != bool(links[-1].claims.holder):
        raise Refused(_MALFORMED)
    return links, _decode(parts[-1]) if closed else None


def _spell(c: Claims) -> bytes:
    fields = {"id": c.id, "sub": c.subject, "aud": c.audience, "can": sorted(set(c.grants)), "exp": c.expires_ms}
    return canon.dumps(fields | {"key": c.holder} if c.holder else fields)


def _read(text: bytes) -> Claims:
    o = _shapes.read(text, lambda value: _WITHOUT_KEY(value) or _WITH_KEY(value))
    if o is None:
        raise Refused(_MALFORMED)
    claims = Claims(o["id"], o["sub"], o["aud"], frozenset(o["can"]), o["exp"], o.get("key", ""))
    if _spell(claims) != text:
        raise Refused(_MALFORMED)
    _check(claims)
    return claims


def _check(c: Claims) -> None:
    if not c.id or not c.subject:
        raise Refused("a link needs an id and a subject")
    if not _shapes.is_number(c.expires_ms) or c.expires_ms >= _YEAR_10000:
        raise Refused("a link needs an expiry in whole milliseconds, between the years 1970 and 9999")
    if not scopes.is_scope(c.audience):
        raise Refused(f"{c.audience[:160]!r} is not a scope: write u:CELL, u:CELL/f:FLOOR or u:CELL/f:FLOOR/r:ROOM")
    if unknown := set(c.grants) - _GRANTS:
        raise Refused(f"{min(unknown)[:40]!r} is not a grant: use retrieve, write or govern")
    if c.holder:
        keys.public_key(c.holder)


def _check_narrows(c: Claims, parent: Claims) -> None:
    if c.subject != parent.subject:
        raise Refused(f"the subject must stay {parent.subject!r}")
    if not scopes.contains(parent.audience, c.audience):
        raise Refused(f"the audience {c.audience} is outside {parent.audience}")
    if c.expires_ms > parent.expires_ms:
        raise Refused("a link would outlast its parent")
    if more := c.grants - parent.grants:
        raise Refused(f"its parent does not grant {min(more)}")


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decode(part: str) -> bytes:
    try:
        data = base64.urlsafe_b64decode(part + "=" * (-len(part) % 4))
    except ValueError:
        raise Refused(_MALFORMED) from None
    if _encode(data) != part:
        raise Refused(_MALFORMED)
    return data
