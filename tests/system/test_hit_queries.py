"""Hitboxes, and rays, sweeps and overlaps against them."""
import math
import random

import pytest

from gltf_builder import turn
from hit_tools import (X, Y, Z, build_figure, down_through, first_contact, found, hand_at, plus,
                       rotate, to_box, to_segment, unit)
from rigs import Stage, near, playing, script

SHAPES = """
anim.hitbox "fist" { joint = "hand", radius = 0.1, tags = { "flesh", "limb" } },
anim.hitbox "arm" { joint = "arm", to = "hand", radius = 0.05, tags = "limb" },
anim.hitbox "trunk" { joint = "hips", offset = { 0, 0.1, 0 }, size = { 0.4, 0.6, 0.2 } },
"""
FIST = 'anim.hitbox "fist" { joint = "hand", radius = 0.1, %s },'


@pytest.fixture
def play(serve, tmp_path):
    build_figure().save(tmp_path / "rig.glb")
    return lambda *parts, **named: Stage(serve(script(*parts, **named)))


def ray(stage, origin, direction, **more):
    return stage.call("world.raycast", origin=origin, direction=direction, **more)["hits"]


def test_a_ray_gives_each_shapes_surface_nearest_first(play):
    stage = play(SHAPES)
    assert ray(stage, [3, 1.5, 0], [-7, 0, 0]) == [
        {"actor": "hero", "hitbox": "fist", "distance": near(1.9), "position": near([1.1, 1.5, 0]),
         "normal": near(X), "tags": ["flesh", "limb"]},
        {"actor": "hero", "hitbox": "arm", "distance": near(1.95), "position": near([1.05, 1.5, 0]),
         "normal": near(X), "tags": ["limb"]}]
    [box] = ray(stage, [0.19, 1.39, -4], Z)
    assert (box["distance"], box["normal"], box["tags"]) == (near(3.9), near([0, 0, -1]), [])
    assert ray(stage, [0.21, 1.39, -4], Z) == ray(stage, [0, 1, -4], Z, distance=3.89) == []
    assert ray(stage, [0, 1, 4], Z) == []


def test_a_ray_that_starts_inside_hits_at_once(play):
    [hit] = ray(play(SHAPES), [0.1, 1, 0], Z)
    assert (hit["distance"], hit["position"], hit["normal"]) == (0, near([0.1, 1, 0]), [0, 0, -1])


def test_a_sweep_rounds_the_edge_of_a_box(play):
    [hit] = play(SHAPES).call("world.sweep", origin=[0.5, 1, -4], direction=Z, radius=0.5,
                              tags=[], distance=3.6)["hits"]
    assert (hit["hitbox"], hit["distance"]) == ("trunk", near(4 - 0.1 - 0.4))
    assert (hit["position"], hit["normal"]) == (near([0.2, 1, -0.1]), near([0.6, 0, -0.8]))


def test_overlaps_of_each_shape_come_nearest_first(play):
    stage = play(SHAPES)

    def touched(**shape):
        return [(hit["hitbox"], hit["distance"])
                for hit in stage.call("world.overlap", **shape)["hits"]]
    assert touched(position=[2, 1.5, 0], radius=0.89) == []
    assert touched(position=[2, 1.5, 0], radius=0.96) == [("fist", near(0.9)), ("arm", near(0.95))]
    assert touched(position=[0, 1, 0], radius=0) == [("trunk", 0)]
    assert touched(position=[0.5, 1.7, -3], to=[0.5, 1.7, 3], radius=0.14) == []
    assert [name for name, _ in touched(position=[0.5, 1.7, -3], to=[0.5, 1.7, 3], radius=0.16)] \
        == ["arm"]
    # Turned by 45 degrees, a cube of 1 m reaches 0.707 m along X.
    cube = {"position": [0.9, 0.5, 0], "size": [1, 1, 1]}
    assert touched(**cube) == []
    assert [name for name, _ in touched(**cube, rotation=turn(Y, 45))] == ["trunk"]


def test_tags_and_ignore_narrow_a_query(play):
    stage = play(SHAPES)
    stage.call("actor.spawn", character="rig", name="other", position=[-2, 0, 0])
    shot = {"origin": [3, 1.5, 0], "direction": [-1, 0, 0]}
    assert found(stage.call("world.raycast", **shot, tags=["flesh"])) == [
        ("hero", "fist"), ("other", "fist")]
    assert found(stage.call("world.raycast", **shot, tags=["flesh", "limb"])) == [
        ("hero", "fist"), ("hero", "arm"), ("other", "fist"), ("other", "arm")]
    assert stage.client.refusal("world.raycast", **shot, tags=["flesh", "lmib"]).message == (
        "no tag 'lmib'; did you mean 'limb'?")
    assert found(stage.call("world.raycast", **shot, ignore=["hero", "gone"])) == [
        ("other", "fist"), ("other", "arm")]


def test_the_present_has_moves_spawns_and_despawns_since_the_tick(play):
    stage = play(SHAPES)
    stage.step()
    stage.call("actor.set", actor="hero", position=[1000, 0, 0], rotation=turn(Y, 90))
    assert ray(stage, **down_through([1, 1.5, 0])) == []
    assert ray(stage, **down_through([1000, 1.5, -1]))[0]["position"] == near([1000, 1.6, -1])
    stage.call("actor.despawn", actor="hero")
    assert ray(stage, **down_through([1000, 1.5, -1])) == []


def test_a_ray_from_far_away_keeps_its_precision(play):
    [hit] = ray(play(FIST % ""), [1.06, 1.5, -1e7], Z)
    assert hit["position"] == near([1.06, 1.5, -0.08], 1e-6)


def test_a_plane_is_all_that_lies_behind_it(play):
    [hit] = ray(play('anim.hitbox "floor" { normal = { 0, 1, 0 } },'), [500, 3, 0], [4, -3, 0])
    assert (hit["distance"], hit["position"], hit["normal"]) == (near(5), near([504, 0, 0]), Y)


def test_sizes_are_metres_at_rest_and_grow_with_the_joint(play):
    stage = play(playing('clip "swell"', "scale = 2," + FIST % ""))
    assert ray(stage, **down_through([2, 3, 0]))[0]["position"] == near([2, 3.1, 0])
    stage.step(30)
    assert ray(stage, **down_through([4, 3, 0]))[0]["position"] == near([4, 3.2, 0])


def test_a_live_size_is_kept_in_history(play):
    stage = play("""params = { girth = 0.1 },
        anim.hitbox "ball" { radius = "girth",
                             offset = function(actor) return { actor.params.girth, 0, 0 } end },""")
    stage.set(girth=20)
    stage.step()
    tops = [ray(stage, [100, 0, 0], [-1, 0, 0], time=time)[0]["position"][0]
            for time in (0, 0.5 / 60, 1 / 60)]
    assert tops == near([0.2, 20.1, 40])


def test_each_component_of_an_offset_can_be_live(play):
    stage = play("""params = { x = 1 },
        anim.hitbox "ball" { radius = 0.5, offset = { "x", function() return 2 end, 3 } },""")
    stage.set(x=4)
    stage.step()
    assert ray(stage, [100, 2, 3], [-1, 0, 0])[0]["position"] == near([4.5, 2, 3])


SWITCHED = """
params = { armed = false },
layer "base" {
  state "idle" {},
  state "guard" {
    state "low" { play = clip "rest" { events = { { "parry", from = 0.1, to = 0.2 } } } },
  },
},
anim.hitbox "shield" { radius = 1, states = "guard" },
anim.hitbox "open" { radius = 1, except_states = { "base/guard/low" } },
anim.hitbox "blade" { radius = 1, during = "parry" },
anim.hitbox "body" { radius = 1, except_during = "parry" },
anim.hitbox "gun" { radius = 1, enabled = "armed" },
anim.hitbox "holster" { radius = 1, enabled = function(actor) return not actor.params.armed end },
"""


def test_states_events_and_params_switch_hitboxes_now_and_in_the_past(play):
    stage = play(SWITCHED)

    def on(**when):
        return {hit["hitbox"] for hit in ray(stage, [0, 5, 0], [0, -1, 0], **when)}
    wanted = {0: {"open", "body", "holster"}, 5: {"shield", "body", "gun"},
              6: {"shield", "blade", "gun"}, 11: {"shield", "blade", "gun"},
              12: {"shield", "body", "gun"}}
    stage.go("guard")
    stage.set(armed=True)
    for tick in range(13):
        assert tick not in wanted or on() == wanted[tick]
        stage.step()
    assert {tick: on(time=tick / 60) for tick in wanted} == wanted
    hero = stage.call("world.history", time=0.1, poses=False)["actors"]["hero"]
    assert hero["hitboxes_off"] == ["open", "body", "holster"]


def random_direction(rng):
    return unit([rng.gauss(0, 1) for _ in range(3)])


def distance_functions(joints):
    hand, arm, hips = (joints[name] for name in ("hand", "arm", "hips"))
    centre = plus(hips["position"], rotate(hips["rotation"], [0, 0.1, 0]))
    return {"fist": lambda p: math.dist(p, hand["position"]) - 0.1,
            "arm": lambda p: to_segment(p, arm["position"], hand["position"]) - 0.05,
            "trunk": lambda p: to_box(p, centre, hips["rotation"], [0.4, 0.6, 0.2])}


def test_random_rays_and_sweeps_agree_with_a_search_along_them(play):
    stage = play(playing('anim.blend { { 1, clip "circle" }, { 1, clip "bob" } }', SHAPES))
    rng, hits = random.Random(8), 0
    for _ in range(40):
        stage.call("actor.set", actor="hero", position=random_direction(rng),
                   rotation=turn(random_direction(rng), rng.uniform(0, 90)))
        stage.step()
    for _ in range(60):
        time, radius = rng.uniform(0, 40 / 60), rng.choice([0, rng.uniform(0, 0.3)])
        joints = stage.call("actor.pose", actor="hero", time=time)["joints"]
        aim = plus(joints[rng.choice(["hips", "arm", "hand"])]["position"], random_direction(rng),
                   rng.uniform(0, 0.25))
        way = random_direction(rng)
        origin = plus(aim, way, -4)
        got = {hit["hitbox"]: hit for hit in stage.call(
            "world.sweep", origin=origin, direction=way, radius=radius, time=time)["hits"]}
        for name, distance_to in distance_functions(joints).items():
            wanted, least = first_contact(lambda p: distance_to(p) - radius, origin, way, 8)
            assert abs(least) < 1e-5 or (name in got) == (wanted is not None)
            if name in got and least < -1e-3:
                hits += 1
                hit = got[name]
                assert hit["distance"] == near(wanted)
                assert distance_to(plus(hit["position"], hit["normal"], 0.5)) == near(0.5)
    assert hits > 40


FAR_REACHING = {
    "a clip that travels": playing('clip "leap"'),
    "a clip that scales": playing('clip "swell"'),
    "a weight above 1": playing('anim.additive { base = clip "circle", weight = 6, add = '
                                'anim.blend { { 1, clip "stretch" }, { 1, clip "swell" } } }'),
    "an additive layer": playing('clip "stretch"') + """
        layer "more" { mode = "additive", state "leap" { play = clip "leap" } },""",
    "an inertial overshoot": 'layer "base" { state "a" { play = clip "leap" { speed = 6 }, '
                             'to "b" { window = { 0.85, 0.95 }, curve = "inertial", fade = 1 } }, '
                             'state "b" { play = clip "rest" } },',
    "a shape": 'anim.shape "long" { joints = { "hips", "arm" }, length = 3, scale = 1.5 },',
    "an adjustment": 'anim.adjust "aside" { joint = "hips", position = { 9, 0, 0 } },',
    "a chain that stretches": 'anim.chain "limp" { root = "arm", stretch = 1, gravity = 30, '
                              'stiffness = 0 },',
}


@pytest.mark.parametrize("body", FAR_REACHING.values(), ids=FAR_REACHING)
def test_the_broad_phase_loses_no_hitbox_however_far_the_pose_takes_it(play, body):
    stage = play(body + FIST % "")
    stage.step(59)
    times = [tick / 60 for tick in range(59)] + [(tick + 0.4) / 60 for tick in range(59)]
    poses = stage.client.batch(*[("actor.pose", {"actor": "hero", "time": t}) for t in times])
    results = stage.client.batch(*[
        ("world.overlap", {"position": pose["joints"]["hand"]["position"], "radius": 0, "time": t})
        for t, pose in zip(times, poses)])
    assert [found(result) for result in results] == [[("hero", "fist")]] * len(times)


def test_a_crowd_of_two_characters_is_hit_in_order(play):
    stage = play(SHAPES, top='anim.character "post" { model = "rig.glb", '
                 'anim.hitbox "top" { offset = { 0, 1, 0 }, radius = 0.1 } }')
    order = random.Random(1).sample(range(1, 30), 29)
    stage.client.batch(*[("actor.spawn", {"character": "rig" if z % 3 else "post", "name": str(z),
                                          "position": [0, 0, z]}) for z in order])
    hits = ray(stage, [0, 1, 0.5], Z)
    assert [(hit["actor"], hit["distance"]) for hit in hits] == [
        (str(z), near(z - 0.6)) for z in range(1, 30)]


def test_a_limit_gives_just_the_first_of_all_the_hits(play):
    stage, rng = play(playing('clip "circle"', SHAPES)), random.Random(2)
    for _ in range(80):
        stage.client.batch(("world.step", {}), ("actor.spawn", {
            "character": "rig", "position": [rng.uniform(-1, 1), 0, rng.uniform(0, 20)]}))
    for method, query in [("raycast", {"direction": Z}), ("sweep", {"direction": Z, "radius": 0.4}),
                          ("overlap", {"radius": 5})] * 5:
        query = {**query, "time": rng.uniform(1, 1.3),
                 "position" if method == "overlap" else "origin": [0, 1.37, rng.uniform(0, 5)]}
        every = stage.call(f"world.{method}", **query)["hits"]
        for limit in 1, 3, 1000:
            assert stage.call(f"world.{method}", **query, limit=limit)["hits"] == every[:limit]
        assert len(every) > 3


def test_physics_can_use_a_hitbox_as_a_collider(play):
    stage = play("""anim.hitbox "seat" { offset = { 0, 0.4, -0.4 }, size = { 2, 1, 2 } },
                    anim.chain "tail" { root = "tail", stiffness = 0, damping = 5, radius = 0.01,
                                        colliders = "seat" },""")
    stage.step(120)
    assert stage.position("tail_tip", "world")[1] == near(0.91, 2e-3)


def test_a_hitbox_can_be_on_a_socket(play):
    stage = play("""anim.hitbox "tip" { joint = "grip", radius = 0.1 },
                    anim.socket "grip" { joint = "hand", offset = { 2, 0, 0 } },""")
    assert ray(stage, **down_through([3, 1.5, 0]))[0]["position"] == near([3, 1.6, 0])


def test_lua_gets_the_same_answers_and_changes_nothing(play):
    stage = play(playing('clip "circle"', SHAPES + """
      on_event = function(actor, event)
        if event.name == "ask" then
          local world = actor.world
          actor:emit("answer", { hits = world[event.data.kind](world, event.data.query),
                                 none = #world:raycast { origin = { 0, 1, 9 }, ignore = actor,
                                                         direction = { 0, 0, -1 } } })
        end
      end,"""))
    stage.step(20)
    through = {**down_through(hand_at(0.105)), "time": 0.105}
    for kind, query in [("raycast", through), ("sweep", {**through, "radius": 0.3, "rate": 20}),
                        ("overlap", {"position": Y, "size": [3, 3, 3], "tags": ["limb"],
                                     "time": 0.2})]:
        stage.call("actor.send", actor="hero", name="ask", data={"kind": kind, "query": query})
        answer = stage.client.step(2)[-1]["data"]
        before = stage.call("world.get")["hash"]
        assert answer == {"none": 0, "hits": [
            {**hit, **{key: near(hit[key], 1e-6) for key in ("distance", "position", "normal")}}
            for hit in stage.call(f"world.{kind}", **query)["hits"]]}
        assert len(answer["hits"]) == 2 and stage.call("world.get")["hash"] == before


@pytest.mark.parametrize("query, message", [
    ("raycast { origin = { 0, 0, 0 } }", "needs `direction`"),
    ("raycast { origin = { 0, 0, 0 }, direction = { 0, 0, 1 }, tag = 1 }", "did you mean 'tags'"),
    ("sweep { origin = { 0, 0, 0 }, direction = { 0, 0, 0 / 0 }, radius = 1 }", "direction"),
    ("overlap { position = { 0, 0, 0 }, radius = 1, ignore = { 1 } }", "ignore"),
    ("overlap { position = { 0, 0, 0 }, radius = 1, time = 0 / 0 }", "outside the history"),
])
def test_a_bad_query_in_lua_names_its_line(play, query, message):
    [error] = play(SHAPES, world=f"on_tick = function(world) world:{query} end").errors()
    assert message in error and ".lua:" in error


def test_bad_queries_are_refused(play):
    refusal = play(SHAPES).client.refusal
    shot = {"origin": Y, "direction": X}
    for method, params, message in [
            ("raycast", {**shot, "direction": [0, 0, 0]}, "direction must be finite, and not zero"),
            ("raycast", {**shot, "origin": [1e30, 0, 0]}, "origin must be"),
            ("raycast", {**shot, "distance": -1}, "distance must be"),
            ("sweep", {**shot, "radius": -1}, "radius must be"),
            ("overlap", {"position": Y}, "needs `radius`"),
            ("overlap", {"position": Y, "radius": 1, "size": Y}, "needs `radius`"),
            ("overlap", {"position": Y, "size": Y, "rotation": [0, 0, 0, 0]}, "rotation must be")]:
        assert message in refusal(f"world.{method}", **params).message


@pytest.mark.parametrize("part, message", [
    ('anim.hitbox "a" { joint = "hnad", radius = 1 }', "did you mean 'hand'"),
    ('anim.hitbox "a" { joint = "hand" }', "needs `radius`"),
    ('anim.hitbox "a" { radius = 1, inside = true }', "no key 'inside'"),
    ('anim.hitbox "a" { radius = 1, states = "gaurd" }', "did you mean 'guard'"),
    ('anim.hitbox "a" { radius = 1, states = {} }', "a name, or a list of names"),
    ('anim.hitbox "a" { radius = 1, tags = { 1 } }', "a name, or a list of names"),
    ('anim.hitbox "a" { radius = 1, during = "pary" }', "did you mean 'parry'"),
    ('anim.hitbox "gun" { radius = 1 }', "the name is taken"),
    ('anim.weapon "a" { radius = 1 }', "needs `during`"),
    ('anim.chain "c" { root = "arm", cosmetic = true }, '
     'anim.hitbox "a" { to = "hand", radius = 1 }',
     "moved by 'c', which is cosmetic"),
])
def test_a_bad_part_is_an_error_at_load(play, part, message):
    stage = play(SWITCHED)
    stage.daemon.script.write_text(script(SWITCHED + part))
    error = stage.client.refusal("world.reload").message
    assert message in error and f".lua:{6 + SWITCHED.count(chr(10))}:" in error


@pytest.mark.parametrize("when", [{}, {"time": 0.025}, {"time": 2 / 60}], ids=str)
def test_many_queries_of_a_crowd_meet_those_that_geometry_says(play, when):
    """After a few, a frame is searched through a tree, which must follow moves and despawns."""
    dice, radius = random.Random(4), 0.4
    stage = play(f'anim.hitbox "ball" {{ radius = {radius} }},')
    stage.call("actor.despawn", actor="hero")
    start = {f"a{i}": [dice.randint(-20, 20), dice.choice([0, 0, 3]), dice.uniform(-20, 20)]
             for i in range(150)} | {"far": [4e6, 0, 0]}
    pace = {name: [dice.uniform(-1, 1), 0, dice.uniform(-1, 1)] for name in start}
    stage.client.batch(*[("actor.spawn", {"character": "rig", "name": name, "position": at})
                         for name, at in start.items()])

    def move_all():
        stage.client.batch(*[("actor.set", {"actor": name, "move": pace[name]})
                             for name in start if name != "far"])
    for ticks in range(3):
        move_all()
        stage.step()
    for moves in 3, 4, 5:
        steps = when["time"] * 60 if when else moves
        places = {name: plus(at, pace[name], steps * (name != "far")) for name, at in start.items()}
        casts = [(plus(at, [dice.uniform(-2, 2), 0, 1]), unit([dice.uniform(-1, 1), 0, -1]),
                  dice.choice([0.01, 0.5, 3]), dice.choice([2, 50]))
                 for at in dice.choices(list(places.values()), k=90)]
        replies = stage.client.batch(*[
            ("world.sweep", {"origin": origin, "direction": way, "radius": size, "distance": length,
                             **when}) for origin, way, size, length in casts])
        for (origin, way, size, length), reply in zip(casts, replies):
            gaps = {name: to_segment(at, origin, plus(origin, way, length)) - radius - size
                    for name, at in places.items()}
            met = {hit["actor"] for hit in reply["hits"]}
            assert {name for name, gap in gaps.items() if gap < -1e-3} <= met
            assert all(gaps[name] < 1e-3 for name in met)
        move_all()
        if not when:
            stage.call("actor.despawn", actor=start.popitem()[0])
