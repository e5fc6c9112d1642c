"""One fighter's movement. The server walks and jumps; animd lunges, rolls and staggers."""
import math
from dataclasses import dataclass, field
from typing import Any

from . import level
from .clock import TICK
from .vector import Vector, direction, turn_between

FULL_HEALTH = 100
RUN_SPEED, AIMING_SPEED, ACCELERATION = 5.6, 3.2, 55
JUMP_SPEED, GRAVITY = 8.2, 23
TURN_SPEED = 22  # Radians a second.
RADIUS = 0.5
SHOULDER = Vector(-0.7, 1.85, 0)  # Shots start here, and the page's camera looks through it.
AIM_SECONDS, RELOAD_SECONDS, SHIELD_SECONDS = 0.35, 0.65, 1.5
# A jump or a shot may come a little early, as a trigger may, and a jump a little past a ledge.
EARLY_SECONDS, LATE_SECONDS = 0.2, 0.1


@dataclass(frozen=True)
class Shot:
    heading: Vector
    seen: float  # The world's time in the picture that the shooter aimed at.


@dataclass
class Controls:
    """What a player or a bot wants."""
    move: Vector = Vector()
    yaw: float = 0
    pressed: set[str] = field(default_factory=set)  # Of "jump", "slash" and "roll".
    shot: Shot | None = None


@dataclass(eq=False)
class Fighter:
    actor: str
    name: str
    colour: str
    size: float
    controls: Controls = field(default_factory=Controls)
    position: Vector = Vector()
    velocity: Vector = Vector()
    yaw: float = 0
    forced_yaw: float = 0  # For rolls and falls, which cannot be steered.
    state: str = "free/ground"  # As animd last gave it.
    aim: Vector = Vector()
    health: int = 0
    kills: int = 0
    taunts: tuple[str, ...] = ()
    spawned_at: float = 0
    fell_at: float = -math.inf
    fired_at: float = -math.inf
    stood_at: float = -math.inf
    jump_until: float = -math.inf
    shot: Shot | None = None
    shot_until: float = -math.inf
    has_left: bool = False

    def is_shielded(self, now: float) -> bool:
        return now < self.spawned_at + SHIELD_SECONDS

    def can_fire(self, now: float) -> bool:
        return (self.health > 0 and self.state.startswith("free")
                and now >= self.fired_at + RELOAD_SECONDS)

    def take_shot(self, now: float) -> Shot | None:
        if self.controls.shot:
            self.shot, self.shot_until = self.controls.shot, now + EARLY_SECONDS
            self.controls.shot = None
        if now > self.shot_until or not self.can_fire(now):
            return None
        shot, self.shot = self.shot, None
        return shot

    def advance(self, now: float, foes: list["Fighter"]) -> dict[str, Any]:
        """Moves by one tick, and gives the params of `actor.set` that say so."""
        is_aiming = self.state.startswith("free") and now < self.fired_at + AIM_SECONDS
        pressed, self.controls.pressed = self.controls.pressed, set()
        if "roll" in pressed and self.health > 0 and self.state != "roll":
            self.forced_yaw = self.controls.move.yaw if self.controls.move.length else self.yaw
        turn = turn_between(self.yaw, self._wanted_yaw(is_aiming, foes))
        self.yaw += min(max(turn, -TURN_SPEED * TICK), TURN_SPEED * TICK)
        jumps = self._take_jump(now, "jump" in pressed)
        is_grounded = self._move(AIMING_SPEED if is_aiming else RUN_SPEED, jumps, foes)
        if is_grounded:
            self.stood_at = now
        pace = self.velocity.turned(-self.yaw)
        return {
            "actor": self.actor,
            "position": [*self.position],
            "rotation": [0, math.sin(self.yaw / 2), 0, math.cos(self.yaw / 2)],
            "params": {"ahead": pace.z, "sideways": pace.x, "grounded": is_grounded,
                       "alive": self.health > 0, "exposed": not self.is_shielded(now),
                       "aim": [*self.aim], "aiming": float(is_aiming),
                       **{trigger: True for trigger in pressed - {"jump"}}},
        }

    def _wanted_yaw(self, is_aiming: bool, foes: list["Fighter"]) -> float:
        if self.state.startswith("swing"):  # A swing finds a foe who is roughly ahead.
            offsets = sorted((foe.position - self.position for foe in foes), key=lambda o: o.length)
            return next((offset.yaw for offset in offsets if offset.length < 3.5
                         and abs(turn_between(self.controls.yaw, offset.yaw)) < 0.9),
                        self.controls.yaw)
        if not self.state.startswith("free"):
            return self.forced_yaw
        move = self.controls.move
        return move.yaw if move.length and not is_aiming else self.controls.yaw

    def _take_jump(self, now: float, is_pressed: bool) -> bool:
        if is_pressed:
            self.jump_until = now + EARLY_SECONDS
        is_able = self.state.startswith(("free", "swing")) and now < self.stood_at + LATE_SECONDS
        if now > self.jump_until or not is_able:
            return False
        self.jump_until = self.stood_at = -math.inf
        return True

    def _move(self, speed: float, jumps: bool, foes: list["Fighter"]) -> bool:
        """Returns whether it ends on the ground."""
        is_free = self.state.startswith("free")
        wanted = self.controls.move * speed if is_free else Vector()
        self.velocity += (wanted - self.velocity.flat).at_most(ACCELERATION * TICK)
        self.velocity -= Vector(y=GRAVITY * TICK)
        if jumps:
            self.velocity = self.velocity.flat + Vector(y=JUMP_SPEED)
        position = self.position + self.velocity * TICK
        if self.health > 0 and self.state != "roll":
            for foe in foes:
                if abs(foe.position.y - position.y) < 1.2:
                    position = level.push_out(position, foe.position, 2 * RADIUS)
        self.position = level.confine(position, RADIUS)
        floor = level.floor_under(self.position)
        if self.position.y > floor or self.velocity.y > 0:
            return False
        self.position, self.velocity = self.position.flat + Vector(y=floor), self.velocity.flat
        return True

    def respawn(self, now: float, position: Vector) -> None:
        self.position, self.velocity = position, Vector()
        self.yaw = self.forced_yaw = self.controls.yaw = (position * -1).yaw
        self.aim = position + direction(self.yaw)
        self.health, self.spawned_at = FULL_HEALTH, now
