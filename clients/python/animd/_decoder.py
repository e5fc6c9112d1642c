"""Binary frames, as protocol/binary.md specifies them."""
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple, Optional

from ._errors import DecodeError
from ._fields import Reader, require
from ._hair import Heads
from ._poses import Actor, Frame, Rig
from ._records import ACTOR_CHANNELS, Channels, Record, count_channels, read_raw

FRAME_TYPE, VERSION = 1, 1
PACKED, HAIR = 1, 2
KEY, MIXED_RATES = 1, 4
MAX_PERIOD = 65536
MAX_JOINTS = MAX_SCALARS = 4096


class Header(NamedTuple):
    encoding: int
    is_key: bool
    subscription: int
    epoch: int
    sequence: int
    tick: int
    is_mixed: bool

    def follows(self, last: "Header") -> bool:
        return (self.is_mixed == last.is_mixed
                and (self.encoding, self.subscription, self.epoch, self.sequence)
                == (last.encoding, last.subscription, last.epoch, (last.sequence + 1) % (1 << 32)))


def read_header(reader: Reader) -> Header:
    kind, version, encoding, flags, subscription, epoch, sequence, tick = reader.unpack("<4B3IQ")
    require(kind == FRAME_TYPE, f"a message of type {kind} is no frame")
    require(version == VERSION, f"frames of version {version} are not known")
    require(encoding <= HAIR and not flags & ~(KEY if encoding == HAIR else KEY | MIXED_RATES),
            "the frame's encoding or flags are not known")
    require(tick < 1 << 53, "the frame's tick is out of range")
    return Header(encoding, bool(flags & KEY), subscription, epoch, sequence, tick,
                  bool(flags & MIXED_RATES))


def read_rig(reader: Reader) -> Rig:
    character, (scale,), (flags,) = reader.text(), reader.finite_floats(1), reader.take(1)
    joints, morphs, curves = counts = [reader.varint() for _ in range(3)]
    require(flags <= 1, "a rig's flags are not known")
    require(joints <= MAX_JOINTS and morphs + curves <= MAX_SCALARS, "a rig is too large")
    names = [tuple(reader.text() for _ in range(count)) for count in counts]
    parents = tuple(reader.varint() - 1 for _ in range(joints))
    require(all(parent < joint for joint, parent in enumerate(parents)),
            "a joint does not come after its parent")
    return Rig(character, names[0], parents, names[1], names[2], scale, bool(flags))


@dataclass
class Member:
    name: str
    id: int
    rig: Rig
    teleports: int
    rest: tuple[float, ...]
    channels: Channels
    last: Optional[Actor] = None  # with mixed rates, as its last record left it

    def posed(self, record: Record) -> Actor:
        morphs = len(self.rig.morph_names)
        return Actor(self.name, self.id, self.rig, self.teleports, record.position, record.rotation,
                     record.joints, record.scalars[:morphs], record.scalars[morphs:],
                     record.root_motion)


class Roster:
    """The rigs and actors of one subscription."""

    def __init__(self, is_packed: bool, most_channels: int) -> None:
        self._is_packed = is_packed
        self._rigs: list[tuple[Rig, tuple[float, ...]]] = []  # each with its rest values
        self._members: dict[int, Member] = {}
        self._spare_channels = most_channels

    def read(self, reader: Reader, header: Header, interval: int) -> dict[str, Actor]:
        for read_item in (self._read_rig, self._read_departure, self._read_arrival,
                          self._read_teleport):
            for _ in reader.items():
                read_item(reader)
        members = (self._members[number] for number in sorted(self._members))
        if header.is_mixed:
            return {each.name: self._read_mixed(reader, each, header.tick, interval)
                    for each in members}
        return {each.name: each.posed(self._read_record(reader, each)) for each in members}

    def _read_rig(self, reader: Reader) -> None:
        rig = read_rig(reader)
        rest = count_channels(rig) - ACTOR_CHANNELS if self._is_packed else 0
        self._rigs.append((rig, reader.finite_floats(rest)))

    def _read_member(self, reader: Reader) -> Member:
        number = reader.varint()
        require(number in self._members, f"actor {number} is not present")
        return self._members[number]

    def _read_departure(self, reader: Reader) -> None:
        member = self._members.pop(self._read_member(reader).id)
        self._spare_channels += count_channels(member.rig)

    def _read_arrival(self, reader: Reader) -> None:
        number, rig_number, teleports = reader.varint(), reader.varint(), reader.varint()
        require(number not in self._members, f"actor {number} is present already")
        require(rig_number < len(self._rigs), f"rig {rig_number} is not known")
        rig, rest = self._rigs[rig_number]
        self._spare_channels -= count_channels(rig)
        require(self._spare_channels >= 0, "the actors have too many channels in all")
        self._members[number] = Member(reader.text(), number, rig, teleports, rest, Channels(rest))

    def _read_teleport(self, reader: Reader) -> None:
        member = self._read_member(reader)
        member.teleports = reader.varint()

    def _read_mixed(self, reader: Reader, member: Member, tick: int, interval: int) -> Actor:
        period, is_whole = divmod(reader.varint(), 2)
        require(bool(is_whole or member.last), "an actor arrives without a whole record")
        if member.last and not period and not is_whole:
            return replace(member.last, teleports=member.teleports)
        require(1 <= period <= MAX_PERIOD, "an actor's period is out of range")
        if is_whole:
            member.channels = Channels(member.rest)
        member.last = replace(member.posed(self._read_record(reader, member)), tick=tick,
                              interval=period * interval)
        return member.last

    def _read_record(self, reader: Reader, member: Member) -> Record:
        if self._is_packed:
            return member.channels.read(reader, member.rig)
        return read_raw(reader, member.rig)


class Stream:
    """What holds from one key frame to the next."""

    def __init__(self, reader: Reader, header: Header, most_channels: int) -> None:
        self.last = header
        self._world = reader.text()
        self._tick_rate, self._interval = reader.unpack("<dI")
        require(0 < self._tick_rate < inf and self._interval > 0, "the frame's rate is not valid")
        self._roster = Roster(header.encoding == PACKED, most_channels)
        self._heads = Heads(most_channels)

    def read(self, reader: Reader, header: Header, size: int) -> Frame:
        self.last = header
        actors = ({} if header.encoding == HAIR
                  else self._roster.read(reader, header, self._interval))
        hair = self._heads.read(reader) if header.encoding == HAIR else ()
        require(reader.left == 0, "bytes are left over after the frame")
        return Frame(self._world, header.subscription, header.epoch, header.sequence, header.tick,
                     header.tick / self._tick_rate, self._tick_rate, self._interval, header.is_key,
                     size, actors, hair)


class Decoder:
    """Decodes the frames of one subscription, for a transport of your own.

    A few bytes can announce a large actor, so all actors together may have `most_channels`: 9 for
    each joint, 1 for each morph and curve, and 12 for each actor. A point of hair has 3.
    """

    def __init__(self, most_channels: int = 1 << 23) -> None:
        self._most_channels = most_channels
        self._stream: Optional[Stream] = None

    def decode(self, message: bytes) -> Frame:
        """Takes a message without its framing. After a DecodeError only a key frame will decode."""
        stream, self._stream = self._stream, None
        reader = Reader(bytes(message))
        header = read_header(reader)
        if header.is_key:
            stream = Stream(reader, header, self._most_channels)
        elif stream is None or not header.follows(stream.last):
            raise DecodeError(f"delta frame {header.sequence} is out of sequence")
        frame = stream.read(reader, header, len(message))
        self._stream = stream
        return frame
