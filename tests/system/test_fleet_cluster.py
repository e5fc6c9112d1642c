"""A fleet on three NATS servers with default settings, of which one stops, dies or falls silent."""
import json
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

from harness import TIMEOUT
from nats_tools import eventually, request

STREAMS = ["KV_animd", "animd-saves", "animd-logs", "animd-events"]
JAVASCRIPT = Path(__file__).resolve().parents[2] / "clients/js"


def join(fleet, server):
    """The daemon is told of one server, and learns of the others from it."""
    return fleet.join("--nats-replicas", 3, lease=None, save_every=None,
                      url=fleet.server.servers[server].url)


def lead_from(nats, stream, server):
    """Has leaders step down until that server leads the stream, and its replicas are current."""
    def leads():
        reply = nats.ask_briefly(f"$JS.API.STREAM.INFO.{stream}", b"")
        group = json.loads(reply.body).get("cluster", {}) if reply else {}
        if not group.get("leader") or not all(each["current"] for each in group["replicas"]):
            return False
        if group["leader"] != server:
            nats.ask_briefly(f"$JS.API.STREAM.LEADER.STEPDOWN.{stream}", b"")
        return group["leader"] == server
    eventually(leads, 120)


def call(fleet, url, method, **params):
    done = fleet.command("call", method, json.dumps(params), url=url)
    assert done.returncode == 0, (method, done.stderr)
    return json.loads(done.stdout)


def start_javascript(fleet, nats, url):
    """The JavaScript client takes part if it has been built."""
    if not (JAVASCRIPT / "dist").exists():
        return None
    fleet.create(nats, "javascript")
    process = subprocess.Popen(
        ["node", JAVASCRIPT / "test/support/step_and_watch.js", url, "javascript"],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"ready\n"
    return process


def survive(fleet, how, leads, daemons_on, clients_on):
    """Server "c" fails while it leads those streams, and then comes back."""
    cluster, ending = fleet.server, Event()
    daemons = [join(fleet, server) for server in daemons_on]
    nats, url = fleet.connect(), cluster.servers[clients_on].url
    worlds = {}
    while len(worlds) < len(daemons):
        name = f"w{len(nats.call('world.list')['worlds'])}"
        fleet.create(nats, name, paused=False)
        worlds.setdefault(fleet.daemons[nats.call("world.locate", world=name)["daemon"]], name)
    watched = worlds[daemons[0]]
    fleet.create(nats, "stepped")
    nats.call("actor.set", world=watched, actor="hero", params={"count": 1})
    for stream in STREAMS:
        lead_from(nats, stream, "c" if stream in leads else "a")
    watcher = fleet.watch(watched, url=url)
    javascript = start_javascript(fleet, nats, url)
    everywhere = ",".join(each.url for each in cluster.servers.values())

    def repeat(task):
        count = 0
        while not ending.wait(0.3):
            task(count := count + 1)
        return count

    def step(count):
        assert call(fleet, everywhere, "world.step", world="stepped")["tick"] == count

    def create_and_destroy(count):
        call(fleet, everywhere, "world.create", world=f"brief{count}", script="small.lua")
        assert f"brief{count}" in call(fleet, everywhere, "world.list")["worlds"]
        call(fleet, everywhere, "world.save", world=f"brief{count}")
        call(fleet, everywhere, "world.destroy", world=f"brief{count}")

    def reader(daemon):
        local = daemon.connect()
        return lambda count: local.call("world.get", world=worlds[daemon])

    def await_progress():
        for world in worlds.values():
            call(fleet, cluster.url, "world.pause", world=world)
            call(fleet, cluster.url, "world.resume", world=world)
        tick = call(fleet, cluster.url, "world.save", world=watched)["tick"]
        eventually(lambda: f"tick {tick + 60}  hero  noise" in watcher.lines())

    with ThreadPoolExecutor(8) as pool:
        loads = [pool.submit(repeat, task) for task in (step, create_and_destroy,
                                                        *map(reader, daemons))]
        try:
            time.sleep(0.5)
            cluster.fail("c", how)
            await_progress()
            for _ in range(30):
                assert b"worlds" in nats.ask("animd.fleet", request("world.list")).body
            cluster.revive()
            await_progress()
        finally:
            ending.set()
            if javascript:
                javascript.communicate(timeout=TIMEOUT)
    assert not javascript or javascript.returncode == 0
    steps, *_ = [each.result() for each in loads]
    assert call(fleet, url, "world.get", world="stepped")["tick"] == steps
    listed = call(fleet, url, "world.list")["worlds"]
    assert not any(name.startswith("brief") for name in listed)
    assert not any(call(fleet, url, "world.locate", world=name)["moves"] for name in listed)
    assert not any(re.search("run out|revoked", daemon.log) for daemon in daemons)
    events = [int(line.split()[1]) for line in watcher.lines() if "noise" in line]
    assert events == list(range(events[0], events[-1] + 1))
    frames = [int(tick) for tick in re.findall(r"(?m)^tick (\d+)  \S+ s", watcher.path.read_text())]
    assert frames == sorted(frames)


@pytest.mark.once
def test_nothing_is_undone_or_held_up_when_the_server_that_matters_most_falls_silent(make_fleet):
    survive(make_fleet(cluster=True), signal.SIGSTOP, STREAMS, "ca", "c")


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP],
                         ids=lambda how: how.name)
@pytest.mark.parametrize("leads, daemons_on, clients_on", [
    *(([stream], "ab", "a") for stream in STREAMS), ([], "cab", "a"), ([], "ab", "c"),
    (STREAMS, "c", "c"), (STREAMS, "cc", "c")],
    ids=lambda each: "all" if each == STREAMS else "".join(each) or "none")
def test_any_one_server_may_fail(make_fleet, how, leads, daemons_on, clients_on):
    survive(make_fleet(cluster=True), how, leads, daemons_on, clients_on)


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.parametrize("is_witness", [True, False])
def test_a_frozen_daemon_never_answers_beside_its_heir(make_fleet, is_witness):
    fleet = make_fleet(cluster=True)
    frozen, nats = join(fleet, "a"), fleet.connect()
    fleet.create(nats, "a", paused=False)
    local = frozen.connect()
    if is_witness:
        heirs = [join(fleet, "b"), join(fleet, "c")]
        lease = {"last_by_subj": f"$KV.animd.daemon.{next(iter(fleet.daemons))}"}
        eventually(lambda: len(nats.get("KV_animd", lease).split()) == 4)
    frozen.process.send_signal(signal.SIGSTOP)
    if not is_witness:
        heirs = [join(fleet, "b"), join(fleet, "c")]
    eventually(lambda: any("recovered" in heir.log for heir in heirs))
    local.send(local.request("world.get", world="a"))
    frozen.process.send_signal(signal.SIGCONT)
    assert "error" in local.reply()
    frozen.wait_for_log("^joined the fleet", 2)
    assert sum("a" in each.connect().call("world.list")["worlds"] for each in [frozen, *heirs]) == 1


@pytest.mark.slow
@pytest.mark.once
def test_daemons_that_race_for_a_name_never_both_get_it(make_fleet):
    fleet = make_fleet(cluster=True)
    daemons, nats = [join(fleet, server) for server in "abc"], fleet.connect()
    names = [f"w{number}" for number in range(40)]
    fleet.create(nats, *names)
    for _ in range(3):
        daemons.append(join(fleet, "a"))
        leaving = daemons.pop(0)
        adoptions = nats.subscribe("animd.adopt")
        leaving.process.send_signal(signal.SIGTERM)
        while leaving.process.poll() is None:
            nats.flush()
            for key in {each.body for each in adoptions if not each.headers}:
                for _ in range(6):
                    nats.publish("animd.adopt", key, headers={"Copy": 1})
            adoptions.clear()
        nats.unsubscribe(adoptions)
        for name in names:
            nats.call("world.get", world=name)
        held = [name for each in daemons for name in each.connect().call("world.list")["worlds"]]
        assert sorted(name for name in held if name != "main") == sorted(names)
