"""What a browser may ask for. Nothing that it sends is trusted."""
import math
from dataclasses import dataclass
from typing import Any

from .clock import TICK_RATE
from .fighter import Fighter, Shot
from .vector import Vector, direction

LONGEST_LATENCY = 0.4
STEEPEST_PITCH = 1.2


def number(value: Any, low: float = -1e9, high: float = 1e9) -> float:
    if not isinstance(value, int | float) or not low <= value <= high:
        raise ValueError(f"wanted a number from {low} to {high}")
    return value


@dataclass
class Player:
    fighter: Fighter
    token: str = ""  # Of its view.
    latency: float = 0  # The simulated round trip, in seconds.
    wants_rewind: bool = True

    def one_way_ticks(self) -> int:
        return round(self.latency / 2 * TICK_RATE)

    def obey(self, message: Any) -> None:
        """Raises ValueError for anything that the page would not send."""
        controls = self.fighter.controls
        match message:
            case {"type": "steer", "left": left, "ahead": ahead, "yaw": yaw}:
                controls.yaw = number(yaw)
                controls.move = Vector(number(left), 0, number(ahead)).at_most(1).turned(yaw)
            case {"type": "press", "action": "jump" | "slash" | "roll" as action}:
                controls.pressed.add(action)
            case {"type": "shoot", "yaw": yaw, "pitch": pitch, "seen": seen}:
                heading = direction(number(yaw), number(pitch, -STEEPEST_PITCH, STEEPEST_PITCH))
                controls.shot = Shot(heading, number(seen) if self.wants_rewind else math.inf)
            case {"type": "network", "latency": latency, "rewind": bool(rewind)}:
                self.latency, self.wants_rewind = number(latency, 0, LONGEST_LATENCY), rewind
            case _:
                raise ValueError("unknown message")
