"""The rules, and all that the server says to animd."""
import itertools
import random
from typing import Any

import animd

from . import level
from .clock import TICK, Clock
from .fighter import FULL_HEALTH, SHOULDER, Fighter, Shot
from .vector import Vector

COLOURS = ["#ff5a4d", "#b983ff", "#ffc53d", "#3fb6ff", "#4ade80", "#ff7ac8", "#2dd4bf", "#f1f5f9"]
DAMAGE = {"sword": 28, "whirl": 45, "shot": 20, "head shot": 40}
HEALING_FOR_A_KILL = 35
ROUND_SECONDS, BREAK_SECONDS, RESPAWN_SECONDS = 90, 6, 2.5
LONGEST_REWIND = 0.6  # A player can claim any time, so bound it.
SIGHT = 2 * level.RADIUS  # A larger level would show each player less than all of it.
TIERS = [{"distance": 10, "precision": 0.005}]


class Game:
    def __init__(self, client: animd.AsyncClient, kills_to_win: int) -> None:
        self.clock = Clock()
        self.fighters: dict[str, Fighter] = {}
        self.winner: Fighter | None = None
        self._client = client
        self._kills_to_win = kills_to_win
        self._views: set[str] = set()  # Each is named after its player's actor.
        self._ends_at: float = ROUND_SECONDS  # The round, or the break after it.
        self._numbers = itertools.count(1)
        self._calls: list[tuple[str, dict[str, Any]]] = []  # These lead the next tick's batch.

    @property
    def is_full(self) -> bool:
        return len(self.fighters) == len(COLOURS)

    def join(self, name: str, size: float = 1) -> Fighter:
        taken = {fighter.colour for fighter in self.fighters.values()}
        colour = next(colour for colour in COLOURS if colour not in taken)
        fighter = Fighter(f"fighter{next(self._numbers)}", name, colour, size)
        self._call("actor.spawn", character="fighter", name=fighter.actor, params={"size": size})
        self._respawn(fighter)
        self.fighters[fighter.actor] = fighter
        return fighter

    async def open_view(self, fighter: Fighter) -> str:
        """Gives the token with which a player sees what is around its fighter, and no more."""
        view = await self._client.call("view.set", view=fighter.actor, tiers=TIERS,
                                       near={"actor": fighter.actor, "radius": SIGHT})
        self._views.add(fighter.actor)
        return str(view["token"])

    def foes_of(self, fighter: Fighter) -> list[Fighter]:
        return [foe for foe in self.fighters.values() if foe is not fighter and foe.health > 0]

    async def tick(self) -> None:
        """One round trip moves everyone, steps the world, and reads back what root motion did."""
        self._run_round()
        fighters = list(self.fighters.values())
        for fighter in fighters:
            self._call("actor.set", **fighter.advance(self.clock.time, self.foes_of(fighter)))
        calls, self._calls = self._calls, []
        reads = [("actor.get", {"actor": fighter.actor}) for fighter in fighters]
        replies = await self._client.batch([*calls, ("world.step", {}), *reads])
        step, *actors = replies[len(calls):]

        self.clock.move_to(step["tick"])
        for fighter, actor in zip(fighters, actors):
            fighter.position = Vector(*actor["position"])
            fighter.state = actor["layers"]["body"]["state"]
        for event in step["events"]:
            if event["name"] == "weapon.hit" and (attacker := self.fighters.get(event["actor"])):
                hit = event["data"]
                self._hurt(hit["target"], attacker, hit["weapon"], position=hit["position"])
        for fighter in fighters:
            if shot := fighter.take_shot(self.clock.time):
                await self._shoot(fighter, shot)

    def scoreboard(self) -> dict[str, Any]:
        now = self.clock.time
        return {
            "goal": self._kills_to_win,
            "seconds": max(round(self._ends_at - now), 0),
            "winner": self.winner and self.winner.actor,
            "fighters": [{"actor": f.actor, "name": f.name, "colour": f.colour, "kills": f.kills,
                          "health": f.health, "shielded": f.is_shielded(now),
                          "loaded": f.can_fire(now)} for f in self.fighters.values()],
        }

    async def _shoot(self, shooter: Fighter, shot: Shot) -> None:
        """Judges a shot in the world that its shooter saw, from where the shooter then stood."""
        now = self.clock.time
        earliest = max(now - LONGEST_REWIND, shooter.spawned_at + 2 * TICK)  # A spawn waits a tick.
        seen = min(max(shot.seen, earliest), now)
        pose = await self._client.call("actor.pose", actor=shooter.actor, time=seen,
                                       joints=["root"])
        origin = Vector(*pose["joints"]["root"]["position"]) + SHOULDER.turned(shot.heading.yaw)
        distance = level.clear_distance(origin, shot.heading)
        ray = {"origin": [*origin], "direction": [*shot.heading], "distance": distance,
               "ignore": [shooter.actor], "limit": 1}
        view = shooter.actor if shooter.actor in self._views else None  # A bot has none.
        # The second ray only lets the page say when rewinding made the difference.
        then, present = await self._client.batch([
            ("world.raycast", {**ray, "time": seen, "view": view}), ("world.raycast", ray)])
        for hit in then["hits"]:
            distance = hit["distance"]
            self._hurt(hit["actor"], shooter, "head shot" if hit["hitbox"] == "head" else "shot",
                       position=hit["position"], rewound=0 if present["hits"] else now - seen)
        shooter.fired_at, shooter.aim = now, origin + shot.heading * distance
        self._announce(shooter, "shot", to=[*shooter.aim])

    def _hurt(self, actor: str, attacker: Fighter, weapon: str, **more: Any) -> None:
        victim = self.fighters.get(actor)  # The past may hold someone who has since left or fallen.
        if not victim or victim.health == 0 or victim.is_shielded(self.clock.time) or self.winner:
            return
        damage = DAMAGE[weapon]
        victim.health = max(victim.health - damage, 0)
        self._announce(victim, "hurt", by=attacker.actor, damage=damage, weapon=weapon, **more)
        if weapon in ("sword", "whirl") or victim.health == 0:
            victim.forced_yaw = (attacker.position - victim.position).yaw
            victim.controls.pressed.add("stagger")
        if victim.health == 0:
            victim.fell_at = self.clock.time
            attacker.kills += 1
            if attacker.health > 0:
                attacker.health = min(attacker.health + HEALING_FOR_A_KILL, FULL_HEALTH)
            taunt = random.choice(attacker.taunts or [""])
            self._announce(victim, "killed", by=attacker.actor, weapon=weapon, taunt=taunt)

    def _run_round(self) -> None:
        now = self.clock.time
        for fighter in list(self.fighters.values()):
            if fighter.has_left:
                self._call("actor.despawn", actor=self.fighters.pop(fighter.actor).actor)
                if fighter.actor in self._views:
                    self._views.remove(fighter.actor)
                    self._call("view.remove", view=fighter.actor)
            elif fighter.health == 0 and now > fighter.fell_at + RESPAWN_SECONDS:
                self._respawn(fighter)
        leader = max(self.fighters.values(), key=lambda f: (f.kills, f.health), default=None)
        if self.winner and now > self._ends_at:
            self.restart()
        elif leader and not self.winner:
            if leader.kills >= self._kills_to_win or (leader.kills and now > self._ends_at):
                self.winner, self._ends_at = leader, now + BREAK_SECONDS
                self._call("actor.set", actor=leader.actor, params={"won": True})

    def restart(self) -> None:
        self.winner, self._ends_at = None, self.clock.time + ROUND_SECONDS
        for fighter in self.fighters.values():
            fighter.kills = 0
            self._respawn(fighter)

    def _respawn(self, fighter: Fighter) -> None:
        foes = self.foes_of(fighter)
        fighter.respawn(self.clock.time, max(level.SPAWNS, key=lambda spawn: min(
            ((spawn - foe.position).length for foe in foes), default=0)))
        self._call("actor.set", actor=fighter.actor, position=[*fighter.position], teleport=True,
                   params={"won": False})
        self._announce(fighter, "spawned")

    def _announce(self, fighter: Fighter, event: str, **data: Any) -> None:
        """As an event of the world, it reaches the script, and each page in step with the poses."""
        self._call("actor.send", actor=fighter.actor, name=event, data=data)

    def _call(self, method: str, **params: Any) -> None:
        self._calls.append((method, params))
