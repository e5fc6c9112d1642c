"""serve --state: saving worlds, and resuming them."""
import json
import random
import shutil
import signal
import struct
import subprocess
import threading
import zlib

import pytest

import busy_world
import kept_save
from busy_world import hash_of, play, random_inputs, remembered
from save_format import read_fields, write_save
from small_world import SCRIPT


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def start(serve, state, examples):
    def run(script, *flags, **options):
        return serve(script, "--state", state, "--assets", examples, *flags, **options)
    return run


@pytest.fixture
def busy(tmp_path):
    (tmp_path / "busy.lua").write_text(busy_world.SCRIPT)
    return tmp_path / "busy.lua"


@pytest.fixture
def refused(animd, state):
    """The error of a daemon that must not start, or touch the save."""
    def run(script):
        before = (state / "main.save").read_bytes()
        done = subprocess.run([animd, "serve", script, "--state", state, "--listen",
                               "tcp://127.0.0.1:0"], capture_output=True, text=True, timeout=60)
        assert done.returncode == 1
        assert (state / "main.save").read_bytes() == before
        return done.stderr
    return run


@pytest.fixture
def saved(start, small_world):
    """The small world, saved in mid-wave. Gives its hash."""
    daemon = start(small_world)
    client = daemon.connect()
    client.batch(("actor.set", {"actor": "hero", "params": {"wave": True}}),
                 ("world.step", {"ticks": 5}))
    before = hash_of(client)
    assert daemon.stop() == 0
    return before


def everything(client):
    world = client.call("world.get")
    return world, client.batch(*((method, {"actor": name}) for name in world["actors"]
                                 for method in ("actor.get", "actor.explain")))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(n, marks=pytest.mark.slow)
                                          for n in range(3, 20))])
def test_a_world_that_is_restarted_again_and_again_goes_on_as_one_that_is_not(
        serve, start, busy, examples, seed):
    steady, dice = serve(busy, "--assets", examples).connect(), random.Random(seed)
    inputs = random_inputs(seed, 0, 200)
    daemon = start(busy)
    client = daemon.connect()
    for lap in range(8):
        ticks = dice.randint(5, 45)
        assert play(client, inputs, ticks) == play(steady, inputs, ticks)
        later = client.call("world.get")["tick"] + 3
        unfinished = [
            ("actor.spawn", {"character": "spark", "name": f"late{lap}", "tick": later}),
            ("actor.send", {"actor": "a", "name": "poke", "data": {"lap": [lap, "x"]}}),
            ("actor.go", {"actor": "c", "state": "swing", "time": 0.05}),
            ("actor.set", {"actor": "b", "params": {"jump": True}, "position": [lap, 0, 0]})]
        assert client.batch(*unfinished) == steady.batch(*unfinished)
        assert daemon.stop() == 0
        daemon = start(busy)
        client = daemon.connect()
        assert everything(client) == everything(steady)
        assert remembered(client) == remembered(steady)
        assert "warning" not in daemon.log


MORE_PARTS = """
  anim.ik "grip" { solver = "two_bone", root = "leftUpperArm", tip = "leftHand",
                   target = { 0.3, 1.2, 0.3 }, pole = { 1, 1, -1 } },
  anim.collider "skull" { joint = "head", radius = function(actor) return 0.1 end },
  anim.hair "fringe" { strands = { { { 0, 1.8, 0 }, { 0, 1.8, 0.1 }, { 0, 1.8, 0.2 } } },
                       joint = "head", colliders = { "skull" } },
  anim.hitbox "guard" { joint = "chest", radius = "speed", during = "hit" },
  anim.layer "mood" { mask = { "head" },
    state "calm" { resume = true,
      state "one" { play = anim.random { clip "idle", clip "walk" } },
      state "two" { play = clip "walk", speed = function(actor) return actor.vars.luck + 1 end } },
    state "wild" { play = clip "jump" }, state "cross" { play = clip "attack" },
    state "tired" { play = clip "idle" } },
"""


def test_watched_physics_leaders_and_piled_up_fades_resume_too(serve, start, busy, examples):
    edit(busy, '  anim.chain "tail"', MORE_PARTS + '  anim.chain "tail"')
    daemon = start(busy)
    steady = serve(busy, "--assets", examples).connect()
    pose = "actor.pose", {"actor": "a"}
    points = "actor.points", {"actor": "a", "part": "fringe"}
    calls = [pose, points, ("actor.follow", {"actor": "a", "leader": "b"})]
    for name in ("two", "wild", "cross", "tired", "one", "two", "wild"):
        calls += [("actor.go", {"actor": "a", "layer": "mood", "state": name, "fade": 1,
                                "restart": True}), ("world.step", {"ticks": 3})]
    assert daemon.connect().batch(*calls) == steady.batch(*calls)
    assert daemon.stop() == 0
    calls = [("world.get", {}), ("actor.pose", {"actor": "a", "time": 0.21}),
             ("actor.go", {"actor": "a", "layer": "mood", "state": "calm"}),
             ("world.step", {"ticks": 20}), pose, points, ("world.get", {})]
    assert start(busy).connect().batch(*calls) == steady.batch(*calls)


def test_created_worlds_come_back_and_destroyed_ones_do_not(start, small_world, state):
    names = ["a", "../up", ".hidden", "50%", "é"]
    daemon = start(small_world, paused=False)
    client = daemon.connect()
    for ticks, name in enumerate([*names, "gone"]):
        client.call("world.create", world=name, script=small_world.name, paused=True)
        client.step(ticks, world=name)
    client.call("world.save", world="gone")
    client.call("world.destroy", world="gone")
    assert not (state / "gone.save").exists()
    assert "too long" in client.refusal("world.create", world="n" * 255, script="x").message
    before = [client.call("world.get", world=name) for name in names]
    assert daemon.stop() == 0
    assert len(list(state.iterdir())) == len(names) + 1
    client = start(small_world, paused=False).connect()
    assert sorted(client.call("world.list")["worlds"]) == sorted(["main", *names])
    assert [client.call("world.get", world=name) for name in names] == before
    assert not client.call("world.get")["paused"]


def test_a_save_that_was_answered_survives_a_kill(start, small_world, state):
    daemon = start(small_world)
    client = daemon.connect()
    _, reply, _ = client.batch(("world.step", {"ticks": 7}), ("world.save", {}), ("world.step", {}))
    assert (reply["tick"], reply["bytes"]) == (7, (state / "main.save").stat().st_size)
    daemon.stop(signal.SIGKILL)
    (state / "main.log").unlink()
    assert hash_of(start(small_world).connect()) == reply["hash"]


def test_a_running_world_is_saved_at_intervals(start, small_world, state):
    daemon = start(small_world, "--save-every", 1, paused=False)
    client, path = daemon.connect(), state / "main.save"
    client.call("subscribe", format="json", rate=10, joints=[])
    while not path.exists() or "tick" not in dict(read_fields(path.read_bytes())):
        assert client.wait_for("frame")["tick"] < 3600
    daemon.stop(signal.SIGKILL)
    assert start(small_world).connect().call("world.get")["tick"] > 0


def keep_saving(client, answered):
    try:
        while True:
            client.step(3)
            answered.append(client.call("world.save")["tick"])
    except (OSError, AssertionError, ValueError):
        pass


@pytest.mark.parametrize("kills", [10, pytest.param(100, marks=pytest.mark.slow)])
def test_a_daemon_that_is_killed_at_random_moments_restarts_from_a_whole_save(
        serve, start, small_world, state, kills):
    steady, dice, answered = serve(small_world).connect(), random.Random(kills), [0]
    for _ in range(kills + 1):
        daemon = start(small_world)
        client = daemon.connect()
        world = client.call("world.get")
        assert world["tick"] in (answered[-1], answered[-1] + 3)
        steady.step(world["tick"] - steady.call("world.get")["tick"])
        assert world["hash"] == hash_of(steady)
        answered.append(client.call("world.save")["tick"])
        assert [path.name for path in state.iterdir()] == ["main.save"]
        killer = threading.Timer(dice.uniform(0, 0.05), daemon.process.kill)
        killer.start()
        keep_saving(client, answered)
        killer.join()
        daemon.stop(signal.SIGKILL)


EDITS = [('state "jump"', 'state "leap"'), ('to "jump"', 'to "leap"'),
         ("params = { speed", "params = { fresh = 3, speed"), ("luck = 0,", "luck = 0, new = 1,"),
         ("stiffness = 1", "stiffness = 2"),
         ("anim.world {", "anim.world { on_reload = function(world) world.vars.told = true end,")]


def test_an_edit_while_the_daemon_is_down_is_a_hot_reload(serve, start, busy, examples):
    edit(busy, 'state "jump" {', 'state "jump" { on_leave = function(a) a.vars.left = true end,')
    daemon, steady = start(busy), serve(busy, "--assets", examples).connect()
    for client in (daemon.connect(), steady):
        play(client, random_inputs(1, 0, 60), 40)
        client.batch(("actor.go", {"actor": "a", "state": "jump"}), ("world.step", {}))
    assert daemon.stop() == 0
    for old, new in EDITS:
        edit(busy, old, new)
    steady.call("world.reload")
    client = start(busy).connect()
    assert client.call("world.get")["vars"]["told"]
    assert everything(client) == everything(steady)
    assert remembered(client) == remembered(steady)
    assert (client.step(30), hash_of(client)) == (steady.step(30), hash_of(steady))


def test_state_is_taken_by_name_when_the_saved_script_no_longer_loads(
        start, busy, examples, tmp_path):
    shutil.copy(examples / "mannequin.glb", tmp_path / "old.glb")
    edit(busy, "mannequin.glb", "old.glb")
    daemon = start(busy)
    client = daemon.connect()
    play(client, random_inputs(1, 0, 60), 40)
    client.batch(("actor.go", {"actor": "a", "state": "jump"}),
                 ("actor.go", {"actor": "b", "state": "move", "curve": "inertial"}),
                 ("actor.set", {"actor": "b", "vars": {"luck": 7}}), ("world.step", {}))
    before = client.call("actor.get", actor="b")
    assert daemon.stop() == 0
    (tmp_path / "old.glb").unlink()
    for old, new in [*EDITS, ("old.glb", "mannequin.glb"),
                     ('  anim.layer "base"', MORE_PARTS + '  anim.layer "base"')]:
        edit(busy, old, new)
    client = start(busy).connect()
    after = client.call("actor.get", actor="b")
    assert after["params"] == {**before["params"], "fresh": 3}
    assert after["vars"] == {**before["vars"], "new": 1}
    assert after["position"] == before["position"]
    assert after["layers"]["base"] == before["layers"]["base"]
    assert after["layers"]["mood"]["state"] == "calm/one"
    assert client.call("actor.get", actor="a")["layers"]["base"]["state"] == "move"
    assert client.call("world.get")["vars"]["told"]
    client.step(30)


def test_a_script_that_has_only_moved_resumes_exactly(saved, start, small_world, tmp_path):
    (tmp_path / "moved").mkdir()
    for path in [small_world, *tmp_path.glob("*.glb")]:
        path.rename(tmp_path / "moved" / path.name)
    daemon = start(tmp_path / "moved" / small_world.name)
    assert hash_of(daemon.connect()) == saved
    assert "reloaded" not in daemon.log


UNSUITED = [("tick_rate = 60", "tick_rate = 30", "tick_rate cannot change from 60 to 30"),
            ('"figure"', '"other"', "character 'figure' is gone, but actor 'hero' is one")]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("old, new, complaint",
                         [("anim.world {", "anim.world {{", ".lua:"), *UNSUITED])
def test_an_edit_that_was_refused_does_not_stop_the_next_start(
        start, small_world, old, new, complaint, how):
    daemon = start(small_world)
    client = daemon.connect()
    client.step(7)
    edit(small_world, old, new)
    assert complaint in client.refusal("world.reload").message
    before = hash_of(client)
    for _ in range(2):
        daemon.stop(how)
        daemon = start(small_world)
        assert hash_of(daemon.connect()) == before
        assert "not reloaded" in daemon.log and complaint in daemon.log
    small_world.write_text(SCRIPT + "-- fixed")
    daemon.connect().call("world.reload")


@pytest.mark.parametrize("old, new, complaint", UNSUITED)
def test_a_save_that_does_not_suit_its_script_is_kept(
        saved, start, refused, small_world, old, new, complaint):
    edit(small_world, old, new)
    assert complaint in refused(small_world)
    small_world.write_text(SCRIPT)
    assert hash_of(start(small_world).connect()) == saved


def test_damage_is_reported_and_never_overwritten(saved, refused, small_world, state):
    path, dice = state / "main.save", random.Random(1)
    whole = path.read_bytes()
    flips = [whole[:at] + bytes([whole[at] ^ 1 << dice.randrange(8)]) + whole[at + 1:]
             for at in [0, 8, 12, len(whole) - 1, *dice.sample(range(len(whole)), 6)]]
    for damaged in [*flips, b"", whole[:10], whole[:-1], whole + b"\0", bytes(len(whole))]:
        path.write_bytes(damaged)
        assert f"{path}: the save is damaged" in refused(small_world)
    later = whole[:8] + struct.pack("<I", 2) + whole[12:-4]
    path.write_bytes(later + struct.pack("<I", zlib.crc32(later)))
    assert "has format 2, and this animd reads format 1; upgrade animd" in refused(small_world)


def test_a_damaged_world_keeps_its_name_and_the_others_start(saved, start, small_world, state):
    (state / "match.save").write_bytes(b"ANIMDSAV and no more")
    daemon = start(small_world)
    client = daemon.connect()
    assert "match.save: the save is damaged" in daemon.log
    assert client.call("world.list")["worlds"] == ["main"]
    refusal = client.refusal("world.create", world="match", script=small_world.name)
    assert "could not be resumed" in refusal.message
    assert daemon.stop() == 0
    assert (state / "match.save").read_bytes() == b"ANIMDSAV and no more"


def rearranged(fields):
    """As another version might write them: in another order, and with more."""
    moved = [(key, rearranged(value) if isinstance(value, list) else value)
             for key, value in sorted(fields, key=lambda field: field[0], reverse=True)]
    return [("from_the_future", []), *moved]


def test_the_order_of_fields_and_unknown_keys_do_not_matter(start, busy, state):
    daemon = start(busy)
    client = daemon.connect()
    play(client, random_inputs(1, 0, 60), 40)
    before = everything(client), remembered(client)
    assert daemon.stop() == 0
    path = state / "main.save"
    path.write_bytes(write_save(rearranged(read_fields(path.read_bytes()))))
    client = start(busy).connect()
    assert (everything(client), remembered(client)) == before


def test_a_failure_to_write_is_reported_and_the_world_runs_on(start, small_world, state):
    daemon = start(small_world)
    client = daemon.connect()
    client.call("world.save")
    (state / "main.save").unlink()
    (state / "main.save").mkdir()
    error = client.refusal("world.save")
    assert error.code == -32001
    assert error.message.startswith(f"cannot write {state}/main.save: is a folder")
    client.step()
    assert daemon.stop() == 1


def test_saving_needs_a_folder_of_its_own(serve, start, small_world, refused):
    assert "--state" in serve(small_world).connect().refusal("world.save").message
    start(small_world, "--save-every", 0).connect().call("world.save")
    assert "another daemon is using it" in refused(small_world)


@pytest.mark.parametrize("edited", [False, True])
def test_a_recording_of_a_resumed_world_replays(animd, start, busy, state, tmp_path, edited):
    daemon, inputs = start(busy), random_inputs(1, 0, 90)
    play(daemon.connect(), inputs, 40)
    daemon.connect().call("actor.set", actor="a", params={"attack": True}, tick=45)
    assert daemon.stop() == 0
    if edited:
        edit(busy, "stiffness = 1", "stiffness = 2")
    daemon = start(busy, "--record", tmp_path / "a.rec")
    play(daemon.connect(), inputs, 50)
    late = daemon.connect().refusal("world.set", gusts=0, tick=39)
    assert f"was {'reloaded' if edited else 'resumed'} at tick 40" in late.message
    assert daemon.stop() == 0
    shutil.rmtree(state)
    done = subprocess.run([animd, "replay", tmp_path / "a.rec"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "agrees" in done.stdout


def assert_holds(now, then):
    """A later version may say more, and differ a little."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, abs=1e-3) if isinstance(then, float) else then)


def test_the_first_format_opens_for_good(serve, start, state):
    """The answers are those of the daemon that wrote it, which was never restarted. That one let
    b's tail feel the jump of being attached, so the tail's come from the same story played now."""
    state.mkdir()
    shutil.copy(kept_save.FOLDER / "main.save", state)
    daemon = start(kept_save.FOLDER / "world.lua")
    answers = json.loads((kept_save.FOLDER / "answers.json").read_text())
    unbroken = serve(kept_save.FOLDER / "world.lua").connect()
    for method, params in kept_save.STORY:
        unbroken.call(method, **params)
    joints = unbroken.batch(*kept_save.QUESTIONS)[-2]["joints"]
    answers[-2]["joints"].update(tail1=joints["tail1"], tail2=joints["tail2"])
    assert_holds(daemon.connect().batch(*kept_save.QUESTIONS), answers)
    assert "warning" not in daemon.log and "reloaded" not in daemon.log
