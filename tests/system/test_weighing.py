"""A tree is weighed again only when its numbers change. That must never show."""
import random

import pytest

NAMES = "abcdefghij"
GRAPH = """
params = { %s, away = false },
layer "base" {
  state "outer" {
    speed = of "a",
    state "mixed" {
      play = anim.blend {
        { of "b", clip "second" { speed = of "c" } },
        { 0.5, anim.blend1d { by = of "d", { 0, clip "double" }, { 1, clip "half" } } },
        { 0.5, anim.blend2d { by = { of "e", of "f" },
                              { 0, 0, clip "x1" }, { 2, 0, clip "x2" }, { 0, 2, clip "x4" } } },
        { 0.5, anim.select { by = of "g", fade = 0.1, { 0, clip "x8" }, { 1, clip "x16" } } },
        { 0.5, anim.additive { base = clip "x1", add = clip "twist", weight = of "h" } },
        { 0.5, anim.pose "double" { phase = of "i" } },
      },
    },
    to "flat" { when = { away = true }, fade = 0.1 },
  },
  state "flat" {
    play = anim.blend { { of "j", clip "second" }, { of "b", clip "double" } },
    to "outer" { when = { away = false }, fade = 0 },
  },
},""" % ", ".join(f"{name} = 0.5" for name in NAMES)

BY_NAME = "local function of(name) return name end"
# A function is asked on every tick, so its tree is always weighed.
BY_FUNCTION = "local function of(name) return function(actor) return actor.params[name] end end"


@pytest.mark.parametrize("seed", range(2))
def test_params_give_the_poses_that_functions_of_them_give(play, seed):
    stages = [play(GRAPH, top) for top in (BY_NAME, BY_FUNCTION)]
    rng, seen = random.Random(seed), set()
    for _ in range(120):
        change = ({"away": rng.random() < 0.4} if rng.random() < 0.15
                  else {rng.choice(NAMES): rng.choice([0, 1, 2 * rng.random()])})
        ticks = rng.choice([1, 2, 9])
        for stage in stages:
            stage.set(**change)
            stage.step(ticks)
        assert stages[0].pose() == stages[1].pose()
        seen.add(str(stages[0].pose()))
    assert len(seen) > 60
