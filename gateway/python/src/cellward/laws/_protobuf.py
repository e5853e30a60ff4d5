"""As much of protobuf as the seam's two frames need."""

import io
from collections.abc import Mapping
from typing import Any

from ._errors import Refused

Schema = Mapping[str, str]
"""A message's fields by name, numbered from 1 in order. Each has a type as a .proto file writes it."""

_VARINT, _LENGTH = 0, 2
_INTEGERS = {"uint32": (32, False), "uint64": (64, False), "int64": (64, True), "enum": (32, True)}


def encode(schema: Schema, values: Mapping[str, Any]) -> bytes:
    out = bytearray()
    for number, (name, kind) in enumerate(schema.items(), 1):
        value = values[name]
        for item in value if kind.startswith("repeated ") else filter(None, [value]):
            if kind in _INTEGERS:
                out += _varint(number << 3 | _VARINT) + _varint(item % 2**64)
            else:
                data = item.encode() if isinstance(item, str) else item
                out += _varint(number << 3 | _LENGTH) + _varint(len(data)) + data
    return bytes(out)


def decode(schema: Schema, frame: bytes) -> dict[str, Any]:
    """Returns the fields that are present. One that is unknown is refused, since no signature covers it."""
    fields, source = dict(enumerate(schema.items(), 1)), io.BytesIO(frame)
    values: dict[str, Any] = {}
    while source.tell() < len(frame):
        number, wire = divmod(_read_varint(source), 8)
        name, kind = fields.get(number, ("", ""))
        if not name or wire != (_VARINT if kind in _INTEGERS else _LENGTH):
            raise Refused(f"field {number} is unknown")
        n = _read_varint(source)
        if kind in _INTEGERS:
            bits, signed = _INTEGERS[kind]
            values[name] = int.from_bytes(n.to_bytes(8, "little")[: bits // 8], "little", signed=signed)
            continue
        if n > len(frame) - source.tell():
            raise Refused("the frame is cut short")
        try:
            item = source.read(n).decode() if kind.endswith("string") else source.read(n)
        except UnicodeDecodeError:
            raise Refused(f"field {number} is not UTF-8") from None
        if kind.startswith("repeated "):
            values.setdefault(name, []).append(item)
        else:
            values[name] = item
    return values


def _varint(n: int) -> bytes:
    out = bytearray()
    while n >= 0x80:
        out.append(n & 0x7F | 0x80)
        n >>= 7
    return bytes([*out, n])


def _read_varint(source: io.BytesIO) -> int:
    n = 0
    for shift in range(0, 70, 7):
        if not (byte := source.read(1)):
            break
        n |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80 and n < 2**64:
            return n
    raise Refused("a number is cut short or too large")
