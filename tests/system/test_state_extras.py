"""Tags on states, data on events, values that are read once, and switched meshes."""
import pytest

from rigs import Stage, near, playing, script
from stream_tools import Frames


def test_a_state_has_its_own_tags_and_its_parents(play):
    stage = play("""
      on_tick = function(actor)
        actor.vars.has = { actor:has_tag "busy", actor:has_tag("busy", "arms"),
                           actor:has_tag "dodge", actor:has_tag "none" }
      end,
      layer "base" { state "idle" {},
                     state "act" { tags = "busy", state "roll" { tags = { "dodge", "busy" } } } },
      layer "arms" { state "free" {} },
      anim.hitbox "body" { radius = 1, except_states = "dodge" },""")
    for state, tags, has, hits in [("idle", None, [False] * 4, 1),
                                   ("roll", ["busy", "dodge"], [True, False, True, False], 0)]:
        stage.go(state)
        stage.step(2)
        assert (stage.layer().get("tags"), stage.get()["vars"]["has"]) == (tags, has)
        assert len(stage.call("world.overlap", position=[0, 0, 0], radius=1)["hits"]) == hits


def test_an_event_has_the_data_of_the_heaviest_clip(play):
    stage = play(playing("""anim.blend1d { by = "mix",
      { 0, clip "second" { events = { { "step", at = 0.1, data = 0.25 },
                                      { "hit", from = 0.2, to = 0.3, data = { damage = 5 } } } } },
      { 1, clip "second" { events = { { "step", at = 0.1, data = { "loud", false } },
                                      { "hit", from = 0.2, to = 0.3 } } } } }""",
                         "params = { mix = 0.4 },"))
    for mix, step, hit in (0.4, 0.25, {"damage": 5}), (0.6, ["loud", False], None):
        stage.set(mix=mix)
        assert [(event["name"], event["data"]) for event in stage.client.step(60)] == [
            ("step", step), ("hit", hit), ("hit.end", hit)]


ONCE = """
  params = { side = 0, pace = 1 },
  layer "base" {
    state "idle" {},
    state "flinch" {
      on_enter = function(actor) actor.params.pace = actor.params.pace * 2 end,
      speed = anim.once(function(actor) return actor.params.pace end),
      play = anim.blend1d { by = anim.once "side", { 0, clip "x0" }, { 1, clip "x4" } },
    },
  },"""


def test_a_value_is_read_after_on_enter_and_then_holds(play):
    stage = play(ONCE)
    stage.set(side=0.25)
    stage.go("flinch", fade=0)
    stage.step()
    stage.set(side=1, pace=9)
    stage.step(4)
    stage.reload(script(ONCE))
    stage.step(10)
    assert (stage.x(), stage.layer()["time"]) == near((1, 0.5))


def test_entering_again_fades_from_the_old_value_to_the_new(play):
    stage = play(ONCE)
    stage.go("flinch", fade=0)
    stage.step()
    stage.set(side=1)
    stage.go("flinch", fade=4 / 60, restart=True)
    assert stage.track(5) == near([1, 2, 3, 4, 4])


def test_a_warp_can_keep_the_target_that_it_began_with(play):
    stage = play("""root_motion = "apply", params = { goal = anim.vec3(1, 0, 2) },
      layer "base" { state "idle" {}, state "lunge" {
        play = clip "walk" { loop = false, warps = { { target = anim.once "goal" } } } } }""")
    stage.go("lunge", fade=0)
    stage.step()
    stage.set(goal=[9, 0, 9])
    stage.step(70)
    assert stage.get()["position"] == near([1, 0, 2], 0.01)


SWITCHED = 'params = { shown = true }, anim.mesh "face" { visible = "shown" },'


@pytest.mark.parametrize("form", ["json", "raw", "packed"])
def test_a_hidden_mesh_is_a_curve_of_the_stream(play, form):
    stage = play(SWITCHED)
    assert stage.call("character.describe", character="rig")["switched_meshes"] == [
        {"name": "face", "node": 5, "curve": "hidden:face"}]
    frames = Frames(stage.client, format=form)
    for shown in True, False, True:
        stage.set(shown=shown)
        stage.step()
        assert frames.last()["actors"]["hero"]["curves"] == {"hidden:face": near(1 - shown, 0.01)}
    assert stage.call("actor.pose", actor="hero", time=2 / 60)["curves"] == {"hidden:face": 1}


@pytest.mark.parametrize("body, wanted", [
    ('anim.mesh "hips" { visible = true }', "no node with a mesh 'hips'"),
    ('anim.mesh "face" {}', "needs `visible`"),
    ('layer "a" { weight = anim.once(1), state "b" {} }', "anim.once is for a state's"),
    ('layer "a" { state "b" { speed = anim.once() } }', "anim.once was given nil"),
    (playing('clip "x0" { events = { { "a", at = 0, data = print } } }'), "the data of event 'a'"),
    (playing('clip "x0" { markers = { { "a", at = 0, data = 1 } } }'), "takes no `data`"),
])
def test_a_mistake_is_named(serve, rig, body, wanted):
    stage = Stage(serve(script("")))
    stage.daemon.script.write_text(script(body))
    assert wanted in str(stage.client.refusal("world.reload"))
