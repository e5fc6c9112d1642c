"""A decoder written from protocol/binary.md alone, to hold the C code and the page to each other.

It is plain and slow. A decoded frame is shaped like the params of a JSON frame.
"""
import math
import struct
from dataclasses import dataclass

RAW, PACKED = 0, 1
KEY, MIXED_RATES = 1, 4
NOT_F32 = {"subscription", "epoch", "tick", "time", "interval", "id", "teleports", "root_motion"}


class Malformed(Exception):
    pass


def require(condition, why):
    if not condition:
        raise Malformed(why)


def f32(number):
    return struct.unpack("<f", struct.pack("<f", number))[0]


def signed(u):
    return -(u + 1) // 2 if u & 1 else u // 2


class Reader:
    def __init__(self, data):
        self.data, self.at, self.bit = data, 0, 0

    def fields(self, layout):
        size = struct.calcsize("<" + layout)
        require(self.at + size <= len(self.data), "cut short")
        self.at += size
        return list(struct.unpack_from("<" + layout, self.data, self.at - size))

    def varint(self):
        value = 0
        for shift in range(0, 35, 7):
            byte, = self.fields("B")
            value |= (byte & 127) << shift
            if byte < 128:
                require(value < 2 ** 32, "too large a varint")
                return value
        raise Malformed("too long a varint")

    def text(self):
        raw, = self.fields(f"{self.varint()}s")
        require(0 not in raw, "a zero byte in a text")
        try:
            return raw.decode()
        except UnicodeDecodeError as error:
            raise Malformed("a text that is not UTF-8") from error

    def bits(self, count):
        end = self.bit + count
        size = (end + 7) // 8
        require(self.at + size <= len(self.data), "cut short")
        window = int.from_bytes(self.data[self.at:self.at + size], "big")
        self.at, self.bit = self.at + end // 8, end % 8
        return window >> (8 * size - end) & (1 << count) - 1

    def code(self, order):
        zeroes = 0
        while not self.bits(1):
            zeroes += 1
            require(zeroes + order < 30, "too long a code")
        return (1 << zeroes + order | self.bits(zeroes + order)) - (1 << order)

    def skip_padding(self):
        self.at, self.bit = self.at + (self.bit > 0), 0


@dataclass
class Channel:
    origin: float
    step_code: int = 0
    count: int = 0
    velocity: int = 0
    change: int = 0
    level: int = 0

    def value(self):
        if not self.step_code:
            return self.origin
        step = (4 + (self.step_code & 3)) * 2.0 ** ((self.step_code >> 2) - 44)
        return f32(self.origin + self.count * step)

    def order(self, shift):
        return min(max(self.level.bit_length() + shift, 0), 24)

    def advance(self, gain, u):
        self.change = ((gain * self.change + 8) >> 4) + signed(u)
        self.velocity += self.change
        self.count += self.velocity
        self.level += u - ((self.level + 3) >> 2)


def read_settings(reader, channels):
    index = 0
    for _ in range(reader.code(0)):
        index += reader.code(2)
        require(index < len(channels), "no such channel")
        origin = channels[index].value()
        if reader.bits(1):
            origin, = struct.unpack("<f", struct.pack("<I", reader.bits(32)))
        require(math.isfinite(origin), "an origin that is not finite")
        c = channels[index] = Channel(origin)
        index += 1
        if reader.bits(1):
            c.step_code, c.count = reader.bits(8), signed(reader.code(0))
            c.velocity, c.change = signed(reader.code(3)), signed(reader.code(3))
            c.level = reader.code(3)
            require(c.step_code and abs(c.count) <= 2 ** 20 and abs(c.velocity) <= 2 ** 21
                    and abs(c.change) <= 2 ** 22 and c.level <= 2 ** 29, "a setting out of range")


def read_motion(reader, channels):
    coded = reader.bits(1)
    gain, shift = (reader.bits(7) - 16, reader.bits(4) - 10) if coded else (0, 0)
    for c in channels:
        if c.step_code:
            c.advance(gain, reader.code(c.order(shift)) if coded else 0)
            require(abs(c.count) <= 2 ** 20, "a count out of range")


def unproject(a, b, c):
    factor = 2 / (1 + (a * a + b * b + c * c))
    return [f32(a * factor), f32(b * factor), f32(c * factor), f32(factor - 1)]


def read_packed(reader, actor, rig, whole):
    """Returns the numbers that a raw record would have."""
    if whole:
        actor["channels"] = [Channel(origin) for origin in [0.0] * 12 + rig["rest"]]
    read_settings(reader, actor["channels"])
    if not whole:
        read_motion(reader, actor["channels"])
    reader.skip_padding()
    v = [channel.value() for channel in actor["channels"]]
    end = 12 + 9 * len(rig["joints"])
    numbers = v[0:3] + unproject(*v[3:6])
    for at in range(12, end, 9):
        numbers += v[at:at + 3] + unproject(*v[at + 3:at + 6]) + v[at + 6:at + 9]
    return numbers + v[end:] + [v[6 + i] + v[9 + i] for i in range(3 * rig["root_motion"])]


def read_raw(reader, rig):
    floats = 7 + 10 * len(rig["joints"]) + len(rig["morphs"]) + len(rig["curves"])
    return reader.fields(f"{floats}f{3 * rig['root_motion']}d")


def shape(actor, rig, numbers):
    rest = iter(numbers)

    def take(count):
        return [next(rest) for _ in range(count)]

    shaped = {"id": actor["id"], "character": rig["character"], "teleports": actor["teleports"],
              "position": take(3), "rotation": take(4),
              "joints": {name: {"position": take(3), "rotation": take(4), "scale": take(3)}
                         for name in rig["joints"]},
              "morphs": {name: next(rest) for name in rig["morphs"]}}
    if rig["curves"]:
        shaped["curves"] = {name: next(rest) for name in rig["curves"]}
    if rig["root_motion"]:
        x, z, yaw = take(3)
        shaped["root_motion"] = {"position": [x, 0, z], "yaw": yaw}
    return shaped


def read_rig(reader, encoding):
    character = reader.text()
    scale, flags = reader.fields("fB")
    joints, morphs, curves = reader.varint(), reader.varint(), reader.varint()
    require(math.isfinite(scale) and flags <= 1 and joints <= 4096 and morphs + curves <= 4096,
            "a rig out of range")
    rig = {"character": character, "scale": scale, "root_motion": bool(flags)}
    for key, count in ("joints", joints), ("morphs", morphs), ("curves", curves):
        rig[key] = [reader.text() for _ in range(count)]
    rig["parents"] = [reader.varint() - 1 for _ in range(joints)]
    require(all(parent < joint for joint, parent in enumerate(rig["parents"])), "a late parent")
    rig["rest"] = reader.fields(f"{9 * joints + morphs + curves}f") if encoding == PACKED else []
    require(all(map(math.isfinite, rig["rest"])), "a rest value that is not finite")
    return rig


@dataclass
class Header:
    type: int
    version: int
    encoding: int
    flags: int
    subscription: int
    epoch: int
    sequence: int
    tick: int

    @property
    def key(self):
        return self.flags & KEY


def read_header(message):
    return Header(*Reader(message).fields("4B3IQ"))


class Decoder:
    """`header`, `rigs` and `new_rigs` describe the last frame that decoded."""
    encodings = (RAW, PACKED)

    def __init__(self):
        self.header = None

    def decode(self, message):
        last, self.header = self.header, None
        new = read_header(message)
        require((new.type, new.version) == (1, 1) and new.encoding in self.encodings
                and not new.flags & ~(KEY | MIXED_RATES) and new.tick < 2 ** 53, "a bad header")
        reader = Reader(message[24:])
        if new.key:
            self.world, self.rigs, self.actors = reader.text(), [], {}
            self.tick_rate, self.interval = reader.fields("dI")
            require(0 < self.tick_rate < math.inf and self.interval, "a bad rate")
        else:
            require(last and (last.encoding, last.subscription, last.epoch,
                              (last.sequence + 1) % 2 ** 32)
                    == (new.encoding, new.subscription, new.epoch, new.sequence)
                    and new.flags == last.flags & MIXED_RATES, "out of sequence")
        self.read_roster(reader, new)
        actors = {actor["name"]: self.read_pose(reader, new, actor)
                  for _, actor in sorted(self.actors.items())}
        require(reader.at == len(reader.data), "bytes left over")
        self.header = new
        return {"world": self.world, "subscription": new.subscription, "epoch": new.epoch,
                "tick": new.tick, "time": new.tick / self.tick_rate, "actors": actors}

    def read_pose(self, reader, header, actor):
        arrived, mixed = "last" not in actor, header.flags & MIXED_RATES
        period, whole = divmod(reader.varint(), 2) if mixed else (1, arrived)
        require(whole >= arrived and whole <= period <= 65536, "a bad prefix")
        rig = self.rigs[actor["rig"]]
        if period:
            actor["last"] = (read_packed(reader, actor, rig, whole) if header.encoding
                             else read_raw(reader, rig))
            actor["timing"] = {"tick": header.tick, "interval": period * self.interval}
        return shape(actor, rig, actor["last"]) | (actor["timing"] if mixed else {})

    def read_rig(self, reader, encoding):
        return read_rig(reader, encoding)

    def read_roster(self, reader, header):
        self.new_rigs = [self.read_rig(reader, header.encoding) for _ in range(reader.varint())]
        self.rigs += self.new_rigs
        for _ in range(reader.varint()):
            require(self.actors.pop(reader.varint(), None), "an unknown departure")
        for _ in range(reader.varint()):
            actor = {"id": reader.varint(), "rig": reader.varint(), "teleports": reader.varint(),
                     "name": reader.text()}
            require(actor["rig"] < len(self.rigs) and actor["id"] not in self.actors,
                    "a bad arrival")
            self.actors[actor["id"]] = actor
        for _ in range(reader.varint()):
            actor = self.actors.get(reader.varint())
            require(actor, "an unknown teleport")
            actor["teleports"] = reader.varint()


def as_f32(value):
    """A frame or pose from JSON, with the numbers that stand for floats made those floats."""
    if isinstance(value, dict):
        return {key: item if key in NOT_F32 else as_f32(item)
                for key, item in value.items()}
    if isinstance(value, list):
        return [as_f32(item) for item in value]
    return f32(value) if isinstance(value, (int, float)) else value
