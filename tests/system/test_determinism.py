"""The same inputs give the same bits, whatever runs them."""
import os
import random

import pytest

from physics_rigs import kernel_sets

# Eleven actors leave one batch partly full. Some stand until they sleep, beside others that do not.
SCRIPT = """
local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to
anim.character "figure" {
  model = "mannequin.glb",
  params = { speed = anim.float { smooth = 0.2 }, side = 0, jump = anim.trigger {}, lean = 0,
             wave = anim.trigger { buffer = 0.2 }, ball = anim.vec3(0, 1, -0.3) },
  vars = { luck = 0 },
  root_motion = "apply", root_joint = "hips",
  on_tick = function(actor, dt)
    actor.vars.luck = math.sin(actor.vars.luck + actor:random()) ^ 2 + math.exp(-dt) ^ 0.3
    actor.position = actor.position + actor.rotation * anim.vec3(0, 0, actor.params.speed * dt)
  end,
  anim.layer "base" {
    state "still" { to "move" { when = { speed = anim.above(0.1) } } },
    state "move" {
      play = anim.blend2d { by = { "side", "speed" }, { 0, 0, clip "idle" },
        { 0, 1.4, clip "walk" { markers = { l = 0, r = 0.5 }, events = { { "step", at = 0 } } } },
        { 0, 4, clip "run" { markers = { l = 0.1, r = 0.4 } } }, { 1, 0, clip "strafe_left" } },
      to "jump" { on = "jump", curve = { 0.4, 0, 0.2, 1 } },
    },
    state "jump" { play = clip "jump" { loop = false },
                   to "move" { at_end = 0.3, curve = "inertial" } },
  },
  anim.layer "arms" { mask = { spine = 0.5, chest = 1 }, space = "model",
    state "free" { to "busy" { on = "wave" } },
    state "busy" { play = anim.random { clip "wave", clip "attack" }, to "free" { at_end = true } },
  },
  anim.layer "lean" { mode = "additive", weight = "lean", state "on" { play = clip "attack" } },
  anim.collider "back" { joint = "chest", to = "hips", radius = 0.14 },
  anim.collider "ball" { offset = "ball", radius = 0.08 },
  anim.collider "crate" { joint = "hips", size = { 0.3, 0.3, 0.35 }, friction = 0.5 },
  anim.collider "bubble" { joint = "head", radius = 0.4, inside = true },
  anim.chain "tail" { root = "ponytail1", tip = 0.05, cone = 50, inertia = 0.7, stretch = 0.01,
                      colliders = { "bubble" }, settle = 0.2 },
  anim.cloth "cape" { root = "cape*_1", stiffness = 0.4, damping = 6, wind = "lean",
                      colliders = { "back", "ball", "crate" } },
  anim.cloth "rope" { joint = "leftHand", grid = { columns = 1, rows = 9, down = { 1, -2, 0 } },
                      pin = { joint = "rightHand" }, colliders = { "floor" }, tether = 1 },
}
anim.world { physics_rate = 100, anim.collider "floor" { normal = { 0, 1, 0 } } }
"""
NAMES = [f"figure{number}" for number in range(11)]


def inputs():
    dice = random.Random(7)
    yield from (("actor.spawn", {"character": "figure", "name": name}) for name in NAMES)
    for tick in range(0, 600, 5):
        if tick == 450:
            yield "world.set", {"wind": [3, 0, 1], "gusts": 1}
        yield "actor.set", {"actor": dice.choice(NAMES[::2]), "params": {
            "speed": dice.uniform(0, 4), "side": dice.random(), "lean": dice.random(),
            "jump": dice.random() < 0.3, "wave": dice.random() < 0.5,
            "ball": [dice.uniform(-0.3, 0.3), dice.uniform(0.5, 1.4), dice.uniform(-0.6, 0)]}}
        yield "world.step", {"ticks": 5}


@pytest.fixture
def outcome(serve, examples):
    """The hash after 600 ticks, every reply on the way, and the poses."""
    def run(threads=1, watch=False, **options):
        client = serve(SCRIPT, "--threads", threads, "--assets", examples, **options).connect()
        if watch:
            client.call("subscribe", rate=20)
        return client.batch(*inputs(), *(("actor.pose", {"actor": name}) for name in NAMES),
                            ("world.get", {}))
    return run


def test_kernel_sets_threads_and_watchers_change_nothing(outcome):
    expected = outcome()
    assert expected[-1]["tick"] == 600
    assert len({str(pose["joints"]) for pose in expected[-12:-1]}) > 6
    for name in kernel_sets():
        assert outcome(env={"ANIMD_SIMD": name}, threads=4) == expected, name
    assert outcome(threads=4, watch=True) == expected
    assert outcome(env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"}) == expected


def test_another_compiler_changes_nothing(outcome):
    other = os.environ.get("ANIMD_OTHER_COMPILER")
    if not other:
        pytest.skip("needs a build by another compiler: set ANIMD_OTHER_COMPILER to it")
    expected = outcome()
    for name in kernel_sets():
        assert outcome(program=other, env={"ANIMD_SIMD": name}) == expected, name


@pytest.mark.parametrize("method, params", [
    ("actor.set", {"params": {"side": 1e-9}}), ("actor.set", {"vars": {"luck": 5}}),
    ("actor.set", {"position": [0, 1e-6, 0]}), ("actor.go", {"state": "jump"}),
    ("actor.send", {"name": "poke"}), ("actor.impulse", {"velocity": [0.01, 0, 0]})])
def test_the_hash_covers_every_kind_of_state(serve, examples, method, params):
    client = serve(SCRIPT, "--assets", examples).connect()
    client.call("actor.spawn", character="figure", name="a")
    before = client.call("world.get")["hash"]
    client.call(method, actor="a", **params)
    assert client.call("world.get")["hash"] != before
