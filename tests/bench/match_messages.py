"""All that a game server and its players send in a match, worked out before it is played."""
import json
import math
import random
import struct
from dataclasses import dataclass
from typing import Any

from connection import Request

RATE, WARM_UP = 30, 60
PLAYERS, OTHERS, FIELD_RADIUS = 32, 200, 25
PRESSES_A_SECOND, LEAST_LATE, MOST_LATE = 1.5, 2, 6
SIGHT, FRAME_RATE, PRECISION, TICKS_BETWEEN_UPDATES = 20, 15, 0.005, 5
ACCELERATION, REWOUND_TICKS = 0.3, 3


@dataclass(frozen=True)
class Match:
    viewers: int = PLAYERS
    late: bool = True
    scale: int = 1  # times the actors, on as many times the area
    ticks: int = 240  # after the warm-up
    stepped: bool = True  # by the game server, and not in real time
    recipes: bool = False  # at the default precision, in place of packed joints

    @property
    def actors(self) -> int:
        return (PLAYERS + OTHERS) * self.scale


class Walker:
    """Every one to four seconds it chooses anew to stand, walk or run, and whether to aim."""

    def __init__(self, name: str, field_radius: float, draw: random.Random) -> None:
        self.name, self.field_radius, self.draw = name, field_radius, draw
        self.x, self.z = (draw.uniform(-field_radius, field_radius) for _ in range(2))
        self.degrees = draw.uniform(0, 360)
        self.speed = self.wanted_speed = self.turn_rate = self.strafe = 0.0
        self.aims, self.next_choice = False, 0

    def choose(self, tick: int) -> None:
        self.next_choice = tick + self.draw.randint(RATE, 4 * RATE)
        self.wanted_speed = self.draw.choice([0, 1.2, 1.2, 4])
        self.turn_rate = self.draw.uniform(-40, 40)
        self.strafe = self.draw.choice([0, 0, 0, 0.7, -0.7])
        self.aims = self.draw.random() < 0.2

    def advance(self, tick: int) -> None:
        if tick >= self.next_choice:
            self.choose(tick)
        self.speed += max(-ACCELERATION, min(ACCELERATION, self.wanted_speed - self.speed))
        if math.hypot(self.x, self.z) > self.field_radius:
            inward = math.degrees(math.atan2(-self.x, -self.z))
            self.turn_rate = (inward - self.degrees + 180) % 360 - 180
        if self.speed > 0:
            self.degrees += self.turn_rate / RATE
        direction = math.radians(self.degrees) + self.strafe
        self.x += self.speed * math.sin(direction) / RATE
        self.z += self.speed * math.cos(direction) / RATE

    def entry(self, id: int) -> bytes:
        """Of a bulk message: its position and rotation, and both columns."""
        half = math.radians(self.degrees) / 2
        return struct.pack("<IB3f4fB3fd", id, 0b11, self.x, 0, self.z,
                           0, math.sin(half), 0, math.cos(half), 0b11,
                           self.speed * math.sin(self.strafe), 0,
                           self.speed * math.cos(self.strafe), self.aims)

    def near(self) -> dict[str, Any]:
        return {"position": [self.x, 0, self.z], "radius": SIGHT}


def line_of(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def batch_of(requests: list[Request]) -> bytes:
    return line_of([{"jsonrpc": "2.0", "id": id, "method": method, "params": params}
                    for id, (method, params) in enumerate(requests)])


def bulk_of(walkers: list[Walker]) -> bytes:
    """As protocol/binary.md has it. Ids count from 1, and the count is a varint of two bytes."""
    count = len(walkers)
    assert 1 << 7 <= count < 1 << 14
    message = b"".join([struct.pack("<BBxxI", 2, 1, 1), b"\4main", b"\2\10velocity\3\6aiming\1",
                        bytes([count & 0x7f | 0x80, count >> 7]),
                        *(walker.entry(id) for id, walker in enumerate(walkers, 1))])
    return struct.pack("<xI", len(message)) + message


@dataclass(frozen=True)
class Turn:
    """One tick's messages."""
    requests: list[bytes]  # the server's, each of which is answered before the next is sent
    updates: dict[int, dict[str, Any]]  # for some viewers, a new `near`


class Script:
    def __init__(self, match: Match) -> None:
        self.match, self.draw = match, random.Random(1)
        players = PLAYERS * match.scale
        self.walkers = [Walker(f"p{index}" if index < players else f"n{index}",
                               FIELD_RADIUS * math.sqrt(match.scale), self.draw)
                        for index in range(match.actors)]
        self.players = self.walkers[:players]
        self.followed = [self.walkers[index % match.actors] for index in range(match.viewers)]
        self.spawns: list[Request] = [
            ("actor.spawn", {"character": "player" if index < players else "npc",
                             "name": walker.name, "position": [walker.x, 0, walker.z]})
            for index, walker in enumerate(self.walkers)]
        quality: dict[str, Any] = ({"format": "recipe"} if match.recipes
                                   else {"format": "packed", "precision": PRECISION})
        self.subscriptions = [{"near": walker.near(), "rate": FRAME_RATE, **quality}
                              for walker in self.followed]
        self.turns = [self.turn(tick) for tick in range(WARM_UP + match.ticks)]

    def presses(self, tick: int) -> list[Request]:
        presses = []
        for player in self.players:
            if self.draw.random() < PRESSES_A_SECOND / RATE:
                delay = self.draw.randint(LEAST_LATE, MOST_LATE) if self.match.late else 0
                button = self.draw.choice(["attack", "dodge"])
                presses.append((max(tick - delay, 0), player.name, button))
        return [("actor.set", {"actor": name, "params": {button: True}, "tick": at})
                for at, name, button in sorted(presses)]

    def turn(self, tick: int) -> Turn:
        presses = self.presses(tick)
        for walker in self.walkers:
            walker.advance(tick)
        target = self.draw.choice(self.walkers)
        shot: Request = ("world.raycast", {
            "origin": [target.x, 1, target.z - 10], "direction": [0, 0, 1],
            "time": max(tick - REWOUND_TICKS, 0) / RATE, "rate": FRAME_RATE, "limit": 1})
        requests = [batch_of(presses)] if presses else []
        requests += [bulk_of(self.walkers),
                     batch_of([("world.step", {}), shot] if self.match.stepped else [shot])]
        due = range(tick % TICKS_BETWEEN_UPDATES, self.match.viewers, TICKS_BETWEEN_UPDATES)
        return Turn(requests, {viewer: self.followed[viewer].near() for viewer in due})
