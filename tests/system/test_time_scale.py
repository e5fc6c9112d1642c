"""Slow motion and hit-stops: an actor at half speed is what it would be at twice the tick rate."""
import shutil

import numpy as np
import pytest

from rigs import Stage, near, playing

FIGHTER = """
local anim = require "animd"
local clip, state, to = anim.clip, anim.state, anim.to
anim.character "fighter" {
  model = "mannequin.glb", root_motion = "apply",
  params = { speed = anim.float { smooth = 0.3 }, jump = anim.trigger {},
             goal = anim.vec3(1, 1, 1) },
  vars = { time = 0 },
  on_tick = function(actor, dt) actor.vars.time = actor.vars.time + dt end,
  on_event = function(actor, event)
    if event.name == "stop" then actor:hit_stop(event.data) end
    if event.name == "wait" then actor:after(event.data, "waited") end
  end,
  anim.layer "base" {
    state "move" {
      play = anim.blend1d { by = "speed", { 0, clip "idle" }, { 2, clip "walk" } },
      to "jump" { on = "jump", fade = 0.5 },
    },
    state "jump" { play = clip "jump" { loop = false } },
  },
  anim.ik "gaze" { solver = "look_at", root = "chest", tip = "head", target = "goal" },
  anim.chain "tail" { root = "ponytail1", stiffness = 1 },
  anim.hair "lock" { joint = "head", cosmetic = false, strands = {
    { { 0, 1.8, 0 }, { 0.1, 1.8, 0 }, { 0.2, 1.8, 0 }, { 0.3, 1.8, 0 }, { 0.4, 1.8, 0 } } } },
}
anim.world { tick_rate = RATE, rollback = 0.2, on_start = function(world)
  world:spawn("fighter", { name = "hero", params = { speed = 0.5 } })
  world:spawn("fighter", { name = "other" })
end }
"""


@pytest.fixture
def fight(serve, examples, tmp_path):
    shutil.copy(examples / "mannequin.glb", tmp_path)
    return lambda rate=60, *flags: Stage(serve(FIGHTER.replace("RATE", str(rate)), *flags))


def joints(stage, actor="hero"):
    """And the points of its hair."""
    [strand] = stage.call("actor.points", actor=actor, part="lock")["strands"]
    posed = stage.pose("world", actor)["joints"]
    return np.array([joint["position"] for joint in posed.values()] + strand)


def scale(stage, factor):
    stage.call("actor.set", actor="hero", time_scale=factor)


@pytest.mark.parametrize("factor, of_world", [(0.5, 1), (0.25, 0.5), (2, 1), (1, 0.5)])
def test_scaled_time_is_as_another_tick_rate(fight, factor, of_world):
    scaled, twin = fight(), fight(60 / factor / of_world)
    scale(scaled, factor)
    assert scaled.call("world.set", time_scale=of_world)["time_scale"] == of_world
    for stage in (scaled, twin):
        stage.set(speed=2)
        stage.step(10)
        stage.set(jump=True)
        stage.call("actor.send", actor="hero", name="wait", data=0.21)
    for _ in range(8):
        assert scaled.step(15) == twin.step(15)
        assert joints(scaled) == near(joints(twin), 1e-3)
    assert scaled.get()["vars"]["time"] == near(130 / 60 * factor * of_world, 1e-9)
    assert scaled.get()["time_scale"] == factor
    assert scaled.layer()["time"] == near(twin.layer()["time"], 1e-9)


@pytest.mark.parametrize("curve", ["linear", "inertial"])
def test_a_stopped_actor_is_still_and_then_goes_on_as_if_it_had_not_stopped(fight, curve):
    stopped, twin = fight(), fight()
    for stage in (stopped, twin):
        stage.set(speed=2)
        stage.step(20)
        stage.go("jump", fade=0.5, curve=curve)
        stage.call("actor.send", actor="hero", name="wait", data=0.25)
        stage.step(5)
        stage.set(goal=[-1, 0, 1])
    still, other = joints(stopped), joints(stopped, "other")
    scale(stopped, 0)
    assert stopped.step(40) == []
    assert (joints(stopped) == still).all() and (joints(stopped, "other") != other).any()
    scale(stopped, 1)
    assert [(tick - 40, name) for tick, name in stopped.step(20)] == twin.step(20) != []
    assert (joints(stopped) == joints(twin)).all()


def test_a_trigger_waits_for_a_hit_stop_to_end(fight):
    stage = fight()
    stage.call("actor.send", actor="hero", name="stop", data=0.1)
    stage.step()
    stage.set(jump=True)
    assert stage.ticks_until("jump") == 6 + 1
    assert stage.get()["vars"]["time"] == near(2 / 60, 1e-9)


def test_an_inertial_fade_keeps_its_shape_when_time_slows_as_it_starts(play):
    body = 'layer "base" { state "a" { play = clip "second" }, state "b" { play = clip "x0" } },'
    tracks = []
    for factor in (1, 0.1):
        stage = play(body)
        stage.step(30)
        stage.go("b", fade=0.5, curve="inertial")
        scale(stage, factor)
        every = round(1 / factor)
        tracks.append(stage.track(20 * every, axis=1)[every - 1::every])
    assert tracks[1] == near(tracks[0], 1e-3)


def test_a_follower_waits_for_a_stopped_leader(play):
    stage = play(playing('clip "second"'))
    stage.call("actor.spawn", character="rig", name="follower")
    stage.call("actor.follow", actor="follower", leader="hero")
    stage.step(10)
    scale(stage, 0)
    stage.step(10)
    assert stage.layer(actor="follower")["phase"] == near(10 / 60)


def test_a_late_change_moves_timers_that_were_set_before_it(fight):
    on_time, late = fight(), fight()
    for stage in (on_time, late):
        stage.call("actor.send", actor="hero", name="wait", data=0.3)
        stage.step(5)
    scale(on_time, 0.3)
    on_time.step(4)
    late.step(4)
    late.call("actor.set", actor="hero", time_scale=0.3, tick=5)
    assert late.call("world.get")["hash"] == on_time.call("world.get")["hash"]


def test_a_save_keeps_scales_stops_and_parts_of_ticks(fight, serve, tmp_path):
    stage, twin = fight(60, "--state", tmp_path / "state"), fight()
    for each in (stage, twin):
        each.call("world.set", time_scale=0.7)
        scale(each, 0.6)
        each.go("jump", fade=0.5, curve="inertial")
        each.call("actor.send", actor="hero", name="wait", data=0.1)
        each.call("actor.send", actor="other", name="stop", data=0.2)
        each.step(5)
    assert stage.daemon.stop() == 0
    resumed = Stage(serve(stage.daemon.script, "--state", tmp_path / "state"))
    assert resumed.step(30) == twin.step(30) != []
    assert resumed.call("world.get")["hash"] == twin.call("world.get")["hash"]


@pytest.mark.parametrize("factor", [-1, 101])
def test_a_scale_out_of_range_is_refused(fight, factor):
    client = fight().client
    assert "time_scale" in client.refusal("actor.set", actor="hero", time_scale=factor).message
    assert "time_scale" in client.refusal("world.set", time_scale=factor).message
