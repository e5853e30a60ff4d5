"""Python and Go are given the same seeded input, good and damaged, and must agree."""

import base64
import dataclasses
import hashlib
import io
import json
import struct
import subprocess
import time
from collections import Counter

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from cellward.laws import Refused, canon, keys, record, tokens


def run(binary, *args, given):
    done = subprocess.run([binary, *args], input=given, capture_output=True, timeout=60, check=False)
    assert done.returncode in (0, 1), done.stderr
    return done


def damage(dice, data, alphabet):
    """Changes, adds or removes one byte."""
    i = dice.randrange(len(data))
    return data[:i] + dice.choice([b"", bytes([dice.choice(alphabet)])]) + data[i + dice.randrange(2) :]


def some_string(dice):
    tops = dice.choices([0x20, 0x80, 0x800, 0xD800, 0x110000], k=dice.randrange(5))
    text = "".join(chr(dice.randrange(top)) for top in tops)
    return json.dumps(text, ensure_ascii=dice.random() < 0.5)


def some_json(dice, depth=0):
    match dice.randrange(5 if depth == 0 else 0, 7 if depth < 3 else 5):
        case 0:
            return dice.choice(["null", "true", "false", "-0", "-0.0", "9" * 5000])
        case 1:
            return str(dice.randrange(-(2**70), 2**70) >> dice.randrange(70))
        case 2:
            return f"{struct.unpack('d', dice.randbytes(8))[0]:.{dice.randrange(20)}e}"
        case 3:
            return f"{dice.randrange(10**17)}E{dice.randrange(-25, 5)}"
        case 4:
            return some_string(dice)
        case 5:
            return "[" + " ,".join(some_json(dice, depth + 1) for _ in range(dice.randrange(6))) + "]"
    members = (f"{some_string(dice)}:\t{some_json(dice, depth + 1)}" for _ in range(dice.randrange(5)))
    return "{" + ",\r\n".join(members) + "}"


def test_canonical_bytes(binary, dice):
    accepted = Counter()
    for _ in range(300):
        text = some_json(dice).encode(errors="surrogatepass")
        if dice.random() < 0.4:
            text = damage(dice, text, b'\\"du0e.-+,:[]{} \x00\x7f\x80\xff')
        try:
            ours = canon.from_json(text)
        except Refused:
            ours = b""
        assert run(binary, "canon", given=text).stdout == ours, text
        accepted[bool(ours)] += 1
    assert min(accepted[True], accepted[False]) > 30


def now_ms():
    return time.time_ns() // 1_000_000


def verifies(token, did):
    try:
        tokens.verify(token, did, now_ms())
    except Refused:
        return False
    return True


def test_a_cells_seat(cell, dice):
    did = json.loads(cell.call("/v1/cell"))["did"]
    assert tokens.verify(cell.seat, did, now_ms()).claims.subject == "owner"
    for _ in range(200):
        token = damage(dice, cell.seat.encode(), b"AQgw019-_.=+/").decode()
        assert cell.knock("/v1/cell", seat=token)[0] == (200 if verifies(token, did) else 401), token


def forge(links, key, claims):
    """Returns links with one more, heeding no rule, and the closing that would follow."""

    def part(data):
        return "." + base64.urlsafe_b64encode(data).decode().rstrip("=")

    links += part(canon.dumps(claims))
    signature, closing = (part(key.sign(purpose, canon.dumps(links))) for purpose in ("token/v1", "token-closing/v1"))
    return links + signature, closing


def test_chains_of_links(cell, dice):
    """A proof of the cell's secret is a token, so the login door judges any chain that we sign."""
    secret = (cell.directory / "cell.secret").read_bytes().strip()
    login = keys.Key(HKDF(SHA256(), 32, b"cellward/secret/v1", b"key/owner-login/v1").derive(secret))
    accepted = Counter()
    for _ in range(200):
        links, signer, exp = "cw1", login, now_ms() + 200_000
        for _ in range(dice.choice([1, 2, 2, 3, 4, 8, 9])):
            holder = keys.Key(dice.randbytes(32))
            claims = {"id": dice.randbytes(8).hex(), "sub": "owner", "aud": "u:login", "can": ["govern"], "exp": exp}
            claims["key"] = holder.did
            if dice.random() < 0.3:
                changes = [
                    ("aud", "u:login/f:a"),
                    ("aud", "u:Login"),
                    ("can", ["govern", "write"]),
                    ("can", []),
                    ("exp", exp + 1),
                    ("exp", exp - 1),
                    ("exp", 1),
                    ("exp", float(exp)),
                    ("id", ""),
                    ("nbf", 1),
                    ("key", login.did),
                ]
                claims.update([dice.choice(changes)])
            links, closing = forge(links, signer, claims)
            signer = holder
        token = links + closing if dice.random() < 0.9 else links
        ours = verifies(token, login.did)
        assert cell.knock("/v1/seats:owner", {"proof": token})[0] == (200 if ours else 403), token
        accepted[ours] += 1
    assert min(accepted[True], accepted[False]) > 30


def test_a_reply_is_signed_by_its_body(cell):
    ask = json.loads(cell.call("/v1/asks", {"text": "echo, grüß 😀", "wait": "30s"}))
    statement = canon.dumps(
        {"ask": ask["served_as"], "reply_sha256": hashlib.sha256(ask["reply"].encode()).hexdigest()}
    )
    assert keys.is_signed(ask["served_by"], "reply/v1", statement, base64.b64decode(ask["reply_signature"]))


def tamper(dice, file):
    lines = file.splitlines(keepends=True)
    i, j = dice.randrange(len(lines)), dice.randrange(len(lines))
    match dice.randrange(8):
        case 0:
            del lines[i]
        case 1:
            lines.insert(j, lines[i])
        case 2:
            lines.insert(j, lines.pop(i))
        case 3:
            return file[: dice.randrange(len(file))]
        case _:
            i = dice.choice([0, -1, i, i, i])
            lines[i] = damage(dice, lines[i], b'0129afAF"\\,:{}[] \r\n\xff')
    return b"".join(lines)


def test_exports(binary, cell, dice):
    did = json.loads(cell.call("/v1/cell"))["did"]
    asks = [json.loads(cell.call("/v1/asks", {"text": f"echo, {i}", "wait": "30s"})) for i in range(12)]
    for query in ("", "?scope=u:one", f"?since={asks[2]['asked_at']}&until={asks[9]['asked_at']}"):
        file = cell.call("/v1/record" + query)
        for given in [file, *(tamper(dice, file) for _ in range(80))]:
            try:
                ours = {"ok": True} | dataclasses.asdict(record.verify_export(io.BytesIO(given), did))
            except record.Fault as fault:
                ours = {"ok": False, "line": fault.line, "fact": fault.fact}
            theirs = json.loads(run(binary, "record", "verify", "-", "--json", "--did", did, given=given).stdout)
            assert ours.items() <= theirs.items()
            assert ours["ok"] == (given == file)
