"""Each limit is crossed, in a daemon whose memory is capped, which must then go on serving."""
import asyncio
import json
import re
import resource
import subprocess
from pathlib import Path

import pytest
import websockets

import physics_rigs
from small_world import SCRIPT, begin_endless_step
from test_web import LISTEN, fetch

MEBIBYTE = 1 << 20


@pytest.fixture
def limited(serve, small_world):
    started = []

    def start(limit, script=small_world):
        daemon = serve(script, "--limit", limit, "--threads", "2", listen=LISTEN)
        # A sanitizer reserves terabytes.
        if b"san_" not in Path(f"/proc/{daemon.process.pid}/exe").read_bytes():
            resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (512 * MEBIBYTE,) * 2)
        started.append((daemon, daemon.connect()))
        started[-1][1].call("hello")
        return daemon, daemon.connect()

    yield start
    for daemon, bystander in started:
        before = bystander.call("world.get")["tick"]
        assert bystander.call("world.step")["tick"] == before + 1


def script_errors(events):
    return [event["data"]["message"] for event in events if event["name"] == "script.error"]


def on_tick(small_world, body):
    small_world.write_text(SCRIPT.replace("if actor.vars.broken", body + " if actor.vars.broken"))


def test_the_manual_gives_every_limit_with_its_default(animd):
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    table = manual.split("## Limits")[1].split("\n## ")[0]
    listed = [f"{name}={value}" for name, value in re.findall(r"^\| `(.*?)` \| (\S+)", table, re.M)]
    assert listed == subprocess.check_output([animd, "limits"], text=True).split()


@pytest.mark.parametrize("given, message", [
    ("actor=5", "did you mean 'actors'"), ("actors", "NAME=VALUE"), ("actors=0", "from 1 to"),
    ("actors=1e3", "not '1e3'"), ("callback-time=5", "10ms"), ("message=99999999999GiB", "1GiB")])
def test_a_bad_limit_is_wrong_usage(animd, given, message):
    result = subprocess.run([animd, "limits", "--limit", given], capture_output=True, text=True)
    assert result.returncode == 2 and message in result.stderr


def test_connections(limited):
    daemon, client = limited("connections=2")
    client.call("hello")
    extra = daemon.connect()
    assert "--limit connections" in extra.reply()["error"]["message"] and extra.receive() is None
    assert fetch(daemon, "/health").status == 503


def test_message(limited):
    daemon, client = limited("message=1KiB")
    client.call("actor.set", actor="hero", vars={"v": "x" * 900})
    client.send(client.request("actor.set", actor="hero", vars={"v": "x" * 1024}))
    assert "1 KiB long" in client.reply()["error"]["message"] and client.receive() is None

    async def over_websocket():
        async with websockets.connect(daemon.addresses[1].replace("http", "ws")) as link:
            await link.send("x" * 1025)
            await link.wait_closed()
            return link.close_code
    assert asyncio.run(over_websocket()) == 1009


def test_nesting(limited):
    _, client = limited("nesting=5")
    client.call("actor.set", actor="hero", vars={"v": [[1]]})
    client.send(client.request("actor.set", actor="hero", vars={"v": [[[1]]]}))
    assert "nested too deeply" in client.reply()["error"]["message"]


def test_batch(limited):
    _, client = limited("batch=3")
    assert len(client.batch(*[("world.step", {})] * 3)) == 3
    client.send([client.request("world.step")] * 4)
    assert "--limit batch" in client.reply()["error"]["message"]
    assert client.call("world.get")["tick"] == 3


def test_input(limited):
    daemon, client = limited("input=64KiB")
    client.call("world.create", world="busy", script="small.lua")
    begin_endless_step(client, "busy")
    client.socket.settimeout(0.5)
    with pytest.raises(TimeoutError):
        for _ in range(1000):
            client.send(b" " * MEBIBYTE + b"{}\n")
    client.close()
    daemon.connect().call("world.destroy", world="busy")


def test_output(limited):
    daemon, client = limited("output=1MiB")
    client.call("actor.set", actor="hero", vars={"v": "x" * 100_000})
    # In one write, since the daemon may hang up before a later one.
    client.send((json.dumps(client.request("actor.get", actor="hero")) + "\n").encode() * 400)
    daemon.wait_for_log("does not read what it is sent")


def test_subscriptions(limited):
    _, client = limited("subscriptions=2")
    first, _ = client.call("subscribe"), client.call("subscribe")
    assert "--limit subscriptions" in client.refusal("subscribe").message
    client.call("unsubscribe", **first)
    client.call("subscribe")


def test_step(limited):
    _, client = limited("step=10")
    assert "at most 10 ticks" in client.refusal("world.step", ticks=11).message
    assert client.call("world.step", ticks=10)["tick"] == 10


def test_worlds(limited):
    _, client = limited("worlds=2")
    client.call("world.create", world="a", script="small.lua")
    assert "--limit worlds" in client.refusal("world.create", world="b", script="small.lua").message
    client.call("world.destroy", world="a")
    client.call("world.create", world="b", script="small.lua")


def test_actors(limited, small_world):
    on_tick(small_world, 'if actor.world.tick == 1 then for _ = 1, 1e9 do '
                         'actor.world:spawn "figure" end end')
    _, client = limited("actors=50")
    assert "at most 50 actors" in script_errors(client.step())[0]
    assert "--limit actors" in client.refusal("actor.spawn", character="figure").message
    assert len(client.call("world.get")["actors"]) == 50


def test_joints(limited, tmp_path):
    _, client = limited("joints=3")
    physics_rigs.strand_rig(6).save(tmp_path / "long.glb")
    (tmp_path / "long.lua").write_text(
        physics_rigs.script('anim.chain "c" { root = "j0" }', model="long.glb"))
    assert "--limit joints" in client.refusal("world.create", world="w", script="long.lua").message


def test_particles(limited, tmp_path):
    physics_rigs.strand_rig(6).save(tmp_path / "rig.glb")
    _, client = limited("particles=20", physics_rigs.script('anim.chain "c" { root = "j0" }'))
    [character] = client.call("world.get")["characters"]
    name = client.call("actor.spawn", character=character)["actor"]
    [points] = client.call("actor.points", actor=name, part="c")["strands"]
    for _ in range(20 // len(points) - 1):
        client.call("actor.spawn", character=character)
    assert "--limit particles" in client.refusal("actor.spawn", character=character).message
    client.call("actor.despawn", actor=name)
    room_for_one = client.call("world.snapshot")["snapshot"]
    for _ in range(2):
        client.call("actor.spawn", character=character)
        client.refusal("actor.spawn", character=character)
        client.call("world.restore", snapshot=room_for_one)


def test_snapshots(limited):
    _, client = limited("snapshots=2")
    first, _ = client.call("world.snapshot"), client.call("world.snapshot")
    assert "--limit snapshots" in client.refusal("world.snapshot").message
    client.call("world.release", snapshot=first["snapshot"])
    client.call("world.snapshot")


def test_events(limited):
    _, client = limited("events=100")
    client.call("actor.set", actor="hero", params={"count": 100})
    assert len(client.step(2)) == 200
    client.call("actor.set", actor="hero", params={"count": 1_000_000_000})
    events = client.step()
    assert len(events) == 101 and "--limit events" in script_errors(events)[0]


@pytest.mark.parametrize("send", ['actor:emit("e", text)', 'actor:after(9, "e", text)'])
def test_event_data(limited, small_world, send):
    on_tick(small_world, f'local text = ("x"):rep(1e5) for _ = 1, 1e9 do {send} end')
    _, client = limited("event-data=1MiB")
    assert "--limit event-data" in script_errors(client.step())[0]


def test_vars_that_grow_a_little_at_a_time(limited, small_world):
    on_tick(small_world, 'actor.vars.log = actor.vars.log or {} '
                         'table.insert(actor.vars.log, { ("x"):rep(964) })')
    _, client = limited("vars=10KiB")
    client.step(5)
    client.call("world.restore", snapshot=client.call("world.snapshot")["snapshot"])
    # An entry is two keys, a table and a text: 4 * 9 + 964 = 1,000 bytes.
    assert len(script_errors(client.step(10))) == 5
    assert len(client.call("actor.get", actor="hero")["vars"]["log"]) == 10


def test_vars_from_a_client(limited):
    _, client = limited("vars=10KiB")
    for _ in range(5):
        client.call("actor.set", actor="hero", vars={"a": "x" * 6000})
    refusal = client.refusal("actor.set", actor="hero", params={"speed": 1}, vars={"b": "x" * 6000})
    assert "--limit vars" in refusal.message
    assert client.call("actor.get", actor="hero")["params"]["speed"] == 0
    client.refusal("actor.spawn", character="figure", vars={"a": "x" * 11000})
    client.refusal("actor.send", actor="hero", name="e", data="x" * 11000)


def test_vars_that_hold_one_table_many_times_over(limited, small_world):
    on_tick(small_world, """local t = actor.vars
      for _ = 1, actor.world.tick == 1 and 50 or 0 do local u = {} t.a, t.b, t = u, u, u end""")
    _, client = limited("vars=64KiB")
    client.step()
    client.call("world.get")


def test_file(limited, tmp_path):
    _, client = limited("file=64KiB")
    with open(tmp_path / "huge.glb", "wb") as file:
        file.truncate(1 << 30)
    assert "--limit file" in client.refusal("world.create", world="w", script="huge.glb").message


def test_lua_memory_filled_by_a_client(limited):
    _, client = limited("lua-memory=4MiB")
    for number in range(3):
        client.call("actor.spawn", character="figure", vars={"v": str(number) * 1_000_000})
    refusal = client.refusal("actor.spawn", character="figure", vars={"v": "x" * 1_500_000})
    assert "--limit lua-memory" in refusal.message
