"""The C client, built into programs as its README says, against a real daemon."""
import json
import os
import re
import shutil
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from stream_tools import SCRIPT, run
from stream_tools import client_fixture, daemon_fixture  # noqa: F401
from wire_vectors import delta, key

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def prefix(animd, tmp_path_factory):
    """A copy of the library, away from where it was built."""
    return shutil.copytree(animd.parent / "client", tmp_path_factory.mktemp("client") / "prefix",
                           symlinks=True)


def build(prefix, source, static=False):
    flags = run("pkg-config", "--cflags", "--libs", "--static", "animd",
                env={**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}).stdout
    flags = flags.replace("-lanimd", "-l:libanimd.a") if static else flags
    imports = run("nm", "--undefined-only", prefix / "lib/libanimd.a").stdout
    if "__asan" in imports or "__tsan" in imports:
        flags += " -fsanitize=" + ("address,undefined" if "__asan" in imports else "thread")
    program = prefix / f"{source.stem}-{static}"
    done = run("gcc", "-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror", source,
               "-o", program, *flags.split(), f"-Wl,-rpath,{prefix}/lib")
    assert done.returncode == 0, done.stderr
    return program


@pytest.fixture(scope="module")
def probe(prefix):
    return build(prefix, Path(__file__).with_name("client_probe.c"))


@pytest.fixture
def address():
    with tempfile.TemporaryDirectory() as folder:
        yield f"unix:{folder}/animd"


@pytest.mark.parametrize("library, flag", [("libanimd.so", "--dynamic"), ("libanimd.a", "-g")])
def test_the_library_exports_just_what_the_header_declares(prefix, library, flag):
    declared = set(re.findall(r"\b(animd_\w+)\(", (prefix / "include/animd.h").read_text()))
    table = run("nm", flag, "--defined-only", prefix / "lib" / library).stdout
    assert set(re.findall(r"^\w+ \w (\S+)$", table, re.MULTILINE)) == declared


@pytest.mark.parametrize("static", [False, True])
def test_the_example_in_the_readme(prefix, daemon, client, tmp_path, static):
    source = tmp_path / "example.c"
    source.write_text(re.search(r"```c\n(.*?)```", (ROOT / "clients/c/README.md").read_text(),
                                re.DOTALL)[1])
    client.call("world.resume")
    done = run(build(prefix, source, static), daemon.address)
    assert done.returncode == 0
    lines = done.stdout.splitlines()
    assert len(lines) >= 100 and lines[-1].endswith("bob is at x = 5.00")


def test_calls_events_frames_and_bulk_input(probe, daemon, client):
    lines = run(probe, daemon.address, "tour").stdout.splitlines()
    starts = [
        "call -32602 no actor 'a\"n'",
        "call 0 the params are not a JSON object",
        "'rate' must be more than 0",
        "call 0 {",
        "frame 2 0 key tick 0 ann",
        'event 2 0 ann step {"world":"main"',
        "frame 2 0 delta tick 6 bob",
        "animd_bulk_actor must come before",
        "call 0 {",
        "reply 0 5 {}",
        'failure 0 6 no actor has the id 99 {"code":-32602',
        "reply 0 8 {",
    ]
    assert [line[:len(start)] for line, start in zip(lines, starts, strict=True)] == starts
    assert [json.loads(lines[at].split(" ", skip)[skip])["tick"]
            for at, skip in ((3, 2), (11, 3))] == [6, 12]
    ann, bob = (client.call("actor.get", actor=name) for name in ("ann", "bob"))
    assert (ann["rotation"], ann["params"]["speed"], ann["params"]["alert"]) == ([0, 1, 0, 0], 9, 1)
    assert (bob["position"], bob["params"]["speed"]) == ([6, 0, 0], 0.1)
    assert (bob["params"]["aim"], bob["params"]["alert"]) == ([1, 2, 3], False)


def test_it_reconnects_and_subscribes_again_where_it_had_moved_to(probe, serve, examples, address):
    first = serve(SCRIPT, "--assets", examples, listen=[address])
    with subprocess.Popen([probe, address, "follow"], stdout=subprocess.PIPE,
                          text=True) as follower:
        assert follower.stdout.readline() == "frame 2 0 key tick 0 ann\n"
        assert first.stop() == 0
        serve(SCRIPT, "--assets", examples, listen=[address])
        lines = [line for line in follower.stdout if "world.destroyed" not in line]
    assert lines[0].startswith(f"disconnected 0 0 lost the connection to {address}")
    assert lines[1:] == ["connected 0 0\n", "frame 2 0 key tick 0 bob\n"]


def answer_subscriptions(connection, count, *frames):
    """As a daemon would, but with these frames for the last subscription, which it numbers 1."""
    with connection.makefile() as lines:
        requests = (request for request in map(json.loads, lines) if "id" in request)
        for number in range(count, 0, -1):
            reply = {"id": next(requests)["id"], "result": {"subscription": number}}
            for frame in frames if number == 1 else ():
                connection.sendall(struct.pack("<BI", 0, len(frame)) + frame)
            connection.sendall(json.dumps(reply).encode() + b"\n")


def test_a_bad_frame_is_reported_and_a_key_frame_fetched(probe, address):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(60)
        listener.bind(address.removeprefix("unix:"))
        listener.listen()
        with subprocess.Popen([probe, address, "follow"], stdout=subprocess.PIPE,
                              text=True) as follower, listener.accept()[0] as first:
            answer_subscriptions(first, 2, key(), delta(2))
            with listener.accept()[0] as second:
                answer_subscriptions(second, 1, key())
                lines = follower.stdout.readlines()
    assert [line.split()[0] for line in lines] == ["frame", "failure", "disconnected", "connected",
                                                   "frame"]
    assert "out of sequence" in lines[1] and follower.returncode == 0


def test_an_address_that_will_not_do_is_explained(probe):
    assert "is for browsers" in run(probe, "http://127.0.0.1:0", "tour").stdout
    assert "write unix:PATH" in run(probe, "nowhere", "tour").stdout


@pytest.mark.parametrize("ticks", [300, pytest.param(36000, marks=pytest.mark.slow)])
def test_the_wire_workload_stays_within_a_millimetre(probe, serve, assets, ticks):
    daemon = serve(ROOT / "tests/bench/wire.lua", "--assets", assets)
    client = daemon.connect()
    for index in range(100):
        actor = client.call("actor.spawn", character="knight", position=[index, 0, 0])["actor"]
        client.call("actor.go", actor=actor, state=["walk", "run"][index % 2], restart=True,
                    time=index * 0.00731)
    compared, worst = run(probe, daemon.address, "error", ticks).stdout.split()
    assert int(compared) == 100 * (ticks + 1)
    assert 0.0001 < float(worst) <= 0.001
