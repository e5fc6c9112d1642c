"""The body of a hair frame, as protocol/hair.md specifies it."""
from array import array

from ._fields import BitReader, Reader, require, signed
from ._geometry import quaternion_at, vector_at
from ._poses import Hair

MAX_STRANDS, MAX_STRAND_POINTS, MAX_COORDINATE = 1 << 20, 64, 1 << 22
ROOT_ORDER = 8
STILL, COASTING = 0, 2


class Strand:
    """Three whole numbers of steps for each point."""

    def __init__(self, bits: BitReader, most_points: int, strand_count: int) -> None:
        count, width = most_points - bits.code(0), strand_count.bit_length()
        require(count >= 2, "a strand has fewer than two points")
        self.neighbours = bits.bits(width), bits.bits(width)
        require(max(self.neighbours) < strand_count, "a strand's neighbour does not exist")
        at = self.at = [signed(bits.code(ROOT_ORDER)) for _ in range(3)]
        order = bits.bits(3)
        for i in range(3, 3 * count):
            onward = 0 if i < 6 else at[i - 3] - at[i - 6]
            at.append(at[i - 3] + onward + signed(bits.code(order)))
        self._velocity = [0] * len(at)
        self._check()

    def move(self, bits: BitReader) -> None:
        motion = bits.bits(2)
        require(motion <= COASTING, "a strand has an unknown motion")
        if motion != COASTING:
            self._velocity = [0] * len(self.at)
        if motion == STILL:
            return
        order, miss = bits.bits(3), [0, 0, 0]
        for i in range(3, len(self.at)):
            miss[i % 3] += signed(bits.code(order))
            self._velocity[i] += miss[i % 3]
            self.at[i] += self._velocity[i]
        self._check()

    def _check(self) -> None:
        require(max(-min(self.at), *self.at) <= MAX_COORDINATE, "a point of hair is out of range")


class Head:
    """What a decoder remembers of one `hair` part of one actor."""

    def __init__(self, reader: Reader, spare_channels: int) -> None:
        self._names = reader.text(), reader.text(), reader.text()
        (self._step,), strand_count, (points,) = reader.floats(1), reader.varint(), reader.take(1)
        require(0 < self._step <= 2, "a hair's step is out of range")
        require(1 <= strand_count <= MAX_STRANDS and 2 <= points <= MAX_STRAND_POINTS,
                "a hair's strands or points are out of range")
        self.channels = 3 * strand_count * points
        require(self.channels <= spare_channels, "the hair has too many channels in all")
        with reader.bits() as bits:
            self._strands = [Strand(bits, points, strand_count) for _ in range(strand_count)]

    def move(self, reader: Reader) -> None:
        with reader.bits() as bits:
            for strand in self._strands:
                strand.move(bits)

    def placed(self, actor_id: int, teleports: int, place: tuple[float, ...]) -> Hair:
        # Storing in this array is the format's rounding to f32.
        metres = (array("f", [steps * self._step for steps in each.at]) for each in self._strands)
        strands = tuple(tuple(zip(each[0::3], each[1::3], each[2::3])) for each in metres)
        return Hair(*self._names, actor_id, teleports, vector_at(place, 0), quaternion_at(place, 3),
                    place[7], strands, tuple(each.neighbours for each in self._strands))


class Heads:
    """The hair of one subscription."""

    def __init__(self, most_channels: int) -> None:
        self._most_channels = most_channels
        self._known: dict[tuple[int, int], Head] = {}  # by the actor's id and the part's number

    def read(self, reader: Reader) -> tuple[Hair, ...]:
        last, self._known = self._known, {}
        hair, last_key, spare_channels = [], (-1, -1), self._most_channels
        for _ in reader.items():
            key, (is_whole,) = (reader.varint(), reader.varint()), reader.take(1)
            require(key > last_key, "the hair is out of order")
            require(is_whole <= 1, "a hair's flags are not known")
            require(bool(is_whole) or key in last, "a hair moves, but was never sent whole")
            teleports, place = reader.varint(), reader.floats(8)
            head = self._known[key] = Head(reader, spare_channels) if is_whole else last[key]
            if not is_whole:
                head.move(reader)
            hair.append(head.placed(key[0], teleports, place))
            last_key, spare_channels = key, spare_channels - head.channels
        return tuple(hair)
