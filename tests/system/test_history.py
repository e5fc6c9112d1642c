"""Poses and queries at past times."""
import random

import pytest

from gltf_builder import turn
from hit_tools import Y, build_figure, dot, down_through, found, hand_at, plus, unit
from rigs import Stage, near, playing, script

FIST = 'anim.hitbox "fist" { joint = "hand", radius = 0.1 },'
CIRCLING = playing('clip "circle"', FIST)
BUSY = FIST + """
params = { pace = anim.float { default = 0.5, smooth = 0.1 }, aim = anim.vec3(0.5, 1.5, 0.5) },
root_motion = "apply",
layer "base" {
  state "a" { play = anim.blend1d { by = "pace", { 0, clip "circle" }, { 1, clip "bob" } } },
  state "b" { play = clip "whirl" }, state "c" { play = clip "leap" },
  state "d" { play = clip "swell" }, state "e" { play = clip "bob" },
  state "f" { play = clip "stretch" },
},
anim.ik "point" { solver = "look_at", root = "hips", tip = "arm", target = "aim",
                  forward = { 0, 0, 1 } },
anim.ik "grab" { solver = "two_bone", root = "hips", tip = "hand", target = "aim",
                 weight = "pace" },
anim.shape "long" { joint = "arm", length = function(actor) return 1 + actor.params.pace end },
anim.chain "tail" { root = "tail", tip = 0.2, stretch = 0.2, cosmetic = %s },
"""


@pytest.fixture
def play(serve, tmp_path):
    build_figure().save(tmp_path / "rig.glb")
    return lambda *parts, **named: Stage(serve(script(*parts, **named)))


def hand(stage, actor="hero", **when):
    return stage.call("actor.pose", actor=actor, **when)["joints"]["hand"]["position"]


def random_input(rng):
    if rng.random() < 0.6:
        return "actor.go", {"actor": "hero", "state": rng.choice("abcdef"),
                            "fade": rng.uniform(0, 0.6),
                            "curve": rng.choice(["linear", "linear", "inertial"])}
    return "actor.set", {"actor": "hero", "position": [rng.random(), 0, rng.random()],
                         "rotation": turn(Y, rng.uniform(0, 360)), "teleport": rng.random() < 0.3,
                         "params": {"pace": rng.random(), "aim": [rng.random(), 1.5, 0.5]}}


@pytest.mark.parametrize("cosmetic", ["false", "true"])
def test_a_rewound_pose_is_the_one_that_was_live_bit_for_bit(play, cosmetic):
    stage, rng, live = play(BUSY % cosmetic), random.Random(3), []
    asks = [{"actor": "hero", "space": space} for space in ("local", "model", "world")]
    asks.append({"actor": "hero", "joints": ["tail_tip"]})
    for tick in range(200):
        live.append(stage.client.batch(*[("actor.pose", ask) for ask in asks]))
        stage.client.batch(*[random_input(rng) for _ in range(rng.randrange(3))],
                           ("world.step", {}))
        for past in {tick, max(tick - 59, 0), rng.randint(max(tick - 59, 0), tick)}:
            assert stage.client.batch(*[("actor.pose", {**ask, "time": past / 60})
                                        for ask in asks]) == live[past]


def test_a_ray_through_a_fast_hand_hits_at_its_past_time_and_misses_now(play):
    stage = play(CIRCLING)
    stage.step(30)
    then = 0.5 - 0.12
    shot = down_through(hand_at(then))
    result = stage.call("world.raycast", **shot, time=then)
    assert (result["tick"], result["time"], found(result)) == (22, then, [("hero", "fist")])
    assert result["hits"][0]["distance"] == near(4.9)
    assert found(stage.call("world.raycast", **shot)) == []


def blend(a, b, amount):
    """As the clients do it."""
    side = 1 if dot(a["rotation"], b["rotation"]) >= 0 else -1
    return {"position": plus(a["position"], plus(b["position"], a["position"], -1), amount),
            "rotation": unit(plus([x * (1 - amount) for x in a["rotation"]], b["rotation"],
                                  side * amount))}


@pytest.mark.parametrize("rate, interval", [(None, 1), (20, 3), (13, 5)])
def test_between_frames_local_poses_are_blended_as_a_subscriber_would(play, rate, interval):
    stage, rng = play(BUSY % "false"), random.Random(5)
    stage.call("subscribe", format="json", rate=rate)
    for _ in range(45):
        stage.client.batch(random_input(rng), ("world.step", {}))
    frames = {frame["tick"]: frame["actors"]["hero"] for frame in stage.client.take("frame")}
    for _ in range(40):
        ticks = rng.uniform(0, 45)
        first = int(ticks) // interval * interval
        a, b = frames[first], frames[first + interval]
        amount = (ticks - first) / interval if a["teleports"] == b["teleports"] else 0
        got = stage.call("world.history", time=ticks / 60, rate=rate)["actors"]["hero"]
        assert got["joints"] == stage.call("actor.pose", actor="hero", space="local",
                                           time=ticks / 60, rate=rate)["joints"]
        for have, start, end in [(got, a, b)] + [(got["joints"][name], a["joints"][name],
                                                  b["joints"][name]) for name in a["joints"]]:
            for key, wanted in blend(start, end, amount).items():
                assert have[key] == near(wanted, 1e-5)


def test_a_rate_holds_its_newest_frame_and_serves_the_whole_span(play):
    stage = play(CIRCLING)
    stage.step(125)
    assert hand(stage, time=124 / 60, rate=10) == hand(stage, rate=10) == hand(stage, time=2)
    assert hand(stage, time=65 / 60, rate=10) == near(hand_at(65 / 60), 2e-3)
    assert "outside the history" in stage.client.refusal("actor.pose", actor="hero", time=1.1,
                                                         rate=0.5).message


def test_a_teleport_is_not_crossed(play):
    stage = play(FIST)
    stage.call("actor.set", actor="hero", position=[10, 0, 0])
    stage.step()
    stage.call("actor.set", actor="hero", position=[50, 0, 0], teleport=True)
    stage.step()
    assert [hand(stage, time=ticks / 60)[0] for ticks in (0.5, 1.9, 2)] == near([6, 11, 51])
    for ticks, x in (0.5, 6), (1.9, 11):
        assert found(stage.call("world.raycast", **down_through([x, 1.5, 0]), time=ticks / 60))


@pytest.mark.parametrize("setting, earliest", [("", 1), ("history = 0.25", 1.75),
                                               ("history = 5", 0), ("history = 0", 2)])
@pytest.mark.parametrize("body", ["", FIST])
def test_a_time_outside_the_span_is_an_error_that_states_it(play, body, setting, earliest):
    stage = play(playing('clip "circle"', body), world=setting)
    stage.step(120)
    span = stage.call("world.history", actors=[])
    assert (span["earliest"], span["latest"], span["actors"]) == (earliest, 2, {})
    for time in earliest, 2:
        assert hand(stage, time=time) == near(hand_at(time))
    for time in earliest - 0.001, 2.001:
        for method, params in ("actor.pose", {"actor": "hero"}), ("world.raycast", down_through(Y)):
            assert f"spans {earliest} to 2 s" in stage.client.refusal(method, **params,
                                                                      time=time).message


def test_an_actor_that_has_despawned_is_still_there_in_the_past(play):
    stage = play(CIRCLING)
    stage.step(10)
    stage.call("actor.despawn", actor="hero")
    stage.step(10)
    stage.call("actor.spawn", character="rig", name="hero", position=[7, 0, 0])
    stage.step(10)
    for ticks in 0, 5.5, 10:
        assert hand(stage, time=ticks / 60) == near(hand_at(ticks / 60))
        shot = {**down_through(hand_at(ticks / 60)), "time": ticks / 60}
        assert found(stage.call("world.raycast", **shot)) == [("hero", "fist")]
        assert found(stage.call("world.raycast", **shot, ignore=["hero"])) == []
    assert "had not been spawned" in stage.client.refusal("actor.pose", actor="hero",
                                                          time=0.25).message
    assert hand(stage, time=20 / 60) == near([8, 1.5, 0])
    assert "did you mean 'hero'" in stage.client.refusal("actor.pose", actor="her0",
                                                         time=0).message


def test_names_outlast_despawns_in_any_order_and_a_respawn_within_a_tick(play):
    stage, names = play(FIST), [str(number) for number in range(12)]
    stage.client.batch(*[("actor.spawn", {"character": "rig", "name": name}) for name in names])
    stage.client.batch(*[("actor.despawn", {"actor": name})
                         for name in random.Random(1).sample(names, 12)])
    stage.call("actor.spawn", character="rig", name="3", position=[5, 0, 0])
    assert list(stage.call("world.history")["actors"]) == ["hero", "3"]
    assert stage.call("world.history")["actors"]["3"]["position"] == [5, 0, 0]
    stage.step()
    past = stage.call("world.history", time=0)["actors"]
    assert list(past) == ["hero", *names]
    assert (past["3"]["position"], hand(stage, "3", time=0)) == ([0, 0, 0], [1, 1.5, 0])


def test_a_crowd_past_the_limit_gets_a_shorter_span(serve, tmp_path):
    build_figure().save(tmp_path / "rig.glb")
    stage = Stage(serve(script(CIRCLING), "--limit", "history=62"))
    stage.call("actor.spawn", character="rig")
    stage.step(120)
    assert stage.call("world.history")["earliest"] == 1.5


def test_actors_that_lua_spawns_and_despawns_are_there_for_just_their_ticks(play):
    stage = play(FIST, world="""on_tick = function(world)
        world:spawn("rig", { name = "born" .. world.tick })
        if world.tick > 2 then world:despawn("born" .. world.tick - 2) end
      end""")
    stage.step(100)
    for tick in 40, 77, 100:
        assert list(stage.call("world.history", time=tick / 60, poses=False)["actors"]) == [
            "hero", f"born{tick - 1}", f"born{tick}"]


def test_the_time_before_a_reload_keeps_its_own_script(play):
    stage = play(CIRCLING)
    stage.step(20)
    before = [stage.call("actor.pose", actor="hero", time=tick / 60) for tick in range(20)]
    for radius in 0.3, 0.5:
        stage.reload(script(playing('clip "rest"',
                                    f'anim.hitbox "paw" {{ joint = "hand", radius = {radius} }},')))
    stage.step(30)
    assert [stage.call("actor.pose", actor="hero", time=t / 60) for t in range(20)] == before
    assert found(stage.call("world.raycast", **down_through(hand_at(0.2)), time=0.2)) == [
        ("hero", "fist")]
    assert hand(stage, time=19.5 / 60) == hand(stage, time=19 / 60)
    [hit] = stage.call("world.raycast", **down_through(hand_at(0)))["hits"]
    assert (hit["hitbox"], hit["distance"]) == ("paw", near(4.5))


def test_a_reload_can_turn_history_off_and_on(play):
    stage = play(playing('clip "circle"'))
    stage.step(30)
    for seconds, earliest in (0, 1), (0.25, 1.25), (0.6, 1.4):
        stage.reload(script(playing('clip "circle"'), world=f"history = {seconds}"))
        stage.step(30)
        assert hand(stage, time=earliest) == near(hand_at(earliest))
        assert stage.client.refusal("actor.pose", actor="hero", time=earliest - 0.1)


def test_a_restore_brings_back_the_history_of_its_time(play):
    stage, rng = play(BUSY % "false"), random.Random(9)

    def run(ticks):
        for _ in range(ticks):
            stage.client.batch(random_input(rng), ("world.step", {}))

    def past():
        return stage.client.batch(*[("world.history", {"time": t / 60}) for t in range(20, 81)])
    stage.call("actor.spawn", character="rig", name="guest")
    run(80)
    kept, wanted = stage.call("world.snapshot")["snapshot"], past()
    for ticks in 0, 100:
        stage.call("actor.despawn", actor="guest")
        stage.call("actor.spawn", character="rig", name="usurper")
        run(ticks)
        stage.call("world.restore", snapshot=kept)
        assert past() == wanted


def test_a_late_input_rewrites_the_history_that_follows_it(play):
    on_time, late = play(BUSY % "false"), play(BUSY % "false")
    turn_to = {"actor": "hero", "state": "b", "curve": "inertial", "tick": 10}
    on_time.call("actor.go", **turn_to)
    for stage in on_time, late:
        stage.step(30)
    before = hand(late, time=0.3)
    late.call("actor.go", **turn_to)
    asks = [("world.history", {"time": tick / 60}) for tick in range(31)]
    assert late.client.batch(*asks) == on_time.client.batch(*asks)
    assert hand(late, time=0.3) != before
