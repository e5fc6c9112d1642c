"""Chains: their shapes, limits, forces and life cycle."""
import itertools

import numpy as np
import pytest

from gltf_builder import Builder, run, turn
from physics_rigs import (G, add_strand, angle_between, bone_lengths, script, sheet_rig,
                          strand_rig, violent)

LEVEL = (0.1, 0, 0)


def chain(settings="", params=""):
    return f'params = {{ {params} }}, anim.chain "p" {{ root = "j0", {settings} }}'


def joints(actor, space="world"):
    return actor.call("actor.pose", space=space)["joints"]


def test_it_starts_at_rest_in_the_animated_pose(puppet):
    actor = puppet(strand_rig(3, LEVEL), chain(), position=[1, 2, 3], rotation=turn([0, 1, 0], 90))
    assert actor.points() == pytest.approx(np.array([[1, 2, 3 - i / 10] for i in range(4)]),
                                           abs=1e-6)


def test_settling_is_the_same_as_having_waited(puppet):
    settled = puppet(strand_rig(3, LEVEL), chain("settle = 0.5"))
    waited = puppet(strand_rig(3, LEVEL), chain())
    waited.step(30)
    assert settled.points()[-1, 1] < -0.03
    assert settled.points() == pytest.approx(waited.points(), abs=1e-6)


def test_a_reset_goes_back_to_the_animated_pose(puppet):
    actor = puppet(strand_rig(3, LEVEL), chain("stiffness = 0"))
    start = actor.points()
    actor.step(30)
    actor.call("actor.reset_physics")
    actor.step()
    assert actor.points() == pytest.approx(start, abs=1e-6)


def test_bones_only_turn_and_gain_no_twist(puppet):
    actor = puppet(strand_rig(4), chain("stiffness = 0, damping = 0.5"))
    actor.record(200, lambda tick: {"position": [np.cos(tick / 9) / 10, 0, np.sin(tick / 9) / 10]})
    local = joints(actor, "local")
    for i in range(1, 5):
        assert local[f"j{i}"]["position"] == pytest.approx([0, -0.1, 0], abs=1e-7)
        assert local[f"j{i - 1}"]["rotation"][1] == pytest.approx(0, abs=1e-6)
    assert abs(local["j0"]["rotation"][3]) < 0.999


def test_a_scaled_and_turned_rig_hangs_straight_down(puppet):
    gltf = strand_rig(3, (1, 0, 0))
    gltf.json["nodes"][0].update(scale=[0.1, 0.2, -0.3], rotation=turn([1, 2, 3], 50))
    actor = puppet(gltf, "scale = 2, " + chain("stiffness = 0"))
    actor.step(400)
    assert angle_between(np.diff(actor.points(), axis=0), np.array([0, -1, 0])).max() < 0.2


def test_a_root_without_a_parent_takes_the_characters_scale(puppet):
    gltf = Builder()
    add_strand(gltf, gltf.node("j0"), "k", [LEVEL])
    actor = puppet(gltf, "scale = 3, " + chain("stiffness = 0, tip = 0.5"))
    actor.step(400)
    assert actor.points()[:, 1] == pytest.approx([0, -0.3, -0.8], abs=1e-3)


def test_a_virtual_tip_turns_the_last_joint(puppet):
    actor = puppet(strand_rig(0, start=LEVEL), chain("stiffness = 0, tip = 0.25"))
    assert actor.points()[1] == pytest.approx([0.35, 0, 0])
    actor.step(400)
    assert actor.points()[1] == pytest.approx([0.1, -0.25, 0], abs=1e-3)
    assert joints(actor)["j0"]["rotation"] == pytest.approx(turn([0, 0, 1], -90), abs=2e-3)
    assert set(joints(actor)) == {"base", "j0"}


def test_each_branch_hangs_by_itself(puppet):
    gltf = strand_rig(1)
    add_strand(gltf, 2, "left", [LEVEL, LEVEL])
    add_strand(gltf, 2, "right", [(-0.2, 0, 0), (0, 0, 0.1)])
    actor = puppet(gltf, chain("stiffness = 0"))
    actor.step(500)
    assert actor.strands()[:, :, 1] == pytest.approx(
        np.array([[0, -0.1, -0.2, -0.3], [0, -0.1, -0.3, -0.4]]), abs=1e-3)


def test_a_pattern_takes_the_topmost_joints_in_natural_order(puppet):
    actor = puppet(sheet_rig(12, 2), 'anim.chain "p" { root = "c*" }')
    assert actor.strands()[:, 0, 0] == pytest.approx(np.arange(12) / 10)
    assert actor.strands().shape == (12, 3, 3)


def test_weight_blends_physics_with_the_animation(puppet):
    actor = puppet(strand_rig(1, LEVEL), chain('stiffness = 0, weight = "w"', "w = 1"))
    actor.step(400)
    for weight, degrees in (0.5, 45), (0, 0), (1, 90):
        actor.set(w=weight)
        actor.step()
        assert angle_between(actor.points()[1], np.array(LEVEL)) == pytest.approx(degrees, abs=0.2)


def test_a_cone_limits_each_bone_against_the_one_above(puppet):
    actor = puppet(strand_rig(3, LEVEL), chain("stiffness = 0, cone = { root = 10, tip = 30 }"))
    actor.step(300)
    bones = np.diff(actor.points(), axis=0)
    assert angle_between(bones, np.array(LEVEL)) == pytest.approx([10, 30, 60], abs=0.2)
    path = np.diff(actor.record(100, violent(4))[:, 0], axis=1)
    assert (angle_between(path[:, 1:], path[:, :-1]) < [20.1, 30.1]).all()


def test_a_hinge_keeps_a_chain_in_its_plane(puppet):
    actor = puppet(strand_rig(3), chain("stiffness = 0, hinge = { 0, 0, 1 }"))
    actor.call("actor.impulse", velocity=[1, 0, 1])
    path = actor.record(30)
    assert np.abs(path[..., 2]).max() < 1e-5 and path[..., 0].max() > 0.05


def test_bending_resists_a_kink_and_not_a_swing(puppet):
    def kink(bending):
        actor = puppet(strand_rig(2), chain(f"stiffness = 0, gravity = 0, bending = {bending}"))
        actor.call("actor.impulse", velocity=[0.6, 0, 0], position=[0, -0.2, 0], radius=0.05)
        actor.step(200)
        assert actor.points()[2, 0] > 0.05
        return angle_between(*np.diff(actor.points(), axis=0))
    assert kink(0) > 45 and kink(1) < 3


def test_a_tether_stops_an_elastic_chain(puppet):
    actor = puppet(strand_rig(4), chain(
        'stiffness = 0, stretch = 1, tether = 1.25, order = { "length", "tether" }'))
    actor.step(200)
    assert actor.points()[-1, 1] == pytest.approx(-0.5, abs=1e-3)


@pytest.mark.parametrize("two_way, pulled", [("true", True), ("false", False)])
def test_only_two_way_coupling_pulls_on_the_parent(puppet, two_way, pulled):
    actor = puppet(strand_rig(2), chain(f"stiffness = 0, two_way = {two_way}"))
    actor.call("actor.impulse", velocity=[1, 0, 0], position=[0, -0.2, 0], radius=0.05)
    path = actor.record(20)[:, 0]
    assert path[:, 2, 0].max() > 0.02
    assert (np.abs(path[:, 1, 0]).max() > 0.005) == pulled


def test_a_tip_is_dragged_to_its_pin_and_let_go(puppet):
    actor = puppet(strand_rig(6), chain('stiffness = 0, pin = "hand", pin_weight = "grip"',
                                        "hand = anim.vec3(5, -0.6, 0), grip = 1"),
                   position=[5, 0, 0])
    actor.record(60, lambda tick: {"params": {"hand": [5 + tick / 200, tick / 100 - 0.6, 0]}})
    assert actor.points()[-1] == pytest.approx([5.3, 0, 0], abs=1e-3)
    actor.set(hand=[5, 0, 9])
    actor.step(200)
    assert actor.points()[-1] == pytest.approx([5, 0, 0.6], abs=0.01)
    actor.set(grip=0)
    actor.step(400)
    assert actor.points()[-1] == pytest.approx([5, -0.6, 0], abs=1e-3)


def test_a_pin_may_be_a_joint_a_function_or_the_animated_place(puppet):
    for pin, expected in [('{ joint = "base", offset = { 0.3, 0, 0.1 } }', [1.3, 0, 0.1]),
                          ("function(a) return a.position + { 0, 0.2, 0.2 } end", [1, 0.2, 0.2]),
                          ("true", [1.6, 0, 0])]:
        actor = puppet(strand_rig(6, LEVEL), chain(f"stiffness = 0, pin = {pin}"),
                       position=[1, 0, 0])
        actor.step(300)
        assert actor.points()[-1] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("link, gap", [("length = 0.2", 0.2), ("length = 0.5", 0.5),
                                       ("length = 0.5, slack = true", 0.3)])
def test_a_link_of_ones_own_joins_two_particles(puppet, link, gap):
    actor = puppet(sheet_rig(2, 3, gap=0.3), f'''anim.chain "p" {{ root = {{ "c0_0", "c1_0" }},
        stiffness = 0, iterations = 8, links = {{ {{ "c0_3", "c1_3", {link} }} }} }}''')
    actor.step(300)
    tips = actor.strands()[:, -1]
    assert np.linalg.norm(tips[0] - tips[1]) == pytest.approx(gap, abs=2e-3)


def test_wind_leans_a_bone_until_drag_balances_weight(puppet):
    actor = puppet(strand_rig(1), chain("stiffness = 0, damping = 2"), "wind = { 3, 0, 0 }")
    actor.step(600)
    assert actor.points()[1, 0] / -actor.points()[1, 1] == pytest.approx(2 * 3 / G, rel=0.015)
    actor.client.call("world.set", wind=[0, 0, 0], gravity=[0, 0, -5])
    actor.step(900)
    assert actor.points()[1] == pytest.approx([0, 0, -0.1], abs=1e-3)


def test_gusts_follow_the_seed_and_not_the_tick_rate(puppet):
    def tips(seed, rate):
        actor = puppet(strand_rig(1), chain("stiffness = 0"),
                       f"wind = {{ 2, 0, 0 }}, gusts = 1, seed = {seed}, tick_rate = {rate}")
        return actor.record(6 * rate)[rate // 30 - 1::rate // 30, 0, 1]
    first = tips(1, 60)
    assert np.ptp(first[60:, 0]) > 0.02
    assert tips(1, 30) == pytest.approx(first, abs=1e-5)
    assert np.abs(tips(2, 60) - first).max() > 0.01


def test_lua_gives_impulses_and_changes_the_weather(puppet):
    actor = puppet(strand_rig(1, (0, -1, 0)), chain("stiffness = 0, damping = 0") + ''',
        on_event = function(actor)
          actor:impulse({ 0.6, 0, 0 }, { part = "p" })
          actor.world.gravity = actor.world.gravity * 0
        end''')
    actor.call("actor.send", name="hit")
    actor.step(60)
    assert np.arcsin(actor.points()[1, 0]) == pytest.approx(0.6, rel=0.002)


def test_water_damps_on_the_very_tick(puppet):
    actor = puppet(strand_rig(1, (0, -1, 0)), chain(
        "stiffness = 0, gravity = 0, damping = function(a) return a.params.wet and 120 or 0 end",
        "wet = false"))
    actor.call("actor.impulse", velocity=[1, 0, 0])
    x = actor.record(3, lambda tick: {"params": {"wet": tick == 3}})[:, 0, 1, 0]
    assert (x[2] - x[1]) / (x[1] - x[0]) == pytest.approx((np.exp(-1) + np.exp(-2)) / 2, rel=0.01)


@pytest.mark.parametrize("inertia", [0, 0.5, 1])
def test_inertia_is_the_part_of_a_move_that_is_felt(puppet, inertia):
    actor = puppet(strand_rig(1, (0, -10, 0)),
                   chain(f"stiffness = 0, gravity = 0, damping = 0, inertia = {inertia}"))
    path = actor.record(10, lambda tick: {"position": [tick / 100, 0, 0]})
    assert path[-1, 0, 1, 0] == pytest.approx(0.1 * (1 - inertia), abs=1e-3)


def test_without_inertia_a_turn_is_not_felt(puppet):
    actor = puppet(strand_rig(2, LEVEL), chain("stiffness = 0, gravity = 0, inertia = 0"))
    actor.record(30, lambda tick: {"rotation": turn([0, 1, 0], 3 * tick)})
    assert actor.points()[-1] == pytest.approx([0, 0, -0.2], abs=1e-4)


@pytest.mark.parametrize("flagged", [True, False])
def test_a_teleport_leaves_the_same_pose_as_a_twin_that_stayed(puppet, flagged):
    actor = puppet(strand_rig(4, LEVEL), '''anim.collider "c" { offset = { 0.1, -0.3, 0.02 },
        radius = 0.1 }, anim.chain "p" { root = "j0", stiffness = 0, colliders = { "c" } }''')
    actor.client.call("actor.spawn", character="rig", name="twin")
    actor.step(10)
    actor.call("actor.set", position=[100, 0, 0], rotation=turn([0, 1, 0], 120), teleport=flagged)
    actor.step(12)
    twin = actor.call("actor.pose", actor="twin", space="local")["joints"]
    assert abs(twin["j0"]["rotation"][3]) < 0.95
    for name, joint in joints(actor, "local").items():
        assert joint["rotation"] == pytest.approx(twin[name]["rotation"], abs=1e-4)


def test_far_from_the_origin_it_swings_the_same(puppet):
    near, far = (puppet(strand_rig(4, LEVEL), chain(), position=[x, 0, 0]) for x in (0, 1e6))
    near.step(30)
    far.step(30)
    assert joints(near, "local") == joints(far, "local")


WAKERS = {
    "a move": lambda actor: actor.call("actor.set", position=[0.01, 0, 0]),
    "a turn": lambda actor: actor.call("actor.set", rotation=turn([0, 0, 1], 5)),
    "an impulse": lambda actor: actor.call("actor.impulse", velocity=[0.3, 0, 0]),
    "a setting": lambda actor: actor.set(hertz=5),
    "a collider": lambda actor: actor.set(at=[0.05, -0.2, 0]),
    "wind": lambda actor: actor.client.call("world.set", wind=[0, 0, 2]),
}


@pytest.mark.parametrize("waker", WAKERS)
def test_a_body_at_rest_sleeps_until_something_changes(puppet, waker):
    actor = puppet(strand_rig(3, (0.03, -0.1, 0)), '''anim.collider "c" { offset = "at",
        radius = 0.05 }, ''' + chain('stiffness = "hertz", colliders = { "c" }',
                                     "hertz = 1, at = anim.vec3(1, 0, 0)"))
    actor.step(400)
    assert actor.asleep()
    path = actor.record(5)
    assert (path == path[0]).all()
    WAKERS[waker](actor)
    actor.step(6)
    assert not actor.asleep()
    assert np.abs(actor.points() - path[0, 0]).max() > 1e-3


def test_a_sleeper_is_not_stirred_by_the_actor_in_the_next_lane(puppet):
    alone, beside = (puppet(strand_rig(3, LEVEL), chain()) for _ in range(2))
    beside.client.call("actor.spawn", character="rig", name="b")
    alone.step(500)
    beside.record(500, lambda tick: {"actor": "b", "position": [np.sin(tick), 0, 0]})
    assert beside.asleep() and (alone.points() == beside.points()).all()


def test_cosmetic_physics_runs_only_while_watched_and_stays_out_of_the_hash(puppet):
    parts = chain("stiffness = 0, cosmetic = true") + ''',
        on_tick = function(actor) actor.vars.y = actor:joint("j2").position.y end'''
    watched, unwatched = (puppet(strand_rig(2, LEVEL), parts) for _ in range(2))
    watched.client.call("subscribe", format="json", rate=0.5)
    for actor in watched, unwatched:
        actor.step(240)
    assert watched.client.take("frame")[-1]["actors"]["a"]["joints"]["j0"]["rotation"] == \
        pytest.approx(turn([0, 0, 1], -90), abs=0.01)
    assert watched.client.call("world.get")["hash"] == unwatched.client.call("world.get")["hash"]
    assert watched.call("actor.get")["vars"] == {"y": 0}
    assert unwatched.points()[-1] == pytest.approx([0.2, 0, 0])
    unwatched.step(30)
    assert unwatched.points()[-1, 1] < -0.1
    unwatched.step(200)
    assert unwatched.points()[-1] == pytest.approx([0.2, 0, 0])


def test_a_value_that_is_not_finite_resets_that_body_alone(puppet):
    gltf = sheet_rig(2, 2)
    for node in 1, 2:
        gltf.channel(node, "scale", [0, 0.5, 0.51, 9], np.outer([1, 1e15, 1, 1], [1, 1, 1]), "STEP")
    actor = puppet(gltf, '''anim.layer "l" { anim.state "s" { play = anim.clip(1) } },
        anim.chain "p" { root = "c0_0" },
        anim.chain "q" { root = "c1_0", stiffness = 0, damping = 0 }''')
    actor.call("actor.impulse", velocity=[0, 0, 0.5])
    events = actor.step(31)
    assert [(e["tick"], e["name"], e["data"]["part"]) for e in events] == \
        [(30, "physics.reset", "p")]
    assert "'p' reached a value that is not finite" in actor.daemon.log
    assert actor.points() == pytest.approx(np.array([[0, 0, 0], [0, -0.1, 0], [0, -0.2, 0]]))
    assert max(abs(actor.step() or actor.points(part="q")[-1, 2]) for _ in range(30)) > 0.03


def test_a_reload_in_mid_swing_goes_on_and_settles_to_the_authored_shape(puppet):
    actor = puppet(strand_rig(3, LEVEL), chain("gravity = 0"))
    rest = actor.points()
    actor.call("actor.impulse", velocity=[0, 2, 0])
    actor.step(5)
    bent = actor.points()
    actor.daemon.script.write_text(script(chain("gravity = 0, stiffness = 3")))
    actor.client.call("world.reload")
    assert bent[-1, 1] > 0.05 and actor.points() == pytest.approx(bent, abs=1e-6)
    actor.step(400)
    assert actor.points() == pytest.approx(rest, abs=2e-4)
    assert bone_lengths(actor.points()) == pytest.approx(0.1)


def test_a_reload_may_add_change_or_remove_any_part_while_it_is_watched(puppet):
    grid = 'anim.cloth "p" { grid = { columns = 1, rows = 3, down = { 0.4, 0, 0 } }, damping = 4, '
    depths = {chain("stiffness = 0"): 0.3, chain("stiffness = 0, cosmetic = true"): 0.3,
              chain("stiffness = 0, tip = 0.2"): 0.5, grid + "bending = 0 }": 0.4,
              grid + "cosmetic = true }": 0.4, "": None}
    actor = puppet(strand_rig(3, LEVEL), "")
    actor.client.call("subscribe", format="packed", rate=2)
    for pair in itertools.combinations(depths, 2):
        for parts in pair:
            actor.daemon.script.write_text(script(parts))
            actor.client.call("world.reload")
            assert actor.step(400) == []
            if parts:
                assert actor.points()[-1] == pytest.approx([0, -depths[parts], 0], abs=1e-3)
            else:
                refusal = actor.client.refusal("actor.points", actor="a", part="p")
                assert "no chain, cloth or hair 'p'" in refusal.message


def test_a_reload_keeps_the_wind_unless_the_script_changed_it(puppet):
    actor = puppet(strand_rig(1), chain(), "wind = { 1, 0, 0 }")
    actor.client.call("world.set", wind=[2, 0, 0])
    actor.daemon.touch()
    actor.client.call("world.reload")
    assert actor.client.call("world.set")["wind"] == [2, 0, 0]
    actor.daemon.script.write_text(script(chain(), "wind = { 3, 0, 0 }"))
    actor.client.call("world.reload")
    assert actor.client.call("world.set")["wind"] == [3, 0, 0]


@pytest.mark.parametrize("parts, message", [
    ('anim.chain "p" { root = "jo" }', "no joint 'jo'; did you mean 'j0'?"),
    ('anim.chain "p" { root = "x*" }', "no joint 'x*'"),
    ('anim.chain "p" { root = "j2" }', "nothing below it to swing; give it a `tip`"),
    ('anim.chain "p" {}', "needs `root`"),
    (chain() + ', anim.chain "q" { root = "j1" }', "joint 'j1' is already in 'p'"),
    (chain("stifness = 1"), "did you mean 'stiffness'?"),
    (chain("damping = -1"), "damping must be 0 or more, not -1"),
    (chain("radius = { root = 1 }"), "needs `tip`"),
    (chain("shear = 1"), "no key 'shear'"),
    (chain('colliders = { "head" }'), "no collider 'head'"),
    (chain('order = { "lenght" }'), "did you mean 'length'?"),
    (chain('links = { { "j1", "base" } }'), "no particle in this part called 'base'"),
    (chain('pin = "w"', "w = 1"), "pin needs a vector"),
    (chain("pin = true, two_way = false"), "needs two_way"),
    (chain("pin_weight = 1"), "needs a `pin`"),
    ('anim.collider "c" { joint = "j0" }', "needs `radius`"),
    ('anim.collider "c" { size = { 1, 1, 1 }, radius = 1 }', "a box has no radius"),
    ('anim.collider "c" { size = { 1, 1, 1 }, to = "j1" }', "`size` makes it a box"),
    ('anim.collider "c" { normal = { 0, 0, 0 } }', "the normal is zero"),
    ('anim.collider "c" { space = "world", joint = "j0", radius = 1 }', "cannot be on a joint"),
    ('anim.cloth "p" { root = "j0", pinned = "top" }', "`pinned` does not go with `root`"),
    ('anim.cloth "p" { grid = { columns = 2 } }', "needs `rows`"),
    ('anim.cloth "p" { grid = { columns = 1e6, rows = 1e6 } }', "at most 4000 points"),
    ('anim.cloth "p" { grid = { columns = 2, rows = 2 }, pinned = "tpo" }', "did you mean 'top'?"),
    ('anim.cloth "p" { grid = { columns = 2, rows = 2 }, pinned = { 5 } }', "no point 5"),
    ('anim.cloth "p" { mesh = "j0" }', "a node without a mesh"),
])
def test_a_mistake_is_named_with_its_line(animd, tmp_path, parts, message):
    strand_rig(2).save(tmp_path / "rig.glb")
    (tmp_path / "bad.lua").write_text(script(parts))
    result = run(animd, "check", tmp_path / "bad.lua")
    assert result.returncode == 1
    assert "bad.lua:2: " in result.stderr and message in result.stderr


def test_a_bad_request_changes_nothing(puppet):
    actor = puppet(strand_rig(2), chain())
    before = actor.client.call("world.get")["hash"]
    for method, params, message in [
            ("actor.points", {"actor": "a", "part": "q"}, "did you mean 'p'?"),
            ("actor.impulse", {"actor": "a", "velocity": [1e9, 0, 0]}, "velocity must be"),
            ("actor.impulse", {"actor": "a", "velocity": [1, 0, 0], "radius": 1}, "go together"),
            ("world.set", {"gravity": [0, 1, 0], "wind": [1e9, 0, 0]}, "wind must be")]:
        assert message in actor.client.refusal(method, **params).message
    assert actor.client.call("world.get")["hash"] == before
