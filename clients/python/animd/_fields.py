"""The types that binary messages are made of."""
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from math import isfinite
from typing import Any, Optional

from ._errors import DecodeError

CUT_SHORT = "the frame ends before its last field"


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise DecodeError(problem)


class Reader:
    def __init__(self, message: bytes) -> None:
        self._message, self._at = message, 0
        self._bits: Optional[BitReader] = None

    @property
    def left(self) -> int:
        return len(self._message) - self._at

    def take(self, size: int) -> bytes:
        require(size <= self.left, CUT_SHORT)
        self._at += size
        return self._message[self._at - size:self._at]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def floats(self, count: int) -> tuple[float, ...]:
        return self.unpack(f"<{count}f")

    def finite_floats(self, count: int) -> tuple[float, ...]:
        values = self.floats(count)
        require(all(map(isfinite, values)), "a number in a rig is not finite")
        return values

    def varint(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            byte = self.take(1)[0]
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        require(byte < 0x80 and value < 1 << 32, "a varint does not fit 32 bits")
        return value

    def items(self) -> range:
        """Reads the count of a list, whose items take a byte each at least."""
        count = self.varint()
        require(count <= self.left, CUT_SHORT)
        return range(count)

    def text(self) -> str:
        raw = self.take(self.varint())
        require(0 not in raw, "a text holds a zero byte")
        try:
            return raw.decode()
        except UnicodeDecodeError:
            raise DecodeError("a text is not UTF-8") from None

    @contextmanager
    def bits(self) -> Iterator["BitReader"]:
        """Reads bits from here, and then goes on from the next whole byte."""
        self._bits = self._bits or BitReader(self._message)
        self._bits.at = 8 * self._at
        yield self._bits
        self._at = (self._bits.at + 7) // 8


class BitReader:
    """Holds the bits as a string of digits, which Python searches and converts in C."""

    def __init__(self, data: bytes) -> None:
        self._digits, self.at = bin(int.from_bytes(b"\1" + data, "big"))[3:], 0

    @property
    def left(self) -> int:
        return len(self._digits) - self.at

    def bits(self, count: int) -> int:
        require(count <= self.left, CUT_SHORT)
        self.at += count
        return int(self._digits[self.at - count:self.at], 2)

    def code(self, order: int) -> int:
        """Exp-Golomb."""
        digits, start = self._digits, self.at
        one = digits.find("1", start, start + 30 - order)
        self.at = end = 2 * one - start + order + 1
        if one < 0 or end > len(digits):
            raise DecodeError("a code is too long or cut short")
        return int(digits[one:end], 2) - (1 << order)


def signed(code: int) -> int:
    return (code >> 1) ^ -(code & 1)


def encode_varint(value: int) -> bytes:
    if value < 0x80:
        return bytes([value])
    return bytes([value & 0x7F | 0x80]) + encode_varint(value >> 7)


def encode_text(text: str) -> bytes:
    raw = text.encode()
    return encode_varint(len(raw)) + raw
