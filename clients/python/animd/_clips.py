"""What an actor is playing, as a subscription with `clips` carries it in the actor's curves."""
from math import floor, isfinite
from typing import NamedTuple

from ._geometry import blend_number
from ._poses import Rig

MAX_PLAYING = 4


class Slot(NamedTuple):
    """Four curves. Times are in milliseconds, and an empty slot has no weight."""

    clip: float
    time: float
    length: float
    weight: float


EMPTY = Slot(0.0, 0.0, 0.0, 0.0)


def carries_clips(rig: Rig) -> bool:
    return (not rig.joint_names and len(rig.curve_names) == 4 * MAX_PLAYING
            and rig.curve_names[0] == "clip.0")


def read_slots(curves: tuple[float, ...]) -> list[Slot]:
    slots = (Slot(*curves[at:at + 4]) for at in range(0, len(curves), 4))
    return [slot._replace(clip=round(slot.clip, 0)) for slot in slots
            if slot.weight > 0 and all(map(isfinite, slot))]


def gap(a: Slot, b: Slot) -> float:
    """From one time to another, the shorter way round the loop."""
    step = b.time - a.time
    return step - a.length * floor(step / a.length + 0.5) if a.length > 0 else 0.0


def advance(a: Slot, b: Slot, amount: float) -> Slot:
    time = a.time + gap(a, b) * amount
    if abs(b.time - a.time) > a.length / 2 > 0:
        time %= a.length
    return a._replace(time=time, weight=blend_number(a.weight, b.weight, amount))


def blend_clips(a: tuple[float, ...], b: tuple[float, ...], amount: float) -> tuple[float, ...]:
    """Clips are matched by index, since they change slots as others come and go."""
    slots, later = [], read_slots(b)
    for slot in read_slots(a):
        # A clip may play twice over, as when it restarts, so this takes the nearest in time.
        if same := [each for each in later if each.clip == slot.clip]:
            nearest = min(same, key=lambda each: abs(gap(slot, each)))
            later.remove(nearest)
            slots.append(advance(slot, nearest, amount))
        else:
            slots.append(slot._replace(weight=slot.weight * (1 - amount)))
    slots += [slot._replace(weight=slot.weight * amount) for slot in later]
    slots.sort(key=lambda slot: -slot.weight)
    return tuple(value for slot in [*slots, *[EMPTY] * MAX_PLAYING][:MAX_PLAYING]
                 for value in slot)
