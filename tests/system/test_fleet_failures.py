"""Daemons that stop, die and freeze, and a NATS server that does the same."""
import json
import re
import signal
import threading
import time

import pytest

from nats_tools import eventually


def owner(nats, world):
    return nats.call("world.locate", world=world)["daemon"]


def play(call, world, rounds, after_round=lambda number: None):
    """Inputs for now and for later, each of which shows in the hash."""
    for number in range(rounds):
        call("actor.spawn", world=world, character="figure", name=f"extra{number}")
        call("actor.set", world=world, actor="hero", position=[number, 0, 0], tick=3 * number + 20)
        call("actor.set", world=world, actor="hero", params={"count": 1, "wave": number % 3 == 0})
        call("world.step", world=world, ticks=3)
        after_round(number)
    return call("world.get", world=world)


def undisturbed(fleet):
    client = fleet.serve(fleet.script).connect()
    return client.call


def test_sigterm_hands_over_with_no_input_or_event_lost(fleet):
    first, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a", "b")
    watcher = fleet.watch("a")
    second = fleet.join()

    def disturb(number):
        if number == 10:
            first.process.send_signal(signal.SIGTERM)
        if number == 30:
            assert first.process.wait(60) == 0

    assert play(nats.call, "a", 40, disturb) == play(undisturbed(fleet), "main", 40)
    assert fleet.daemons[owner(nats, "b")] is second
    eventually(lambda: "tick 120  hero  noise" in watcher.lines())
    assert [line for line in watcher.lines() if "noise" in line] == [
        f"tick {tick}  hero  noise" for tick in range(1, 121)]
    assert sum('world.moved {"world":"a"' in line and '"exact":true' in line
               for line in watcher.lines()) == 1
    eventually(lambda: any(line.startswith("tick 120  2.000 s") for line in watcher.lines()))


def test_a_running_world_loses_no_tick_and_outlives_the_last_daemon(fleet):
    first, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a", paused=False)
    eventually(lambda: nats.call("world.get", world="a")["tick"] > 2)
    assert first.stop() == 0
    left_at = int(re.search(r"handed over at tick (\d+)", first.log)[1])
    fleet.join("--paused").wait_for_log(f"taken over at tick {left_at},")
    eventually(lambda: nats.call("world.get", world="a")["tick"] > left_at + 2)
    moved, call = nats.call("world.get", world="a"), undisturbed(fleet)
    call("world.step", ticks=moved["tick"])
    assert call("world.get")["hash"] == moved["hash"]


def test_a_killed_daemons_world_goes_on_from_its_last_answer(fleet):
    first, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    second = fleet.join(lease=4)
    play(nats.call, "a", 3)
    nats.call("world.save", world="a")
    nats.call("world.step", world="a", ticks=5)
    last, owner_id = nats.call("world.get", world="a"), owner(nats, "a")
    first.stop(signal.SIGKILL)
    # Shortened only now, since a short lease could run out on a busy machine.
    nats.ask(f"$KV.animd.daemon.{owner_id}", b"100")
    second.wait_for_log(f"recovered .* at tick 14, with the hash {last['hash']}")
    assert nats.call("world.get", world="a") == last


def test_a_world_that_a_daemon_cannot_load_is_left_for_another(fleet, tmp_path):
    first, nats = fleet.join(), fleet.connect()
    model = tmp_path / "later.glb"
    model.write_bytes((tmp_path / "figure.glb").read_bytes())
    (tmp_path / "later.lua").write_text(fleet.script.read_text().replace("figure.glb", model.name))
    nats.call("world.create", world="a", script="later.lua", paused=True)
    before = play(nats.call, "a", 2)
    second = fleet.join()
    model.rename(tmp_path / "away")
    assert first.stop() == 0
    second.wait_for_log("cannot be resumed here")
    fence = nats.get("animd-logs", last := {"last_by_subj": "animd.store.logs.a"})
    nats.publish("animd.adopt", b"a")
    second.wait_for_log("cannot be resumed here", 2)
    assert nats.get("animd-logs", last) == fence, "each attempt adds to what a recovery reads"
    (tmp_path / "away").rename(model)
    fleet.join()
    assert nats.call("world.get", world="a") == before


@pytest.mark.slow
@pytest.mark.once
def test_after_sigkill_thirty_worlds_tick_within_ten_seconds_at_the_default_lease(fleet):
    for _ in range(3):
        fleet.join(lease=4, save_every=0.5)
    nats, names = fleet.connect(), [f"match{number}" for number in range(30)]
    fleet.create(nats, *names, paused=False)
    victim = owner(nats, names[0])
    lost = [name for name in names if owner(nats, name) == victim]
    eventually(lambda: all(nats.call("world.locate", world=name)["save"]["tick"] for name in lost))
    fleet.daemons[victim].stop(signal.SIGKILL)
    killed_at = time.monotonic()
    time.sleep(0.5)  # for NATS to see that it has gone
    saves = {name: nats.call("world.locate", world=name)["save"] for name in lost}
    for name in lost:
        eventually(lambda: nats.call("world.get", world=name)["tick"] > saves[name]["tick"])
    print(f"{len(lost)} worlds ticked again after {time.monotonic() - killed_at:.1f} s")
    assert time.monotonic() - killed_at < 10
    call, logs = undisturbed(fleet), "".join(each.log for each in fleet.daemons.values())
    states = [(int(tick), hash) for tick, hash in
              re.findall(r"recovered .* at tick (\d+), with the hash (\w+)", logs)]
    assert len(states) == len(lost)
    now = [nats.call("world.get", world=name) for name in lost]
    for tick, hash in sorted(states + [(each["tick"], each["hash"]) for each in now]):
        call("world.step", ticks=tick - call("world.get")["tick"])
        assert call("world.get")["hash"] == hash


@pytest.mark.slow
def test_a_daemon_frozen_past_its_lease_is_not_heard_and_overwrites_no_save(fleet):
    frozen, nats = fleet.join(lease=2, save_every=0.05), fleet.connect()
    fleet.create(nats, "a", paused=False)
    nats.call("actor.set", world="a", actor="hero", params={"count": 1})
    watcher, local = fleet.watch("a", "--json", "--format", "raw"), frozen.connect()
    heir = fleet.join(lease=2)
    frozen.process.send_signal(signal.SIGSTOP)
    assert fleet.command("call", "world.pause", '{"world":"a"}').returncode == 0
    heir.wait_for_log("recovered from its last save")
    nats.call("actor.set", world="a", actor="hero", position=[5, 0, 0])
    nats.call("world.step", world="a")
    saved = nats.call("world.save", world="a")
    eventually(lambda: watcher.frames()[-1]["tick"] == saved["tick"]
               and watcher.frames()[-1]["actors"]["hero"]["position"][0] == 5)
    seen = len(watcher.frames())
    deed = json.loads(fleet.command("call", "world.locate", '{"world":"a"}').stdout)
    local.send(local.request("world.get", world="a"))

    frozen.process.send_signal(signal.SIGCONT)
    assert "error" in local.reply()
    frozen.wait_for_log("joined the fleet", 2)
    assert local.call("world.list")["worlds"] == ["main"]
    assert nats.call("world.locate", world="a") == deed
    nats.call("world.step", world="a")
    last = nats.call("world.get", world="a")
    eventually(lambda: watcher.frames()[-1]["tick"] > saved["tick"])
    assert all(each["actors"]["hero"]["position"][0] == 5 for each in watcher.frames()[seen:])
    epochs = [each["epoch"] for each in watcher.frames()]
    assert epochs == sorted(epochs) and len(set(epochs)) == 2
    heir.stop(signal.SIGKILL)
    frozen.wait_for_log("recovered from its last save")
    assert nats.call("world.get", world="a") == last


@pytest.mark.slow
@pytest.mark.parametrize("how, outage", [(signal.SIGKILL, 0), (signal.SIGINT, 3)])
def test_the_fleet_recovers_when_nats_restarts_under_load(fleet, how, outage):
    daemons = [fleet.join(lease=2, save_every=0.2) for _ in range(3)]
    nats, names = fleet.connect(), [f"match{number}" for number in range(12)]
    fleet.create(nats, *names, paused=False)
    watcher = fleet.watch(names[0])
    for name in names:
        nats.call("actor.set", world=name, actor="hero", params={"count": 1})
    owners, stopping = [owner(nats, name) for name in names], threading.Event()

    def keep_calling():
        while not stopping.is_set():
            fleet.command("call", "actor.send", '{"world":"match1","actor":"hero","name":"poke"}')

    load = threading.Thread(target=keep_calling)
    load.start()
    try:
        time.sleep(0.5)
        fleet.server.stop(how)
        time.sleep(outage)
        fleet.server.start()
        nats = fleet.connect()
        for name in names:
            tick = nats.call("world.get", world=name)["tick"]
            eventually(lambda: nats.call("world.locate", world=name)["save"]["tick"] > tick)
    finally:
        stopping.set()
        load.join()
    assert [owner(nats, name) for name in names] == owners
    assert not any("revoked" in daemon.log for daemon in daemons)
    last = nats.call("world.pause", world=names[0])["tick"]
    eventually(lambda: f"tick {last}  hero  noise" in watcher.lines())
    eventually(lambda: any(re.match(rf"tick {last}  \S+ s", line) for line in watcher.lines()))
    ticks = [int(line.split()[1]) for line in watcher.lines() if "noise" in line]
    assert ticks == list(range(ticks[0], last + 1))
    fleet.create(nats, "afterwards")


@pytest.mark.slow
def test_a_frozen_nats_stops_the_fleets_worlds_and_nothing_else(fleet):
    daemon, nats = fleet.join(lease=2), fleet.connect()
    fleet.create(nats, "a", paused=False)
    nats.call("actor.set", world="a", actor="hero", params={"count": 20}, vars={"noise": "x" * 999})
    local = daemon.connect()
    fleet.watch("a", "--json")
    before = local.call("world.get", world="a")["tick"]
    fleet.server.process.send_signal(signal.SIGSTOP)
    eventually(lambda: local.call("world.get", world="a")["tick"] > before + 10)
    daemon.wait_for_log("the lease has run out")
    assert "stands still" in local.refusal("world.get", world="a").message
    tick = local.call("world.get")["tick"]
    eventually(lambda: local.call("world.get")["tick"] > tick + 120)
    fleet.server.process.send_signal(signal.SIGCONT)
    daemon.wait_for_log("the lease is renewed")
    assert json.loads(fleet.command("call", "world.locate", '{"world":"a"}').stdout)["moves"] == 0
    assert nats.call("world.get", world="a")["tick"] > before + 10


@pytest.mark.slow
def test_a_hand_over_that_cannot_be_stored_is_a_failure(fleet):
    daemon, nats = fleet.join(), fleet.connect()
    fleet.create(nats, "a")
    fleet.server.stop()
    assert daemon.stop() == 1 and "not every world could be saved" in daemon.log
