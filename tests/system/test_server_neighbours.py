"""No reader, slow world or unread log keeps a world from ticking. Progress is counted in ticks and
replies, and never timed."""
import json
import re
import subprocess

import pytest

from harness import TIMEOUT, Client
from small_world import SCRIPT, begin_endless_step
from test_access import CONTROL, WATCH, admitted
from test_observability import scrape, wait_until
from test_web import LISTEN

CROWD = """
local anim = require "animd"
anim.character "c" {
  model = "mannequin.glb",
  params = { speed = 0 },
  anim.hitbox "body" { joint = "hips", radius = 0.3 },
  on_tick = function(a)
    a.vars.sum = (a.vars.sum or 0) + a.params.speed
    if a.params.speed > 0 and a.world.tick %% 50 == 0 then a.world:spawn("c") end
  end,
  anim.layer "base" { anim.state "s" { play = anim.clip "walk" } },
}
anim.character "plain" { model = "mannequin.glb" }
anim.world {
  tick_rate = %d,
  on_start = function(w)
    for i = 1, %d do w:spawn("c", { name = "a" .. i, position = { i %% 20, 0, i // 20 } }) end
  end,
}
"""


@pytest.fixture
def crowd(serve, examples):
    """Gives a daemon, a controller and a watcher."""
    def start(count, *flags, tick_rate=60, **options):
        daemon = serve(CROWD % (tick_rate, count), "--assets", examples, *flags, listen=LISTEN,
                       env={"ANIMD_TOKEN": CONTROL, "ANIMD_WATCH_TOKEN": WATCH}, **options)
        return daemon, admitted(daemon, CONTROL), admitted(daemon, WATCH)
    return start


def ticks_of(replies):
    return {reply["tick"] for reply in replies}


def test_a_watchers_long_batch_lets_the_world_tick_and_a_controllers_does_not(crowd):
    _, controller, watcher = crowd(200, tick_rate=500, paused=False)
    batch = [("world.get", {})] * 500
    assert len(ticks_of(watcher.batch(*batch))) > 1
    assert len(ticks_of(controller.batch(*batch))) == 1


def test_a_controller_gets_in_between_the_batches_of_many_watchers(crowd):
    daemon, controller, _ = crowd(2000)
    endless = json.dumps([{"jsonrpc": "2.0", "method": "world.get"}] * 20000).encode() + b"\n"
    for _ in range(4):
        admitted(daemon, WATCH).send(endless)
    assert [controller.call("world.step")["tick"] for _ in range(20)] == list(range(1, 21))


def test_the_rest_of_a_batch_is_not_run_for_a_watcher_that_has_left(crowd):
    _, _, watcher = crowd(5000)
    watcher.send([{"jsonrpc": "2.0", "method": "world.get"}] * 50000
                 + [watcher.request("world.stats")])
    watcher.socket.shutdown(1)
    assert "has closed its connection" in watcher.reply()[0]["error"]["message"]


def test_a_watchers_list_is_limited(crowd):
    _, controller, watcher = crowd(1)
    names = [f"n{i}" for i in range(10001)]
    assert "at most 10000 items" in watcher.refusal("subscribe", actors=names).message
    controller.call("subscribe", actors=names)


def test_a_long_read_gives_what_short_ones_do_while_its_actors_despawn(crowd):
    _, controller, watcher = crowd(300)
    controller.step(10)
    names, when = [f"a{i}" for i in range(1, 301)], {"time": 0.1}
    poses, hits = {}, []
    for first in range(0, 300, 30):
        poses |= controller.call("world.history", actors=names[first:first + 30], **when)["actors"]
    for name in names:
        place = poses[name]["position"]
        near = controller.call("world.overlap", position=place, radius=1.2, **when)
        hits += [hit["actor"] for hit in near["hits"] if hit["actor"] == name]
    watcher.send(watcher.request("world.history", **when))
    watcher.send(watcher.request("world.overlap", position=[0, 0, 0], radius=99, ignore=["a7"],
                                 **when))
    controller.batch(*[("actor.despawn", {"actor": name}) for name in names], ("world.step", {}))
    assert watcher.reply()["result"]["actors"] == poses and hits == names
    assert {hit["actor"] for hit in watcher.reply()["result"]["hits"]} == set(names) - {"a7"}


def test_a_what_if_makes_way_for_ticks_and_gives_what_stepping_would(crowd):
    daemon, controller, _ = crowd(100, tick_rate=500)
    controller.call("world.create", world="twin", script=daemon.script.name, paused=True)
    controller.call("world.resume")
    controller.send(controller.request("world.what_if", ticks=1500, actors=[], inputs=[
        {"method": "actor.set", "params": {"actor": "a1", "params": {"speed": 1}}}]))
    outcome = controller.reply()["result"]
    began, ended = outcome["tick"] - 1500, controller.call("world.pause")["tick"]
    assert ended > began + 2

    controller.call("world.step", world="twin", ticks=began)
    start = controller.call("world.snapshot", world="twin")["snapshot"]
    controller.call("world.step", world="twin", ticks=ended - began)
    twin = controller.call("world.get", world="twin")
    assert twin["hash"] == controller.call("world.get")["hash"]
    controller.call("world.restore", world="twin", snapshot=start)
    controller.call("actor.set", world="twin", actor="a1", params={"speed": 1})
    controller.call("world.step", world="twin", ticks=1500)
    assert controller.call("world.get", world="twin")["hash"] == outcome["hash"]


def test_json_frames_keep_their_place_among_replies_and_outlast_their_world(crowd):
    _, controller, watcher = crowd(100)
    watcher.call("subscribe", format="json")
    controller.call("subscribe", format="json")
    controller.step(5)
    frames = controller.take("frame")
    controller.call("world.destroy")
    watcher.call("hello")
    assert [frame["tick"] for frame in frames] == list(range(6))
    assert watcher.notifications[-1]["method"] == "world.destroyed"
    assert watcher.take("frame") == frames


def test_a_watchers_costly_subscriptions_take_turns_and_spare_a_cheap_one(crowd):
    _, controller, watcher = crowd(300, tick_rate=1000)
    for i in range(8):
        watcher.call("subscribe", precision=0.01 + 0.001 * i)
    controller.call("subscribe", format="raw")
    controller.step(60)
    watcher.call("hello")
    assert len(controller.binary) == 61 and 8 < len(watcher.binary) < 8 * 61 * 3 / 4


def test_a_watchers_many_subscriptions_lose_events_and_its_first_does_not(serve, small_world):
    daemon = serve(small_world, env={"ANIMD_TOKEN": CONTROL, "ANIMD_WATCH_TOKEN": WATCH})
    controller, watcher = admitted(daemon, CONTROL), admitted(daemon, WATCH)
    watcher.batch(*[("subscribe", {"frames": False})] * 256)
    controller.call("actor.set", actor="hero", params={"count": 2000})
    controller.step()
    watcher.send(watcher.request("unsubscribe", subscription=256))
    lines = []
    while b'"result"' not in (line := watcher.stream.readline()):
        lines.append(line)
    assert sum(b'"subscription":1,' in line for line in lines) == 2000
    assert b'"subscription":256,"from":1,"to":1,"count":2000' in lines[-1]


def test_a_recorders_several_subscriptions_lose_no_events_for_time(serve, small_world):
    small_world.write_text(SCRIPT.replace("tick_rate = 60", "tick_rate = 1000"))
    daemon = serve(small_world, env={"ANIMD_TOKEN": CONTROL, "ANIMD_WATCH_TOKEN": WATCH})
    controller, watcher = admitted(daemon, CONTROL), admitted(daemon, WATCH)
    watcher.batch(*[("subscribe", {"frames": False})] * 24)
    controller.call("actor.set", actor="hero", params={"count": 1000})
    controller.step()
    watcher.call("hello")
    assert len(watcher.take("event")) == 24 * 1000


def test_frames_that_wait_to_be_printed_cost_no_events(serve, examples):
    script = CROWD.replace("a.vars.sum =", "if a.name == 'a1' then a:emit('e') end a.vars.sum =")
    # Events may then have a backlog of 2 MiB. A frame takes 1.7 MB, and is reckoned at 2.9.
    daemon = serve(script % (60, 300), "--assets", examples, "--limit", "output=4MiB")
    controller, recorder = daemon.connect(), daemon.connect()
    recorder.call("subscribe", format="json", rate=6)
    controller.step(12)
    recorder.call("hello")
    assert [event["tick"] for event in recorder.take("event")] == list(range(1, 13))


@pytest.mark.slow
def test_a_watcher_that_has_closed_its_side_is_answered_however_long_it_waits(crowd):
    _, controller, watcher = crowd(1)
    begin_endless_step(controller)
    # Each of these waits for a second of that step.
    for _ in range(4):
        watcher.send(watcher.request("world.stats"))
    watcher.socket.shutdown(1)
    assert all("result" in watcher.reply() for _ in range(4))


def test_a_controllers_batch_and_a_watcher_may_bake_at_once(crowd):
    _, controller, watcher = crowd(1)
    watcher.send(watcher.request("character.bake", character="c", error=0.0001))
    meshes, bake = controller.batch(("character.meshes", {"character": "c"}),
                                    ("character.bake", {"character": "c", "error": 0.0001}))
    assert meshes["meshes"] and bake == watcher.reply()["result"]


SLOW = """
require("animd").world { on_tick = function() local x = 0 for i = 1, 3e7 do x = x + i end end }
"""


@pytest.mark.parametrize("threads", [1, 2])
def test_slow_worlds_leave_a_healthy_one_its_ticks(serve, small_world, threads):
    small_world.write_text(SCRIPT.replace("tick_rate = 60", "tick_rate = 200"))
    small_world.with_name("slow.lua").write_text(SLOW)
    daemon = serve(small_world, "--threads", threads, listen=LISTEN)
    client, slow = daemon.connect(), [f"slow{i}" for i in range(threads + 1)]
    for name in slow:
        client.call("world.create", world=name, script="slow.lua", paused=True)
    client.batch(*[("world.resume", {"world": name}) for name in ["main", *slow]])
    # Without spare threads, each of these would wait for a slow tick to end.
    for _ in range(30):
        client.call("world.list")
    wait_until(lambda: client.call("world.stats")["tick"] > 30)
    metrics = scrape(daemon)
    assert sum(metrics["animd_tick", name] for name in slow) < 15


@pytest.fixture
def unread_log(animd, small_world):
    """A daemon that has printed 6 MB into a pipe."""
    small_world.write_text(SCRIPT.replace("for _ =", "print(('x'):rep(999)) for _ ="))
    process = subprocess.Popen(
        [animd, "serve", small_world, "--paused", "--listen", LISTEN[0]], stderr=subprocess.PIPE)
    try:
        while not (line := process.stderr.readline().decode()).startswith("listening"):
            assert line
        client = Client(line.split()[-1])
        client.step(6000)
        client.close()
        yield process
    finally:
        process.kill()
        process.wait()
        process.stderr.close()


def test_an_unread_log_does_not_defeat_sigterm(unread_log):
    unread_log.terminate()
    assert unread_log.wait(TIMEOUT) == 0


def test_the_log_tells_how_many_lines_it_dropped(unread_log):
    printed = 0
    while not (found := re.search(rb"dropped (\d+) lines", line := unread_log.stderr.readline())):
        assert line == b"[main] " + b"x" * 999 + b"\n"
        printed += 1
    assert printed + int(found[1]) == 6000
