"""The write-ahead log of serve --state: what a crash keeps, and what a bad disk does."""
import json
import random
import resource
import select
import shutil
import signal
import struct
import subprocess
import time
import zlib

import pytest

import kept_log
from busy_world import hash_of
from faulty_disk import FaultyDisk
from harness import TIMEOUT, RpcError
from save_format import read_fields, write_save
from small_world import SCRIPT
from test_web import fetch

HEADER_SIZE, STATE = 32, 64
LISTEN = ["tcp://127.0.0.1:0", "http://127.0.0.1:0"]
WAVE = "actor.set", {"actor": "hero", "params": {"wave": True}}


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def disk(disk_library, state):
    return FaultyDisk(disk_library, state)


@pytest.fixture
def start(serve, small_world, state):
    return lambda *flags, **options: serve(small_world, "--state", state, *flags, **options)


@pytest.fixture
def crash(start):
    """Kills a daemon, and gives the next."""
    def run(daemon, *flags, **options):
        daemon.stop(signal.SIGKILL)
        return start(*flags, **options)
    return run


@pytest.fixture
def refused(animd, small_world, state):
    """The error of a daemon that must not start, or touch a file."""
    def run():
        before = {path: path.read_bytes() for path in state.iterdir()}
        done = subprocess.run([animd, "serve", small_world, "--state", state, "--listen",
                               LISTEN[0]], capture_output=True, text=True, timeout=TIMEOUT)
        assert done.returncode == 1
        assert {path: path.read_bytes() for path in state.iterdir()} == before
        return done.stderr
    return run


@pytest.fixture
def logged(start, state):
    """A daemon has been killed after setting the var `n` to 1, 2 and 3. Gives its log's path."""
    daemon = start()
    client = daemon.connect()
    client.call("world.save")
    for n in (1, 2, 3):
        client.step()
        set_vars(client, n=n)
    daemon.stop(signal.SIGKILL)
    return state / "main.log"


def set_vars(client, **values):
    return client.call("actor.set", actor="hero", vars=values)


def vars_of(daemon):
    return daemon.connect().call("actor.get", actor="hero")["vars"]


def record_types(log):
    """Read by protocol/log.md alone."""
    types, at = [], HEADER_SIZE
    assert log[:12] == b"ANIMDWAL\1\0\0\0" and log[28:32] == struct.pack("<I", zlib.crc32(log[:28]))
    while any(log[at:at + 13]):
        size, kind = struct.unpack_from("<IB", log, at)
        types.append(kind)
        at += 17 + size
    return types


def eventually(check):
    deadline = time.monotonic() + TIMEOUT
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_silent(client):
    return not select.select([client.socket], [], [], 0.1)[0]


def metric(daemon, name):
    lines = fetch(daemon, "/metrics").body.decode().splitlines()
    return next(float(line.split()[-1]) for line in lines if line.startswith(name))


def test_worlds_are_created_paused_and_destroyed_for_good(start, crash, small_world, state):
    daemon = start(paused=False)
    for name in ("kept", "gone"):
        daemon.connect().call("world.create", world=name, script=small_world.name, paused=True)
    daemon = crash(daemon, paused=False)
    client = daemon.connect()
    client.step(4, world="gone")
    client.call("world.destroy", world="gone")
    assert not list(state.glob("gone.*"))
    client.call("world.resume", world="kept")
    paused_at = client.call("world.pause")["tick"]
    client = crash(daemon, paused=False).connect()
    assert client.call("world.list")["worlds"] == ["main", "kept"]
    assert not client.call("world.get", world="kept")["paused"]
    assert [client.call("world.get")[key] for key in ("paused", "tick")] == [True, paused_at]


def test_an_id_is_never_given_twice(start, crash):
    daemon = start()
    client = daemon.connect()
    snapshot = client.call("world.snapshot")["snapshot"]
    ids = [client.call("actor.spawn", character="figure")["id"]]
    client.call("world.restore", snapshot=snapshot)
    client.call("world.what_if", inputs=[{"method": "actor.spawn",
                                          "params": {"character": "figure", "name": "maybe"}}])
    ids.append(client.call("actor.spawn", character="figure", name="soon", tick=2)["id"])
    client = crash(daemon).connect()
    ids.append(client.call("actor.spawn", character="figure", name="new")["id"])
    client.step(3)
    assert ids == [2, 3, 4] and client.call("actor.get", actor="soon")["id"] == 3


def test_late_inputs_reach_before_the_save(serve, start, crash, small_world, state):
    late = [("actor.spawn", {"character": "figure", "name": "b", "tick": 11}),
            (WAVE[0], {**WAVE[1], "tick": 6}),
            ("actor.spawn", {"character": "figure", "name": "c", "tick": 3})]
    daemon, steady = start(), serve(small_world).connect()
    client = daemon.connect()
    client.step(10), client.call("world.save"), client.step(2), steady.step(12)
    assert client.batch(*late) == steady.batch(*late)
    assert record_types((state / "main.log").read_bytes()).count(STATE) == 1
    client = crash(daemon).connect()
    assert client.call("world.get") == steady.call("world.get")


def test_late_inputs_reach_before_a_crash(serve, start, crash, small_world):
    daemon, steady = start(), serve(small_world).connect()
    story = [("world.step", {"ticks": 4}), ("actor.set", {"actor": "hero", "params": {"count": 1}}),
             ("world.snapshot", {}), ("world.step", {"ticks": 6})]
    daemon.connect().batch(*story), steady.batch(*story)
    for tick in (7, 5):
        daemon = crash(daemon)
        client = daemon.connect()
        late = [("actor.set", {"actor": "hero", "params": {"count": 0}, "tick": tick}),
                ("world.step", {}), ("world.get", {})]
        assert client.batch(*late) == steady.batch(*late)
        assert "no snapshot 1" in client.refusal("world.restore", snapshot=1).message
        client.call("world.reload")
        daemon.wait_for_log("nothing has changed")
        client.call("world.save"), client.call(WAVE[0], **WAVE[1], tick=4)
        steady.call(WAVE[0], **WAVE[1], tick=4)
    daemon.stop()
    assert "was resumed at tick 12" in start().connect().refusal(
        WAVE[0], **WAVE[1], tick=11).message


@pytest.mark.spins
def test_a_recovered_world_has_its_limits_and_is_watched(start, crash, small_world):
    script = SCRIPT.replace('error("out of order")', "while true do end")
    small_world.write_text(script)
    daemon = start()
    daemon.connect().step(2)
    daemon = crash(daemon, "--watch", "--limit", "callback-time=50ms")
    set_vars(daemon.connect(), broken=True), daemon.connect().step()
    daemon.wait_for_log("50 ?ms")
    small_world.write_text(script + "-- edited")
    daemon.wait_for_log("reloaded$")


def test_a_step_reports_each_correction_once(start, crash):
    daemon = start()
    client = daemon.connect()
    client.call("actor.set", actor="hero", params={"count": 1})
    events = client.step(3)
    client.call("world.save")
    client.call("actor.set", actor="hero", params={"count": 0}, tick=2)
    daemon = crash(daemon)
    [retraction] = daemon.connect().step(0)
    assert (retraction["name"], retraction["data"]["id"]) == ("event.retracted", events[2]["id"])
    assert crash(daemon).connect().step() == []


def test_an_older_snapshot_is_logged_whole_only_once(start, crash, state):
    daemon = start()
    client = daemon.connect()
    client.step(5), client.call("world.snapshot"), client.step(5), client.call("world.save")
    for n in range(3):
        client.batch(("world.restore", {"snapshot": 1}), WAVE, ("world.step", {"ticks": n}))
    client.call("world.release", snapshot=1)
    assert record_types((state / "main.log").read_bytes()).count(STATE) == 1
    before = client.call("world.get")
    assert crash(daemon).connect().call("world.get") == before


def test_the_log_is_replayed_under_the_lua_that_ran(start, crash, small_world):
    def count_by(amount):
        small_world.write_text(SCRIPT.replace(
            "    if actor.vars.broken", f"actor.vars.n = (actor.vars.n or 0) + {amount} --"))
    count_by(1)
    daemon = start()
    client = daemon.connect()
    client.step(2), count_by(10), client.call("world.reload"), client.step(3), count_by(100)
    daemon = crash(daemon)
    daemon.connect().step(4)
    assert vars_of(crash(daemon)) == {"n": 432}


@pytest.mark.parametrize("late", [False, True])
def test_what_a_script_has_read_from_before_a_reload_is_kept(start, crash, small_world, late):
    script = SCRIPT.replace('error("out of order")', """
        actor.vars.found = #actor.world:overlap { position = { 0, 1, 0 }, radius = 9, time = 0.02 }
        """).replace('anim.layer "', 'anim.hitbox "h" { joint = "arm", radius = 1 }, anim.layer "')
    small_world.write_text(script)
    daemon = start()
    client = daemon.connect()
    client.step(5), small_world.write_text(script + "-- edited"), client.call("world.reload")
    client.step(2), set_vars(client, broken=True), client.step(), set_vars(client, broken=False)
    if late:
        client.step(2), client.call("world.save"), client.call(WAVE[0], **WAVE[1], tick=9)
    assert vars_of(crash(daemon)) == {"broken": False, "found": 1}


@pytest.mark.spins
@pytest.mark.parametrize("saves", [False, True])
def test_a_callback_stays_stopped_where_it_was(start, crash, small_world, saves):
    small_world.write_text(SCRIPT.replace('error("out of order")', """
        while true do actor.vars.n = (actor.vars.n or 0) + 1 end"""))
    daemon = start()
    client = daemon.connect()
    set_vars(client, broken=True), client.step(2)
    if saves:
        client.call("world.save")
    client.step(2)
    before = client.call("actor.get", actor="hero")["vars"]
    daemon = crash(daemon)
    assert vars_of(daemon) == before
    set_vars(daemon.connect(), broken=False)
    daemon.connect().batch(("actor.set", {"actor": "hero", "params": {"count": 1}}))
    assert [event["name"] for event in daemon.connect().step()] == ["noise"]


def test_a_running_world_keeps_the_ticks_whose_events_were_delivered(start, disk):
    daemon = start(paused=False, env=disk.env)
    client = daemon.connect()
    client.call("subscribe", frames=False)
    client.call("actor.set", actor="hero", params={"count": 1})
    last = [client.wait_for("event") for _ in range(5)][-1]
    daemon.stop(signal.SIGKILL), disk.cut_power()
    assert start().connect().step()[0]["tick"] > last["tick"]


def test_a_save_cuts_the_log(logged, start):
    client = start().connect()
    client.call("world.save")
    assert not logged.exists()
    client.step(2), client.call(WAVE[0], **WAVE[1])
    assert record_types(logged.read_bytes()) == [6, 6, 7]


@pytest.mark.parametrize("tear", [lambda log: log[:-1], lambda log: log[:-30] + bytes(4096),
                                  lambda log: log[:-9] + random.Random(1).randbytes(99)])
def test_a_torn_last_record_is_dropped(logged, start, crash, tear):
    logged.write_bytes(tear(logged.read_bytes()))
    daemon = start()
    assert vars_of(daemon) == {"n": 2} and "torn" in daemon.log
    set_vars(daemon.connect(), m=4)
    assert vars_of(crash(daemon)) == {"n": 2, "m": 4}


def with_hole(log, start):
    """As if the sector that has this byte had not been written from there on."""
    end = start - start % 512 + 512
    return log[:start] + bytes(end - start) + log[end:]


@pytest.mark.parametrize("flags", [(), ["--no-sync"]])
def test_a_hole_is_damage_only_in_what_is_known_to_be_synced(start, crash, refused, state, flags):
    daemon, path, ends = start(*flags), state / "main.log", []
    client = daemon.connect()
    client.call("world.save")
    for n in range(3):
        client.batch(*[("actor.set", {"actor": "hero", "vars": {"n": n, "text": "x" * 200}})] * 9)
        ends.append(path.stat().st_size)
    daemon.stop(signal.SIGKILL)
    whole, save = path.read_bytes(), (state / "main.save").read_bytes()
    at = ends[1] + 700
    path.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1:])
    assert "damaged" in refused()
    path.write_bytes(with_hole(whole, ends[0]))
    if flags:
        daemon = start()
        assert vars_of(daemon)["n"] == 0
        daemon.stop(signal.SIGKILL)
    else:
        assert "damaged" in refused()
    for at, kept in (ends[1], 1), ((ends[1] + 1024) // 512 * 512, 2):
        path.write_bytes(with_hole(whole, at)), (state / "main.save").write_bytes(save)
        daemon = start()
        assert vars_of(daemon)["n"] == kept and "torn" in daemon.log
        set_vars(daemon.connect(), n=9)
        daemon = crash(daemon)
        assert vars_of(daemon)["n"] == 9
        daemon.stop(signal.SIGKILL)


def test_a_long_log_grows_in_steps_whose_zeroes_are_no_torn_record(start, crash, state):
    daemon, sizes = start(), set()
    client = daemon.connect()
    client.call("world.save"), client.step()
    for n in range(20):
        set_vars(client, n=n, text="x" * (100 if n else 20_000))
        sizes.add((state / "main.log").stat().st_size)
    daemon = crash(daemon)
    assert len(sizes) == 1 and vars_of(daemon)["n"] == 19 and "torn" not in daemon.log


def test_other_damage_is_reported_and_nothing_is_overwritten(logged, refused, start):
    whole = logged.read_bytes()
    for at in (0, 12, 20, HEADER_SIZE, HEADER_SIZE + 14, len(whole) // 2):
        logged.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1:])
        assert str(logged) in (error := refused()) and "damaged" in error
    later = whole[:8] + b"\2" + whole[9:28]
    logged.write_bytes(later + struct.pack("<I", zlib.crc32(later)) + whole[HEADER_SIZE:])
    assert "has format 2, and this animd reads format 1; upgrade animd" in refused()
    logged.write_bytes(whole)
    assert vars_of(start()) == {"n": 3}


def test_a_log_is_used_only_with_its_own_save(logged, refused, start, state):
    save = state / "main.save"
    first = save.read_bytes()
    daemon = start()
    daemon.connect().batch(("world.save", {}), WAVE)
    daemon.stop(signal.SIGKILL)
    save.write_bytes(first)
    assert "belongs to a later save" in refused()
    save.unlink()
    daemon = start()
    assert not vars_of(daemon)
    daemon.connect().step()
    daemon.stop(signal.SIGKILL)
    save.write_bytes(first)
    assert "belongs to another save" in refused()


def test_another_simulations_log_gives_its_inputs_and_a_warning(logged, start, state):
    fields = read_fields((state / "main.save").read_bytes())
    (state / "main.save").write_bytes(write_save(
        [field for field in fields if field[0] != "simulation"]))
    daemon = start()
    assert vars_of(daemon) == {"n": 3} and "under another simulation" in daemon.log


def test_the_first_format_opens_for_good(serve, state):
    """The answers are those of the daemon that wrote it, before that was killed."""
    shutil.copytree(kept_log.FOLDER / "state", state)
    daemon = serve(kept_log.SCRIPT, "--state", state)
    answers = json.loads((kept_log.FOLDER / "answers.json").read_text())
    assert kept_log.ask(daemon.connect()) == answers
    assert "fails" not in daemon.log and "another hash" not in daemon.log


def test_replies_and_events_wait_for_the_sync_and_the_world_does_not(start, disk):
    daemon = start(paused=False, env=disk.env, listen=LISTEN)
    client, listener = daemon.connect(), daemon.connect()
    listener.call("subscribe", frames=False)
    client.call(WAVE[0], **WAVE[1])
    before = disk.syncs
    with disk.being("stalled"):
        requests = [client.request("actor.set", actor="hero", params={"count": 1})
                    for _ in range(200)] + [client.request("hello")]
        client.send(b"".join(json.dumps(request).encode() + b"\n" for request in requests))
        eventually(lambda: metric(daemon, "animd_log_backlog_bytes") > 200 * 50)
        tick = metric(daemon, "animd_tick{")
        eventually(lambda: metric(daemon, "animd_tick{") > tick + 3)
        assert is_silent(client) and is_silent(listener)
        client.send(client.request("world.pause"))
        eventually(lambda: metric(daemon, "animd_paused"))
    assert [client.reply()["id"] for _ in requests] == [request["id"] for request in requests]
    assert listener.wait_for("event")["name"] == "noise"
    assert disk.syncs - before <= 3


def test_a_client_that_has_finished_sending_gets_its_replies(start, disk):
    client = start(env=disk.env).connect()
    with disk.being("stalled"):
        client.send(client.request("world.step"))
        client.socket.shutdown(1)
        assert is_silent(client)
    assert client.reply()["result"]["tick"] == 1 and client.receive() is None


def test_without_syncs_an_answer_still_outlasts_the_process(start, crash, disk):
    daemon = start("--no-sync", env=disk.env)
    client = daemon.connect()
    client.step()
    with disk.being("stalled"):
        set_vars(client, n=1)
        assert vars_of(crash(daemon)) == {"n": 1}


def takes_changes(client):
    try:
        set_vars(client, after=True)
    except RpcError:
        return False
    return True


@pytest.mark.parametrize("fault, cause", [("full", "No space left"), ("broken", "Input/output")])
def test_a_failing_disk_gives_errors_and_then_recovers(start, disk, small_world, fault, cause):
    daemon = start(env=disk.env, listen=LISTEN)
    client, listener = daemon.connect(), daemon.connect()
    listener.call("subscribe", frames=False)
    client.call("actor.set", actor="hero", params={"count": 1})
    with disk.being(fault):
        client.send([{**client.request("world.step"), "id": id} for id in (1.5, "b")])
        replies = client.reply()
        assert [(reply["id"], reply["error"]["code"]) for reply in replies] == [
            (1.5, -32001), ("b", -32001)]
        assert cause in replies[0]["error"]["message"]
        assert "takes no changes" in client.refusal(WAVE[0], **WAVE[1]).message
        assert cause in client.refusal("world.create", world="w", script=small_world.name).message
        # The second step is refused outright if the first one's failure is known by then.
        ticks = range(1, listener.call("world.get")["tick"] + 1)
        assert ticks and not listener.notifications
        eventually(lambda: metric(daemon, "animd_log_failing"))
        assert fetch(daemon, "/health").status == 503
    assert [listener.wait_for("event")["tick"] for _ in ticks] == list(ticks)
    eventually(lambda: takes_changes(client))
    before = hash_of(client)
    daemon.stop(signal.SIGKILL), disk.cut_power()
    assert hash_of(start().connect()) == before


def test_a_limit_on_file_size_is_an_error_and_shows_in_health(start, crash):
    daemon = start("--save-every", 0.05, listen=LISTEN)
    client = daemon.connect()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (50_000, -1))
    with pytest.raises(RpcError, match="File too large"):
        set_vars(client, big="x" * 60_000)
    eventually(lambda: metric(daemon, "animd_save_failing"))
    health = fetch(daemon, "/health")
    assert (health.status, health.body.strip()) == (503, b"not storing")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
    eventually(lambda: fetch(daemon, "/health").status == 200)
    set_vars(client, big=1)
    assert vars_of(crash(daemon)) == {"big": 1}


def test_a_destruction_that_is_not_stored_is_an_error(start, small_world, state):
    client = start().connect()
    client.call("world.create", world="w", script=small_world.name)
    (state / "w.save").unlink(), (state / "w.save").mkdir()
    assert "cannot remove" in client.refusal("world.destroy", world="w").message


@pytest.mark.slow
def test_a_stalled_disk_lets_questions_pass_and_in_the_end_is_a_failure(start, disk):
    daemon = start(env=disk.env, listen=LISTEN)
    client, reader = daemon.connect(), daemon.connect()
    client.step()
    with disk.being("stalled"):
        client.send(client.request("world.step"))
        eventually(lambda: reader.call("world.get")["tick"] == 2)
        assert is_silent(client)
        assert "does not answer" in client.reply()["error"]["message"]
        eventually(lambda: fetch(daemon, "/health").status == 503)
    eventually(lambda: takes_changes(client))


@pytest.mark.slow
def test_a_stalled_disk_takes_bounded_memory(start, disk):
    daemon = start(env=disk.env, listen=LISTEN)
    client = daemon.connect()
    client.step()
    with disk.being("stalled"):
        for _ in range(200):
            client.send(client.request("actor.set", actor="hero", vars={"big": "x" * 500_000}))
        eventually(lambda: metric(daemon, "animd_received_messages_total") > 200)
        eventually(lambda: metric(daemon, "animd_log_failing"))
        assert metric(daemon, "animd_log_backlog_bytes") < 66 << 20
    replies = [client.reply() for _ in range(200)]
    assert "result" in replies[0] and any("error" in reply for reply in replies)
    eventually(lambda: takes_changes(client))


def test_a_world_that_never_ends_its_tick_loses_nothing_and_the_others_are_saved(
        start, small_world, state):
    small_world.write_text(SCRIPT.replace('error("out of order")', 'print "in" while true do end'))
    daemon = start("--limit", "tick-time=100s")
    client = daemon.connect()
    client.call("world.create", world="w", script=small_world.name)
    client.step(5, world="w"), set_vars(client, broken=True)
    client.send(client.request("world.step"))
    daemon.wait_for_log(r"\] in$")
    daemon.process.terminate()
    eventually(lambda: not (state / "w.log").exists())
    daemon.stop(signal.SIGKILL)
    daemon = start()
    assert daemon.connect().call("world.get", world="w")["tick"] == 5
    assert vars_of(daemon) == {"broken": True}
