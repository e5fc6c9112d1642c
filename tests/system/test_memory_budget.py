"""Whatever fills the daemon's memory, it refuses or sheds that, and keeps its worlds."""
from pathlib import Path

import pytest

from harness import RpcError
from test_access import CONTROL, WATCH, admitted
from test_observability import scrape, wait_until
from test_web import LISTEN, fetch

MEBIBYTE = 1 << 20
BUDGET = 96 * MEBIBYTE

WORLD = """
local anim = require "animd"
anim.character "c" {
  model = "mannequin.glb",
  anim.layer "base" { anim.state "s" { play = anim.clip "walk" } },
}
anim.world {
  rollback = 0,
  on_start = function(w) for i = 1, %s do w:spawn("c") end end,
  on_tick = function(w) %s end,
}
"""
SHOUT = "w:actors()[1]:emit('e', { text = ('x'):rep(50000) })"


@pytest.fixture(autouse=True)
def without_a_sanitizer(animd):
    if b"san_" in animd.read_bytes():
        pytest.skip("a sanitizer's own memory would fill the budget")


@pytest.fixture
def budgeted(serve, examples):
    """Gives a daemon and its controller. In the end its world must be there, and it must not have
    passed the budget by more than the eighth that `auto` leaves."""
    started = []

    def start(actors=1, on_tick=""):
        daemon = serve(WORLD % (actors, on_tick), "--assets", examples, "--limit",
                       f"memory={BUDGET}", "--threads", 2, listen=LISTEN,
                       env={"ANIMD_TOKEN": CONTROL, "ANIMD_WATCH_TOKEN": WATCH})
        started.append((daemon, admitted(daemon, CONTROL)))
        return started[-1]

    yield start
    for daemon, controller in started:
        assert controller.call("world.stats")["actor_count"] > 0
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
        assert int(status.split("VmHWM:")[1].split()[0]) * 1024 < BUDGET * 8 / 7


def repeat_until_refused(call):
    with pytest.raises(RpcError, match=r"budget is 96 MiB \(--limit memory\)") as refusal:
        for i in range(250):
            call(i)
    assert refusal.value.code == -32001 and i > 0


def test_subscriptions_are_refused_and_their_hoarder_makes_way_for_a_controller(budgeted):
    daemon, controller = budgeted(500)
    watcher = admitted(daemon, WATCH)
    repeat_until_refused(lambda i: watcher.call("subscribe", precision=0.01 + i * 1e-4))
    controller.call("subscribe")
    assert "holds most" in watcher.reply()["error"]["message"] and watcher.receive() is None
    controller.step()


def test_subscriptions_that_a_crowd_walks_into_are_shed(budgeted):
    daemon, controller = budgeted()
    watcher = admitted(daemon, WATCH)
    watcher.batch(*[("subscribe", {"precision": 0.01 + i * 1e-4}) for i in range(100)])
    controller.batch(*[("actor.spawn", {"character": "c"})] * 300)
    while "disconnected a client that held" not in daemon.log:
        assert controller.call("world.step")["tick"] < 500
    controller.call("actor.spawn", character="c")


def test_stalled_readers_are_shed_and_one_that_reads_is_not(budgeted):
    daemon, controller = budgeted(on_tick=SHOUT)
    reader, *stalled = [admitted(daemon, WATCH) for _ in range(13)]
    for watcher in (reader, *stalled):
        watcher.call("subscribe", frames=False)
    for _ in range(40):
        controller.step(10)
        reader.call("hello")
        assert len(reader.take("event")) == 10
    controller.call("actor.spawn", character="c")
    assert "disconnected a client that held" in daemon.log


def test_unfinished_messages_are_shed(budgeted):
    daemon, controller = budgeted()
    for _ in range(12):
        try:
            admitted(daemon, WATCH).send(b"[" + b" " * (15 * MEBIBYTE))
        except OSError:
            pass
    controller.step()
    assert "disconnected a client that held" in daemon.log


def test_what_readers_held_is_given_back_when_they_leave(budgeted):
    daemon, controller = budgeted(on_tick=SHOUT)

    def metric(*name):
        return scrape(daemon, Authorization=f"Bearer {WATCH}")[name]

    before = metric("animd_memory_used_bytes")
    for _ in range(2):
        watcher = admitted(daemon, WATCH)
        watcher.call("subscribe", frames=False)
        for _ in range(20):
            controller.step(10)
        watcher.close()
        wait_until(lambda: metric("animd_client_memory_bytes", "output") < 2 * MEBIBYTE)
    wait_until(lambda: metric("animd_memory_used_bytes") < before + 6 * MEBIBYTE)


def test_a_message_whose_tree_would_not_fit_is_not_parsed(budgeted):
    _, controller = budgeted()
    controller.send(b"[" + b"1," * (2 * MEBIBYTE) + b"1]\n")
    assert "--limit memory" in controller.reply()["error"]["message"]


def test_snapshots_are_refused_before_spawns_and_until_some_are_released(budgeted):
    _, controller = budgeted(5000)
    repeat_until_refused(lambda i: controller.call("world.snapshot"))
    controller.call("actor.spawn", character="c")
    controller.batch(*[("world.release", {"snapshot": i}) for i in range(1, 6)])
    controller.call("world.snapshot")


def test_new_worlds_are_refused(budgeted):
    daemon, controller = budgeted(5000)
    repeat_until_refused(
        lambda i: controller.call("world.create", world=f"w{i}", script=daemon.script.name))


def test_a_world_that_would_fill_the_memory_as_it_starts_is_not_made(budgeted):
    daemon, controller = budgeted()
    daemon.script.with_name("huge.lua").write_text(WORLD % (250000, ""))
    refusal = controller.refusal("world.create", world="x", script="huge.lua")
    assert "--limit memory" in refusal.message
    assert controller.call("world.list")["worlds"] == ["main"]


@pytest.mark.slow
def test_spawns_are_refused(budgeted):
    _, controller = budgeted()
    spawn = ("actor.spawn", {"character": "c", "vars": {"text": "x" * 100}})
    repeat_until_refused(lambda i: controller.batch(*[spawn] * 2000))


def test_a_world_that_keeps_growing_stands_still_and_the_others_go_on(budgeted):
    daemon, controller = budgeted()
    spawning = "for i = 1, 20 do w:spawn('c') end"
    daemon.script.with_name("grows.lua").write_text(WORLD % (1, spawning))
    controller.call("world.create", world="grows", script="grows.lua")
    assert "stands still" in controller.refusal("world.step", world="grows", ticks=100000).message
    assert fetch(daemon, "/health").body == b"out of memory\n"
    controller.step(100)
    controller.call("world.destroy", world="grows")
    assert fetch(daemon, "/health").status == 200


def test_a_callback_that_would_fill_the_memory_at_once_is_stopped(budgeted):
    _, controller = budgeted(on_tick="local t = {} for i = 1, 400 do t[i] = ('x'):rep(1e6) end")
    assert "--limit memory" in controller.step()[0]["data"]["message"]


@pytest.mark.parametrize("flag", ["--as", "--data"])
def test_the_budget_follows_an_rlimit(serve, small_world, animd, tmp_path, flag):
    wrapper = tmp_path / "limited"
    wrapper.write_text(f'#!/bin/sh\nexec prlimit {flag}={512 * MEBIBYTE} "{animd}" "$@"\n')
    wrapper.chmod(0o755)
    metrics = scrape(serve(small_world, "--threads", 2, program=wrapper, listen=LISTEN))
    assert metrics["animd_memory_budget_bytes", ] == 448 * MEBIBYTE
    assert MEBIBYTE < metrics["animd_memory_used_bytes", ] < 224 * MEBIBYTE
