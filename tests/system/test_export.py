"""actor.export and actor.import. The expected values are those of the actor that went on where it
was."""
import base64
import random
import struct
import zlib

import pytest

import busy_world
from gltf_builder import run

# The busy world's figure, less what it takes from its world.
SCRIPT = (busy_world.SCRIPT.replace(" + math.random()", "")
          .replace("actor.world.vars.tally", "vars.tally or { echoes = 0 }; vars.same = vars.tally")
          .replace("vars.tally.echoes = vars", "vars.same.echoes = vars")
          .replace("vars.seen = seen[1].position", "")
          .replace('actor.world:spawn("spark")', "")
          .replace('{ name = name }', '{ name = name, position = { 50 * name:byte(), 0, 0 } }')
          .replace("0.1 * at.x", "0.1 * math.sin(at.x)")
          .replace(', cosmetic = true }', " }"))


@pytest.fixture
def start(serve, examples):
    return lambda script=SCRIPT, *flags: serve(script, "--assets", examples, *flags).connect()


def export(client, actor="a"):
    return client.call("actor.export", actor=actor)["state"]


def inputs_for(actor, seed, first, ticks):
    dice = random.Random(seed)
    drawn = {first + tick: busy_world.random_input(dice) for tick in range(ticks)}
    return {tick: (method, {**params, "actor": actor}) for tick, (method, params) in drawn.items()
            if method != "world.set" and dice.random() < 0.3}


def go_on(client, actor, seed, ticks):
    now = client.call("world.get")["tick"]
    events = busy_world.play(client, inputs_for(actor, seed, now, ticks), ticks)
    described, pose = (client.call(method, actor=actor) for method in ("actor.get", "actor.pose"))
    own = [(event["tick"] - now, event["name"], event["data"]) for event in events
           if event["actor"] == actor]
    return own, {**described, "id": 0}, pose["joints"], export(client, actor)


@pytest.mark.parametrize("seed", range(4))
def test_an_imported_actor_goes_on_as_the_exported_one_in_any_world_and_tick(start, seed):
    here, there = start(), start()
    go_on(there, "c", seed + 100, 37)
    for round_ in range(6):
        go_on(here, "a", 10 * seed + round_, 11 + round_)
        here.call("actor.send", actor="a", name="poke")
        state = export(here)
        there.call("actor.import", actor="c", state=state)
        assert export(there, "c") == state
        expected = go_on(here, "a", round_, 25)
        assert expected[0] and go_on(there, "c", round_, 25) == expected


def test_vars_are_replaced_and_keep_their_kinds_sharing_and_order(start):
    client = start("""
    local anim = require "animd"
    anim.character "box" { model = "mannequin.glb", vars = { gone = 1, list = {} },
      on_event = function(actor, event)
        local vars = actor.vars
        if event.name == "fill" then
          vars.gone, vars.whole, vars.half, vars[3] = nil, 2, 2.0, anim.vec3(1, 2, 3)
          vars.z = { name = "older" }
          vars.a = { name = "younger", inner = vars.z }
        else
          vars.z.seen = true
          local order = {}
          for key in pairs { [vars.a] = 1, [vars.z] = 1 } do order[#order + 1] = key.name end
          vars.report = { order, vars.a.inner.seen, math.type(vars.whole), math.type(vars.half),
                          vars[3].y, vars.gone == nil }
        end
      end }
    anim.world { on_start = function(world)
      world:spawn("box", { name = "a" }); world:spawn("box", { name = "b", vars = { own = 1 } })
    end }""")
    client.call("actor.send", actor="a", name="fill")
    client.step()
    client.call("actor.import", actor="b", state=export(client))
    client.call("actor.send", actor="b", name="report")
    client.step()
    found = client.call("actor.get", actor="b")["vars"]
    assert found["report"] == [["older", "younger"], True, "integer", "float", 2, True]
    assert "own" not in found and "seen" not in client.call("actor.get", actor="a")["vars"]["z"]


def test_links_go_by_name_and_are_dropped_where_there_is_no_such_actor(start):
    here, there = start(), start()
    there.call("actor.despawn", actor="b")
    there.call("actor.spawn", character="figure", name="b", position=[4900, 0, 0])
    here.call("actor.attach", actor="a", to="b", socket="head", offset=[0, 1, 0])
    here.call("actor.follow", actor="a", leader="b")
    here.step(3)
    state = export(here)
    there.call("actor.import", actor="c", state=state)
    assert export(there, "c") == state
    there.step()
    assert there.call("actor.get", actor="c")["position"][1] > 2

    there.call("actor.import", actor="b", state=state)
    there.call("actor.set", actor="b", position=[0, 0, 0])
    there.step()
    assert abs(there.call("actor.get", actor="c")["position"][0]) < 1


def test_a_swing_goes_on_without_hitting_its_targets_again(start):
    client = start()
    client.call("actor.set", actor="b", position=[50 * ord("a"), 0, 0.3], teleport=True)
    client.call("actor.set", actor="a", params={"attack": True})
    hits = []
    for _ in range(30):
        client.call("actor.import", actor="a", state=export(client))
        hits += [event for event in client.step() if event["name"] == "weapon.hit"]
    assert [hit["data"]["target"] for hit in hits] == ["b"]


def test_an_import_takes_part_in_rollback_and_recordings(start, animd, tmp_path):
    source = start()
    go_on(source, "a", 1, 40)
    state = export(source)
    recording = tmp_path / "import.rec"
    on_time, early, late = start(), start(), start(SCRIPT, "--record", recording)
    early.call("actor.import", actor="b", state=state, tick=10)
    early.step(30)
    busy_world.play(on_time, {10: ("actor.import", {"actor": "b", "state": state})}, 30)
    late.step(30)
    untouched = busy_world.hash_of(late)
    late.call("actor.import", actor="b", state=state, tick=10)
    assert untouched != busy_world.hash_of(on_time) == busy_world.hash_of(late)
    assert busy_world.hash_of(early) == busy_world.hash_of(on_time)
    late.step(70)
    late.call("world.destroy")
    assert run(animd, "replay", recording).returncode == 0


def test_a_late_input_for_one_of_many_goes_back_past_its_import(start):
    script = """local anim = require "animd"
      anim.character "c" { model = "mannequin.glb", params = { x = anim.float { smooth = 1 } } }
      anim.world { rollback = 0.5, on_start = function(world)
        for i = 1, 40 do world:spawn("c", { name = "a" .. i }) end
      end }"""
    on_time, late = start(script), start(script)
    change = {"actor": "a1", "params": {"x": 1}, "tick": 14}
    on_time.call("actor.set", **change)
    for client in on_time, late:
        client.step(10)
        client.call("actor.import", actor="a1", state=export(client, "a2"), tick=16)
        client.step(10)
    late.call("actor.set", **change)
    assert busy_world.hash_of(late) == busy_world.hash_of(on_time)


def sealed(body):
    return base64.b64encode(body + struct.pack("<I", zlib.crc32(body))).decode()


def test_a_damaged_or_foreign_state_is_refused_and_changes_nothing(start):
    client = start()
    go_on(client, "a", 2, 30)
    client.call("actor.spawn", character="spark", name="spark")
    good = base64.b64decode(export(client))
    other = start(SCRIPT.replace("attack = anim.trigger {} }", "attack = anim.trigger {}, x = 1 }"))
    flipped = good[:200] + bytes([good[200] ^ 1]) + good[201:]
    before = busy_world.hash_of(client)
    for state, cause in [
        ("", "not what actor.export gives"),
        ("!?", "not what actor.export gives"),
        (base64.b64encode(good[:-9]).decode(), "damaged or cut short"),
        (base64.b64encode(flipped).decode(), "damaged or cut short"),
        (sealed(good[:8] + b"\2" + good[9:-4]), "later version"),
        (sealed(good[:-4].replace(b"table_count", b"table_xount")), "'tables'"),
        (export(client, "spark"), "of the character 'spark', not 'figure'"),
        (export(other), "another script's 'figure'"),
    ]:
        for stamp in {}, {"tick": 25}, {"tick": 35}:
            message = client.refusal("actor.import", actor="b", state=state, **stamp).message
            assert "argument 'state'" in message and cause in message
    assert busy_world.hash_of(client) == before


def test_a_player_exports_only_what_its_view_owns(serve, examples):
    daemon = serve(SCRIPT, "--assets", examples)
    game, player = daemon.connect(), daemon.connect()
    game.call("actor.follow", actor="a", leader="b")
    view = {"view": "ann", "actors": ["b"], "near": {"actor": "c", "radius": 1e4}}
    player.call("hello", token=game.call("view.set", **view)["token"])
    assert "owns" in player.refusal("actor.export", actor="a").message
    game.call("view.set", **view, owns=["a"])
    assert b"follows" in base64.b64decode(export(game))
    assert b"follows" not in base64.b64decode(export(player))
    assert player.call("prediction.check", actors=["a"])["led"] == ["a"]
    for name in "b", "c", "nobody":
        refusal = player.refusal("actor.export", actor=name).message
        assert refusal == "a player may have only the state of actors that its view owns"
        assert player.refusal("prediction.check", actors=["a", name]).message == refusal
    assert "player" in player.refusal("actor.import", actor="a", state=export(player)).message
    assert "both" in game.refusal("view.set", view="ann", owns=["a"], hidden=["a"]).message
