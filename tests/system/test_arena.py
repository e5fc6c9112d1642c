"""The arena's rules, without a browser. examples/arena/test plays a whole round."""
import asyncio
import math
import random
import subprocess
import sys
from pathlib import Path

import pytest

from animd import AsyncClient, Daemon

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
sys.path.append(str(EXAMPLES / "arena"))

from server import level  # noqa: E402
from server.bots import CHARACTERS, Bot  # noqa: E402
from server.fighter import JUMP_SPEED, Fighter, Shot  # noqa: E402
from server.game import Game  # noqa: E402
from server.player import Player  # noqa: E402
from server.vector import Vector, direction  # noqa: E402

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arena")
    subprocess.run(["lua5.4", EXAMPLES / "mannequin/generate.lua",
                    folder / "mannequin_fighter.glb", "fighter"], check=True)
    return folder


@pytest.fixture
def play(animd, models):
    async def run(daemon, scene):
        async with AsyncClient(daemon.address) as client:
            await scene(Game(client, kills_to_win=2))

    with Daemon(EXAMPLES / "arena/fighter.lua", assets=[models], paused=True,
                program=animd) as daemon:
        yield lambda scene: asyncio.run(run(daemon, scene))


async def run_ticks(game, count):
    for _ in range(count):
        await game.tick()


@pytest.mark.parametrize("origin, heading, distance", [
    (Vector(0, 0.5, 0), Vector(1, 0, 0), 7.5),  # The side of the block at x = 9, of radius 1.5.
    (Vector(0, 1.5, 0), Vector(1, 0, 0), level.FARTHEST),  # Over it.
    (Vector(5, 4, 0), Vector(0.8, -0.6, 0), 5),  # Its top, 1 m up.
    (Vector(0, 3, 5), Vector(0, -0.6, 0.8), 5),  # The floor.
    (Vector(11, 0.5, 0), Vector(1, 0, 0), level.FARTHEST),  # Away from it.
])
def test_the_level_stops_a_shot(origin, heading, distance):
    assert level.clear_distance(origin, heading) == pytest.approx(distance)


@pytest.mark.parametrize("message", [
    None,
    {"type": "press", "action": "stagger"},
    {"type": "steer", "left": 0, "ahead": math.nan, "yaw": 0},
    {"type": "steer", "left": 0, "ahead": 1, "yaw": "0"},
    {"type": "shoot", "yaw": 0, "pitch": math.pi / 2, "seen": 0},
    {"type": "shoot", "yaw": math.inf, "pitch": 0, "seen": 0},
    {"type": "network", "latency": -1, "rewind": True},
])
def test_a_message_that_the_page_would_not_send_is_refused(message):
    with pytest.raises(ValueError):
        Player(Fighter("a", "A", "red", 1)).obey(message)


def test_a_player_cannot_ask_for_more_speed():
    player = Player(Fighter("a", "A", "red", 1))
    player.obey({"type": "steer", "left": 30, "ahead": 40, "yaw": 0})
    assert [*player.fighter.controls.move] == pytest.approx([0.6, 0, 0.8])


@pytest.mark.parametrize("seen", [-1e9, 1e9])
def test_a_shot_may_claim_any_time_even_on_joining(play, seen):
    async def scene(game):
        await run_ticks(game, 70)
        tick = asyncio.create_task(game.tick())
        await asyncio.sleep(0)  # It joins while a batch is on its way.
        fighter = game.join("late")
        await tick
        fighter.controls.shot = Shot(direction(0), seen)
        await game.tick()
        assert fighter.fired_at == game.clock.time

    play(scene)


@pytest.mark.parametrize("rolls, health", [(False, 72), (True, 100)])
def test_a_roll_passes_through_a_sword(play, rolls, health):
    async def scene(game):
        attacker, victim = game.join("a"), game.join("b")
        victim.position, victim.controls.yaw = attacker.position + Vector(z=2.5), math.pi
        await run_ticks(game, 100)
        attacker.controls.pressed.add("slash")
        await run_ticks(game, 4)
        if rolls:
            victim.controls.pressed.add("roll")
        await run_ticks(game, 40)
        assert victim.health == health

    play(scene)


async def count_jumps(game, fighter, presses):
    """`presses` has the action for some of 100 ticks."""
    jumps = 0
    for tick in range(100):
        fighter.controls.pressed |= {presses[tick]} if tick in presses else set()
        await game.tick()
        jumps += fighter.velocity.y == JUMP_SPEED
    return jumps


def test_a_jump_counts_in_a_swing_or_a_little_early_but_not_twice(play):
    async def scene(game):
        fighter = game.join("a")
        await run_ticks(game, 5)
        # A jump lasts 2 * 8.2 / 23 s, or 43 ticks. A roll ends 0.52 s in, after 32.
        for presses, jumps in [({0: "jump", 36: "jump"}, 2), ({0: "jump", 2: "jump"}, 1),
                               ({0: "jump", 25: "jump"}, 1), ({0: "slash", 10: "jump"}, 1),
                               ({0: "roll", 26: "jump"}, 1), ({0: "roll", 5: "jump"}, 0)]:
            assert await count_jumps(game, fighter, presses) == jumps, presses

    play(scene)


@pytest.mark.parametrize("asked_at, is_fired", [(0.4, False), (0.5, True)])
def test_a_shot_waits_a_little_for_the_reload(asked_at, is_fired):
    fighter, shot = Fighter("a", "A", "red", 1, health=1, fired_at=0), Shot(direction(0), 0)
    fighter.controls.shot = shot
    taken = [fighter.take_shot(now) for now in (asked_at, 0.65, 0.66)]
    assert taken == [None, shot if is_fired else None, None]


def test_bots_fight_a_round_to_its_end(play):
    async def scene(game):
        random.seed(1)
        bots = [Bot(game, character) for character in CHARACTERS]
        while not game.winner and game.clock.time < 60:
            for bot in bots:
                bot.think()
            await game.tick()
        assert game.winner.kills == 2

    play(scene)
