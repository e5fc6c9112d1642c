"""The bulk message."""
import struct
from collections.abc import Mapping, Sequence
from typing import Optional, Union, cast

from ._fields import encode_text, encode_varint

BULK_TYPE, VERSION, MAX_PARAMS = 2, 1, 255
NUMBER, BOOL, VECTOR = 1, 2, 3

ParamValue = Union[float, bool, Sequence[float]]


def pack(what: str, layout: str, *values: object) -> bytes:
    try:
        return struct.pack(layout, *values)
    except (struct.error, OverflowError) as error:
        raise ValueError(f"{what} is not valid: {error}") from None


def pack_param(name: str, value: ParamValue) -> tuple[int, bytes]:
    if isinstance(value, bool):
        return BOOL, bytes([value])
    # Not by its class, so that NumPy's scalars and arrays serve too.
    if hasattr(value, "__len__"):
        return VECTOR, pack(f"param {name!r}", "<3f", *cast(Sequence[float], value))
    return NUMBER, pack(f"param {name!r}", "<d", value)


class Bulk:
    """Collects changes to many actors of one world. A mistake refuses them all.

    With a `tick` it waits for that, or rolls the world back, as `actor.set` does.
    """

    def __init__(self, world: str = "main", tick: Optional[int] = None) -> None:
        self.world, self.tick = world, tick
        self._columns: dict[tuple[str, int], int] = {}  # by a param's name and type
        self._entries: list[tuple[bytes, int, bytes]] = []  # placement, columns as bits, values

    def set(self, id: int, *, params: Optional[Mapping[str, ParamValue]] = None,
            position: Optional[Sequence[float]] = None, rotation: Optional[Sequence[float]] = None,
            move: Optional[Sequence[float]] = None, teleport: bool = False) -> None:
        """As `actor.set`, for the actor with this id. A ValueError leaves the bulk as it was."""
        flags = ((position is not None) + 2 * (rotation is not None) + 4 * bool(teleport)
                 + 8 * (move is not None))
        placement = pack("the id", "<IB", id, flags)
        if position is not None:
            placement += pack("the position", "<3f", *position)
        if rotation is not None:
            placement += pack("the rotation", "<4f", *rotation)
        if move is not None:
            placement += pack("the move", "<3f", *move)
        values = self._arrange(params or {})
        self._entries.append((placement, sum(1 << column for column, _ in values),
                              b"".join(value for _, value in values)))

    def encode(self, request: int = 0) -> bytes:
        """The message, without a transport's framing."""
        stamp = b"" if self.tick is None else pack("the tick", "<Q", self.tick)
        parts = [struct.pack("<BB?xI", BULK_TYPE, VERSION, bool(stamp), request),
                 encode_text(self.world), stamp, bytes([len(self._columns)])]
        parts += [encode_text(name) + bytes([kind]) for name, kind in self._columns]
        parts.append(encode_varint(len(self._entries)))
        mask_size = (len(self._columns) + 7) // 8
        for placement, present, values in self._entries:
            parts += [placement, present.to_bytes(mask_size, "little"), values]
        return b"".join(parts)

    def _arrange(self, params: Mapping[str, ParamValue]) -> list[tuple[int, bytes]]:
        """Packs the values, in the order of their columns."""
        columns, values = dict(self._columns), []
        for name, value in params.items():
            kind, packed = pack_param(name, value)
            values.append((columns.setdefault((name, kind), len(columns)), packed))
        if len(columns) > MAX_PARAMS:
            raise ValueError(f"a bulk message can name at most {MAX_PARAMS} params")
        self._columns = columns
        return sorted(values)
