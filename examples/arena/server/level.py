"""The level: a round floor with round blocks on it. animd knows nothing of it."""
import math
from dataclasses import asdict, dataclass

from .vector import Vector, direction

RADIUS = 12.5
STEP_HEIGHT = 0.35
FARTHEST = 40


@dataclass(frozen=True)
class Block:
    centre: Vector
    radius: float
    height: float


BLOCKS = [
    Block(Vector(), 2.4, 0.3),
    *(Block(direction(math.tau * (i + 0.5) / 4) * 7, 0.55, 3) for i in range(4)),
    *(Block(Vector(x, 0, 0), 1.5, 1) for x in (-9, 9)),
]
SPAWNS = [direction(math.tau * i / 6) * 10 for i in (3, 0, 1, 4, 2, 5)]
DESCRIPTION = {"radius": RADIUS, "blocks": [asdict(block) for block in BLOCKS]}


def push_out(position: Vector, centre: Vector, distance: float) -> Vector:
    away = (position - centre).flat
    return position + direction(away.yaw) * max(distance - away.length, 0)


def confine(position: Vector, radius: float) -> Vector:
    """The nearest place where a body of that radius is clear of the wall and the blocks."""
    for block in BLOCKS:
        if position.y < block.height - STEP_HEIGHT:
            position = push_out(position, block.centre, block.radius + radius)
    return position.flat.at_most(RADIUS - radius) + Vector(y=position.y)


def floor_under(position: Vector) -> float:
    return max((block.height for block in BLOCKS
                if (position - block.centre).flat.length < block.radius + 0.2), default=0)


def clear_distance(origin: Vector, heading: Vector) -> float:
    """How far a shot flies before it meets the floor or a block."""
    nearest = min(-origin.y / heading.y, FARTHEST) if heading.y < 0 else FARTHEST
    square = heading.flat.dot(heading.flat)
    for block in BLOCKS:
        offset = (block.centre - origin).flat
        middle = offset.dot(heading) / square
        spread = middle ** 2 - (offset.dot(offset) - block.radius ** 2) / square
        if spread > 0:
            enter, leave = max(middle - math.sqrt(spread), 0), middle + math.sqrt(spread)
            if origin.y + heading.y * enter > block.height:  # Over its side; maybe onto its top.
                enter = (block.height - origin.y) / heading.y if heading.y < 0 else math.inf
            if enter < leave:
                nearest = min(nearest, enter)
    return nearest
