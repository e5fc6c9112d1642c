"""Root motion that is scaled, evened out between directions, and warped to a target."""
import math
import random

import pytest

from gltf_builder import turn
from mover_tools import FLOOR, box, write_level
from rigs import CLIPS, Stage, Y, build_rig, degrees_between, near, playing, script

APPLY = 'root_motion = "apply",'
GOALS = "params = { goal = anim.vec3(), second = anim.vec3(), amount = 1 },"


def path(*keys):
    return [("root", "translation", [key[0] for key in keys], [key[1:] for key in keys])]


TRAVELS = {
    "ahead": path((0, 0, 0, 0), (0.5, 0, 0, 1)),
    "back": path((0, 0, 0, 0), (0.5, 0, 0, -3)),
    "left": path((0, 0, 0, 0), (0.5, 2, 0, 0)),
    "left_late": path((0, 0, 0, 0), (0.6, 0.2, 0, 0), (1, 2, 0, 0)),
    "diagonal": path((0, 0, 0, 0), (0.5, 2, 0, 1)),
    "lunge": path((0, 0, 0, 0), (0.2, 0, 0, 0), (0.5, 0, 0, 1.5), (1, 0, 0, 1.75)),
    "climb": path((0, 0, 0, 0), (0.5, 0, 1, 0), (1, 0, 1, 1)),
    "reach": [*path((0, 0, 0, 0), (1, 0, 0, 1)),
              ("arm", "translation", [0, 1], [[0, 1, 0], [0.5, 1, 1]])],
}


@pytest.fixture
def play(serve, tmp_path):
    build_rig(CLIPS | TRAVELS).save(tmp_path / "rig.glb")
    return lambda *parts, **named: Stage(serve(script(*parts, **named)))


def once(name, settings=""):
    return f'clip "{name}" {{ loop = false, {settings} }}'


def warped(name, warp, clip="", character=APPLY):
    return playing(once(name, f"{clip} warps = {{ {{ {warp} }} }}"), character + GOALS)


def places(stage, ticks):
    replies = stage.client.batch(*[("world.step", {}), ("actor.get", {"actor": "hero"})] * ticks)
    assert not [event for reply in replies[::2] for event in reply["events"]
                if event["name"] == "script.error"]
    return [reply["position"] for reply in replies[1::2]]


def steps(points):
    return [math.dist(a, b) for a, b in zip(points, points[1:])]


def bearing(position):
    return math.degrees(math.atan2(position[0], position[2]))


@pytest.mark.parametrize("scale", ["0.5", '"amount"', "function(a) return a.params.amount end"])
def test_a_scale_multiplies_travel_and_not_yaw(play, scale):
    stage = play(playing(once("corner", f"root_motion_scale = {scale}"), APPLY + GOALS))
    stage.set(amount=0.5)
    stage.step(60)
    assert stage.get()["root_motion"] == {"position": near([0, 0, 0.5]), "yaw": near(90, 1e-3)}


@pytest.mark.parametrize("clip, character, height", [
    ("root_motion_y = true", "", 0.75), ("", "root_motion_y = true,", 0.75),
    ("root_motion_y = true, make_loop = true", "", 0.75),
    ("root_motion_y = false", "root_motion_y = true,", 0)])
def test_rise_is_root_motion_if_asked_for(play, clip, character, height):
    stage = play(playing(f'clip "walk" {{ {clip} }}', APPLY + character))
    stage.step(90)
    assert stage.get()["position"] == near([0, height, 1.5])
    assert stage.get()["root_motion"]["position"] == near([0, height, 1.5])
    assert stage.position("root") == near([0, 0 if height else 0.25, 0])


def test_lua_reads_the_travel_that_is_left_from_on_enter_on(play):
    stage = play(APPLY + f"""
      on_tick = function(actor) actor.vars.now = actor:remaining_travel().position.z end,
      layer "base" {{ state "idle" {{ play = clip "x0" }}, state "go" {{
        play = anim.blend {{ {{ 1, {once("lunge", "root_motion_scale = 2")} }},
                             {{ 1, {once("walk")} }} }},
        on_enter = function(actor) actor.vars.all = actor:remaining_travel "base".position.z end,
      }} }},""")
    stage.go("go", fade=0)
    stage.step(31)
    assert stage.get()["vars"] == {"all": near((3.5 + 1) / 2), "now": near((0.5 + 0.5) / 2)}


def sine(degrees):
    return math.sin(math.radians(degrees))


AHEAD, BACK, LEFT, LATE = (once(name) for name in ("ahead", "back", "left", "left_late"))


@pytest.mark.parametrize("node, degrees", [
    (f"anim.blend {{ {{ 1, {AHEAD} }}, {{ 1, {LEFT} }} }}", 45),
    (f"anim.blend {{ sync = false, {{ 1, {AHEAD} }}, {{ 1, {LATE} }} }}", 45),
    *[(f"anim.blend1d {{ by = {by}, {{ 0, {AHEAD} }}, {{ 90, {LATE} }}, {{ 180, {BACK} }} }}", by)
      for by in (20, 45, 150)],
    *[(f"""anim.blend2d {{ by = {{ {-reach * sine(by)}, {reach * sine(90 - by)} }},
           {{ 0, 0, {once("x0")} }}, {{ 0, 1, {AHEAD} }}, {{ -1, 0, {LATE} }},
           {{ 0, -1, {BACK} }} }}""", by)
      for by, reach in [(5, 1), (30, 1), (45, 1), (30, 0.5), (120, 1)]],
])
def test_a_blend_of_directions_goes_the_way_that_it_is_asked(play, node, degrees):
    stage = play(playing(node, APPLY))
    stage.step(61)
    assert bearing(stage.get()["position"]) == near(degrees, 0.01)


@pytest.mark.parametrize("node, velocity", [
    ("""anim.blend2d { by = { 1, 0.5 }, { 0, 0, clip "half" }, { 0, 2, clip "ahead" },
        { 4, 0, clip "left" } }""", [1, 0, 0.5]),
    ('anim.blend1d { by = 1, { 0, clip "ahead" }, { 4, clip "diagonal" } }', [1, 0, 2]),
    ('anim.blend1d { by = 0, { -6, clip "back" }, { 2, clip "ahead" } }', [0, 0, 0]),
])
def test_a_blend_of_velocities_goes_at_the_velocity_asked_for(play, node, velocity):
    stage = play(playing(node, APPLY))
    stage.step(60)
    assert stage.get()["position"] == near(velocity)


def test_the_knights_dodges_blend_to_45_degrees(serve, assets):
    stage = Stage(serve(f"""local anim = require "animd"
      local clip = anim.clip
      anim.character "knight" {{ model = "characters/Knight.glb", root_motion = "apply",
        anim.layer "base" {{ anim.state "dodge" {{ play = anim.blend2d {{ by = {{ 1, 1 }},
          {{ 0, 1, {once("Dodge_Forward")} }}, {{ 0, -1, {once("Dodge_Backward")} }},
          {{ 1, 0, {once("Dodge_Left")} }}, {{ -1, 0, {once("Dodge_Right")} }} }} }} }} }}
    """, "--assets", assets))
    stage.call("actor.spawn", character="knight", name="hero")
    stage.step(30)
    assert bearing(stage.get()["position"]) == near(45, 0.1)


@pytest.mark.parametrize("seed", range(12))
def test_a_warp_arrives_at_any_rate_and_speed_while_it_fades_in(play, seed):
    rng = random.Random(seed)
    rate, speed = rng.choice([10, 24, 60, 144]), rng.uniform(0.4, 3)
    name, mode = rng.choice(["lunge", "x0", "corner"]), rng.choice(["apply", "report"])
    start = 0.13 if mode == "apply" else 0
    stage = play(f'root_motion = "{mode}",' + GOALS + f"""layer "base" {{
      state "run" {{ play = clip "run" }},
      state "go" {{ speed = {speed}, play = {once(name, f'''warps = {{
        {{ from = {start}, to = 1, target = "goal", face = "second" }} }}''')} }} }},""",
                 world=f"tick_rate = {rate},")
    start, yaw = [rng.uniform(-50, 50), 2, rng.uniform(-50, 50)], rng.uniform(-180, 180)
    if mode == "report":
        start, yaw = [0, 0, 0], 0
    goal = [start[0] + rng.uniform(-4, 4), start[1], start[2] + rng.uniform(-4, 4)]
    facing = rng.uniform(-180, 180)
    stage.call("actor.set", actor="hero", position=start, rotation=turn(Y, yaw))
    stage.set(goal=goal, second=[sine(facing), 0, sine(90 - facing)])
    stage.go("go", fade=rng.uniform(0, 1) / speed if mode == "apply" else 0)
    stage.step(math.ceil(rate / speed))
    actor = stage.get()
    end = actor if mode == "apply" else actor["root_motion"]
    assert end["position"] == near(goal, 1e-3)
    assert degrees_between(end.get("rotation") or turn(Y, end["yaw"]), turn(Y, facing)) < 0.05


@pytest.mark.parametrize("rate", [7, 60])
def test_what_follows_a_window_goes_on_from_its_target(play, rate):
    stage = play(warped("lunge", 'from = 0.2, to = 0.5, target = { 3, 0, 0 }, face = true'),
                 world=f"tick_rate = {rate},")
    stage.step(rate)
    assert stage.get()["position"] == near([3.25, 0, 0], 1e-3)
    assert degrees_between(stage.get()["rotation"], turn(Y, 90)) < 0.05


def test_the_actor_stands_while_its_clip_does_and_then_goes_straight(play):
    points = places(play(warped("lunge", "to = 0.5, target = { 3, 9, 3 }, face = true")), 30)
    assert points == [near([x, 0, x]) for x in [max(tick - 12, 0) / 6 for tick in range(1, 31)]]


@pytest.mark.parametrize("warp, end, yaw", [
    ("target = { 0, 0, 9 }, max_distance = 4", [0, 0, 4], 0),
    ("target = { 2, 0, 0 }, max_angle = 30, face = true", [1, 0, 2 * sine(60)], 30),
    ("target = { 3, 0, 4 }, stop_short = 1, face = true", [2.4, 0, 3.2], bearing([3, 0, 4])),
    ("target = { 0, 0, 0 }, face = true", [0, 0, 0], 0),
    ("target = { 2, 0, 1 }, weight = 0.5", [1, 0, 1], 0),
    ("target = { 2, 0, 1 }, weight = 0", [0, 0, 1], 0),
    ('target = { actor = "nobody" }', [0, 0, 1], 0),
])
def test_limits(play, warp, end, yaw):
    stage = play(warped("walk", warp))
    stage.step(60)
    assert stage.get()["position"] == near(end)
    assert degrees_between(stage.get()["rotation"], turn(Y, yaw)) < 0.05


def test_a_point_in_model_space_is_fixed_as_the_window_opens(play):
    stage = play(warped("walk", 'from = 0.5, target = { 1, 0, 0 }, space = "model"'))
    stage.call("actor.set", actor="hero", position=[5, 0, 0], rotation=turn(Y, 90))
    stage.step(60)
    assert stage.get()["position"] == near([5.5, 0, -1])


@pytest.mark.parametrize("fade, curve", [(0, "linear"), (2, "linear"), (0.9, "inertial")])
def test_a_joint_arrives_in_place_of_the_root(play, fade, curve):
    warp = 'warps = { { to = 0.75, target = { 3, 2, 1 }, joint = "arm", face = true } }'
    stage = play(APPLY + f"""anim.shape "big" {{ joint = "spine", scale = 1.5 }},
      layer "base" {{ state "idle" {{ play = clip "x1" }},
        state "go" {{ play = {once("reach", "root_motion_y = true, " + warp)} }} }},""")
    stage.go("go", fade=fade, curve=curve)
    stage.step(45)
    assert stage.position("arm", "world") == near([3, 2, 1], 1e-3)


@pytest.mark.parametrize("rate", [1, 7, 60])
def test_a_clip_has_several_and_they_warp_height(play, rate):
    stage = play(playing(once("climb", """root_motion_y = true, warps = {
      { to = 0.5, target = { 0, 2, 1 } }, { from = 0.5, target = { 1, 0.5, 3 } } }"""), APPLY),
                 world=f"tick_rate = {rate},")
    points = places(stage, rate)
    assert points[-1] == near([1, 0.5, 3])
    assert rate < 60 or points[29] == near([0, 2, 1])


def test_a_loop_warps_in_each_cycle(play):
    stage = play(playing("""clip "walk" { warps = {
      { from = 0.5, target = { 1, 0, 0 }, space = "model" } } }""", APPLY))
    stage.step(180)
    assert stage.get()["position"] == near([3, 0, 1.5], 1e-3)


def test_a_target_that_jumps_is_reached_at_an_even_pace(play):
    stage = play(warped("walk", 'target = "goal"'))
    stage.set(goal=[0, 0, 2])
    points = places(stage, 30)
    stage.set(goal=[3, 0, 5])
    points += places(stage, 30)
    assert steps(points) == near([1 / 30] * 29 + [5 / 30] * 30)
    assert points[-1] == near([3, 0, 5])


def test_a_jump_in_the_last_moment_is_missed(play):
    stage = play(warped("walk", 'target = "goal"'))
    stage.set(goal=[0, 0, 1])
    points = places(stage, 58)
    stage.set(goal=[20, 0, 1])
    assert max(steps(points + places(stage, 5))) < 11 / 60


@pytest.mark.parametrize("foe_first", [True, False])
@pytest.mark.parametrize("target, offset", [
    ('{ actor = "foe" }', [0, 0, 0]),
    ('{ actor = function() return "foe" end, joint = "arm", offset = { 1, 0, 0 } }', [1.5, 0, 1]),
    ('function(actor) return actor.world:actor "foe".position end', [0, 0, 0])])
def test_a_moving_foe_is_met_whichever_was_spawned_first(play, foe_first, target, offset):
    stage = play(APPLY + f"""layer "base" {{
      state "flee" {{ play = {once("reach", "root_motion_scale = 5")} }},
      state "go" {{ play = {once("walk", f"warps = {{ {{ target = {target} }} }}")} }} }},""")
    stage.call("actor.despawn", actor="hero")
    for name in ["foe", "hero"] if foe_first else ["hero", "foe"]:
        stage.call("actor.spawn", character="rig", name=name, position=[3 * (name == "foe"), 0, 0])
    stage.go("go", fade=0)
    points = places(stage, 60)
    assert points[-1] == near([3 + offset[0], 0, 5 + offset[2]], 1e-3)
    assert max(steps(points)) < 1.1 * math.hypot(*points[-1]) / 60


def test_a_target_whose_function_fails_is_where_it_last_was(play):
    stage = play(warped("walk", 'target = function(a) return a.world:actor "foe".position end'))
    stage.call("actor.spawn", character="rig", name="foe", position=[1, 0, 3])
    stage.call("actor.set", actor="foe", time_scale=0)
    stage.step(30)
    stage.call("actor.despawn", actor="foe")
    assert stage.errors(30)
    assert stage.get()["position"] == near([1, 0, 3])


@pytest.mark.parametrize("pause, resume", [({"time_scale": 0}, {"time_scale": 1}),
                                           ({"params": {"amount": 0}}, {"params": {"amount": 1}})])
def test_a_warp_goes_on_from_where_it_was_paused(play, pause, resume):
    stage = play(APPLY + GOALS + f"""layer "base" {{ state "go" {{ speed = "amount", play =
      {once("walk", 'warps = { { target = { 2, 0, 3 }, space = "model" } }')} }} }},""")
    for change in resume, pause, resume:
        stage.call("actor.set", actor="hero", **change)
        stage.step(30)
    assert stage.get()["position"] == near([2, 0, 3])


def test_an_interrupted_warp_fades_with_its_state(play):
    stage = play(APPLY + f"""layer "base" {{ state "still" {{ play = clip "x0" }},
      state "go" {{ play = {once("walk", "warps = { { target = { 0, 0, 6 } } }")} }} }},""")
    stage.go("go", fade=0)
    points = places(stage, 30)[-1:]
    stage.go("still", fade=10 / 60)
    assert steps(points + places(stage, 12)) == near([max(9 - i, 0) / 100 for i in range(12)])


def test_explain_tells_of_the_open_window(play):
    stage = play(warped("walk", "from = 0.25, target = { 4, 0, 0 }, stop_short = 1"))
    stage.step(10)
    assert "warp" not in stage.explain()
    stage.step(20)
    ratio = 1 - 1 / math.hypot(4, 0.25)
    assert stage.explain()["warp"] == {
        "layer": "base", "state": "only", "clip": "walk", "index": 1, "active": True,
        "seconds_left": near(0.5), "target": near([4, 0, 0]), "rotation": near([0, 0, 0, 1]),
        "position": near([4 * ratio, 0, 0.25 - 0.25 * ratio])}


def test_a_warp_goes_on_after_a_reload_and_a_late_input_redirects_it(play):
    body = warped("lunge", 'target = "goal", max_distance = 5')
    straight, late = play(body), play(body)
    for stage in straight, late:
        stage.set(goal=[2, 0, 2])
        stage.step(20)
    straight.set(goal=[0, 0, 9])
    straight.step(5), late.step(5)
    late.call("actor.set", actor="hero", params={"goal": [0, 0, 9]}, tick=20)
    assert late.call("world.get")["hash"] == straight.call("world.get")["hash"]
    late.reload(script(body) + "-- changed")
    points = places(late, 35)
    assert points == places(straight, 35)
    assert points[-1] == near([0, 0, 5])


@pytest.mark.parametrize("body, message", [
    (warped("walk", 'target = "goal"', character=""), "give the character root_motion"),
    (warped("walk", "from = 0.1"), "target"),
    (warped("walk", 'to = 2, target = "goal"'), "a time within the clip's 1 s"),
    (warped("walk", 'from = 0.5, to = 0.5, target = "goal"'), "must end after it starts"),
    (warped("walk", 'target = "goal" }, { from = 0.5, target = "goal"'), "starts before warp 1"),
    (warped("walk", 'target = { joint = "arm" }'), "on another `actor`"),
    (warped("walk", 'target = "goal", joint = "arn"'), "did you mean 'arm'"),
    (warped("walk", 'target = "goal"', clip="speed = -1,"), "must play forwards"),
    (playing('clip "walk" { warps = { target = { 0, 0, 1 } } }', APPLY), "warps is a list"),
    (playing('clip "walk" { warps = { 3 } }', APPLY), "expected a table"),
    (playing('clip "walk" { root_motion_scale = 2 }'), "needs the character's root_motion"),
])
def test_mistakes(play, body, message):
    stage = play(playing('clip "walk"'))
    stage.daemon.script.write_text(script(body))
    stage.daemon.touch()
    assert message in stage.client.refusal("world.reload").message


MOVING = """local anim = require "animd"
local clip, state = anim.clip, anim.state
anim.character "athlete" {
  model = "mannequin_fighter.glb", root_motion = "apply",
  params = { velocity = anim.vec3(), top = anim.vec3(), beyond = anim.vec3() },
  anim.mover "body" { velocity = "velocity" },
  anim.stride "stride" {},
  anim.layer "base" {
    state "walk" { play = clip "walk" },
    state "vault" { play = clip "vault" { loop = false, root_motion_y = true, warps = {
      { from = 0.1, to = 0.5, target = "top", face = true },
      { from = 0.5, to = 0.9, target = "beyond" } } } },
    state "lunge" { play = clip "lunge" { loop = false, warps = {
      { from = 0.1, to = 0.4, target = { actor = "foe" }, stop_short = 1, face = true } } } },
  },
}
anim.world { anim.level "ground" { model = "level.glb" },
  on_start = function(world)
    world:spawn("athlete", { name = "hero", rotation = anim.turn(80) })
    world:spawn("athlete", { name = "foe", position = { -3, 0, 0 } })
  end }
"""


@pytest.fixture
def course(serve, examples, tmp_path):
    def start(height=1):
        write_level(tmp_path / "level.glb", FLOOR + box(1, 1.3, 0, height))
        return Stage(serve(MOVING, "--assets", examples))
    return start


@pytest.mark.parametrize("height", [0.6, 1, 1.5])
def test_a_vault_carries_a_mover_over_a_wall(course, height):
    stage = course(height)
    stage.set(velocity=[1.4, 0, 0], top=[1.15, height, 0], beyond=[2.2, 0, 0])
    stage.step(5)
    stage.go("vault", fade=0.1)
    points = places(stage, 54)
    assert points[29] == near([1.15, height, 0], 0.01)
    assert points[53] == near([2.2, 0, 0], 0.01)
    assert max(steps(points)) < 0.2 * max(height, 1)


def test_a_lunge_meets_a_foe_whose_mover_runs(course):
    stage = course()
    stage.set("foe", velocity=[0, 0, 4])
    stage.set(velocity=[0, 0, -2])
    stage.step(20)
    stage.go("lunge", fade=0.2)
    stage.step(24)
    hero, foe = stage.get(), stage.get("foe")["position"]
    offset = [b - a for a, b in zip(hero["position"], foe)]
    assert math.hypot(*offset) == near(1, 0.01)
    assert degrees_between(hero["rotation"], turn(Y, bearing(offset))) < 1


@pytest.mark.parametrize("state", ["walk", "vault"])
def test_an_imported_actor_goes_on_in_its_warp_and_stride(course, state):
    first, second = course(), course()
    first.set(velocity=[0, 0, 1.8], top=[1.15, 1, 0], beyond=[2.2, 0, 0])
    first.go(state)
    first.step(17)
    second.call("actor.import", actor="hero",
                state=first.call("actor.export", actor="hero")["state"])
    assert places(first, 25) == places(second, 25)
    assert first.pose()["joints"] == second.pose()["joints"]
