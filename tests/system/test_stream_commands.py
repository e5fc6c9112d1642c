"""animd call and animd watch."""
import json
import os
import pty
import re
import socket
import subprocess

import numpy as np
import pytest

from gltf_builder import run_json
from stream_tools import SCRIPT, Frames, run
from stream_tools import client_fixture, daemon_fixture  # noqa: F401
from wire_reference import as_f32


def test_call_prints_the_result(animd, daemon):
    done = run(animd, "call", "--connect", daemon.address, "world.step", '{\n "ticks": 3\n}')
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {"tick": 3, "time": 0.05, "events": []}


def test_call_reports_an_error_on_standard_error(animd, daemon):
    done = run(animd, "call", "--connect", daemon.address, "actor.get", '{"actor": "an\\u001b"}')
    assert (done.returncode, done.stdout) == (1, "")
    assert "no actor 'an\\x1b'" in done.stderr


@pytest.mark.parametrize("words, complaint", [
    (["call", "hello", "[1]"], "must be a JSON object"),
    (["call", "hello", "{actor: 1}"], "must be a JSON object"),
    (["watch", "--format", "json"], "packed, recipe, raw or hair"),
    (["watch", "--rate", "0"], "more than 0"),
    (["watch", "--frames", "0"], "whole number"),
])
def test_wrong_usage(animd, tmp_path, words, complaint):
    done = run(animd, *words, "--connect", "unix:none", cwd=tmp_path)
    assert done.returncode == 2 and complaint in done.stderr


@pytest.mark.parametrize("words", [["call", "hello"], ["watch"]])
def test_an_address_that_will_not_do(animd, tmp_path, words):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        place = "127.0.0.1:%d" % deaf.getsockname()[1]
        done = run(animd, *words, "--connect", place)
        assert done.returncode == 2 and "write unix:PATH or tcp://HOST:PORT" in done.stderr
        for address in f"tcp://{place}", f"http://{place}", f"https://{place}", "unix:none":
            done = run(animd, *words, "--connect", address, cwd=tmp_path)
            assert done.returncode == 1 and f"cannot connect to {address}" in done.stderr


@pytest.mark.parametrize("format, like", [("raw", "json"), ("packed", "packed")])
def test_watch_prints_frames_shaped_like_json_frames(animd, daemon, client, format, like):
    client.step(20)
    frames = Frames(client, format=like, rate=30, actors=["bob", "cat"])
    with subprocess.Popen([animd, "watch", "--connect", daemon.address, "--json", "--frames", "4",
                           "--format", format, "--rate", "30", "--actors", "bob,cat"],
                          stdout=subprocess.PIPE) as watch:
        lines = [watch.stdout.readline()]
        client.step(6)
        lines += watch.stdout.readlines()
    assert watch.returncode == 0
    assert [as_f32(json.loads(line)) for line in lines] == frames.take()


def test_watch_prints_plain_lines_into_a_pipe_and_ends_with_its_world(animd, daemon, client):
    client.call("world.create", world="other", script=str(daemon.script))
    with subprocess.Popen([animd, "watch", "--connect", daemon.address, "--world", "other"],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        assert re.fullmatch(r"tick 0  0.000 s  2 actors  \d+ bytes  key frame\n",
                            watch.stdout.readline())
        client.step(6, world="other")
        client.call("world.destroy", world="other")
        output, complaint = watch.stdout.read(), watch.stderr.read()
    assert "tick 6  ann  step\ntick 6  0.100 s  2 actors" in output
    assert watch.returncode == 1 and "world 'other' was destroyed" in complaint


def read_all(descriptor):
    output = b""
    try:
        while chunk := os.read(descriptor, 65536):
            output += chunk
    except OSError:
        os.close(descriptor)
    return output.decode()


@pytest.mark.parametrize("locale, ink", [("C.UTF-8", "[\u2801-\u28ff]"), ("C", "[.':]")])
def test_watch_draws_figures_in_a_terminal(animd, serve, examples, locale, ink):
    daemon = serve(SCRIPT, "--assets", examples)
    daemon.connect().call("actor.spawn", character="statue", name="\x1b]0;title\x07")
    ours, theirs = pty.openpty()
    with subprocess.Popen([animd, "watch", "--connect", daemon.address, "--frames", "1"],
                          stdout=theirs, env={**os.environ, "TERM": "xterm", "LC_ALL": locale}):
        os.close(theirs)
        screen = read_all(ours)
    assert "3 actors" in screen and "ann" in screen and len(re.findall(ink, screen)) > 100
    assert screen.isascii() == (locale == "C")
    assert "\\x1b]0;title\\x07" in screen and "\x07" not in screen


def test_watch_tells_of_an_actor_that_is_not_there(animd, daemon, client):
    done = run(animd, "watch", "--connect", daemon.address, "--json", "--frames", "1",
               "--actors", "bob,anm")
    assert list(json.loads(done.stdout)["actors"]) == ["bob"]
    assert re.fullmatch("waiting: no actor 'anm'; did you mean 'ann'.*\n", done.stderr)


def test_watch_can_choose_joints(animd, serve, examples):
    daemon = serve(examples / "mannequin.glb")
    frame = json.loads(run(animd, "watch", "--connect", daemon.address, "--json", "--frames", "1",
                           "--joints", "spine,leftUpperLeg", "--precision", "0.01").stdout)
    (actor,) = frame["actors"].values()
    assert set(actor["joints"]) - {"root"} == {"hips", "spine", "leftUpperLeg"}


def test_watch_gives_hair_as_actor_points_does(animd, serve, examples):
    daemon = serve(examples / "demo.lua")
    client = daemon.connect()
    client.call("actor.set", actor="swimmer", rotation=[0, 0.6, 0, 0.8])
    client.step(5)
    words = ["watch", "--connect", daemon.address, "--format", "hair", "--frames", "1"]
    (head,) = json.loads(run(animd, *words, "--json").stdout)["hair"]
    strands = client.call("actor.points", actor=head["actor"], part=head["part"])["strands"]
    assert sorted(map(len, head["strands"])) == sorted(map(len, strands))
    tips = np.array([strand[-1] for strand in strands])
    for strand in head["strands"]:
        assert np.linalg.norm(tips - strand[-1], axis=1).min() <= 0.001
    assert f"  {len(strands)} strands  " in run(animd, *words).stdout


def test_call_and_watch_reach_a_daemon_by_its_http_address(animd, serve, small_world):
    tcp, http = serve(small_world, listen=["tcp://127.0.0.1:0", "http://127.0.0.1:0"]).addresses
    text = "x" * 100_000
    change = json.dumps({"actor": "hero", "vars": {"text": text}})
    assert run(animd, "call", "--connect", http, "actor.set", change).returncode == 0
    state = run_json(animd, "call", "--connect", http, "actor.get", '{"actor": "hero"}')
    assert state["vars"] == {"text": text}
    frames = [run_json(animd, "watch", "--connect", address, "--json", "--frames", "1")
              for address in (tcp, http)]
    assert frames[0] == frames[1] and "hero" in frames[0]["actors"]
    refused = run(animd, "call", "--connect", http, "actor.get", '{"actor": "heor"}')
    assert refused.returncode == 1 and "hero" in refused.stderr


def test_watch_over_websocket_reads_the_last_message_before_a_close(animd, serve, small_world):
    daemon = serve(small_world, listen=["tcp://127.0.0.1:0", "http://127.0.0.1:0"])
    with subprocess.Popen([animd, "watch", "--connect", daemon.addresses[1]],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        assert watch.stdout.readline().startswith("tick 0 ")
        daemon.connect().step(1)
        # A reader that has yet to acknowledge gets this frame later, so a stop would lose it.
        assert any(line.startswith("tick 1 ") for line in watch.stdout)
        assert daemon.stop() == 0
        complaint = watch.stderr.read()
    assert watch.returncode == 1 and "world 'main' was destroyed" in complaint
