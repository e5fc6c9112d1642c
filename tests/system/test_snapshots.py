"""world.snapshot, world.restore, world.release and world.what_if."""
import pytest

from busy_world import hash_of, play, random_inputs, remembered, serve_busy


@pytest.fixture
def busy(serve, examples):
    return lambda *flags, **options: serve_busy(serve, examples, *flags, **options).connect()


def everything(client):
    world = client.call("world.get")
    return world, client.batch(*((method, {"actor": name}) for name in world["actors"]
                                 for method in ("actor.get", "actor.pose")))


def test_a_rerun_from_a_snapshot_gives_the_same_hashes_and_events(busy):
    client = busy()
    for seed in range(6):
        start = client.call("world.get")["tick"]
        inputs = random_inputs(seed, start, start + 90)
        play(client, inputs, 20 + 7 * seed)
        before = everything(client)
        snapshot = client.call("world.snapshot")["snapshot"]
        first = play(client, inputs, 70), everything(client)
        assert first[0]
        assert client.call("world.restore", snapshot=snapshot)["tick"] == before[0]["tick"]
        assert everything(client) == before
        assert (play(client, inputs, 70), everything(client)) == first


def test_a_restore_brings_back_the_history(busy):
    client = busy()
    play(client, random_inputs(1, 0, 40), 40)
    then, snapshot = remembered(client), client.call("world.snapshot")["snapshot"]
    play(client, random_inputs(2, 40, 140), 100)
    client.call("world.restore", snapshot=snapshot)
    assert remembered(client) == then
    client.call("world.what_if", ticks=100)
    assert remembered(client) == then


def test_a_restored_world_goes_on_like_one_that_never_left(busy):
    wanderer, twin = busy(), busy()
    for seed in range(4):
        start = 60 * seed
        snapshot = wanderer.call("world.snapshot")["snapshot"]
        play(wanderer, random_inputs(100 + seed, start, start + 60), 45)
        wanderer.call("world.restore", snapshot=snapshot)
        inputs = random_inputs(seed, start, start + 60)
        assert play(wanderer, inputs, 60) == play(twin, inputs, 60)
        assert hash_of(wanderer) == hash_of(twin)


def test_snapshots_of_different_courses_restore_in_any_order(busy):
    client, kept = busy(), []
    start = client.call("world.snapshot")["snapshot"]
    for seed in range(3):
        client.call("world.restore", snapshot=start)
        play(client, random_inputs(seed, 0, 90), 30 + 10 * seed)
        kept.append((everything(client), client.call("world.snapshot")["snapshot"]))
    for state, snapshot in (kept[0], kept[2], kept[1], kept[0]):
        client.call("world.restore", snapshot=snapshot)
        assert everything(client) == state


def test_a_table_in_two_places_is_still_one_after_a_restore(serve, small_world):
    client = serve("""
      local anim = require "animd"
      anim.character "figure" { model = "figure.glb", vars = { own = 0 } }
      anim.world {
        on_start = function(world)
          local hero, shared = world:spawn("figure", { name = "hero" }), { n = 0 }
          world.vars.a, hero.vars.b, world.vars.hero = shared, shared, hero.vars
          world.vars.holes = { 1, nil, 3, 4 }
        end,
        on_tick = function(world)
          world.vars.a.n, world.vars.hero.own = world.tick, #world.vars.holes
        end,
      }""").connect()
    snapshot = client.call("world.snapshot")["snapshot"]
    client.step(5)
    first = client.call("actor.get", actor="hero")["vars"]
    client.call("world.restore", snapshot=snapshot)
    client.step(5)
    assert client.call("actor.get", actor="hero")["vars"] == first
    assert first["b"] == {"n": 5} and first["own"] in (1, 4)


def test_subscribers_get_a_key_frame_of_the_restored_world(busy):
    client = busy()
    client.call("subscribe", format="json")
    play(client, random_inputs(1, 0, 60), 30)
    then = client.take("frame")[-1]
    snapshot = client.call("world.snapshot")["snapshot"]
    client.call("actor.despawn", actor="a")
    client.call("actor.spawn", character="figure", name="d")
    client.step(9)
    client.take("frame")
    client.call("world.restore", snapshot=snapshot)
    assert client.take("world.restored") == [{"world": "main", "tick": 30}]
    assert client.take("frame") == [{**then, "epoch": 1}]


def test_an_id_never_passes_to_another_actor(busy):
    client = busy()
    snapshot = client.call("world.snapshot")["snapshot"]
    ids = []
    for name in ("x", "y", "x"):
        client.call("world.restore", snapshot=snapshot)
        ids.append(client.call("actor.spawn", character="spark", name=name)["id"])
    assert ids == [4, 5, 4]


def test_a_running_world_keeps_its_pace_after_a_restore(busy):
    client = busy()
    snapshot = client.call("world.snapshot")["snapshot"]
    client.call("actor.despawn", actor="a")
    client.call("actor.despawn", actor="b")
    client.call("actor.despawn", actor="c")
    client.step(60 * 3600)
    late = client.call("world.snapshot")["snapshot"]
    client.call("world.restore", snapshot=snapshot)
    client.call("world.resume")
    client.call("world.restore", snapshot=late)
    client.call("subscribe", format="json")
    first = client.wait_for("frame")["tick"]
    assert client.wait_for("frame")["tick"] == first + 1


def test_snapshots_are_bounded_and_go_with_a_release_or_a_reload(busy):
    client = busy("--limit", "snapshots=2")
    one, two = (client.call("world.snapshot")["snapshot"] for _ in range(2))
    assert "at most 2 snapshots" in client.refusal("world.snapshot").message
    client.call("world.release", snapshot=one)
    assert client.call("world.snapshot")["snapshot"] not in (one, two)
    assert "released" in client.refusal("world.restore", snapshot=one).message
    assert "no snapshot 9" in client.refusal("world.release", snapshot=9).message
    client.daemon.touch()
    client.call("world.reload")
    assert "reload" in client.refusal("world.restore", snapshot=two).message


def requests(inputs):
    return [{"method": method, "params": {**params, "tick": tick}}
            for tick, (method, params) in reversed(inputs.items())]


def test_what_if_foretells_and_leaves_no_trace(busy):
    client, twin = busy(), busy()
    for each in (client, twin):
        each.call("subscribe", format="json")
        play(each, random_inputs(1, 0, 30), 30)
        each.call("actor.send", actor="b", name="poke", tick=40)
        each.notifications.clear()
    inputs = random_inputs(2, 30, 80)
    foretold = client.call("world.what_if", inputs=requests(inputs), ticks=50, states=True,
                           joints=["head"])
    client.call("world.what_if", inputs=requests(random_inputs(3, 30, 80)), ticks=50)
    assert not client.notifications
    assert everything(client) == everything(twin)
    assert play(client, inputs, 50) == play(twin, inputs, 50) == foretold["events"]
    assert client.notifications == twin.notifications
    world = client.call("world.get")
    assert (foretold["tick"], foretold["hash"]) == (80, world["hash"])
    assert foretold["actors"] == {name: client.call("actor.pose", actor=name, joints=["head"])
                                  for name in world["actors"]}


@pytest.mark.parametrize("bad, complaint", [
    ({"method": "actor.set", "params": {"actor": "z", "tick": 3}}, "inputs[1]: no actor 'z'"),
    ({"method": "actor.set", "params": {"actor": "a", "tick": 6}}, "from 0 to 5"),
    ({"method": "actor.set", "params": {"actor": "a", "world": "other"}}, "another world"),
    ({"method": "actor.set"}, "'actor' is missing"),
    ({"method": "actor.set", "parms": {}}, "did you mean 'params'"),
    ({"method": "world.step"}, "not an input"), ({}, "needs a string")])
def test_a_what_if_that_fails_changes_nothing(serve, small_world, bad, complaint):
    client = serve(small_world).connect()
    before = everything(client)
    good = {"method": "actor.despawn", "params": {"actor": "hero"}}
    assert complaint in client.refusal("world.what_if", inputs=[good, bad], ticks=5).message
    assert everything(client) == before
