"""Writes binary messages field by field, valid or not, from protocol/binary.md."""
import struct

from wire_reference import PACKED, Channel


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def text(value):
    raw = value.encode() if isinstance(value, str) else value
    return varint(len(raw)) + raw


def listed(items):
    return varint(len(items)) + b"".join(items)


def floats(*values):
    return struct.pack(f"<{len(values)}f", *values)


def unsigned(value):
    return 2 * value if value >= 0 else -2 * value - 1


def code(value, order):
    word = f"{value + (1 << order):b}"
    return "0" * (len(word) - 1 - order) + word


def padded(bits):
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8, "big")


def rig(character, joints, parents, rest=(), morphs=(), curves=(), scale=1, flags=0):
    return (text(character) + floats(scale) + bytes([flags])
            + b"".join(varint(len(names)) for names in (joints, morphs, curves))
            + b"".join(text(name) for name in [*joints, *morphs, *curves])
            + b"".join(varint(parent + 1) for parent in parents) + floats(*rest))


def frame(sequence, tick, *records, key=False, encoding=PACKED, epoch=0, subscription=1, rigs=(),
          departures=(), arrivals=(), teleports=(), world="main", tick_rate=60, interval=1):
    """An arrival is (id, rig, teleports, name), and a teleport is (id, teleports)."""
    head = struct.pack("<4B3IQ", 1, 1, encoding, key, subscription, epoch, sequence, tick)
    if key:
        head += text(world) + struct.pack("<dI", tick_rate, interval)
    return (head + listed(rigs) + listed([varint(gone) for gone in departures])
            + listed([b"".join(map(varint, new[:3])) + text(new[3]) for new in arrivals])
            + listed([varint(actor) + varint(count) for actor, count in teleports])
            + b"".join(records))


class Records:
    """The packed records of one actor. It follows the levels, which the codes depend on."""

    def __init__(self):
        self.live = {}

    def settings(self, settings):
        """Each is (origin or None), then for a live channel the members that follow its origin."""
        bits, index = code(len(settings), 0), 0
        for channel, (origin, *state) in sorted(settings.items()):
            bits += code(channel - index, 2)
            index = channel + 1
            bits += "0" if origin is None else f"1{int.from_bytes(floats(origin), 'little'):032b}"
            self.live.pop(channel, None)
            if not state:
                bits += "0"
                continue
            c = self.live[channel] = Channel(0, *state)
            bits += (f"1{c.step_code:08b}" + code(unsigned(c.count), 0)
                     + code(unsigned(c.velocity), 3) + code(unsigned(c.change), 3)
                     + code(c.level, 3))
        return bits

    def arrive(self, settings=None):
        self.live = {}
        return padded(self.settings(settings or {}))

    def move(self, residuals=None, settings=None, gain=0, shift=0):
        bits = self.settings(settings or {})
        bits += f"1{gain + 16:07b}{shift + 10:04b}" if residuals else "0"
        for (_, c), residual in zip(sorted(self.live.items()), residuals or [0] * len(self.live),
                                    strict=True):
            bits += code(unsigned(residual), c.order(shift)) if residuals else ""
            c.advance(gain, unsigned(residual))
        return padded(bits)


BULK_TYPES = {"f32": (0, "<f"), "f64": (1, "<d"), "bool": (2, "<B"), "vec3": (3, "<3f")}


def bulk_entry(params, id, position=None, rotation=None, teleport=False, move=None, **values):
    flags = (position is not None) | (rotation is not None) << 1 | teleport << 2 | bool(move) << 3
    present = sum(1 << index for index, name in enumerate(params) if name in values)
    entry = (struct.pack("<IB", id, flags)
             + floats(*(position or ()), *(rotation or ()), *(move or ()))
             + present.to_bytes((len(params) + 7) // 8, "little"))
    for name, kind in params.items():
        if name in values:
            numbers = values[name] if kind == "vec3" else [values[name]]
            entry += struct.pack(BULK_TYPES[kind][1], *numbers)
    return entry


def bulk(params, entries, request=1, world="main", tick=None):
    """`params` maps names to types. An entry has `id`, and what it sets."""
    return (struct.pack("<4BI", 2, 1, tick is not None, 0, request) + text(world)
            + (b"" if tick is None else struct.pack("<Q", tick)) + bytes([len(params)])
            + b"".join(text(name) + bytes([BULK_TYPES[kind][0]]) for name, kind in params.items())
            + listed([bulk_entry(params, **entry) for entry in entries]))
