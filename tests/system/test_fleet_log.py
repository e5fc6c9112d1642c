"""The write-ahead log in JetStream: what was answered or delivered outlasts a daemon's death."""
import itertools
import json
import random
import shutil
import signal
import struct
import threading
import time

import pytest

import kept_save
from harness import RpcError
from nats_tools import eventually, request


def revoke(fleet, nats, daemon):
    """As a peer does once the lease has run out, so that no test has to wait for that."""
    name = next(name for name, each in fleet.daemons.items() if each is daemon)
    nats.ask(f"$KV.animd.daemon.{name}", b"")
    nats.ask("$JS.API.STREAM.PURGE.KV_animd", {"filter": f"$KV.animd.daemon.{name}"})


def replace(fleet, nats, daemon, *flags, **settings):
    daemon.stop(signal.SIGKILL)
    revoke(fleet, nats, daemon)
    return fleet.join(*flags, **settings)


def stored_events(nats, world):
    batches = nats.stored("animd-events", f"animd.store.events.{world}")
    lines = [json.loads(line) for batch in batches for line in batch.body.splitlines()]
    return [each["params"] for each in lines if each["method"] == "event"]


def entries(nats):
    return json.loads(nats.ask("$JS.API.STREAM.INFO.animd-logs", b"").body)["state"]["messages"]


def configure(nats, stream, **changes):
    config = json.loads(nats.ask(f"$JS.API.STREAM.INFO.{stream}", b"").body)["config"]
    assert b"error" not in nats.ask(f"$JS.API.STREAM.UPDATE.{stream}", {**config, **changes}).body


def changes(rng, tick):
    """Without end. Each gives the world a hash that it has not had, and some are late."""
    first, numbers = tick, itertools.count()
    while True:
        kind = rng.random()
        mark = {"actor": "hero", "vars": {f"v{rng.randrange(20)}": rng.random()}}
        if kind < 0.4:
            tick += (ticks := rng.randint(1, 3))
            yield "world.step", {"ticks": ticks}
        elif kind < 0.7 or tick == first:
            yield "actor.set", {**mark, "params": {"wave": rng.random() < 0.2}}
        else:
            late = {f"late{next(numbers) % 100}": rng.random(), "noise": rng.randrange(9)}
            yield "actor.set", {**mark, "vars": late,
                                "tick": max(first + 1, tick - rng.randrange(6))}


def kill_under_load(fleet, kills, seed, *flags):
    """A stepped world is compared with that of a daemon that is left alone. Beside it, a running
    world takes inputs on the daemon's own socket."""
    rng, numbers = random.Random(seed), itertools.count()
    daemon, nats = fleet.join(*flags, save_every=0.1), fleet.connect()
    plain = fleet.serve(fleet.script).connect()
    fleet.create(nats, "stepped")
    fleet.create(nats, "running", paused=False)
    plain.call("subscribe", frames=False, states=True)
    for call, world in (plain.call, "main"), (nats.call, "stepped"), (nats.call, "running"):
        call("actor.set", world=world, actor="hero", params={"count": 1})
    answered, heard = [-1], []

    def drive(local):
        try:
            local.call("subscribe", world="running", frames=False)
            for number in numbers:
                local.call("actor.set", world="running", actor="hero", vars={"last": number})
                answered.append(number)
        except (OSError, AssertionError, ValueError):
            heard.extend(each["tick"] for each in local.take("event"))

    for _ in range(kills):
        load = threading.Thread(target=drive, args=[daemon.connect()])
        load.start()
        replies, sent = nats.subscribe(inbox := f"_INBOX.{rng.getrandbits(64)}"), []
        upcoming = changes(rng, plain.call("world.get")["tick"])
        deadline = time.monotonic() + rng.uniform(0, 0.25)
        while time.monotonic() < deadline and len(sent) < 40:
            for method, params in itertools.islice(upcoming, rng.randint(1, 5)):
                sent.append((method, params))
                body = json.dumps(request(method, **params)).encode()
                nats.publish("animd.control.stepped", body, inbox)
            time.sleep(rng.choice([0, 0.001, 0.02]))
        daemon = replace(fleet, nats, daemon, *flags, save_every=0.1)
        load.join()
        recovered = nats.call("world.get", world="stepped")["hash"]
        results = [each.body for each in replies
                   if each.headers.get("Animd-Part", "1/").startswith("1/") and each.body]
        assert all(b'"result"' in each for each in results), results
        for method, params in sent[:len(results)]:
            plain.call(method, **params)
        # Of what was not answered, any beginning may have been kept, and part of a step.
        for method, params in sent[len(results):]:
            for _ in range(params.pop("ticks", 1)):
                if plain.call("world.get")["hash"] != recovered:
                    plain.call(method, **params)
        assert plain.call("world.get")["hash"] == recovered
        hero = nats.call("actor.get", world="running", actor="hero")
        assert (hero["vars"] or {}).get("last", -1) >= answered[-1]

    def essence(events):
        """Retractions are numbered anew after a resume."""
        return [(each["tick"], each["name"] == "event.retracted" or each["id"], each.get("data"))
                for each in events]

    expected, last = essence(plain.take("event")), nats.call("world.pause", world="running")["tick"]
    eventually(lambda: len(stored_events(nats, "stepped")) >= len(expected))
    assert essence(stored_events(nats, "stepped")) == expected
    eventually(lambda: stored_events(nats, "running")[-1]["tick"] == last)
    ticks = [each["tick"] for each in stored_events(nats, "running")]
    assert ticks == list(range(ticks[0], last + 1))
    assert heard == sorted(set(heard)) and set(heard) <= set(ticks)


def test_kills_at_random_moments_undo_nothing(fleet):
    kill_under_load(fleet, 6, 0)


@pytest.mark.slow
@pytest.mark.parametrize("config", ["", "max_payload: 2048"])
def test_many_kills_undo_nothing(make_fleet, config):
    kill_under_load(make_fleet(config), 150, 1)


@pytest.mark.slow
@pytest.mark.once
def test_many_kills_on_a_cluster_undo_nothing(make_fleet):
    kill_under_load(make_fleet(cluster=True), 50, 2, "--nats-replicas", 3)


def test_a_daemon_that_has_lost_a_world_cannot_add_to_its_log(fleet):
    deposed, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    local = deposed.connect()
    local.call("world.step", world="a", ticks=2)
    revoke(fleet, nats, deposed)
    heir = fleet.join()
    heir.wait_for_log("recovered from its last save and its log at tick 2,")
    assert "no longer has the world" in local.refusal("world.step", world="a", ticks=50).message
    deposed.wait_for_log("is no longer this daemon's")
    assert nats.call("world.step", world="a")["tick"] == 3
    deposed.stop(signal.SIGKILL)
    replace(fleet, nats, heir)
    assert nats.call("world.get", world="a")["tick"] == 3


def test_a_daemon_that_outlives_its_log_keeps_what_that_had(fleet):
    daemon, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    nats.call("world.step", world="a", ticks=7)
    nats.ask("$JS.API.STREAM.PURGE.animd-logs", b"")
    daemon.connect().refusal("actor.send", world="a", actor="hero", name="poke")
    daemon.wait_for_log("recovered .* at tick 7,")
    assert nats.call("world.step", world="a")["tick"] == 8


def test_a_views_token_works_on_the_next_daemon(fleet):
    daemon, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    token = nats.call("view.set", world="a", view="mine", actors=["hero"])["token"]
    heir = replace(fleet, nats, daemon)
    heir.wait_for_log("recovered")
    assert heir.connect().call("hello", token=token)["role"] == "player"


def test_a_save_cuts_the_log_and_destroying_removes_it(fleet):
    daemon, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    for _ in range(10):
        nats.call("world.step", world="a")
    assert entries(nats) > 10
    nats.call("world.save", world="a")
    assert entries(nats) == 1
    daemon.connect().call("world.destroy", world="a")
    assert entries(nats) == 0 and nats.call("world.list")["worlds"] == []


def test_events_that_only_the_log_had_are_stored_by_the_next_daemon(fleet):
    daemon, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    nats.call("actor.set", world="a", actor="hero", params={"count": 1})
    nats.call("world.step", world="a", ticks=2)
    eventually(lambda: len(stored_events(nats, "a")) == 2)
    configure(nats, "animd-events", max_msg_size=1)
    for _ in range(3):
        nats.call("world.step", world="a")
        nats.call("world.save", world="a")
    daemon.stop(signal.SIGKILL)
    configure(nats, "animd-events", max_msg_size=-1)
    revoke(fleet, nats, daemon)
    fleet.join().wait_for_log("recovered")
    assert [each["tick"] for each in stored_events(nats, "a")] == [1, 2, 3, 4, 5]


def test_events_are_stored_once_though_jetstream_has_forgotten_them(fleet):
    daemon, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    nats.call("actor.set", world="a", actor="hero", params={"count": 1})
    configure(nats, "animd-events", no_ack=True, duplicate_window=10**8)
    nats.call("world.step", world="a")
    eventually(lambda: stored_events(nats, "a"))
    configure(nats, "animd-events", no_ack=False)
    nats.call("world.step", world="a")
    eventually(lambda: stored_events(nats, "a")[-1]["tick"] == 2)
    assert [each["tick"] for each in stored_events(nats, "a")] == [1, 2]
    nats.call("world.step", world="a")
    assert daemon.stop() == 0
    nats.ask("$JS.API.STREAM.PURGE.animd-events", b"")
    time.sleep(0.2)  # for the ids to expire too
    fleet.join().wait_for_log("taken over")
    assert stored_events(nats, "a") == []


def test_while_jetstream_refuses_the_log_so_are_changes(fleet):
    fleet.join()
    nats = fleet.connect()
    fleet.create(nats, "a")
    configure(nats, "animd-logs", max_msg_size=1)
    with pytest.raises(RpcError, match="JetStream refuses the log of world 'a'"):
        nats.call("world.step", world="a")
    assert nats.call("world.get", world="a")["paused"]
    configure(nats, "animd-logs", max_msg_size=-1)
    eventually(lambda: b"result" in nats.ask("animd.control.a", request("world.step")).body)


@pytest.mark.parametrize("fault, words", [("missing", "its log in NATS goes on at byte"),
                                          ("later", "of format 2, and this animd reads format 1")])
def test_a_log_that_cannot_be_read_is_reported_and_kept(fleet, fault, words):
    daemon, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    for _ in range(5):
        nats.call("world.step", world="a")
    daemon.stop(signal.SIGKILL)
    if fault == "missing":
        nats.ask("$JS.API.STREAM.MSG.DELETE.animd-logs", {"seq": 4})
    else:
        nats.ask("animd.store.logs.a", struct.pack("<2I2Q", 2, 0, 0, 0))
    before = entries(nats)
    revoke(fleet, nats, daemon)
    fleet.join().wait_for_log(f"cannot be resumed here.*{words}")
    assert entries(nats) >= before and nats.call("world.list")["worlds"] == ["a"]


def test_a_world_that_was_stored_before_there_were_logs_gets_one(fleet, tmp_path):
    shutil.copytree(kept_save.FOLDER, tmp_path, dirs_exist_ok=True)
    first, nats = fleet.join(), fleet.connect()
    assert first.stop() == 0
    nats.ask("$JS.API.STREAM.DELETE.animd-logs", b"")
    nats.ask("animd.store.saves.old.00cd.0", (kept_save.FOLDER / "main.save").read_bytes())
    nats.ask("$KV.animd.world.old", {
        "format": 1, "daemon": "", "script": "world.lua", "save": "00cd", "chunks": 1, "tick": 23,
        "hash": "00", "moves": 0, "exact": True})
    daemon = fleet.join()
    assert nats.call("world.step", world="old", ticks=5)["tick"] == 28
    before = nats.call("world.get", world="old")
    replace(fleet, nats, daemon)
    assert nats.call("world.get", world="old") == before
