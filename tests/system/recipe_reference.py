"""A reader of recipe frames, written from protocol/recipes.md, to hold the C code and the page to
each other. It evaluates no pose."""
import math
import struct

import wire_reference
from wire_reference import MIXED_RATES, f32, require, signed, unproject

POSED = (1, 6, 8)


def nearest(x):
    x = min(max(x, -2.0 ** 58), 2.0 ** 58)
    return int(x + math.copysign(0.5, x))


def checked(counter):
    require(abs(counter[0]) <= 2 ** 58 and abs(counter[1]) <= 2 ** 59, "a counter out of range")
    return counter


class Record:
    def __init__(self, reader, state):
        self.reader, self.state, self.last_origin, self.new = reader, state, None, []
        self.bits = reader.bits

    def code(self, order, most=math.inf):
        zeroes = 0
        while not self.bits(1):
            zeroes += 1
            require(zeroes + order < 63, "too long a code")
        value = (1 << zeroes + order | self.bits(zeroes + order)) - (1 << order)
        require(value <= most, "a code out of range")
        return value

    def int(self, order):
        return signed(self.code(order))

    def counter(self, count, velocity):
        size = 0
        if self.bits(1):
            count = self.int(11)
            if self.bits(1):
                velocity, size = self.int(7), self.code(2, 127)
        return checked([count, velocity, size])

    def counters(self):
        return self.state["numbers"] + [op[key] for op in self.state["ops"]
                                        if not any(op is each for each in self.new)
                                        for key in ("time", "weight")]

    def op(self, level, gap):
        kind, layer = self.code(1, 8), self.code(1, 32767) - 1
        index = self.code(1 if kind else 3, 2 ** 31 - 1) if kind in (0, 4) else 0
        time = [0, 0, 0] if kind else self.counter(0, gap * 2 ** (level - 2))
        return {"head": [kind, layer, index], "time": time, "weight": self.counter(2 ** level, 0)}

    def origin(self, last):
        level, depth = 4 + self.bits(5), 0
        for _ in range(2):
            for _ in range(self.code(2, 65536)):
                if self.op(level, 1)["head"][0] in POSED:
                    pose = last[self.code(2, len(last) - 1)].get("pose")
                    require(pose and pose["depth"] < 32, "an origin without its pose")
                    depth = max(depth, pose["depth"] + 1)
        return {"depth": depth}

    def pose(self, last):
        pose = {"base": self.bits(2), "depth": 0, "elements": []}
        if pose["base"] >= 2:
            if not self.last_origin or self.bits(1):
                self.last_origin = self.origin(last)
            pose["depth"] = self.last_origin["depth"]
        count, at = self.code(0, 2 ** 31 - 1), 0
        _, order = (self.bits(5), self.bits(5)) if count else (0, 0)
        for _ in range(count):
            at += self.code(0, 2 ** 31 - 1 - at)
            pose["elements"].append([at, self.int(order)])
            at += 1
        return pose

    def new_ops(self):
        state, last, ops, at = self.state, self.state["ops"], [], 0
        for _ in range(self.code(2, 65536)):
            if at < len(last) and self.bits(1):
                at += self.code(0, len(last) - 1 - at) + 1
                ops.append(last[at - 1])
                continue
            ops.append(self.op(state["level"], state["gap"]))
            self.new.append(ops[-1])
            if ops[-1]["head"][0] in POSED:
                ops[-1]["pose"] = self.pose(last)
        state["ops"] = ops

    def changes(self):
        state = self.state
        shift = self.int(1) if self.bits(1) else 0
        gap = 1 + self.code(1, 2 ** 24 - 1) if self.bits(1) else state["gap"]
        require(4 <= state["level"] + shift <= 24, "a level out of range")
        for c in self.counters() if shift or gap != state["gap"] else []:
            c[0] = nearest(float(c[0]) * 2.0 ** shift)
            c[1] = nearest(float(c[1]) * (gap / state["gap"]) * 2.0 ** shift)
        state["level"], state["gap"] = state["level"] + shift, gap
        if self.bits(1):
            self.new_ops()
        if self.bits(1):
            state["parent"], state["joint"] = self.code(0, 2 ** 32 - 1), self.code(0, 4096)
            state["commands"] = self.code(0, 16)
            for _ in range(state["commands"]):
                self.code(0, 2 ** 31 - 1)
                for _ in range(0 if self.bits(1) else 7):
                    number, = struct.unpack("<f", struct.pack("<I", self.bits(32)))
                    require(math.isfinite(number), "an impulse that is not finite")

    def motion(self):
        skip = self.code(2) if self.bits(1) else -1
        for c in self.counters():
            r = 0
            if c[2]:
                r = self.int(max(c[2] - 3, 0) // 2)
            elif skip == 0:
                r = self.int(4)
                skip = self.code(0) if self.bits(1) else -1
            else:
                skip -= 1
            c[1] += r
            c[0] += c[1]
            length = (-2 * r - 1 if r < 0 else 2 * r).bit_length()
            c[2] = (c[2] + 2 * length + 1) // 2 if r else c[2] // 2
            checked(c)
        require(skip < 0, "a residual for no counter")

    def read(self, whole, inputs):
        self.state["commands"] = 0
        if whole:
            self.state.update(level=11, gap=1, parent=0, joint=0, numbers=[], ops=[])
            self.changes()
            self.state["numbers"] = [self.counter(0, 0) for _ in range(9 + inputs)]
        else:
            if self.bits(1):
                self.changes()
            self.motion()
        self.reader.skip_padding()


class Decoder(wire_reference.Decoder):
    """A decoded actor has its placement, and as `record` the integers, which frames change."""
    encodings = (3,)

    def read_rig(self, reader, encoding):
        rig = super().read_rig(reader, encoding) | {"hash": reader.text(),
                                                    "inputs": reader.varint()}
        require(rig["inputs"] <= 2 ** 20, "too many inputs")
        return rig

    def read_roster(self, reader, header):
        super().read_roster(reader, header)
        follows, = [1] if header.key else reader.fields("B")
        require(follows <= 1, "a bad flag")
        if follows:
            self.weather = reader.fields("8f")
            require(all(map(math.isfinite, self.weather)) and self.weather[7] > 0, "bad weather")

    def read_pose(self, reader, header, actor):
        arrived = "record" not in actor
        period, whole = divmod(reader.varint(), 2) if header.flags & MIXED_RATES else (1, arrived)
        require(whole >= arrived and whole <= period <= 65536, "a bad prefix")
        record = actor.setdefault("record", {"id": actor["id"]})
        if period:
            Record(reader, record).read(whole, self.rigs[actor["rig"]]["inputs"])
            actor["tick"] = header.tick
        values = [count * 2.0 ** -record["level"] for count, _, _ in record["numbers"][:6]]
        return {"record": record, "tick": actor["tick"], "position": list(map(f32, values[:3])),
                "rotation": unproject(*(value / 8 for value in values[3:]))}
