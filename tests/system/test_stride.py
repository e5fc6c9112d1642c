"""anim.stride: planted feet stay put at velocities that their clips were not made for."""
import math

import numpy as np
import pytest

from gltf_builder import turn
from rigs import Stage, Y, degrees_between, near
from test_client_c import prefix  # noqa: F401
from test_client_recipes import error, play, probe  # noqa: F401

# A model, and its ankles and toes, hips, chest and a knee.
MANNEQUIN = "mannequin.glb", "leftFoot leftToes rightFoot rightToes hips chest leftLowerLeg"
KNIGHT = "characters/Knight.glb", "foot.l toes.l foot.r toes.r hips chest lowerleg.l"
LIBRARY = ("characters/AnimationLibrary_Godot_Standard.gltf",
           "DEF-foot.L DEF-toe.L DEF-foot.R DEF-toe.R DEF-hips DEF-spine.003 DEF-shin.L")
HIPS, CHEST, KNEE = 4, 5, 6
STRIDE = 'anim.stride "stride" { velocity = "velocity" },'
LOCK = 'anim.feet "feet" { lock = true },'
EXTREMES = [(1, 0), (0.6, 0), (1.5, 0), (0.6, 60), (1.5, -60), (1.5, 60), (1.1, 25)]


class Walker(Stage):
    """Characters `plain` and `warped` that play the same, and `rest`, which plays nothing."""

    def __init__(self, serve, folder, body, node, parts=STRIDE):
        model, self.joints = body[0], body[1].split()
        common = f"""model = "{model}", params = {{ velocity = anim.vec3() }},
          anim.layer "base" {{ anim.state "move" {{ play = {node} }} }},"""
        super().__init__(serve(f"""local anim = require "animd"
          local clip = anim.clip
          anim.character "rest" {{ model = "{model}", params = {{ velocity = anim.vec3() }} }}
          anim.character "plain" {{ {common} }}
          anim.character "warped" {{ {common} {parts} }}""", "--assets", folder))

    def walk(self, character, velocities, key="position", yaws=None, moves=True):
        """Each joint in world space after each tick."""
        calls = [("actor.spawn", {"character": character, "name": "hero"})]
        for tick, velocity in enumerate(velocities):
            calls += [("actor.set", {"actor": "hero", "params": {"velocity": velocity},
                                     "move": [moves * part / 60 for part in velocity],
                                     "rotation": turn(Y, yaws[tick] if yaws else 0)}),
                      ("world.step", {}),
                      ("actor.pose", {"actor": "hero", "space": "world", "joints": self.joints})]
        poses = self.client.batch(*calls, ("actor.despawn", {"actor": "hero"}))[3::3]
        return np.array([[pose["joints"][name][key] for name in self.joints] for pose in poses])

    def planted(self, ticks):
        """For each step of each foot, whether the clip has its ankle or toe within 5 mm of its
        height at rest, and going backwards. The ticks at either end of a contact are left out."""
        points = self.walk("plain", [[0, 0, 0]] * ticks)[:, :4]
        low = points[:, :, 1] - self.walk("rest", [[0, 0, 0]])[0, :4, 1] < 0.005
        moves = np.diff(points, axis=0)
        down = low[1:] & low[:-1]
        down &= moves @ np.median(moves[down], axis=0) > 0
        down = down.reshape(-1, 2, 2).any(axis=2)
        return down & np.roll(down, 1, axis=0) & np.roll(down, -1, axis=0)


def heading(speed, degrees):
    return [speed * math.sin(math.radians(degrees)), 0, speed * math.cos(math.radians(degrees))]


def sliding(points, planted, skipped=50):
    """The greatest level speed of a planted foot: of its ankle or its toe, which is stiller."""
    speeds = np.linalg.norm(np.diff(points[:, :4, ::2], axis=0), axis=2) * 60
    stiller = speeds.reshape(-1, 2, 2).min(axis=2)[skipped:-1][planted[skipped:-1]]
    assert len(stiller) >= 5
    return stiller.max()


def jolt(points):
    return np.linalg.norm(np.diff(points, 2, axis=0), axis=2).max(axis=0)


def check_extremes(walker, speed, bearing=0):
    planted = walker.planted(120)
    assert sliding(walker.walk("plain", [heading(1.5 * speed, bearing)] * 120), planted) > 0.3
    for factor, angle in EXTREMES:
        points = walker.walk("warped", [heading(factor * speed, bearing + angle)] * 120)
        assert sliding(points, planted) < 0.05, (factor, angle)


@pytest.mark.parametrize("node, speed, bearing, parts", [
    ('clip "walk"', 1.4, 0, STRIDE),
    ('clip "run"', 4, 0, STRIDE),
    ('clip "walk_back"', 1, 180, STRIDE),
    ('clip "strafe_left"', 1, 90, STRIDE),
    ('clip "walk" { speed = 1.3 }', 1.82, 0, 'anim.stride "measured" {},'),
    ('clip "walk"', 1.4, 0, STRIDE + 'anim.feet "feet" {},'),
    ('clip "strafe_left"', 1, 90, LOCK + STRIDE),
    ('clip "walk" { speed = 0.53 }', 0.742, 0, STRIDE),
    ('anim.blend { { 1, clip "walk" }, { 1, clip "idle" { sync = false } } }', 0.7, 0, STRIDE),
])
def test_the_mannequins_feet_stay_put(serve, examples, node, speed, bearing, parts):
    check_extremes(Walker(serve, examples, MANNEQUIN, node, parts), speed, bearing)


@pytest.mark.parametrize("parts", [STRIDE, STRIDE + 'anim.feet "feet" {},', STRIDE + LOCK])
@pytest.mark.parametrize("body, name, speed", [
    (KNIGHT, "Walking_A", 0.72), (KNIGHT, "Walking_B", 0.73), (KNIGHT, "Running_B", 2.1),
    (LIBRARY, "Walk_Loop", 1.05), (LIBRARY, "Jog_Fwd_Loop", 5.9), (LIBRARY, "Sprint_Loop", 8.25)])
def test_real_characters_feet_stay_put(serve, assets, body, name, speed, parts):
    check_extremes(Walker(serve, assets, body, f'clip "{name}"', parts), speed)


def test_the_first_step_after_a_spawn_stays_put(serve, examples):
    walker = Walker(serve, examples, MANNEQUIN, 'clip "walk"')
    assert sliding(walker.walk("warped", [[0, 0, 2.1]] * 60), walker.planted(60), skipped=1) < 0.05


def test_feet_stay_put_while_the_actor_turns_and_changes_speed(serve, examples):
    walker = Walker(serve, examples, MANNEQUIN, 'clip "walk"')
    velocities = [heading(1.4 + 0.5 * math.sin(tick / 25), tick) for tick in range(240)]
    yaws = [tick + 50 * math.sin(tick / 40) for tick in range(240)]
    assert sliding(walker.walk("warped", velocities, yaws=yaws), walker.planted(240)) < 0.05


def test_the_legs_turn_and_the_trunk_keeps_its_aim(serve, examples):
    walker = Walker(serve, examples, MANNEQUIN, 'clip "walk"')
    plain, warped = (walker.walk(name, [heading(1.4, 60)] * 90, "rotation")[60:]
                     for name in ("plain", "warped"))
    for joint, degrees in (0, 60), (HIPS, 30), (CHEST, 0):
        for a, b in zip(plain[:, joint], warped[:, joint]):
            assert degrees_between(a, b) == near(degrees, 0.1)


@pytest.mark.parametrize("node, velocity", [
    ('clip "idle"', [2, 0, 1]), ('clip "jump" { loop = false }', [2, 0, 1])])
def test_what_is_no_gait_is_left_alone(serve, examples, node, velocity):
    walker = Walker(serve, examples, MANNEQUIN, node)
    plain, warped = (walker.walk(name, [velocity] * 80) for name in ("plain", "warped"))
    assert np.abs(plain - warped).max() < 1e-3


def test_at_a_clips_own_velocity_only_its_own_sliding_is_taken_out(serve, examples):
    walker = Walker(serve, examples, MANNEQUIN, 'clip "walk"')
    plain, warped = (walker.walk(name, [[0, 0, 1.4]] * 150) for name in ("plain", "warped"))
    change = np.abs(plain - warped)[90:].max(axis=(0, 2))
    assert change[:KNEE].max() < 0.02


def test_a_lock_adds_nothing_to_a_gait_even_where_a_leg_cannot_reach(serve, examples):
    velocities = [[0, 0, 0]] * 60 + [[0, 0, 2.1]] * 90
    free, locked = (Walker(serve, examples, MANNEQUIN, 'clip "walk"', STRIDE + feet).walk(
        "warped", velocities) for feet in ('anim.feet "feet" {},', LOCK))
    assert np.abs(free - locked).max() < 1e-3


@pytest.mark.parametrize("node, stride", [
    ('clip "idle"', STRIDE), ('clip "walk"', 'anim.stride "stride" { weight = 0 },')])
def test_a_lock_holds_the_feet_that_a_stride_does_not(serve, examples, node, stride):
    alone, both = (Walker(serve, examples, MANNEQUIN, node, parts).walk("warped", [[0, 0, 1]] * 40)
                   for parts in (LOCK, stride + LOCK))
    assert np.abs(alone - both).max() < 1e-3


def test_beside_a_mover_the_actual_velocity_counts_and_not_the_wanted(serve, examples):
    mover = 'anim.mover "body" { velocity = "velocity", acceleration = 1 },'
    walker = Walker(serve, examples, MANNEQUIN, 'clip "walk"', mover + LOCK + STRIDE)
    points = walker.walk("warped", [heading(2, 40)] * 150, moves=False)
    # 2 m in the 2 s that it accelerates for, and 1 m after that.
    assert points[-1, HIPS, ::2] == near(heading(3, 40)[::2], 0.05)
    assert sliding(points, walker.planted(150), skipped=1) < 0.05


def test_nothing_pops_as_the_velocity_jumps_stops_and_reverses(serve, examples):
    walker = Walker(serve, examples, MANNEQUIN, 'clip "walk"')
    wanted = [heading(*each) for each in [(1.4, 0), (0, 0), (2, 60), (1, -60), (1.4, 180), (0, 0),
                                          (1.4, 120), (1.4, -120)] for _ in range(47)]
    points = walker.walk("warped", wanted) - np.cumsum(wanted, axis=0)[:, None] / 60
    # A planted foot takes up the whole of a change in velocity, which is at most 2.7 m/s. A knee
    # that is nearly straight moves further than its foot.
    most = jolt(walker.walk("plain", [[0, 0, 0]] * 70)).max() + 2.7 / 60
    assert jolt(points)[:KNEE].max() < most and jolt(points)[KNEE] < 2 * most


@pytest.mark.parametrize("shape, factor", [
    ('joints = { anim.part "left_leg", anim.part "right_leg" }, length = 1.25', 1.25),
    ('joint = "hips", scale = 0.5', 0.5),
    ('joint = "hips", scale = { 2, 2, 1 }', 1),
    ('joint = "leftUpperArm", length = 2', 1)])
def test_longer_legs_lengthen_root_motion(serve, examples, shape, factor):
    stage = Stage(serve(f"""local anim = require "animd"
      anim.character "tall" {{ model = "mannequin_fighter.glb", root_motion = "apply",
        anim.shape "legs" {{ {shape} }},
        anim.layer "base" {{ anim.state "go" {{ play = anim.clip "lunge" {{ loop = false }} }} }} }}
    """, "--assets", examples))
    stage.call("actor.spawn", character="tall", name="hero")
    stage.step(60)
    assert stage.get()["position"] == near([0, 0, 2 * factor])


def test_a_retargeted_clip_travels_by_the_length_of_the_legs(serve, examples):
    stage = Stage(serve("""local anim = require "animd"
      for _, name in ipairs { "fighter", "lanky" } do
        anim.character(name) { model = "mannequin_" .. name .. ".glb", root_motion = "apply",
          anim.layer "base" { anim.state "go" { play = anim.clip "lunge" {
            from = "mannequin_fighter.glb", retarget = true, loop = false } } } }
      end""", "--assets", examples))
    ratios = []
    for name in "fighter", "lanky":
        stage.call("actor.spawn", character=name, name=name)
        stage.step(60)
        hip, knee, ankle = (stage.pose("model", name)["joints"]["left" + joint]["position"]
                            for joint in ("UpperLeg", "LowerLeg", "Foot"))
        ratios += [stage.get(name)["position"][2] / (math.dist(hip, knee) + math.dist(knee, ankle))]
    assert ratios[0] == pytest.approx(ratios[1], rel=0.01)
    assert stage.get("lanky")["position"][2] > 2.1


def test_a_client_of_recipes_has_the_same_stride(serve, examples, play):  # noqa: F811
    walker = Walker(serve, examples, MANNEQUIN, 'clip "run"', STRIDE + 'anim.feet "feet" {},')
    walker.call("actor.spawn", character="warped", name="hero")
    player = play(walker.daemon.address, rate=20)
    for tick in range(3, 90, 3):
        walker.set(velocity=heading(3 + tick / 30, 60 - tick))
        walker.step(3)
        seen = player.ask("tick", tick)["actors"]["hero"]
        assert error(seen, walker.pose("model")) <= 0.001


@pytest.mark.parametrize("parts, message", [
    (STRIDE + 'anim.stride "again" {},', "a character can have one stride"),
    ('anim.stride "s" { chest = "root" },', "its chest must be a joint below its pelvis"),
    ('anim.stride "s" { pelvis = "head" },', "its pelvis must be a joint above all the legs"),
    ('anim.stride "s" { max_angle = 120 },', "from 0 to 90 degrees")])
def test_mistakes(serve, examples, parts, message):
    walker = Walker(serve, examples, MANNEQUIN, 'clip "walk"')
    walker.daemon.script.write_text(walker.daemon.script.read_text().replace(STRIDE, parts))
    walker.daemon.touch()
    assert message in walker.client.refusal("world.reload").message
