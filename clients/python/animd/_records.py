"""One actor's pose in a frame, raw or packed."""
import struct
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple, Optional

from ._errors import DecodeError
from ._fields import BitReader, Reader, require, signed
from ._geometry import Quaternion, Transform, Vector, quaternion_at, vector_at
from ._poses import Rig, RootMotion

ACTOR_CHANNELS, JOINT_CHANNELS, RAW_JOINT_FLOATS = 12, 9, 10
MAX_COUNT = 1 << 20


class Record(NamedTuple):
    position: Vector
    rotation: Quaternion
    joints: tuple[Transform, ...]
    scalars: tuple[float, ...]  # morphs, then curves
    root_motion: Optional[RootMotion]


def count_scalars(rig: Rig) -> int:
    return len(rig.morph_names) + len(rig.curve_names)


def count_channels(rig: Rig) -> int:
    return ACTOR_CHANNELS + JOINT_CHANNELS * len(rig.joint_names) + count_scalars(rig)


def to_root_motion(x: float, z: float, yaw: float) -> RootMotion:
    return RootMotion((x, 0.0, z), yaw)


def read_raw(reader: Reader, rig: Rig) -> Record:
    placement, values = reader.floats(7), reader.floats(RAW_JOINT_FLOATS * len(rig.joint_names))
    joints = tuple(
        Transform(vector_at(values, at), quaternion_at(values, at + 3), vector_at(values, at + 7))
        for at in range(0, len(values), RAW_JOINT_FLOATS))
    return Record(vector_at(placement, 0), quaternion_at(placement, 3), joints,
                  reader.floats(count_scalars(rig)),
                  to_root_motion(*reader.unpack("<3d")) if rig.has_root_motion else None)


def unproject(values: Sequence[float], at: int) -> Quaternion:
    a, b, c = values[at:at + 3]
    factor = 2 / (1 + (a * a + b * b + c * c))
    x, y, z, w = array("f", (a * factor, b * factor, c * factor, factor - 1))
    return x, y, z, w


@dataclass
class ActiveChannel:
    origin: float
    step: float
    count: int
    velocity: int
    change: int
    level: int

    @classmethod
    def read(cls, bits: BitReader, origin: float) -> "ActiveChannel":
        step_code = bits.bits(8)
        channel = cls(origin, (4 + (step_code & 3)) * 2.0 ** ((step_code >> 2) - 44),
                      signed(bits.code(0)), signed(bits.code(3)), signed(bits.code(3)),
                      bits.code(3))
        require(step_code != 0 and abs(channel.count) <= MAX_COUNT
                and abs(channel.velocity) <= 1 << 21 and abs(channel.change) <= 1 << 22
                and channel.level <= 1 << 29, "a channel's setting is out of range")
        return channel


class Channels:
    """What a decoder remembers of an actor in a packed stream."""

    def __init__(self, rest: Sequence[float]) -> None:
        # Storing in this array is the format's rounding to f32.
        self._values = array("f", [*[0.0] * ACTOR_CHANNELS, *rest])
        self._live: dict[int, ActiveChannel] = {}  # by ascending index
        self._has_arrived = False

    def read(self, reader: Reader, rig: Rig) -> Record:
        with reader.bits() as bits:
            self._read_settings(bits)
            if self._has_arrived:
                self._read_motion(bits)
        self._has_arrived = True
        return self._record(rig)

    def _read_settings(self, bits: BitReader) -> None:
        index, count = -1, bits.code(0)
        for _ in range(count):
            index += 1 + bits.code(2)
            require(index < len(self._values), "a setting is for no channel")
            self._read_setting(bits, index)
        if count:
            self._live = dict(sorted(self._live.items()))

    def _read_setting(self, bits: BitReader, index: int) -> None:
        origin = self._values[index]
        if bits.bits(1):
            (origin,) = struct.unpack(">f", bits.bits(32).to_bytes(4, "big"))
        require(isfinite(origin), "a channel's origin is not finite")
        if bits.bits(1):
            channel = self._live[index] = ActiveChannel.read(bits, origin)
            self._values[index] = origin + channel.count * channel.step
        else:
            self._live.pop(index, None)
            self._values[index] = origin

    def _read_motion(self, bits: BitReader) -> None:
        coded = bits.bits(1)
        gain, shift = (bits.bits(7) - 16, bits.bits(4) - 10) if coded else (0, 0)
        for index, channel in self._live.items():
            code = bits.code(min(max(channel.level.bit_length() + shift, 0), 24)) if coded else 0
            channel.change = ((gain * channel.change + 8) >> 4) + signed(code)
            channel.velocity += channel.change
            channel.count += channel.velocity
            channel.level += code - ((channel.level + 3) >> 2)
            if abs(channel.count) > MAX_COUNT:
                raise DecodeError("a channel has moved out of range")
            self._values[index] = channel.origin + channel.count * channel.step

    def _record(self, rig: Rig) -> Record:
        values = self._values.tolist()
        end = len(values) - count_scalars(rig)
        joints = tuple(
            Transform(vector_at(values, at), unproject(values, at + 3), vector_at(values, at + 6))
            for at in range(ACTOR_CHANNELS, end, JOINT_CHANNELS))
        travel = to_root_motion(*(values[6 + i] + values[9 + i] for i in range(3)))
        return Record(vector_at(values, 0), unproject(values, 3), joints, tuple(values[end:]),
                      travel if rig.has_root_motion else None)
