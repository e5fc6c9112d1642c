"""Messages on a stream of bytes: lines of JSON, and binary ones behind a zero and a length."""
import json
from collections.abc import Iterator
from typing import Any

from ._fields import require

PREFIX_SIZE = 5
MAX_SENT, MAX_RECEIVED = 16 << 20, 1 << 30


def check_length(message: bytes) -> bytes:
    """The daemon would end the connection over a longer one."""
    if len(message) > MAX_SENT:
        raise ValueError("a message can be at most 16 MiB long")
    return message


def as_list(value: Any) -> Any:
    """So that NumPy's arrays and scalars, and `array.array`, serve as params."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} cannot be sent; use a list, dict or plain value")
    return value.tolist()


def frame_json(value: Any) -> bytes:
    text = json.dumps(value, separators=(",", ":"), allow_nan=False, ensure_ascii=False,
                      default=as_list)
    return check_length(text.encode()) + b"\n"


def frame_binary(message: bytes) -> bytes:
    return b"\0" + len(message).to_bytes(4, "little") + check_length(message)


class Splitter:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._scanned = 0  # bytes that are known to hold no line end

    def split(self, data: bytes) -> Iterator[tuple[bool, bytes]]:
        """Yields the messages that `data` completes, each with whether it is binary."""
        self._buffer += data
        while self._buffer:
            is_binary = self._buffer[0] == 0
            size = self._binary_size() if is_binary else self._line_size()
            require(size <= MAX_RECEIVED, "a message is too long")
            if size > len(self._buffer):
                return
            message = bytes(self._buffer[PREFIX_SIZE if is_binary else 0:size])
            del self._buffer[:size]
            yield is_binary, message

    def _binary_size(self) -> int:
        return PREFIX_SIZE + int.from_bytes(self._buffer[1:PREFIX_SIZE], "little")

    def _line_size(self) -> int:
        """The least that it can be, while its end has not come."""
        end = self._buffer.find(b"\n", self._scanned)
        self._scanned = len(self._buffer) if end < 0 else 0
        return (len(self._buffer) if end < 0 else end) + 1
