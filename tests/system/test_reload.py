"""Hot reload, by `world.reload` and by `--watch`."""
import signal

import pytest

from rigs import CLIPS, TRACED, Stage, build_rig, near, playing, script, slide

COUNTING = "on_tick = function(actor) actor.vars.n = actor.vars.n + %d end,"


def base(states):
    return script(f'layer "base" {{ {states} }}', TRACED)


@pytest.fixture
def start(serve, rig):
    return lambda text, *flags: Stage(serve(text, *flags))


def test_state_time_params_and_vars_are_kept_by_name(start):
    stage = start(script("""params = { a = 0, b = 0, changed = 0 }, vars = { n = 0 },
      layer "base" { state "first", state "second" { play = clip "second" } },""" + COUNTING % 1,
                         world="vars = { w = 1 }"))
    stage.set(a=1, b=9, changed=3)
    stage.go("second", fade=0)
    stage.step(30)
    stage.reload(script("""params = { _new = 7, a = 0, b = anim.float { max = 5 }, changed = true },
      vars = { n = 0, fresh = 2 }, layer "under" { state "u" },
      layer "base" { state "second" { play = clip "second" }, state "first" },""" + COUNTING % 100,
                        world="vars = { w = 2 }, on_reload = function(w) w.vars.told = true end"))
    stage.step()
    actor, world = stage.get(), stage.call("world.get")
    assert actor["params"] == {"_new": 7, "a": 1, "b": 5, "changed": True}
    assert actor["vars"] == {"n": 130, "fresh": 2}
    assert (stage.state(), stage.position()[1]) == ("second", near(31 / 60))
    assert (world["tick"], world["actors"], world["vars"]) == (31, ["hero"], {"w": 1, "told": True})


def test_an_unchanged_script_goes_on_as_if_nothing_had_happened(start):
    text = script("""root_motion = "apply", params = { s = anim.float { smooth = 0.3 },
        fire = anim.trigger { buffer = 1 } },
      layer "base" {
        state "a" { play = clip "corner", to "b" { at_end = 0.8, fade = 0.6, freeze = true } },
        state "b" { on_enter = function(actor) actor:after(0.5, "timer") end,
          play = anim.blend1d { by = "s", { 0, anim.random { clip "x1", clip "x2", clip "x4" } },
            { 1, clip "second" { events = { { "hit", from = 0.1, to = 0.4 } } } } },
          to "a" { on = "fire", window = { 0.7, 0.9 } } } }""")
    histories = []
    for reloads in (False, True):
        stage, history = start(text), []
        stage.set(s=0.9, fire=True)
        for _ in range(12):
            if reloads:
                stage.reload(text)
            history.append((stage.step(7), stage.pose("world"), stage.get()))
        histories.append(history)
    assert histories[0] == histories[1]


def test_the_pose_does_not_pop(start):
    stage = start(script(playing('clip "x0"')))
    stage.reload(script(playing('clip "x8"')))
    xs = [stage.x(), *stage.track(13)]
    assert (xs[0], xs[-1]) == near((0, 8))
    assert all(0 <= b - a < 8 / 6 for a, b in zip(xs, xs[1:]))


@pytest.mark.parametrize("states, events, state", [
    ('traced "up" { traced "other" {}, traced "a" {} }', "", "up/a"),
    ('traced "up" { traced "other" {} }', "-a +other", "up/other"),
    ('traced "up" {}', "-a", "up"),
    ('traced "up" { traced "a" { traced "child" {} } }', "+child", "up/a/child"),
    ('traced "new" {}', "-a -up +new", "new"),
])
def test_enter_and_leave_pair_over_a_reload(start, states, events, state):
    stage = start(base('traced "up" { traced "a" { play = clip "x1" } }'))
    stage.step()
    stage.reload(base(states))
    assert (stage.names(), stage.state()) == (events.split(), state)


def test_a_layer_that_goes_is_left_and_one_that_comes_is_entered(start):
    stage = start(base('traced "a" {}'))
    stage.step()
    stage.reload(script('layer "other" { traced "b" {} }', TRACED))
    assert stage.names() == ["-a", "+b"]


def test_a_state_that_is_fading_out_can_go(start):
    stage = start(base('state "a" { play = clip "x0", to "b" { fade = 1 } },'
                       'state "b" { play = clip "x8" }'))
    stage.step(30)
    stage.reload(base('state "b" { play = clip "x8" }'))
    assert (stage.x(), stage.track(12)[-1]) == near((4, 8))


@pytest.mark.parametrize("name, events, tick", [
    ("a", "{ 'hit', from = 0.1, to = 0.75 }", 45),
    ("a", "{ 'hit', from = 0.1, to = 0.2 }", 21),
    ("a", "", 21),
    ("b", "", 21),
])
def test_an_open_range_ends_exactly_once(start, name, events, tick):
    state = 'state "%s" { play = clip "second" { events = { %s } } }'
    stage = start(base(state % ("a", "{ 'hit', from = 0.25, to = 0.5 }")))
    assert stage.step(20) == [(15, "hit")]
    stage.reload(base(state % (name, events)))
    assert stage.step(30) == [(tick, "hit.end")]


def test_a_follower_finds_its_leaders_layer_again(start):
    ride = """layer "base" { state "a" { play = clip "second" },
      state "b" { play = clip "double" } }"""
    stage = start(script(ride))
    stage.call("actor.spawn", character="rig", name="horse")
    stage.go("b")
    stage.call("actor.follow", actor="hero", leader="horse")
    stage.step(10)
    stage.reload(script('layer "new" { state "n" { play = clip "half" } },' + ride))
    stage.step(20)
    assert stage.layer()["phase"] == near(0.5)


@pytest.mark.parametrize("text, wanted", [
    (script(playing('clip "secnd"')), "world1.lua:7: "),
    ("return {", "world1.lua:1: "),
    (script("", world="tick_rate = 30"), "tick_rate cannot change"),
    ("", "character 'rig' is gone"),
], ids=["clip", "syntax", "tick_rate", "character"])
def test_a_refused_reload_changes_nothing(start, text, wanted):
    stage = start(script(playing('clip "second"')))
    before = stage.call("world.get")
    stage.daemon.script.write_text(text)
    assert wanted in stage.client.refusal("world.reload").message
    assert stage.call("world.get") == before
    assert stage.track(1, axis=1) == near([1 / 60])


def save_in_place(path, data):
    path.write_bytes(data)


def save_by_rename(path, data):
    path.with_suffix(".tmp").write_bytes(data)
    path.with_suffix(".tmp").replace(path)


def watching(start, text):
    stage = start(text, "--watch")
    stage.call("subscribe", frames=False)
    return stage


def x_after_reload(stage):
    stage.client.wait_for("world.reloaded")
    stage.step(12)
    return stage.x()


@pytest.mark.parametrize("save", [save_in_place, save_by_rename])
def test_watch_follows_the_script_its_modules_and_its_model(start, rig, tmp_path, save):
    module = tmp_path / "parts/choice.lua"
    module.parent.mkdir()
    module.write_text('return "x2"')
    stage = watching(start, script(playing('clip "x0"')))
    save(stage.daemon.script, script(playing('clip((require "parts.choice"))')).encode())
    assert x_after_reload(stage) == near(2)
    save(module, b'return "x4"')
    assert x_after_reload(stage) == near(4)

    edited = build_rig({**CLIPS, "x4": slide(1, [5, 0, 0], [5, 0, 0])})
    edited.json["nodes"][3]["children"] = [edited.node("hand")]
    edited.json["skins"][0]["joints"].append(6)
    save(rig, edited.save(tmp_path / "edited.glb").read_bytes())
    assert x_after_reload(stage) == near(5) and "hand" in stage.pose()["joints"]


def test_watch_reports_a_broken_edit_and_takes_the_repair(start, tmp_path):
    stage = watching(start, script(playing('clip "x1"')))
    save_by_rename(stage.daemon.script, script(playing('clip((require "late"))')).encode())
    assert "world1.lua:7: " in stage.client.wait_for("world.reload_failed")["message"]
    stage.daemon.wait_for_log(r"world1\.lua:7: ")
    assert stage.track(1) == near([1])
    save_by_rename(tmp_path / "late.lua", b'return "x8"')
    assert x_after_reload(stage) == near(8)


SHARING = script("""params = { p = 0 }, vars = { own = 1 },
    on_tick = function(actor)
      local world = actor.world
      world.vars.team = world.vars.team or { score = 0 }
      actor.vars.team = actor.vars.team or world.vars.team
      actor.vars.team.score = actor.vars.team.score + 1
    end,""", world="on_reload = function(world) world.vars.reloaded = true end")


@pytest.mark.parametrize("how", ["signal", "method"])
def test_with_nothing_edited_a_reload_changes_nothing(serve, rig, how):
    daemon = serve(SHARING)
    client = daemon.connect()
    client.call("subscribe", frames=False)
    client.step(10)
    snapshot, before = client.call("world.snapshot")["snapshot"], client.call("world.get")
    if how == "signal":
        daemon.process.send_signal(signal.SIGHUP)
    else:
        client.call("world.reload")
    daemon.wait_for_log("nothing has changed")
    assert client.call("world.get") == before
    assert len(client.take("world.reloaded")) == (how == "method")
    client.call("actor.set", actor="hero", params={"p": 1}, tick=5)
    client.call("world.restore", snapshot=snapshot)
    assert client.call("world.get") == before


def test_subscribers_are_told_when_a_broken_edit_is_undone(serve, rig):
    daemon = serve(SHARING)
    client = daemon.connect()
    client.call("subscribe", frames=False)
    for text, told in ("broken", "world.reload_failed"), (SHARING, "world.reloaded"):
        daemon.script.write_text(text)
        daemon.process.send_signal(signal.SIGHUP)
        client.wait_for(told)
    assert client.call("world.get")["vars"] == {}


def test_a_shared_table_stays_shared_through_an_edit_and_a_restart(serve, rig, tmp_path):
    daemon = serve(SHARING, "--state", tmp_path / "state")
    client = daemon.connect()
    client.step(10)
    daemon.script.write_text(SHARING.replace("own = 1", "own = 2, added = { 3 }"))
    client.call("world.reload")
    client.step(10)
    assert client.call("actor.get", actor="hero")["vars"] == {
        "own": 1, "added": [3], "team": {"score": 20}}
    for score, edit in (30, lambda: None), (40, daemon.touch):
        assert daemon.stop() == 0
        edit()
        daemon = serve(daemon.script, "--state", tmp_path / "state")
        daemon.connect().step(10)
        assert daemon.connect().call("world.get")["vars"]["team"] == {"score": score}
