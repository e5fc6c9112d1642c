"""Metrics, health, the log, SIGHUP, and what a daemon does when it cannot keep up."""
import json
import signal
import time
from datetime import datetime, timezone
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from harness import TIMEOUT
from small_world import SCRIPT, begin_endless_step
from test_web import LISTEN, fetch

NASTY = 'a"b\\c\n# HELP\x1b[31m}'


def scrape(daemon, **headers):
    """By Prometheus's own parser: {(name, label values…): value}."""
    families = text_string_to_metric_families(fetch(daemon, "/metrics", **headers).body.decode())
    return {(sample.name, *sample.labels.values()): sample.value
            for family in families for sample in family.samples}


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_metrics_count_what_happened(serve, small_world):
    daemon = serve(small_world, listen=LISTEN)
    client = daemon.connect()
    client.call("actor.spawn", character="figure")
    client.call("subscribe", format="raw")
    client.step(10)
    metrics = scrape(daemon)
    assert metrics["animd_actors", "main"] == 2 and metrics["animd_tick", "main"] == 10
    assert metrics["animd_paused", "main"] == 1 and metrics["animd_worlds", ] == 1
    assert metrics["animd_connections", ] == 2
    assert metrics["animd_sent_frames_total", ] == 11
    assert metrics["animd_received_messages_total", ] == 3
    assert metrics["animd_sent_bytes_total", ] > sum(map(len, client.binary))
    assert 1e4 < metrics["animd_lua_memory_bytes", "main"] < 1e7
    for stage in ("graph", "physics", "publish"):
        assert metrics["animd_tick_stage_seconds_total", "main", stage] > 0
    client.call("world.resume")
    wait_until(lambda: client.call("world.stats")["tick"] >= 13)
    ticks = client.call("world.pause")["tick"] - 10
    metrics = scrape(daemon)
    for name in ("animd_tick_seconds", "animd_tick_lateness_seconds"):
        assert metrics[f"{name}_count", ] == metrics[f"{name}_bucket", "+Inf"] == ticks
    client.close()
    wait_until(lambda: scrape(daemon)["animd_connections", ] == 1)


def test_the_manual_lists_every_metric(serve, small_world):
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    text = fetch(serve(small_world, listen=LISTEN), "/metrics").body.decode()
    names = [line.split()[2] for line in text.splitlines() if line.startswith("# TYPE")]
    assert len(names) > 20 and [name for name in names if f"`{name}`" not in manual] == []


def test_frames_that_a_slow_reader_misses_are_counted(serve, small_world):
    daemon = serve(small_world, "--limit", "output=1MiB", listen=LISTEN)
    stalled, client = daemon.connect(), daemon.connect()
    stalled.call("subscribe", format="json")
    client.step(40_000)
    metrics = scrape(daemon)
    assert metrics["animd_dropped_frames_total", ] > 0 == metrics["animd_dropped_clients_total", ]
    assert metrics["animd_dropped_frames_total", ] + metrics["animd_sent_frames_total", ] >= 40_001


def test_names_stay_text_in_labels_and_both_logs(serve, small_world, tmp_path):
    (tmp_path / "talks.lua").write_text(f"print({json.dumps(NASTY)})".replace("u001b", "27"))
    daemon = serve(small_world, listen=LISTEN)
    daemon.connect().call("world.create", world=NASTY, script="talks.lua")
    [label] = {key[1] for key in scrape(daemon) if key[0] == "animd_actors"} - {"main"}
    assert label.startswith('a"b\\c') and label.isprintable()
    assert "\x1b" not in daemon.log and "\n# HELP" not in daemon.log

    before = datetime.now(timezone.utc).timestamp()
    daemon = serve(small_world, "--log-format", "json")
    daemon.connect().call("world.create", world=NASTY, script="talks.lua")
    line = json.loads(daemon.log.splitlines()[-1])
    assert 0 <= datetime.fromisoformat(line.pop("time")).timestamp() - before + 0.001 < TIMEOUT
    assert line == {"level": "info", "world": NASTY, "message": NASTY}


def test_the_log_level_chooses_the_lines(serve, small_world):
    small_world.write_text(SCRIPT + 'print "chatter"')
    logs = {}
    for level in ("debug", "warning"):
        daemon = serve(small_world, "--log-level", level)
        client = daemon.connect()
        client.call("actor.set", actor="hero", vars={"broken": True})
        client.step()
        logs[level] = [word in daemon.log for word in ("connected", "chatter", "out of order")]
    assert logs == {"debug": [True, True, True], "warning": [False, False, True]}


def test_errors_that_differ_each_time_do_not_flood_the_log(serve):
    daemon = serve('require "animd".world { on_tick = function(w) error("at " .. w.tick) end }')
    assert len(daemon.connect().step(500)) == 500
    assert daemon.log.count("error: ") == 17 and "more errors follow" in daemon.log


def test_sighup_reloads_every_world(serve, small_world):
    daemon = serve(small_world)
    client = daemon.connect()
    client.call("world.create", world="second", script="small.lua")
    small_world.write_text(SCRIPT.replace("speed = 0,", "speed = 0, added = 7,"))
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log(r"\] reloaded", 2)
    for world in ("main", "second"):
        assert client.call("actor.get", world=world, actor="hero")["params"]["added"] == 7


def test_an_overloaded_world_says_so_and_is_still_served(serve, small_world):
    small_world.write_text(SCRIPT.replace("tick_rate = 60,", """tick_rate = 1000,
      on_tick = function() for _ = 1, 5e6 do end end,"""))
    daemon = serve(small_world, listen=LISTEN)
    client = daemon.connect()
    assert fetch(daemon, "/health").body == b"ok\n"
    client.call("world.resume")
    daemon.wait_for_log("more than a second behind")
    health = fetch(daemon, "/health")
    assert (health.status, health.body) == (503, b"behind\n")
    wait_until(lambda: client.call("world.stats")["lag_seconds"] > 0.1)
    metrics = scrape(daemon)
    assert metrics["animd_skipped_seconds_total", "main"] >= 1
    assert metrics["animd_hurried_ticks_total", "main"] > 0


def test_one_busy_client_does_not_starve_the_rest(serve, small_world):
    daemon = serve(small_world, "--threads", "1", listen=LISTEN)
    begin_endless_step(daemon.connect())
    other = daemon.connect()
    first = other.call("world.get")["tick"]
    assert 0 < first < 100_000_000
    # Two quick reads can share one turn at the world.
    wait_until(lambda: first < other.call("world.get")["tick"] < 100_000_000)
    assert scrape(daemon)["animd_tick", "main"] > first
    other.call("world.destroy")
