"""Movers are driven at random through levels, and numpy judges every place that they were in."""
import math
import random
import shutil

import numpy as np
import pytest

from mover_tools import (FLOOR, RADIUS, box, depths, faces_below, read_level, tiles, write_level)

SCRIPT = """
local anim = require "animd"

-- It heads for random points, and turns back before it can leave the floor.
local function wander(actor)
  local at, vars = actor.position, actor.vars
  if actor:random() < 0.02 or math.max(math.abs(at.x), math.abs(at.z)) > 11 then
    local goal = anim.vec3(actor:random() * 21 - 10.5, at.y, actor:random() * 21 - 10.5)
    actor.params.velocity = (goal - at):normalized() * ({ 0.5, 2, 4, 8, 25 })[actor:random(5)]
  end
  local dice = actor:random()
  if dice < 0.01 and actor.grounded then
    actor:launch { 0, actor:random() * 9, 0 }
  elseif dice < 0.012 then
    local to = anim.vec3(actor:random() * 20 - 10, at.y - actor:random() * 3,
                         actor:random() * 20 - 10)
    actor:move((to - at) * 0.3)
  end
  vars.air = actor.grounded and 0 or vars.air + 1
  local log = vars.log
  log[#log + 1], log[#log + 2], log[#log + 3], log[#log + 4] = at.x, at.y, at.z, vars.air
  if #log == 4 * 60 then
    actor:emit("places", log)
    vars.log = {}
  end
end

anim.character "walker" {
  params = { velocity = anim.vec3() }, vars = { log = {}, air = 0 }, on_tick = wander,
  anim.mover "body" { velocity = "velocity", solid = SOLID },
}
anim.world {
  seed = SEED, history = 0,
  anim.level "ground" { model = "level.glb" },
  on_start = function(world)
    for i = 1, COUNT do world:spawn("walker", { name = "w" .. i, position = { i - 5, 4, -1 } }) end
  end,
}
"""


def drive(serve, seconds, count, seed=1, solid=False):
    """For each mover and tick, its position and the ticks that it has been in the air."""
    script = SCRIPT.replace("SEED", str(seed)).replace("COUNT", str(count))
    client = serve(script.replace("SOLID", str(solid).lower())).connect()
    logs = {f"w{i + 1}": [] for i in range(count)}
    for _ in range(seconds // 10):
        for event in client.step(600):
            assert event["name"] in ("places", "mover.land"), event
            if event["name"] == "places":
                logs[event["actor"]].append(np.reshape(event["data"], (-1, 4)))
    return np.array([np.concatenate(log) for log in logs.values()])


def judge(triangles, logs, is_solid=True):
    places = logs[..., :3].reshape(-1, 3)
    deepest = depths(triangles, places)
    assert deepest.max() < 1e-3, places[deepest.argmax()]
    within, has_floor = faces_below(triangles, places)
    assert has_floor.all(), places[~has_floor][0]
    assert not is_solid or (within <= 0).all(), places[within > 0][0]
    # None has stuck, in the air or on the ground.
    assert logs[..., 3].max() < 5 * 60, places[logs[..., 3].argmax()]
    minutes = logs[:, :logs.shape[1] // 3600 * 3600, :3].reshape(-1, 3600, 3)
    assert np.ptp(minutes, axis=1).max(1).min() > 3


def test_a_minute_on_the_course(serve, examples, tmp_path):
    shutil.copy(examples / "course.glb", tmp_path / "level.glb")
    logs = drive(serve, 60, 8, solid=True)
    judge(read_level(tmp_path / "level.glb"), logs)
    apart = logs[:, None, :, :3] - logs[None, :, :, :3]
    gaps = np.hypot(apart[..., 0], apart[..., 2]) + np.eye(8)[..., None]
    assert gaps[abs(apart[..., 1]) < 1].min() > 2 * RADIUS - 1e-3


@pytest.mark.slow
def test_an_hour_on_a_real_level(serve, assets, tmp_path):
    shutil.copy(assets / "level/level.glb", tmp_path / "level.glb")
    judge(read_level(tmp_path / "level.glb"), drive(serve, 3600, 4))


def rubble(seed):
    """Hills, and tilted blocks that make creases, overhangs and narrow gaps."""
    dice = random.Random(seed)
    triangles = FLOOR + tiles(lambda x, z: 0.9 * math.sin(x) * math.sin(0.7 * z) - 0.2, 1, 9)
    for _ in range(60):
        size = [dice.uniform(0.05, 1.2) for _ in range(3)]
        block = np.array(box(-size[0], size[0], -size[1], size[1], -size[2], size[2]))
        axes = np.linalg.qr([[dice.gauss(0, 1) for _ in range(3)] for _ in range(3)])[0]
        place = dice.uniform(-9, 9), dice.uniform(0, 1), dice.uniform(-9, 9)
        triangles += (block @ (axes * np.linalg.det(axes)) + place).tolist()
    return triangles


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow)
                                       for seed in range(2, 12))])
def test_a_minute_among_rubble(serve, tmp_path, seed):
    write_level(tmp_path / "level.glb", rubble(seed))
    judge(read_level(tmp_path / "level.glb"), drive(serve, 60, 4, seed), is_solid=False)
