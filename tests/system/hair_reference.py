"""A decoder of hair frames, written from protocol/hair.md alone."""
import io
import struct

import numpy as np

from hair_rigs import unplaced


class Bits:
    def __init__(self, stream):
        self.stream, self.start, self.at = stream, stream.tell(), 0
        rest = stream.read()
        self.text = format(int.from_bytes(rest, "big"), f"0{8 * len(rest)}b")

    def bits(self, count):
        self.at += count
        return int(self.text[self.at - count:self.at], 2)

    def code(self, order):
        zeroes = self.text.index("1", self.at) - self.at
        self.at += zeroes
        return self.bits(zeroes + order + 1) - 2 ** order

    def vectors(self, order, count):
        codes = np.array([self.code(order) for _ in range(3 * count)]).reshape(count, 3)
        return np.where(codes % 2, -(codes + 1) // 2, codes // 2)

    def close(self):
        self.stream.seek(self.start + (self.at + 7) // 8)


def unpack(stream, layout):
    return struct.unpack("<" + layout, stream.read(struct.calcsize("<" + layout)))


def varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + 128 * varint(stream)


def text(stream):
    return stream.read(varint(stream)).decode()


class Head:
    def __init__(self, stream):
        self.actor, self.part, self.joint = text(stream), text(stream), text(stream)
        (self.step,), count, (most,) = unpack(stream, "f"), varint(stream), unpack(stream, "B")
        bits, self.at, self.neighbours = Bits(stream), [], []
        for _ in range(count):
            points = most - bits.code(0)
            self.neighbours.append([bits.bits(count.bit_length()) for _ in range(2)])
            root = bits.vectors(8, 1)
            onward = bits.vectors(bits.bits(3), points - 1).cumsum(0)
            self.at.append(np.concatenate([root, onward]).cumsum(0))
        self.velocity = [np.zeros_like(at) for at in self.at]
        bits.close()

    def move(self, stream):
        bits = Bits(stream)
        for at, velocity in zip(self.at, self.velocity):
            motion = bits.bits(2)
            velocity *= motion == 2
            if motion:
                velocity[1:] += bits.vectors(bits.bits(3), len(at) - 1).cumsum(0)
                at += velocity
        bits.close()

    def in_world(self):
        position, (x, y, z, w), scale = self.place[:3], self.place[3:7], self.place[7]
        return [unplaced(at * self.step * scale, rotation=(-x, -y, -z, w)) + position
                for at in self.at]


class HairDecoder:
    def __init__(self):
        self.heads = {}

    def decode(self, message):
        """The frame's heads, by the names of their actor and part."""
        stream = io.BytesIO(message)
        *start, self.is_key, _, self.epoch, _, self.tick = unpack(stream, "4B3IQ")
        assert start == [1, 1, 2]
        if self.is_key:
            self.heads, _, _ = {}, text(stream), unpack(stream, "dI")
        last, self.heads = self.heads, {}
        for _ in range(varint(stream)):
            key, (whole,) = (varint(stream), varint(stream)), unpack(stream, "B")
            teleports, place = varint(stream), unpack(stream, "8f")
            head = self.heads[key] = Head(stream) if whole else last[key]
            head.teleports, head.place = teleports, place
            if not whole:
                head.move(stream)
        assert not stream.read() and list(self.heads) == sorted(self.heads)
        return {(head.actor, head.part): head for head in self.heads.values()}
