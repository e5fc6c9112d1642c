"""No jump in the pose gives chains, cloth or hair a velocity, or sweeps a weapon."""
import numpy as np
import pytest

from gltf_builder import Builder, turn
from gltf_reference import unit
from hair_rigs import lua, straight
from ik_rigs import inverse, rotate
from physics_rigs import add_strand
from rigs import X, Y, Stage

HERE, THERE = [0, 1, 0], [1, 2, 0.5]
ABOUT = turn(Y, 150)


def figure():
    """The joint "body" carries the strand t0 to t4, and three more side by side."""
    gltf = Builder()
    body, hand = gltf.node("body", translation=HERE), gltf.node("hand", translation=[0.2, 0.8, 0])
    tail = add_strand(gltf, body, "t", [(0, 0, -0.2)] + [(0, -0.1, 0)] * 4)
    for column in range(3):
        add_strand(gltf, body, f"c{column}_", [(0.1 * column, 0, -0.1)] + [(0, -0.1, 0)] * 3)
    upright = turn(Y, 0)
    for name, times, places, turns, how in [
            ("here", [0, 1], [HERE] * 2, [upright] * 2, "LINEAR"),
            ("there", [0, 1], [THERE] * 2, [ABOUT] * 2, "LINEAR"),
            ("lying", [0, 1], [THERE] * 2, [turn(X, 90)] * 2, "LINEAR"),
            ("nudged", [0, 1], [[0.1, 1.1, 0]] * 2, [upright] * 2, "LINEAR"),
            ("stepped", [0, 0.11, 9], [HERE, THERE, THERE], [upright, ABOUT, ABOUT], "STEP"),
            ("travel", [0, 0.71], [HERE, [0, 1, 1.42]], [upright] * 2, "LINEAR"),
            ("long travel", [0, 7.1], [HERE, [0, 1, 14.2]], [upright] * 2, "LINEAR")]:
        gltf.animation(name)
        gltf.channel(body, "translation", times, places, how)
        gltf.channel(body, "rotation", times, turns, how)
    gltf.animation("curled")
    gltf.channel(tail[1], "rotation", [0, 1], [turn(X, 80)] * 2)
    gltf.channel(hand, "translation", [0, 1], [[0.2, 0.8, 0]] * 2)
    return gltf


PARTS = {
    "chain": 'anim.chain "p" { root = "t0", stiffness = 1, damping = 1 }',
    "cosmetic": 'anim.chain "p" { root = "t0", stiffness = 1, damping = 1, cosmetic = true }',
    "cloth": """anim.collider "back" { joint = "body", offset = { 0.1, -0.2, 0 }, radius = 0.08 },
                anim.cloth "p" { root = "c*_0", colliders = "back" }""",
    "grid": """anim.cloth "p" { joint = "body", grid = { columns = 3, rows = 3,
                 origin = { 0, 0, -0.1 }, across = { 0.2, 0, 0 }, down = { 0, -0.3, 0 } } }""",
    "hair": f"""anim.hair "p" {{ joint = "body", stiffness = 1,
                  strands = {lua([straight([0, -1, 0], root=(0, 1, -0.2))])} }}"""}

# Each takes the body from HERE to THERE when `n` becomes 1.
HOLD = 'state "a" { play = clip "here" }'
CAUSES = {
    "cut": """layer "base" { state "a" { play = clip "here",
                                         to "b" { when = { n = 1 }, fade = 0 } },
                             state "b" { play = clip "there" } }""",
    "step": """layer "base" { state "a" { play = clip "stepped", speed = "n" } }""",
    "scrub": """layer "base" { state "a" { play = anim.pose "stepped" { time = "n" } } }""",
    "blend": """layer "base" { state "a" { play = anim.blend1d { by = "n",
                  { 0, clip "here" }, { 1, clip "there" } } } }""",
    "select": """layer "base" { state "a" { play = anim.select { by = "n", fade = 0,
                   { 0, clip "here" }, { 1, clip "there" } } } }""",
    "layer": f"""layer "base" {{ {HOLD} }},
                 layer "top" {{ weight = "n", state "b" {{ play = clip "there" }} }}""",
    "adjust": f"""layer "base" {{ {HOLD} }}, anim.adjust "move" {{ joint = "body", weight = "n",
                    position = {{ 1, 1, 0.5 }}, axis = {{ 0, 1, 0 }}, angle = 150 }}"""}
LOOK = f"""layer "base" {{ {HOLD} }}, anim.ik "look" {{ solver = "look_at", root = "body",
             tip = "body", %s }}"""
CAUSES["ik weight"] = LOOK % 'target = { 9, 1, -4 }, weight = "n"'
CAUSES["ik target"] = LOOK % "target = function(a) return { 9 * a.params.n, 1, 4 } end"
EVERY_CLIP = 'layer "base" { %s }' % ", ".join(
    f'state "{name}" {{ play = clip "{name}" }}'
    for name in ("here", "there", "lying", "nudged", "travel", "long travel", "curled"))


@pytest.fixture
def scene(serve, tmp_path):
    """Serves the actors "hero" and "twin", each of the character "c"."""
    figure().save(tmp_path / "rig.glb")

    def start(body, more=""):
        stage = Stage(serve(f"""local anim = require "animd"
          local clip, state, to, layer = anim.clip, anim.state, anim.to, anim.layer
          anim.character "c" {{ model = "rig.glb", params = {{ n = 0 }}, {body} }} {more}"""))
        for name in "hero", "twin":
            stage.call("actor.spawn", character="c", name=name)
        return stage
    return start


def shapes(stage, ticks, before=lambda tick: []):
    """For both actors, the part's points as the body sees them after each tick."""
    asks = [call for name in ("hero", "twin") for call in (
        ("actor.points", {"actor": name, "part": "p"}),
        ("actor.pose", {"actor": name, "space": "world", "joints": ["body"]}))]
    results = stage.client.batch(*(call for tick in range(ticks)
                                   for call in (*before(tick), ("world.step", {}), *asks)))
    points = [np.reshape(each["strands"], (-1, 3)) for each in results if "strands" in each]
    frames = [each["joints"]["body"] for each in results if "joints" in each]
    seen = np.array([[rotate(inverse(frame["rotation"]), point - frame["position"])
                      for point in strand] for strand, frame in zip(points, frames)])
    return seen[0::2], seen[1::2]


def set_swinging(stage):
    for name in "hero", "twin":
        stage.call("actor.points", actor=name, part="p")
    stage.step()
    for name in "hero", "twin":
        stage.call("actor.impulse", actor=name, velocity=[0.3, 0, -0.8])
    stage.step(7)


@pytest.mark.parametrize("cause, part", [*((cause, "chain") for cause in CAUSES),
                                         *(("cut", part) for part in list(PARTS)[1:])])
def test_a_swinging_part_goes_on_as_if_its_body_had_not_jumped(scene, cause, part):
    stage = scene(f"{CAUSES[cause]}, {PARTS[part]}")
    set_swinging(stage)
    stage.set(n=1)
    hero, twin = shapes(stage, 30)
    assert stage.rotation("body")[3] < 0.9 and np.ptp(twin, axis=0).max() > 0.03
    assert abs(hero - twin).max() < 1e-3


@pytest.mark.parametrize("part", ["chain", "hair"])
def test_a_cut_does_not_turn_the_actors_own_velocity_round(scene, part):
    """Without damping, a part that has been brought up to speed hangs straight."""
    stage = scene(EVERY_CLIP + "," + PARTS[part].replace(", damping = 1", "").replace(
        "stiffness = 1", "stiffness = 1, damping = 0"))
    stage.step()
    stage.call("actor.impulse", actor="hero", velocity=[0, 0, 3])

    def run(tick):
        cut = [("actor.go", {"actor": "hero", "state": "there", "fade": 0})] * (tick == 10)
        return [("actor.set", {"actor": "hero", "position": [0, 0, 0.05 * (tick + 1)]}), *cut]
    hero, twin = shapes(stage, 30, before=run)
    assert abs(hero - twin).max() < 1e-3


def test_a_loop_that_travels_in_its_pose_is_felt_as_steady_travel(scene):
    stage = scene(f"{EVERY_CLIP}, {PARTS['chain']}")
    stage.go("travel", fade=0)
    stage.go("long travel", "twin", fade=0)
    hero, twin = shapes(stage, 200)
    assert np.ptp(twin, axis=0).max() > 0.1 and abs(hero - twin).max() < 1e-3


def test_a_fade_is_felt(scene):
    stage = scene(f"{EVERY_CLIP}, {PARTS['chain']}")
    stage.go("there", fade=0.2)
    hero, twin = shapes(stage, 12)
    assert abs(hero - twin).max() > 0.2


@pytest.mark.parametrize("first, second", [("lying", "here"), ("here", "lying")])
def test_a_limp_chain_still_hangs_after_a_cut_that_tilts_its_body(scene, first, second):
    stage = scene(EVERY_CLIP + ', anim.chain "p" { root = "t0", stiffness = 0, damping = 6 }')
    stage.go(first, fade=0)
    stage.step(400)
    stage.go(second, fade=0)
    for _ in range(10):
        stage.step()
        [strand] = np.array(stage.call("actor.points", actor="hero", part="p")["strands"])
        assert strand[-1] - strand[0] == pytest.approx([0, -0.4, 0], abs=2e-3)


def test_a_cape_that_hung_from_a_lying_body_hangs_still_after_a_respawn(scene):
    stage = scene(EVERY_CLIP + ', anim.cloth "p" { root = "c*_0", damping = 6 }')
    stage.go("lying", fade=0)
    stage.step(400)
    stage.call("actor.set", actor="hero", position=[2, 0, 1], rotation=ABOUT, teleport=True)
    stage.go("here", fade=0)
    hero, twin = shapes(stage, 20)
    assert abs(hero - twin).max() < 2e-3


def test_a_stiff_chain_is_cut_to_the_new_shape_of_its_own_joints(scene):
    stage = scene(EVERY_CLIP + ', anim.chain "p" { root = "t0", stiffness = 3, gravity = 0 }')
    stage.step(5)
    stage.go("curled", fade=0)
    hero, _ = shapes(stage, 10)
    wanted = np.array([0, -0.1, -0.2]) + rotate(unit(turn(X, 80)), [0, -0.3, 0])
    assert abs(hero[:, -1] - wanted).max() < 1e-4


def test_a_pinned_rope_is_not_snatched_by_its_pin(scene):
    stage = scene(EVERY_CLIP + """, anim.chain "p" { root = "t0", stiffness = 0, gravity = 0,
      damping = 8, pin = { joint = "hand", offset = { -0.1, 0.1, -0.1 } } }""")
    stage.step(300)
    stage.go("nudged", fade=0)
    hero, _ = shapes(stage, 10)
    assert hero[0, -1] == pytest.approx([0, -0.2, -0.1], abs=1e-3)
    assert np.ptp(hero, axis=0).max() < 2e-3


def test_an_attached_actor_does_not_feel_its_parents_cut(scene):
    stage = scene(f"{EVERY_CLIP}, {PARTS['chain']}", f"""
      anim.character "bare" {{ model = "rig.glb", {EVERY_CLIP} }}""")
    for name in "mount", "saddle":
        stage.call("actor.spawn", character="bare", name=name)
    stage.call("actor.attach", actor="saddle", to="mount", socket="body")
    stage.call("actor.attach", actor="hero", to="saddle", socket="body", offset=[0.5, 0, 0])
    set_swinging(stage)
    stage.go("there", "mount", fade=0)
    hero, twin = shapes(stage, 30)
    assert stage.get()["position"][1] == pytest.approx(3) and abs(hero - twin).max() < 1e-3


def test_a_chain_does_not_feel_the_joint_that_is_its_centre(scene):
    stage = scene(EVERY_CLIP + "," + PARTS["chain"].replace("{", '{ center = "body", inertia = 0,'))
    set_swinging(stage)
    stage.go("there", fade=0.3)
    stage.call("actor.set", actor="hero", position=[0.5, 0, 0], rotation=turn(Y, 40))
    hero, twin = shapes(stage, 30)
    assert np.ptp(twin, axis=0).max() > 0.03 and abs(hero - twin).max() < 1e-3


SWORD = """anim.weapon "sword" { joint = "body", radius = 0.05, during = "hit" },
  layer "swing" { mask = { "hand" }, state "s" {
    play = clip "curled" { loop = false, events = { { "hit", from = 0, to = 1 } } } } }"""
POST = 'anim.character "post" { model = "rig.glb", anim.hitbox "h" { radius = 0.1 } }'


def hits(stage, ticks):
    return [event["data"]["target"] for event in stage.client.step(ticks)
            if event["name"] == "weapon.hit" and event["actor"] == "hero"]


def fence(scene, body, post):
    stage = scene(f"{body}, {SWORD}", POST)
    stage.call("actor.spawn", character="post", name="post", position=post)
    stage.step(2)
    return stage


@pytest.mark.parametrize("cause", [cause for cause in CAUSES if "ik" not in cause])
def test_a_weapon_is_not_swept_through_a_jump(scene, cause):
    stage = fence(scene, CAUSES[cause], np.mean([HERE, THERE], 0).tolist())
    stage.set(n=1)
    assert hits(stage, 20) == [] and stage.position("body") == pytest.approx(THERE, abs=1e-4)


def test_a_weapon_is_swept_through_a_quick_fade(scene):
    stage = fence(scene, EVERY_CLIP, np.mean([HERE, THERE], 0).tolist())
    stage.go("there", fade=5 / 60)
    assert hits(stage, 20) == ["post"]


def test_the_motion_of_the_tick_of_a_cut_is_still_swept(scene):
    """The tick covers z from 2 m to 2.033 m. The blade touches from 1.99 m to 2.01 m."""
    stage = fence(scene, EVERY_CLIP, [0.14967, 1, 2])
    stage.go("long travel", fade=0, time=1)
    assert hits(stage, 3) == ["post"]


@pytest.mark.parametrize("distance, met", [(2.8, ["post"]), (3.2, [])])
@pytest.mark.parametrize("mover", ["hero", "post"])
def test_a_move_beyond_the_teleport_distance_is_not_swept(scene, mover, distance, met):
    stage = fence(scene, EVERY_CLIP, [1, 1, 0])
    stage.call("actor.set", actor=mover,
               position=[distance, 0, 0] if mover == "hero" else [1 - distance, 1, 0])
    assert hits(stage, 3) == met


def test_a_sword_that_is_an_attached_actor_is_not_swept_through_its_bearers_cut(scene):
    stage = fence(scene, EVERY_CLIP, np.mean([HERE, THERE], 0).tolist())
    stage.call("actor.attach", actor="hero", to="twin", socket="body", offset=[0, -1, 0])
    stage.step()
    stage.go("there", "twin", fade=0)
    assert "post" not in hits(stage, 3) and stage.get()["position"] == pytest.approx([1, 1, 0.5])
