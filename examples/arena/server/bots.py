"""Bots work the same controls as players."""
import math
import random
from dataclasses import dataclass

from . import level
from .clock import TICK
from .fighter import SHOULDER, Fighter, Shot
from .game import Game
from .vector import Vector, direction


@dataclass(frozen=True)
class Character:
    name: str
    size: float
    distance: float  # That it likes to keep.
    pace: float
    # How often a second it does each, when it has the chance.
    slashes: float
    shots: float
    rolls: float
    jumps: float
    taunts: tuple[str, ...]


CHARACTERS = [
    Character("Brunhild", 1.2, distance=1.4, pace=0.7, slashes=2.5, shots=0, rolls=0, jumps=0,
              taunts=("Next!", "Was that all?", "Stay down.")),
    Character("Vex", 1, distance=8, pace=0.7, slashes=0.6, shots=0.8, rolls=2.5, jumps=0.05,
              taunts=("Do hold still.", "Too easy.", "I never miss. Often.")),
    Character("Pip", 0.85, distance=2, pace=1, slashes=1.3, shots=0.2, rolls=2, jumps=0.6,
              taunts=("Wheee!", "Oops, was that me?", "Again! Again!")),
    Character("Dame Edda", 1.05, distance=2, pace=0.85, slashes=1.8, shots=0.4, rolls=1, jumps=0.1,
              taunts=("Well fought.", "Mind your guard.")),
]


def happens(times_a_second: float) -> bool:
    return random.random() < times_a_second * TICK


class Bot:
    def __init__(self, game: Game, character: Character) -> None:
        self._game, self._character = game, character
        self._body = game.join(character.name, character.size)
        self._body.taunts = character.taunts
        self._foe: Fighter | None = None
        self._circling = 1
        self._was_at = self._body.position

    def think(self) -> None:
        body, foes = self._body, self._game.foes_of(self._body)
        if self._foe not in foes or happens(0.4):
            # The nearest, with a grudge against whoever leads.
            foes.sort(key=lambda foe: (foe.position - body.position).length - foe.kills / 2)
            self._foe = foes[0] if foes else None
        if self._foe and not self._game.winner:
            self._move(self._foe)
            self._fight(self._foe)
        else:
            body.controls.move = Vector()

    def _move(self, foe: Fighter) -> None:
        body, character = self._body, self._character
        offset = (foe.position - body.position).flat
        speed, self._was_at = (body.position - self._was_at).length / TICK, body.position
        is_blocked = body.state == "free/ground" and speed < 0.5
        if happens(3 if is_blocked else 0.5):
            self._circling *= -1
        closing = min(max(offset.length - character.distance, -1), 1)
        wish = Vector(0.5 * self._circling, 0, closing).turned(offset.yaw)
        body.controls.move, body.controls.yaw = wish.at_most(1) * character.pace, offset.yaw
        is_below = foe.position.y > body.position.y + 0.5 and offset.length < 3
        if happens(2 if is_below else character.jumps):
            body.controls.pressed.add("jump")

    def _fight(self, foe: Fighter) -> None:
        body, character = self._body, self._character
        is_close = (foe.position - body.position).length < 2.8
        if is_close and happens(character.slashes):
            body.controls.pressed.add("slash")
        if is_close and foe.state.startswith("swing") and happens(character.rolls):
            body.controls.pressed.add("roll")
        if not is_close and happens(character.shots):
            # It aims a little behind, so a foe who keeps moving is hard to hit.
            target = foe.position + Vector(y=1.1) - foe.velocity * random.uniform(0, 0.16)
            origin = body.position + SHOULDER.turned(body.controls.yaw)
            line = target - origin
            heading = direction(line.yaw + random.gauss(0, 0.02),
                                math.atan2(line.y, line.flat.length))
            if level.clear_distance(origin, heading) > line.length:
                body.controls.shot = Shot(heading, self._game.clock.time)
