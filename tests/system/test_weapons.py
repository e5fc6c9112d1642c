"""Shapes that are swept between ticks while a ranged event is open."""
import math
from random import Random

import pytest

from hit_tools import build_figure, hand_at
from physics_rigs import kernel_sets
from rigs import Stage, near, script

POST = """anim.character "post" { model = "rig.glb",
  anim.hitbox "head" { offset = { 0, 1.5, 0 }, radius = 0.02, tags = { "flesh" } },
  anim.hitbox "hat" { offset = { 0, 1.5, 0 }, radius = 0.01, tags = "felt" } }"""
BLADE = 'joint = "arm", to = "hand", radius = 0.01'


def fencer(clip="whirl", span=(0, 0.099), weapon=BLADE, loop="false"):
    """With "whirl", the blade goes once round in six ticks."""
    return f"""
      vars = {{ heard = 0 }},
      on_event = function(actor, event)
        actor.vars.heard = actor.vars.heard + (event.name == "weapon.hit" and 1 or 0)
      end,
      layer "base" {{
        state "idle" {{}},
        state "cut" {{ play = clip "{clip}" {{ loop = {loop},
                       events = {{ {{ "hit", from = {span[0]}, to = {span[1]} }} }} }} }},
      }},
      anim.hitbox "own" {{ joint = "arm", radius = 0.3 }},
      anim.weapon "sword" {{ {weapon}, during = "hit" }},"""


@pytest.fixture
def fight(serve, tmp_path):
    build_figure().save(tmp_path / "rig.glb")

    def start(body, turns=(), distance=0.9):
        stage = Stage(serve(script(body, top=POST)))
        for turn in turns:
            x, _, z = hand_at(turn)
            stage.call("actor.spawn", character="post", name=f"at {turn}",
                       position=[x * distance, 0, z * distance])
        stage.go("cut", fade=0)
        return stage
    return start


def hits(stage, ticks):
    return [event for event in stage.client.step(ticks) if event["name"] == "weapon.hit"]


def targets(stage, ticks):
    return [event["data"]["target"] for event in hits(stage, ticks)]


def test_a_thin_blade_meets_a_small_target_between_ticks_on_its_arc(fight):
    # At 60 degrees a tick, the chord from one tick's tip to the next passes 11 cm short of it.
    stage = fight(fencer(), [0.25], distance=0.98)
    [event] = hits(stage, 20)
    touch = 0.25 - math.asin(0.03 / 0.98) / math.tau
    assert (event["tick"], event["actor"]) == (3, "hero")
    assert event["data"] == {"weapon": "sword", "target": "at 0.25", "hitbox": "head",
                             "tags": ["flesh"], "time": near(touch * 0.1, 1e-4),
                             "position": near([0.02, 1.5, -0.98], 2e-3),
                             "normal": near([1, 0, 0], 0.05)}
    assert stage.get()["vars"]["heard"] == 1


def test_a_target_just_out_of_reach_is_missed(fight):
    assert hits(fight(fencer(), [0.25, 0.4], distance=1.035), 20) == []


def test_each_target_is_reported_once_a_swing_in_the_order_that_it_was_met(fight):
    stage = fight(fencer("circle", (0.1, 0.6), 'joint = "hand", radius = 0.2', loop="true"),
                  [0.8, 0.301, 0.3, 0.5])
    assert targets(stage, 120) == ["at 0.3", "at 0.301", "at 0.5"] * 2


def test_a_swing_that_opens_and_closes_within_a_tick_is_swept(fight):
    assert targets(fight(fencer(span=(0.02, 0.03)), [0.1, 0.25, 0.4]), 20) == ["at 0.25"]


def test_a_cancelled_swing_hits_no_more_and_a_restarted_one_hits_again(fight):
    stage = fight(fencer("circle", (0, 0.9), 'joint = "hand", radius = 0.05'), [0.1, 0.225], 1)
    assert targets(stage, 12) == ["at 0.1"]
    stage.go("idle", fade=0.5)
    assert targets(stage, 40) == []
    stage.go("cut", fade=0)
    assert targets(stage, 8) == ["at 0.1"]
    stage.go("cut", fade=0, restart=True)
    assert targets(stage, 8) == ["at 0.1"]


def test_against_and_max_targets_narrow_what_is_hit(fight):
    stage = fight(fencer(weapon=BLADE + ', against = "felt", max_targets = 2'), [0.3, 0.25, 0.2])
    assert [(event["data"]["target"], event["data"]["hitbox"]) for event in hits(stage, 20)] == [
        ("at 0.2", "hat"), ("at 0.25", "hat")]


@pytest.mark.parametrize("teleport, wanted", [(False, ["runner"]), (True, [])])
def test_a_target_that_runs_through_the_blade_is_hit_and_one_that_teleports_is_not(
        fight, teleport, wanted):
    stage = fight(fencer("rest", (0, 0.9), 'joint = "hand", size = { 0.5, 0.5, 0.001 }'))
    stage.call("actor.spawn", character="post", name="runner", position=[1, 0, -1.4])
    stage.step(2)
    stage.call("actor.set", actor="runner", position=[1, 0, 1.4], teleport=teleport)
    assert targets(stage, 5) == wanted


def test_a_swing_remembers_its_targets_over_a_reload(fight):
    body = fencer("rest", (0, 0.9), 'joint = "hand", radius = 0.5')
    stage = fight(body, [0])
    assert targets(stage, 5) == ["at 0"]
    stage.reload(script('anim.weapon "new" { radius = 0, during = "hit" },' + body, top=POST))
    assert targets(stage, 5) == []


def test_a_weapon_spares_those_that_it_is_attached_to(fight):
    stage = fight(fencer(), [0.2, 0.3])
    stage.call("actor.attach", actor="hero", to="at 0.2", stay=True)
    assert targets(stage, 20) == ["at 0.3"]


def test_a_rollback_retracts_a_hit_that_is_dodged_and_keeps_the_others(fight):
    stage = fight(fencer("circle", (0, 0.9)), [0.1, 0.2])
    stays, dodged = hits(stage, 20)
    stage.call("actor.set", actor="at 0.2", position=[9, 0, 0], teleport=True, tick=3)
    assert [(event["name"], event["data"]["id"]) for event in stage.client.step(10)] == [
        ("event.retracted", dodged["id"])]
    assert stays["data"]["target"] == "at 0.1"


def test_hits_and_hashes_are_the_same_for_every_kernel_set_and_with_queries(serve, tmp_path):
    build_figure().save(tmp_path / "rig.glb")

    def brawl(simd, asks):
        stage, rng = Stage(serve(script(fencer(loop="true")), env={"ANIMD_SIMD": simd})), Random(4)
        events, answers = [], []
        for index in range(20):
            stage.call("actor.spawn", character="rig", name=str(index),
                       position=[rng.uniform(0, 5), rng.uniform(0, 0.3), rng.uniform(0, 5)])
            stage.go("cut", str(index))
            events += hits(stage, 2)
            if asks:
                answers.append(stage.call("world.sweep", origin=[0, 1.5, 0], direction=[1, 0, 1],
                                          radius=0.5, time=index / 50))
        return events, stage.call("world.get")["hash"], answers
    first, *others = [brawl(simd, True) for simd in kernel_sets()]
    assert len(first[0]) > 20 and all(other == first for other in others)
    assert brawl("scalar", False)[:2] == first[:2]


def test_each_of_a_crowd_that_swings_at_once_hits_its_own_post(fight):
    stage = fight(fencer(), turns=[0.3])
    x, _, z = hand_at(0.3)
    for i in range(1, 81):
        at = [4 * (i % 9), 0, 4 * (i // 9)]
        stage.client.batch(
            ("actor.spawn", {"character": "rig", "name": f"f{i}", "position": at}),
            ("actor.spawn", {"character": "post", "name": f"p{i}",
                             "position": [at[0] + 0.9 * x, 0, at[2] + 0.9 * z]}),
            ("actor.go", {"actor": f"f{i}", "state": "cut", "fade": 0}))
    assert [(event["actor"], event["data"]["target"]) for event in hits(stage, 9)] == [
        ("hero", "at 0.3"), *((f"f{i}", f"p{i}") for i in range(1, 81))]


ARMOURY = """
anim.character "ally" { params = { side = 0 }, team = "side",
  anim.hitbox "head" { offset = { 0, 1.5, 0 }, radius = 0.02 } }
anim.character "sword" { params = { sharp = true, wild = false },
  anim.weapon "edge" { to_offset = { 0.1, 0, 0 }, radius = 0.01, during = "hit",
                       enabled = "sharp", friendly_fire = "wild" } }"""


@pytest.fixture
def armed(serve, tmp_path):
    """The hero has no weapon but a sword, which is an actor at its hand. A target is on its arc."""
    build_figure().save(tmp_path / "rig.glb")
    body = fencer().replace(f'anim.weapon "sword" {{ {BLADE}, during = "hit" }},',
                            'params = { side = 1 }, team = "side",')
    stage = Stage(serve(script(body, top=ARMOURY)))
    stage.call("actor.spawn", character="ally", name="target", position=[0, 0, -1.05])
    stage.call("actor.spawn", character="sword", name="sword")
    stage.call("actor.attach", actor="sword", to="hero", socket="hand")
    stage.step()
    return stage


def swing(stage):
    stage.go("cut", fade=0, restart=True)
    return hits(stage, 20)


def test_an_attached_sword_swings_along_its_holders_arc_on_its_holders_event(armed):
    # The chord between two ticks would pass 10 cm short.
    touch = 0.25 - math.asin(0.03 / 1.05) / math.tau
    for start in 1, 21:
        [event] = swing(armed)
        assert (event["tick"], event["actor"], event["data"]["holder"]) == (start + 3, "sword",
                                                                            "hero")
        assert event["data"]["time"] == near(start / 60 + touch * 0.1, 1e-4)
    armed.call("actor.detach", actor="sword")
    armed.call("actor.set", actor="sword", position=[0, 1.5, -1.05])
    assert swing(armed) == []


@pytest.mark.parametrize("actor, params, hit", [
    ("sword", {"sharp": False}, False), ("target", {"side": 1}, False),
    ("target", {"side": 2}, True), ("hero", {"side": 0}, True)])
def test_a_weapon_is_switched_off_and_spares_its_holders_team(armed, actor, params, hit):
    armed.set(actor, **params)
    assert bool(swing(armed)) == hit


def test_friendly_fire_hits_the_team_too(armed):
    armed.set("target", side=1)
    armed.set("sword", wild=True)
    assert len(swing(armed)) == 1
