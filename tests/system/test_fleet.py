"""Requests, frames and events through a real nats-server."""
import json
import os
import re
import socket
import struct
import subprocess
import urllib.request

import pytest

from harness import RpcError
from manual import block_with
from nats_tools import eventually, request, token


def refusal(call, *words, **params):
    with pytest.raises(RpcError) as raised:
        call(*words, **params)
    return raised.value


def test_thirty_worlds_spread_over_three_daemons_and_a_full_one_takes_no_more(fleet):
    daemons = [fleet.join("--limit", "worlds=11") for _ in range(3)]
    nats, names = fleet.connect(), [f"match{number:02}" for number in range(30)]
    fleet.create(nats, *names)
    assert nats.call("world.list")["worlds"] == names
    for number, name in enumerate(names):
        nats.call("world.step", world=name, ticks=number)
    assert [nats.call("world.get", world=name)["tick"] for name in names] == list(range(30))
    homes = {name: fleet.daemons[nats.call("world.locate", world=name)["daemon"]] for name in names}
    for daemon in daemons:
        local = daemon.connect().call("world.list")["worlds"]
        assert local == ["main"] + [name for name in names if homes[name] is daemon]
        assert len(local) == 11
    assert not nats.ask("animd.create", request("world.create", world="more", script="small.lua"))
    full = fleet.command("call", "world.create", '{"world": "more", "script": "small.lua"}')
    assert "every daemon of the fleet is full" in full.stderr
    nats.call("world.destroy", world="match07")
    fleet.create(nats, "match07")
    assert nats.call("world.get", world="match07")["tick"] == 0


def test_a_name_is_taken_once_and_leaves_nothing_behind(fleet):
    fleet.join(), fleet.join()
    nats, name = fleet.connect(), "é. *>=\r\n"
    fleet.create(nats, name)
    assert nats.call("world.list")["worlds"] == [name]
    for _ in range(4):
        assert "already" in refusal(fleet.create, nats, name).message
    assert refusal(nats.call, "world.create", world="b", script="absent.lua").code == -32000
    assert "of its own" in refusal(fleet.create, nats, "main").message
    nats.call("world.destroy", world=name)
    assert nats.call("world.list")["worlds"] == nats.subjects("animd-saves") == []
    assert nats.ask(f"animd.control.{token(name)}", request("world.get")) is None


def test_a_subject_gives_one_role_in_one_world(fleet):
    local = fleet.join().connect()
    nats = fleet.connect()
    fleet.create(nats, "a", "b")
    assert nats.send("animd.watch.a", "hello")["role"] == "watch"
    assert nats.send("animd.control.a", "world.step", ticks=2, world=None)["tick"] == 2
    assert nats.send("animd.watch.a", "world.get")["tick"] == 2
    for subject, method, params in [
            ("watch.a", "world.step", {}), ("watch.a", "world.save", {}),
            ("watch.a", "world.get", {"world": "b"}), ("control.a", "world.step", {"world": "b"}),
            ("control.a", "world.pause", {"world": "main"}), ("control.a", "world.list", {}),
            ("control.a", "world.create", {"world": "c", "script": "small.lua"}),
            ("fleet", "world.create", {"world": "c", "script": "small.lua"}),
            ("create", "world.destroy", {"world": "a"})]:
        assert refusal(nats.send, f"animd.{subject}", method, **params).code == -32002
    batch = [request("world.step"), request("world.step", world="b")]
    assert all("error" in each for each in json.loads(nats.ask("animd.control.a", batch).body))
    bulk = struct.pack("<BBBBI", 2, 1, 0, 0, 9) + b"\x01%b\x00\x00"
    assert json.loads(nats.ask("animd.control.a", bulk.replace(b"%b", b"a")).body)["result"] == {}
    assert "error" in json.loads(nats.ask("animd.control.a", bulk.replace(b"%b", b"b")).body)
    assert [local.call("world.get", world=name)["tick"] for name in "ab"] == [2, 0]
    assert not local.call("world.get")["paused"]


def test_odd_messages_get_the_answers_that_a_socket_gives(fleet):
    fleet.join()
    nats = fleet.connect()
    fleet.create(nats, "a")
    for subject in ("animd.control.a", "animd.create", "animd.fleet"):
        for body in (b"", b"{", b"[]", b"7", b"[1]", b'{"method":"world.get","params":4}'):
            assert b'"error"' in nats.ask(subject, body).body
    assert nats.ask("animd.control.a", {"jsonrpc": "2.0", "method": "world.step"}).body == b""
    elsewhere = nats.subscribe("not.an.inbox")
    nats.publish("animd.control.a", json.dumps(request("world.step")).encode(), "not.an.inbox")
    assert nats.call("world.get", world="a")["tick"] == 2
    assert not elsewhere


def test_a_tagged_request_runs_once_and_only_in_its_term(fleet):
    fleet.join(), fleet.join()
    nats = fleet.connect()
    create = request("world.create", world="a", script="small.lua", paused=True)
    for _ in range(4):
        assert b"result" in nats.ask("animd.create", create, ".once.7.1.0").body
    assert b"already" in nats.ask("animd.create", create, ".once.7.2.0").body

    def step(client, number, term):
        return nats.ask("animd.control.a", request("world.step"), f".once.{client}.{number}.{term}")

    refused = step(7, 3, 0)
    assert not refused.body and not step(7, 3, refused.term + 1).body
    ticks = [json.loads(step(client, number, refused.term).body)["result"]["tick"]
             for client, number in [(7, 3), (7, 3), (8, 3), (7, 3), (7, 5), (8, 3)]]
    assert ticks == [1, 1, 2, 1, 3, 2]
    late = json.dumps(request("world.step")).encode()
    nats.publish("animd.control.a", late, f"_INBOX.late.once.7.4.{refused.term}")
    assert nats.call("world.get", world="a")["tick"] == 3
    for _ in range(2):
        receipt = nats.ask("animd.control.a", {"jsonrpc": "2.0", "method": "world.step"},
                           f".once.7.6.{refused.term}")
        assert (receipt.body, receipt.term) == (b"", refused.term)
    assert nats.call("world.get", world="a")["tick"] == 4
    nats.call("world.destroy", world="a")
    nats.ask("animd.create", create, ".once.7.1.0")
    assert nats.call("world.list")["worlds"] == []


def test_what_is_too_long_for_a_message_goes_in_parts(make_fleet):
    fleet = make_fleet("max_payload: 4096")
    first = fleet.join()
    nats = fleet.connect()
    fleet.create(nats, "a")
    names = [f"actor with a long name {number}" for number in range(200)]
    for name in names:
        nats.call("actor.spawn", world="a", character="figure", name=name)
    before = nats.call("world.get", world="a")
    assert before["actors"] == ["hero", *names]
    watched = fleet.command("watch", "--world", "a", "--json", "--frames", "1", "--format", "raw")
    assert list(json.loads(watched.stdout)["actors"]) == ["hero", *names]
    saved = nats.call("world.save", world="a")
    assert (saved["tick"], saved["hash"]) == (0, before["hash"])
    assert len(nats.subjects("animd-saves")) == -(-saved["bytes"] // (4096 - 512)) > 3
    fleet.join()
    assert first.stop() == 0
    assert json.loads(fleet.command("call", "world.get", '{"world": "a"}').stdout) == before


def test_frames_are_published_once_however_many_read_them(fleet):
    fleet.join()
    nats, readers = fleet.connect(), [fleet.connect() for _ in range(5)]
    fleet.create(nats, "a")
    subjects = {one.send("animd.watch.a", "subscribe", format="raw")["subject"] for one in readers}
    assert len(subjects) == 1
    assert nats.send("animd.watch.a", "subscribe")["subject"] not in subjects
    feeds = [each.subscribe(*subjects) for each in readers]
    for each in readers:
        each.flush()
    nats.send("animd.watch.a", "subscribe", format="raw")
    nats.call("world.step", world="a", ticks=3)
    for each, feed in zip(readers, feeds):
        each.flush()
        headers = [struct.unpack_from("<xxxBxxxxxxxxIQ", one.body) for one in feed if one.body]
        # Each of the six requests brought a key frame.
        assert headers == [(1, 5, 0), (0, 6, 1), (0, 7, 2), (0, 8, 3)]


def test_events_are_stored_in_order_and_watch_chooses_among_them(fleet):
    fleet.join()
    nats = fleet.connect()
    fleet.create(nats, "a")
    nats.call("actor.spawn", world="a", character="figure", name="other", params={"count": 1})
    watcher = fleet.watch("a", "--actors", "hero")
    nats.call("actor.set", world="a", actor="hero", params={"count": 2})
    expected = nats.call("world.step", world="a", ticks=50)["events"]
    nats.call("world.destroy", world="a")
    lines = [json.loads(line) for batch in nats.stored("animd-events", "animd.store.events.a")
             for line in batch.body.splitlines()]
    assert [each["params"]["id"] for each in lines if each["params"].get("name") == "noise"] == [
        each["id"] for each in expected]
    assert len(expected) == 150 and lines[-1]["method"] == "world.destroyed"
    assert watcher.process.wait(60) == 1
    assert [line for line in watcher.lines() if "noise" in line] == [
        f"tick {tick}  hero  noise" for tick in range(1, 51) for _ in range(2)]


def test_watch_asks_for_a_key_frame_after_a_gap_and_ignores_an_earlier_term(fleet):
    fleet.join()
    nats = fleet.connect()
    fleet.create(nats, "a")
    feed = nats.subscribe("animd.frames.a.*")
    watcher = fleet.watch("a", "--json", "--format", "raw")
    nats.call("world.step", world="a")
    frame = next(each for each in feed if each.body and not each.body[3])

    def publish_copy(term, key, sequence, tick):
        body = next(each.body for each in feed if each.body and each.body[3] == key)
        nats.publish(frame.subject, body[:12] + struct.pack("<IQ", sequence, tick) + body[24:],
                     headers={"Animd-Term": term})

    eventually(lambda: watcher.frames()[-1]["tick"] == 1)
    seen = len(watcher.frames())
    publish_copy(frame.term - 1, key=1, sequence=0, tick=777)
    publish_copy(frame.term, key=1, sequence=0, tick=0)
    publish_copy(frame.term, key=0, sequence=99, tick=888)
    eventually(lambda: len(watcher.frames()) > seen)
    nats.call("world.step", world="a")
    eventually(lambda: watcher.frames()[-1]["tick"] == 2)
    assert {each["tick"] for each in watcher.frames()[seen:]} == {1, 2}


@pytest.mark.slow
def test_a_broadcast_has_periodic_key_frames_and_ends_with_its_last_reader(fleet):
    fleet.join("--limit", "subscriptions=1")
    nats = fleet.connect()
    fleet.create(nats, "a", paused=False)
    feed = nats.subscribe(nats.send("animd.watch.a", "subscribe")["subject"])
    keys = 0
    while keys < 3:
        keys += nats.take(feed).body[3:4] == b"\1"
    other = request("subscribe", format="raw")
    assert b"--limit subscriptions" in nats.ask("animd.watch.a", other).body
    nats.unsubscribe(feed)
    eventually(lambda: b"result" in nats.ask("animd.watch.a", other).body)


def test_commands_say_what_is_wrong(fleet):
    assert "has no daemon" in fleet.command("call", "world.list").stderr
    fleet.join()
    fleet.create(fleet.connect(), "arena")
    assert "did you mean 'arena'" in fleet.command("call", "world.get", '{"world":"aerna"}').stderr
    assert "not the fleet's" in fleet.command("watch").stderr
    other = fleet.command("call", "world.list", url=fleet.server.url + "/staging")
    assert other.returncode == 1 and "fleet 'staging' has no daemon" in other.stderr


@pytest.mark.parametrize("flags, words", [
    (["--nats", "127.0.0.1:1"], "nats://HOST:PORT"),
    (["--nats", "nats://127.0.0.1:99999"], "65535"),
    (["--nats", "nats://[::1"], "HOST:PORT"),
    (["--nats", "nats://127.0.0.1:1/a.b"], "fleet's name"),
    (["--nats", "nats://me:sesame@127.0.0.1:1"], "NATS_PASSWORD"),
    (["--nats", "nats://127.0.0.1:1", "--state", "saves"], "--state"),
    (["--nats", "nats://127.0.0.1:1", "--nats-lease", "0"], "--nats-lease"),
])
def test_wrong_settings_are_refused_before_connecting(animd, tmp_path, flags, words):
    done = subprocess.run([animd, "serve", "absent.lua", *flags], capture_output=True, text=True,
                          cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr and "sesame" not in done.stderr


def test_a_server_that_never_answers_holds_up_neither_ticks_nor_sockets(fleet, serve):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        daemon = serve(fleet.script, "--nats", f"nats://127.0.0.1:{mute.getsockname()[1]}",
                       paused=False)
        client = daemon.connect()
        eventually(lambda: client.call("world.get")["tick"] > 3)
        assert "joined the fleet" not in daemon.log
    daemon.wait_for_log("has not joined the fleet yet: cannot connect to NATS")


SECURED = """
tls { cert_file: "%s", key_file: "%s" }
authorization { users: [
  { user: daemon, password: first-secret }
  { user: viewer, password: second-secret, permissions: {
VIEWER } }
] }
""".replace("VIEWER", block_with("docs/scaling.md", "publish:").text)


# libnats 3.4 uses one TLS session from two threads, which ThreadSanitizer reports.
@pytest.mark.once
def test_tls_credentials_and_permissions(make_fleet, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=localhost", "-addext",
                    "subjectAltName=DNS:localhost", "-out", certificate, "-keyout", key],
                   check=True, capture_output=True)
    fleet = make_fleet(SECURED % (certificate, key))
    url = f"tls://localhost:{fleet.server.port}"
    full = {"NATS_CA": str(certificate), "NATS_USER": "daemon", "NATS_PASSWORD": "first-secret"}
    viewer = {**full, "NATS_USER": "viewer", "NATS_PASSWORD": "second-secret"}
    daemon = fleet.join("--log-level", "debug", url=url, env=full)

    def call(env, method, url=url, **params):
        return fleet.command("call", method, json.dumps({"world": "a", **params}), url=url, env=env)

    assert call(full, "world.create", script="small.lua").returncode == 0
    watched = fleet.command("watch", "--world", "a", "--frames", "2", url=url, env=viewer)
    assert watched.returncode == 0, watched.stderr
    assert "Permissions Violation" in call(viewer, "world.pause").stderr
    assert not json.loads(call(viewer, "world.get").stdout)["paused"]
    for failed in (call({**full, "NATS_PASSWORD": "wrong-secret"}, "world.get"),
                   call({**full, "NATS_CA": ""}, "world.get"),
                   call(full, "world.get", url=url.replace("localhost", "127.0.0.1"))):
        assert "cannot connect to NATS" in failed.stderr and "secret" not in failed.stderr
    assert "no such file" in call({"NATS_CREDS": str(tmp_path / "absent")}, "world.get").stderr
    assert "secret" not in daemon.log


def test_metrics_show_the_lease_and_the_fleets_worlds(fleet):
    daemon = fleet.join(listen=["http://127.0.0.1:0"])
    fleet.create(fleet.connect(), "a", "b")
    with urllib.request.urlopen(daemon.address + "/metrics") as page:
        values = dict(line.rsplit(" ", 1) for line in page.read().decode().splitlines())
    assert (values["animd_fleet_worlds"], values["animd_worlds"]) == ("2", "3")
    assert 0 < float(values["animd_fleet_lease_seconds"]) <= 54
    assert values["animd_fleet_failed_saves_total"] == "0"


@pytest.mark.slow
def test_the_example_starts_a_fleet_and_tidies_up(fleet, animd, examples):
    with subprocess.Popen([examples / "fleet.sh"], stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "ANIMD": str(animd)}) as example:
        try:
            lines = [example.stdout.readline() for _ in range(5)]
            url = re.search(r"nats://\S+\d", lines[-1])[0]
            assert fleet.command("call", "world.list", url=url).stdout.count("match") == 6
            watched = fleet.command("watch", "--world", "match1", "--frames", "3", url=url)
            assert watched.returncode == 0
        finally:
            example.terminate()
    assert example.returncode == 0
    daemons = re.findall(r"process (\d+)", "".join(lines))
    assert len(daemons) == 3 and not any(os.path.exists(f"/proc/{pid}") for pid in daemons)


def test_a_worlds_key_of_the_first_format_is_read_and_a_later_one_refused(fleet):
    fleet.join()
    nats = fleet.connect()
    key = {"format": 1, "daemon": "00ab", "script": "gone.lua", "save": "00cd", "chunks": 1,
           "tick": 7, "hash": "00ef", "moves": 2, "exact": False}
    nats.ask("$KV.animd.world.old", key)
    nats.ask("$KV.animd.world.new", {**key, "format": 2})
    assert nats.call("world.locate", world="old")["save"] == {"tick": 7, "hash": "00ef"}
    with pytest.raises(RpcError, match="of format 2, and this animd reads format 1; upgrade"):
        nats.call("world.locate", world="new")
    fleet.join().wait_for_log("world 'new' cannot be resumed here.* of format 2")
