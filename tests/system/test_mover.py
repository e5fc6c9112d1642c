"""A mover on levels whose outcome can be worked out by hand. It walks along +X."""
import math
import random

import numpy as np
import pytest

from busy_world import hash_of
from gltf_builder import run, turn
from mover_tools import (FLOOR, HEIGHT, RADIUS, Walk, box, depths, prism, quad, ramp, stairs, tiles,
                         wall, write_level)
from rigs import Y, near, playing, script

G, MM = 9.81, 1e-3
PARAMS = """params = { velocity = anim.vec3(), on = true, grounded = false, speed = 0, impact = 0,
                       landed = anim.trigger {} },"""
LIFT = box(-1, 1, -0.2, 0, -1, 1)
DOOR = box(-0.05, 0.05, 0, 2.5)


@pytest.fixture
def walk(serve, rig, tmp_path):
    """`riding` is a level on the actor "carrier", which starts at `start`."""
    def begin(triangles=FLOOR, settings="", parts="", at=(0, 0, 0), riding=None, start=(0, 0, 0)):
        levels = "rollback = 0.5,"
        rides = 'actor = "carrier"'
        for name, faces, more in (("ground", triangles, ""), ("riding", riding, rides)):
            if faces:
                write_level(tmp_path / f"{name}.glb", faces)
                levels += f'anim.level "{name}" {{ model = "{name}.glb", {more} }},'
        body = f'{PARAMS} anim.mover "body" {{ velocity = "velocity", {settings} }}, {parts}'
        stage = Walk(serve(script(body, 'anim.character "carrier" {}', levels)))
        if riding:
            stage.call("actor.spawn", character="carrier", name="carrier", position=start)
        stage.change(position=at, teleport=True)
        return stage
    return begin


@pytest.mark.parametrize("level", [FLOOR, None, tiles(lambda x, z: 0, 0.25, 16, gap=0.004) * 2],
                         ids=["floor", "no level", "doubled tiles with gaps"])
def test_it_keeps_its_wanted_speed_on_level_ground(walk, level):
    stage = walk(level, 'grounded = "grounded", speed = "speed"')
    assert stage.get()["grounded"] and stage.get()["params"]["grounded"]
    for tick, got in enumerate(stage.run([3, 9, -2], 60), 1):
        assert got["position"] == near([tick / 20, 0, -tick / 30])
        assert got["grounded"] and got["ground_normal"] == near([0, 1, 0])
        assert got["velocity"] == near([3, 0, -2]) and got["params"]["speed"] == near(13 ** 0.5)


@pytest.mark.parametrize("speed", [1, 30, 3000])
def test_it_slides_along_a_wall_with_no_thickness(walk, speed):
    path = walk(FLOOR + wall((1, -40), (1, 40))).path([speed, 0, 2], 60)
    assert path[-1] == near([1 - RADIUS, 0, 2], MM) and path[:, 0].max() < 1 - RADIUS + MM


@pytest.mark.parametrize("half_angle", [5, 20, 45, 70])
def test_it_rests_in_a_corner_and_walks_out(walk, half_angle):
    side = 8 * math.tan(math.radians(half_angle))
    stage = walk(FLOOR + wall((-2, side), (6, 0)) + wall((-2, -side), (6, 0)))
    path = stage.path([8, 0, 1], 90)
    apex = 6 - RADIUS / math.sin(math.radians(half_angle))
    assert path[-20:] == near(np.tile([apex, 0, 0], (20, 1)), MM)
    assert stage.path([-3, 0, 0], 20)[-1] == near([apex - 1, 0, 0], MM)


@pytest.mark.parametrize("width, passes", [(0.61, True), (0.58, False)])
def test_a_doorway_must_be_as_wide_as_it_is(walk, width, passes):
    jambs = box(1, 1.2, 0, 3, width / 2, 5) + box(1, 1.2, 0, 3, -5, -width / 2)
    path = walk(FLOOR + jambs, at=(0, 0, 0.1)).path([3, 0, 0], 60)
    assert (path[-1, 0] > 2) == passes and depths(jambs, path).max() < MM


BEVELLED = prism([(1, 0), (9, 0), (9, 0.25), (1.08, 0.25), (1, 0.1)])


@pytest.mark.parametrize("speed", [0.5, 8])
@pytest.mark.parametrize("obstacle, settings, height", [
    (box(1, 9, 0, 0.3), "", 0.3),
    (box(1, 9, 0, 0.31), "", None),
    (box(1, 9, 0, 0.5), "step = 0.5", 0.5),
    (box(1, 9, 0, 0.15), "step = 0.1", None),
    (box(1, 9, 0, 0.25) + box(1, 9, 0.25, 0.5), "", None),
    (box(1, 9, 0, 0.2) + box(-2, 9, HEIGHT + 0.01, 2), "", None),
    (BEVELLED, "", 0.25),
    (wall((1, -5), (1, 5), 0.2), "", 0),
], ids=["highest", "too high", "above its radius", "low limit", "two stacked", "no room above",
        "bevelled", "thin"])
def test_it_takes_a_step_that_is_low_enough(walk, obstacle, settings, height, speed):
    got = walk(FLOOR + obstacle, settings).run([speed, 0, speed / 2], round(120 / speed))
    x, y, z = got[-1]["position"]
    assert all(each["grounded"] for each in got) and z == near(1, 0.01)
    assert (x, y) == near((2, height), MM) if height is not None else x < 0.8 and y < 0.011


@pytest.mark.parametrize("speed", [1, 6])
def test_it_holds_to_stairs_both_ways_and_its_body_does_not_pop(walk, speed):
    stage = walk(FLOOR + stairs(0.25, 0.5, 4))
    for direction, end in ((1, [4, 1, 0]), (-1, [0, 0, 0])):
        stage.set(velocity=[direction * speed, 0, 0])
        asks = [("world.step", {}), ("actor.get", {"actor": "hero"}),
                ("actor.pose", {"actor": "hero"})]
        results = stage.client.batch(*asks * (240 // speed))
        assert all(got["grounded"] for got in results[1::3])
        assert results[-2]["position"] == near(end, MM)
        capsule = np.diff([got["position"][1] for got in results[1::3]], 2)
        body = np.diff([pose["joints"]["hips"]["position"][1] for pose in results[2::3]], 2)
        assert abs(body).max() < abs(capsule).max() / 3
    stage.run([0, 0, 0], 60)
    assert stage.position("hips", "world")[1] == 0


@pytest.mark.parametrize("degrees", [10, 30, 45])
def test_it_holds_to_a_slope_and_stands_still_on_it(walk, degrees):
    stage, angle = walk(FLOOR + ramp(degrees)), math.radians(degrees)
    got = stage.run([4, 0, 0], 45)[-1]
    resting = [3, 2 * math.tan(angle) + RADIUS * (1 / math.cos(angle) - 1), 0]
    assert got["position"] == near(resting)
    assert got["ground_normal"] == near([-math.sin(angle), math.cos(angle), 0])
    assert got["velocity"] == near([4, 4 * math.tan(angle), 0])
    assert stage.position("hips", "world") == near(resting, 0.01)
    assert stage.path([0, 0, 0], 30)[-1] == near(resting)
    assert all(each["grounded"] for each in stage.run([-12, 0, 0], 15))


@pytest.mark.parametrize("slope", [ramp(50), tiles(lambda x, z: 1.5 * max(x - 1, 0), 0.1, 25)],
                         ids=["plane", "small triangles"])
def test_a_steep_slope_is_a_wall_that_it_slides_down(walk, slope):
    stage = walk(FLOOR + slope)
    got = stage.run([3, 0, 1], 90)
    assert max(each["position"][1] for each in got) < 0.01 and got[-1]["position"][2] > 1.45
    stage.change(position=[2, 2.5, 0])
    got = stage.run([3, 0, 0], 90)
    assert not got[30]["grounded"] and got[-1]["grounded"] and got[-1]["position"][1] < 0.3


def test_it_stops_under_a_ceiling_that_a_ramp_rises_to(walk):
    level = ramp(20) + box(-5, 9, 2.2, 3)
    stage = walk(FLOOR + level)
    path = stage.path([4, 0, 1], 90)
    assert path[-1, 1:] == near([2.2 - HEIGHT, 1.5], MM) and depths(level, path).max() < MM
    assert stage.path([-4, 0, 0], 60)[-1, 1] == near(0)


@pytest.mark.parametrize("level", [FLOOR, None])
def test_a_jump_is_a_parabola_and_its_landing_is_told(walk, level):
    graph = 'layer "base" { state "air" { to "down" { on = "landed" } }, state "down" {} },'
    stage = walk(level, 'landed = "landed"', graph)
    stage.change(launch=[1, 5, 0])
    for tick, got in enumerate(stage.run([0, 0, 2], 61), 1):
        t = tick / 60
        assert got["position"] == near([t, 5 * t - G * t * t / 2, 2 * t]) and not got["grounded"]
        assert got["velocity"] == near([1, 5 - G * t, 2]) and "ground_normal" not in got
    [landing] = stage.client.step()
    assert landing["name"] == "mover.land" and landing["data"]["speed"] == near(5, 0.2)
    assert stage.ticks_until("down") == 1 and stage.names(30) == []
    assert stage.at()[:2] == near([62 / 60, 0], 0.02)


def test_a_ceiling_ends_a_jump(walk):
    stage = walk(FLOOR + box(-5, 5, 2, 3), 'landed = "impact"')
    stage.change(launch=[0, 20, 0])
    assert stage.path([0, 0, 0], 25)[:, 1].max() == near(2 - HEIGHT, MM)
    assert stage.get()["params"]["impact"] == near((2 * G * 0.3) ** 0.5, 0.2)


@pytest.mark.parametrize("height", [0.4, 2])
def test_it_falls_off_a_ledge_and_does_not_hang_on_its_edge(walk, height):
    stage = walk(FLOOR + box(-5, 1, 0, height), at=(0, height, 0))
    stage.run([1, 0, 0], 75)
    assert stage.path([0, 0, 0], 60)[-1, 1] == near(0)


def test_it_walks_over_a_gap_that_is_narrower_than_it(walk):
    got = walk(box(-5, 1, -1, 0) + box(1.45, 9, -1, 0)).run([1, 0, 0], 120)
    assert all(each["grounded"] for each in got) and got[-1]["position"] == near([2, 0, 0])


@pytest.mark.parametrize("speed", [1, 7])
def test_it_keeps_its_speed_and_the_ground_over_bumps_and_open_stairs(walk, speed):
    bumps = tiles(lambda x, z: 0.03 * math.sin(300 * x + 170 * z * z), 0.15, 10)
    treads = sum((box(1 + 0.3 * i, 1.3 + 0.3 * i, 0.18 * i + 0.15, 0.18 * i + 0.18)
                  for i in range(6)), [])
    stage = walk(bumps + treads, at=(-1, 0, 0))
    for direction, x in ((1, 2.5), (-1, -1)):
        got = stage.run([direction * speed, 0, 0], 210 // speed)
        assert all(each["grounded"] for each in got) and got[-1]["position"][0] == near(x)


def test_it_stands_in_a_crease_and_can_walk_along_it_and_jump_out(walk):
    crease = [*quad((0, 0, -9), (0, 0, 9), (2, 4, 9), (2, 4, -9)),
              *quad((0, 0, -9), (0, 0, 9), (-2, 4, 9), (-2, 4, -9))]
    stage = walk(crease, at=(0.5, 3, 0))
    assert stage.names(120) == ["mover.land"]
    bottom = RADIUS * (5 ** 0.5 - 1)
    got = stage.run([0, 0, 2], 60)
    assert all(each["grounded"] for each in got) and got[-1]["position"] == near([0, bottom, 2], MM)
    stage.change(launch=[0, 5, 0])
    assert stage.path([0, 0, 0], 30)[-1, 1] > bottom + 1


def test_a_fall_from_far_up_does_not_pass_a_sheet(walk):
    stage = walk(tiles(lambda x, z: 0, 5, 1), at=(0, 1e5, 0))
    stage.change(launch=[0, -1e6, 0])
    assert stage.path([0, 0, 0], 10)[-1] == near([0, 0, 0])


@pytest.mark.parametrize("at, end", [((0, -0.2, 0), (0, 0, 0)), ((0, -0.6, 0), (0, 0, 0)),
                                     ((0.9, 0, 0), (0.7, 0, 0)), ((1.5, 0, 0), (0.7, 0, 0))])
def test_it_gets_out_of_the_level(walk, at, end):
    stage = walk(FLOOR + box(1, 4, 0, 4), at=at)
    got = stage.run([0, 0, 0], 40)[-1]
    assert got["position"] == near(end, 0.2 if at[0] > 1 else MM) and got["grounded"]


def test_root_motion_and_moves_go_through_it(walk):
    stage = walk(FLOOR + box(-5, 5, 0, 3, 2, 3) + stairs(0.2, 0.4, 3),
                 parts=playing('clip "walk"', 'root_motion = "apply",'))
    stage.change(move=[4, 0, 0])
    assert stage.at() == near([4, 0.6, 0]) and stage.get()["grounded"]
    assert stage.run([0, 0, 1], 30)[-1]["position"] == near([4, 0.6, 1])
    assert stage.run([0, 0, 0], 90)[-1]["position"] == near([4, 0.6, 2 - RADIUS], MM)
    stage.change(move=[0, 1, 100])
    assert stage.at() == near([4, 1.6, 2 - RADIUS], MM) and not stage.get()["grounded"]


def test_it_speeds_up_and_turns_at_its_rates(walk):
    got = walk(FLOOR, "acceleration = 6, turn_speed = 90").run([3, 0, 0], 70)
    assert [got[tick]["velocity"][0] for tick in (9, 29, 69)] == near([1, 3, 3])
    assert got[29]["rotation"] == near(turn(Y, 45)) and got[-1]["rotation"] == near(turn(Y, 90))


def test_while_it_is_off_the_actor_is_free(walk):
    stage = walk(FLOOR + wall((1, -5), (1, 5)), 'enabled = "on"')
    stage.change(params={"on": False}, move=[2, 1, 0])
    assert stage.path([1, 0, 0], 10)[-1] == near([2, 1, 0])
    stage.set(on=True)
    assert stage.path([0, 0, 0], 60)[-1] == near([2, 0, 0])


def test_its_time_is_the_actors(walk):
    stage = walk()
    stage.change(launch=[0, 5, 0], time_scale=0.25)
    assert stage.path([4, 0, 0], 60)[-1] == near([1, 1.25 - G / 32, 0])
    stage.change(time_scale=0)
    assert stage.path([4, 0, 0], 10)[-1] == near([1, 1.25 - G / 32, 0])


@pytest.mark.parametrize("speed", [2, -2, 40, -40])
def test_it_rides_a_lift_that_turns(walk, speed):
    stage = walk(None, riding=LIFT, at=(0.5, 0, 0))
    for tick in range(1, 31):
        stage.change("carrier", position=[tick / 30, speed * tick / 60, 0],
                     rotation=turn(Y, 3 * tick))
        assert stage.names() == []
    got = stage.get()
    assert got["position"] == near([1, speed / 2, -0.5], MM) and got["grounded"]
    assert got["rotation"] == near(turn(Y, 90)) and got["velocity"] == near([0, 0, 0])


@pytest.mark.parametrize("jump", [{"launch": [0, 4, 0]}, {"move": [0, 2, 0]}])
def test_a_jump_keeps_the_speed_of_its_platform(walk, jump):
    stage = walk(None, riding=LIFT)
    for tick in range(1, 81):
        stage.change("carrier", position=[tick / 10, 0, 0])
        if tick == 5:
            stage.change(**jump)
        stage.step()
        assert stage.at()[0] == near(tick / 10)
    assert stage.get()["grounded"]


def test_a_wall_takes_the_part_of_a_shove_that_goes_into_it(walk):
    stage = walk(FLOOR + wall((1, -50), (1, 50)), "friction = 0")
    stage.change(launch=[30, 0, 2])
    stage.step(5)
    assert stage.run([-3, 0, 0], 1)[0]["velocity"] == near([-3, 0, 2])


@pytest.mark.parametrize("riding, start, axis, ahead", [(LIFT, 0, 1, 0), (DOOR, -1, 0, 0.35)],
                         ids=["lift", "door"])
def test_a_level_on_an_animated_joint_moves_it_in_the_same_tick(walk, riding, start, axis, ahead):
    # The hips rise, and the door's parent is turned so that they go along +X.
    stage = walk(None if axis else FLOOR, 'enabled = "on"',
                 playing('clip "second" { loop = false }'), riding=riding, start=(start, 0, 0))
    stage.call("actor.spawn", character="rig", name="crane", position=[start, 0, 0],
               params={"on": False})
    stage.change("crane", rotation=turn([0, 0, 1], 0 if axis else -90), time_scale=15)
    stage.call("actor.attach", actor="carrier", to="crane", socket="hips", stay=True)
    for _ in range(4):
        stage.step()
        assert stage.at()[axis] == near(max(stage.at("carrier")[axis] + ahead, 0), MM)
    assert stage.at("carrier")[axis] == near(start + 1)


def test_a_late_input_to_the_joint_under_a_lift_reaches_its_rider(walk):
    on_time, late = (walk(None, 'enabled = "on"', playing('clip "second" { loop = false }'),
                          riding=LIFT) for _ in range(2))
    for stage in (on_time, late):
        stage.call("actor.spawn", character="rig", name="crane", params={"on": False})
        stage.call("actor.attach", actor="carrier", to="crane", socket="hips")
        stage.step(10)
    on_time.change("crane", time_scale=2)
    for stage in (on_time, late):
        stage.step(10)
    late.change("crane", time_scale=2, tick=10)
    assert hash_of(late.client) == hash_of(on_time.client) and late.at() == near([0, 0.5, 0])


def test_it_does_not_leave_a_wall_over_the_edge_of_the_level(walk):
    stage = walk(FLOOR + box(48, 50, 0, 4), at=(49.4, 0, 0))
    assert stage.path([0, 0, 0], 30)[-1] == near([48 - RADIUS, 0, 0], 0.3)


def test_it_does_not_meet_a_level_that_it_carries(walk):
    stage = walk(riding=DOOR)
    stage.call("actor.attach", actor="carrier", to="hero", offset=[0.2, 0, 0])
    assert stage.path([3, 0, 0], 20)[-1] == near([1, 0, 0])


@pytest.mark.parametrize("scale", ["1", "{ -1, 1, 1 }"])
@pytest.mark.parametrize("level, at, end", [
    (FLOOR + box(-5, 5, 0, 4), 4, 5 + RADIUS),
    ([triangle[::-1] for triangle in box(-3, 3, 0, 3)], 2.5, 2.5),
    (box(-3, 3, 0, 3), 2.5, 2.5),
], ids=["block", "room", "room wound outward"])
def test_it_leaves_a_wide_block_but_not_a_room(walk, scale, level, at, end):
    stage = walk(level)
    script_text = stage.daemon.script.read_text()
    stage.reload(script_text.replace('"ground.glb",', f'"ground.glb", scale = {scale},'))
    stage.change(position=[at, 0, 0])
    assert stage.path([0, 0, 0], 30)[-1] == near([end, 0, 0], 0.3 if at != end else MM)


@pytest.mark.parametrize("ticks", [4, 120])
def test_a_door_pushes_it_but_not_through_a_wall(walk, ticks):
    stage = walk(FLOOR + wall((3, -5), (3, 5)), riding=DOOR, start=(-1, 0, 0))
    for tick in range(1, ticks + 1):
        door = 6 * tick / ticks - 1
        stage.change("carrier", position=[door, 0, 0])
        stage.step()
        x, y, _ = stage.at()
        assert y == near(0) and x < 3 - RADIUS + MM
        assert door > 2.3 or x == near(max(door + 0.05 + RADIUS, 0), MM)


def spawn(stage, name, position, velocity=(0, 0, 0)):
    stage.call("actor.spawn", character="rig", name=name, position=position,
               params={"velocity": velocity})


@pytest.mark.parametrize("level", [FLOOR, None])
@pytest.mark.parametrize("speed", [3, 200])
def test_solid_movers_stop_each_other(walk, level, speed):
    stage = walk(level, "solid = true")
    spawn(stage, "other", [2, 0, 0])
    assert stage.path([speed, 0, 0], 60)[-1] == near([2 - 2 * RADIUS, 0, 0], MM)
    stage.change(params={"velocity": [0, 0, 0]}, move=[5, 0, 0])
    stage.step()
    assert stage.at() == near([2 - 2 * RADIUS, 0, 0], MM) and stage.at("other") == [2, 0, 0]


def test_a_heap_of_solid_movers_spreads_out_and_one_slides_off_anothers_head(walk):
    stage = walk(FLOOR, "solid = true", at=(0, 3, 0))
    for i in range(12):
        spawn(stage, f"m{i}", [0, 0, 0])
    stage.step(240)
    places = np.array([stage.at(name) for name in ["hero", *(f"m{i}" for i in range(12))]])
    gaps = np.linalg.norm(places[:, None] - places, axis=2) + np.eye(13)
    assert gaps.min() > 2 * RADIUS - MM and places[:, 1] == near(np.zeros(13))


def test_a_late_input_makes_two_meet_and_only_those_are_run_again(walk):
    on_time, late = (walk(FLOOR, "solid = true") for _ in range(2))
    for stage in (on_time, late):
        spawn(stage, "other", [3, 0, 0.1], [-3, 0, 0])
        for i in range(30):
            spawn(stage, f"m{i}", [-20, 0, 3 * i - 45], [1, 0, 0])
        stage.change("other", move=[0, 0, 1])
        stage.step(30)
    on_time.set(velocity=[3, 0, 4])
    on_time.step(25)
    late.step(25)
    late.change(params={"velocity": [3, 0, 4]}, tick=30)
    assert hash_of(late.client) == hash_of(on_time.client) and late.at("other")[2] != near(1.1)
    assert 0 < late.call("world.stats")["resimulated"] < 32 * 25 / 2


def test_late_inputs_among_solid_movers_give_what_timely_ones_do(walk):
    dice = random.Random(1)
    on_time, late = (walk(FLOOR + stairs(0.2, 0.4, 3), "solid = true") for _ in range(2))
    for stage in (on_time, late):
        for i in range(60):
            spawn(stage, f"m{i}", [i % 3 - 1, 0, i // 3] if i < 9 else [-30, 0, 1.5 * i - 45])
        stage.step(10)
    for tick in range(10, 400, 10):
        towards = np.subtract([dice.uniform(-2, 3), 0, dice.uniform(-1, 3)],
                              on_time.at(actor := f"m{dice.randrange(9)}"))
        change = dice.choice([{"params": {"velocity": list(towards * 2)}},
                              {"move": list(towards)}, {"launch": [towards[0], 6, towards[2]]}])
        on_time.change(actor, **change)
        for stage in (on_time, late):
            stage.step(10)
        late.change(actor, tick=tick, **change)
        assert hash_of(late.client) == hash_of(on_time.client), tick
    assert late.call("world.stats")["resimulated"] < 39 * 10 * 61


def test_an_export_and_a_reload_carry_a_jump_from_a_lift(walk):
    first, second = (walk(None, riding=LIFT) for _ in range(2))
    first.change(launch=[0.5, 4, 0])
    first.step(10)
    state = first.call("actor.export", actor="hero")["state"]
    second.call("actor.import", actor="hero", state=state)
    second.reload(second.daemon.script.read_text())
    assert first.path([0, 0, 1], 50) == near(second.path([0, 0, 1], 50), 1e-6)


@pytest.mark.parametrize("level, height", [
    (FLOOR, 0.02), (prism([(0, 0), (2, 0), (2, 4)]) + prism([(-2, 0), (0, 0), (-2, 4)]), 0.39),
], ids=["floor", "crease"])
def test_reloads_neither_lose_nor_repeat_a_landing(walk, level, height):
    stage, names = walk(level, at=(0, height, 0)), []
    for _ in range(8):
        stage.reload(stage.daemon.script.read_text())
        names += stage.names()
    assert names.count("mover.land") == 1


def test_a_warp_ends_at_where_another_mover_has_got_to_in_that_tick(walk):
    lunge = """root_motion = "apply", layer "base" { state "idle" {}, state "lunge" {
      play = clip "walk" { loop = false, warps = {
        { from = 0, to = 0.5, target = { actor = "other" }, stop_short = 1 } } } } },"""
    stage = walk(FLOOR, "solid = true", lunge)
    spawn(stage, "other", [0, 0, 2], [0, 0, 3])
    stage.go("lunge", fade=0)
    stage.step(30)
    assert stage.at("other") == near([0, 0, 3.5]) and stage.at() == near([0, 0, 2.5], MM)


@pytest.mark.parametrize("settings, message", [
    ("radius = 1, height = 1.5", "its height, 1.5, must be at least twice its radius"),
    ("step = 2", "its step, 2, must be at most its height less its radius"),
    ("max_slope = 90", "from 0 to 85 degrees"),
    ('grounded = "speed"', "must be a boolean; 'speed' is not"),
    ('velocity = "speed"', "velocity needs a vector"),
])
def test_mistakes_are_explained(animd, rig, tmp_path, settings, message):
    (tmp_path / "bad.lua").write_text(script(f'{PARAMS} anim.mover "body" {{ {settings} }},'))
    assert message in run(animd, "check", tmp_path / "bad.lua").stderr


def test_an_actor_without_a_mover_cannot_be_launched(play):
    refusal = play("").client.refusal("actor.set", actor="hero", launch=[0, 1, 0])
    assert "character 'rig' has no mover" in refusal.message


def test_a_model_that_faces_back_turns_its_front_to_the_velocity(serve, assets):
    client = serve("""local anim = require "animd"
      anim.character "vrm" { model = "vrm/Godette_vrm_v4.vrm",
                             anim.mover "body" { velocity = { 1, 0, 0 }, turn_speed = 720 } }""",
                   "--assets", assets).connect()
    client.call("actor.spawn", character="vrm", name="hero")
    client.step(30)
    assert client.call("actor.get", actor="hero")["rotation"] == pytest.approx(
        [0, -0.5 ** 0.5, 0, 0.5 ** 0.5], abs=1e-4)
