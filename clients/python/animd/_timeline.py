"""The jitter buffer: recent frames, and which moment of the world to show when."""
from collections import deque
from dataclasses import replace
from itertools import takewhile
from math import inf
from time import monotonic
from typing import Optional

from ._clips import blend_clips, carries_clips
from ._geometry import blend_number, blend_rotation, blend_transform, blend_vector
from ._poses import Actor, Frame, Hair, RootMotion

# Seconds of frames that are kept beyond the delay, and the most frames in all.
SPARE_TIME, MAX_FRAMES = 0.25, 256
DEFAULT_JITTER = 0.05

# The fraction of its error that the clock corrects with each frame. Delays only ever make a frame
# late, so an early one is more informative.
EARLY_PULL, LATE_PULL = 0.1, 0.02
# Seconds in which it corrects an error that every kept frame shows: a change of latency.
SETTLING_TIME = 0.2


def blend_numbers(a: tuple[float, ...], b: tuple[float, ...], amount: float) -> tuple[float, ...]:
    return tuple(blend_number(x, y, amount) for x, y in zip(a, b))


def blend_actor(a: Actor, b: Optional[Actor], amount: float) -> Actor:
    if b is None or (a.id, a.teleports, a.rig) != (b.id, b.teleports, b.rig):
        return a
    travel = a.root_motion
    if travel and b.root_motion:
        travel = RootMotion(blend_vector(travel.position, b.root_motion.position, amount),
                            blend_number(travel.yaw, b.root_motion.yaw, amount))
    return replace(
        a, position=blend_vector(a.position, b.position, amount),
        rotation=blend_rotation(a.rotation, b.rotation, amount),
        joints=tuple(blend_transform(x, y, amount) for x, y in zip(a.joints, b.joints)),
        morphs=blend_numbers(a.morphs, b.morphs, amount),
        curves=(blend_clips if carries_clips(a.rig) else blend_numbers)(a.curves, b.curves, amount),
        root_motion=travel)


def blend_hair(a: Hair, later: tuple[Hair, ...], amount: float) -> Hair:
    b = next((each for each in later if (each.id, each.part) == (a.id, a.part)), None)
    if b is None or (a.teleports, a.neighbours) != (b.teleports, b.neighbours):
        return a
    strands = tuple(tuple(blend_vector(x, y, amount) for x, y in zip(*pair))
                    for pair in zip(a.strands, b.strands))
    return replace(a, position=blend_vector(a.position, b.position, amount),
                   rotation=blend_rotation(a.rotation, b.rotation, amount),
                   scale=blend_number(a.scale, b.scale, amount), strands=strands)


def is_held(frame: Frame, actor: Actor) -> bool:
    """Whether the frame has only the pose that an earlier one brought."""
    return actor.tick not in (None, frame.tick)


def sample_actor(frame: Frame, actor: Actor, later: list[Frame], time: float) -> Actor:
    """On the way to its own next pose, which may be several frames on."""
    start = frame.time if actor.tick is None else actor.tick / frame.tick_rate
    for each in later:
        following = each.actors.get(actor.name)
        if following is None or time == start:
            break
        if not is_held(each, following):
            return blend_actor(actor, following, (time - start) / (each.time - start))
    return actor


def follows(a: Frame, b: Frame) -> bool:
    """The sequence starts again with a new subscription, which may be to a new daemon."""
    return a.epoch == b.epoch and b.sequence > a.sequence


def blend_frame(a: Frame, later: list[Frame], time: float) -> Frame:
    later = [b for _, b in takewhile(lambda pair: follows(*pair), zip([a, *later], later))]
    if not later:
        return replace(a, time=time)
    amount = (time - a.time) / (later[0].time - a.time)
    actors = {name: sample_actor(a, each, later, time) for name, each in a.actors.items()}
    return replace(a, time=time, actors=actors,
                   hair=tuple(blend_hair(each, later[0].hair, amount) for each in a.hair))


class Timeline:
    """A jitter buffer for one subscription, which shows the world `delay` seconds late.

    The default is a frame interval, the slowest actor's, and 50 ms. It never extrapolates, and
    never blends across a teleport or an epoch. `now` is seconds on any steady clock, by default
    time.monotonic.
    """

    def __init__(self, delay: Optional[float] = None) -> None:
        self._asked_delay, self._delay = delay, 0.0
        self._lead = 0.0  # of the world's clock over the caller's, for a frame that is on time
        self._shown = -inf  # the latest world time that was sampled
        self._slowest = 0  # the longest interval that any actor has had
        self._frames: deque[Frame] = deque(maxlen=MAX_FRAMES)
        self._leads: deque[float] = deque(maxlen=MAX_FRAMES)  # that each alone would give

    def add(self, frame: Frame, now: Optional[float] = None) -> None:
        """Takes a frame that arrived at `now`."""
        frames = self._frames
        self._slowest = max([self._slowest,
                             *(each.interval or 0 for each in frame.actors.values())])
        ticks = frame.interval + max(frame.interval, self._slowest)
        usual = ticks / frame.tick_rate + DEFAULT_JITTER
        self._delay = usual if self._asked_delay is None else max(0.0, self._asked_delay)
        if frames and frame.time < frames[-1].time:
            frames.clear()
            self._leads.clear()
            self._shown = -inf
        lead = frame.time - (monotonic() if now is None else now)
        self._follow_clock(frame.time, lead)
        while len(frames) > 1 and frames[1].time <= frame.time - self._delay - SPARE_TIME:
            frames.popleft()
            self._leads.popleft()
        frames.append(frame)
        self._leads.append(lead)

    def sample(self, now: Optional[float] = None) -> Optional[Frame]:
        """The world as it should be drawn at `now`, or None before the first frame."""
        if not self._frames:
            return None
        due = (monotonic() if now is None else now) + self._lead - self._delay
        self._shown = max(self._shown, min(due, self._frames[-1].time))
        return self.at(self._shown)

    def at(self, time: float) -> Optional[Frame]:
        """The world at a time on its own clock, or None before the first frame."""
        later: list[Frame] = []
        for frame in reversed(self._frames):
            if frame.time > time:
                later.append(frame)
            elif later and (frame.time < time
                            or any(is_held(frame, each) for each in frame.actors.values())):
                return blend_frame(frame, later[::-1], time)
            else:
                return frame
        return later[-1] if later else None

    def _follow_clock(self, time: float, lead: float) -> None:
        error = lead - self._lead
        if not self._frames or error > SPARE_TIME:
            self._lead = lead
            return
        if error < -self._delay:  # The world paused: show this frame now, and fall back.
            self._lead = lead + self._delay
        else:
            self._lead += error * (EARLY_PULL if error > 0 else LATE_PULL)
        self._settle([lead, *self._leads], time - self._frames[-1].time)

    def _settle(self, leads: list[float], elapsed: float) -> None:
        error = min(max(self._lead, min(leads)), max(leads)) - self._lead
        self._lead += error * min(elapsed / SETTLING_TIME, 1)
