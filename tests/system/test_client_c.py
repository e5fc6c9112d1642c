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

from manual import PAGES, block_with, blocks_of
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


README = "clients/c/README.md"
EXAMPLES = [
    (README, "got->frame->actor_count", r"(\w+ is at x = .*\n){99,}bob is at x = 5.00\n"),
    (README, "animd_timeline_new", r"(play the .* step\n|\w+ has its head at 1.\d\d m\n){60,}"),
    (README, "animd_batch", r'{"events":.*"tick":\d+,.*}\nann is at x = 0.5\nbob is at x = 5.5\n'),
    ("docs/skinning.md", "animd_skin_palette", r"\d\d matrices for ann\n")]


def test_the_manual_has_no_other_examples():
    blocks = [block for page in {README, *PAGES} for block in blocks_of(page)]
    assert sum(block.language == "c" and not block.source for block in blocks) == len(EXAMPLES)


@pytest.mark.parametrize("page, words, output, static",
                         [(*EXAMPLES[0], True), *((*each, False) for each in EXAMPLES)],
                         ids=["static", *(words for _, words, _ in EXAMPLES)])
def test_an_example(prefix, daemon, client, tmp_path, page, words, output, static):
    source = tmp_path / "example.c"
    source.write_text(block_with(page, words).text)
    client.call("world.resume")
    done = run(build(prefix, source, static), daemon.address)
    assert done.returncode == 0 and re.fullmatch(output, done.stdout)


def test_the_readme_s_commands_build_and_run_an_example(prefix, daemon, tmp_path):
    if re.search("__[at]san", run("nm", "--undefined-only", prefix / "lib/libanimd.a").stdout):
        pytest.skip("a sanitizer needs flags that the README leaves out")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/client").symlink_to(prefix)
    (tmp_path / "example.c").write_text(block_with(README, "animd_batch").text)
    commands = block_with(README, "pkg-config").text
    assert "tcp://127.0.0.1:7420" in commands
    done = run("sh", "-ec", commands.replace("tcp://127.0.0.1:7420", daemon.address), cwd=tmp_path)
    assert json.loads(done.stdout.splitlines()[0])["tick"] == 2, done.stderr


def test_calls_events_frames_and_bulk_input(probe, daemon, client):
    lines = run(probe, daemon.address, "tour").stdout.splitlines()
    starts = [
        "call -32602 no actor 'a\"n'",
        "call 0 the params are not a JSON object",
        "'rate' must be more than 0",
        "call 0 {",
        "frame 2 0 key tick 0 ann",
        'event 2 0 6 6:ann:step:0 ann step null {"world":"main"',
        "notification 2 0 6 subscription.changed {",
        "frame 2 0 delta tick 6 bob",
        "animd_bulk_set must come before",
        "call 0 {",
        "reply 0 5 {}",
        "failure 0 6 -32602 no actor has the id 99",
        "reply 0 8 {",
    ]
    assert [line[:len(start)] for line, start in zip(lines, starts, strict=True)] == starts
    assert [json.loads(lines[at].split(" ", skip)[skip])["tick"]
            for at, skip in ((3, 2), (12, 3))] == [6, 12]
    ann, bob = (client.call("actor.get", actor=name) for name in ("ann", "bob"))
    assert (ann["rotation"], ann["params"]["speed"], ann["params"]["alert"]) == ([0, 1, 0, 0], 9, 1)
    assert (bob["position"], bob["params"]["speed"]) == ([6, 0, 0], 0.1)
    assert (bob["params"]["aim"], bob["params"]["alert"]) == ([1, 2, 3], False)


def test_a_move_skipped_entries_and_a_report(probe, daemon, client):
    client.call("actor.spawn", character="statue", name='a"\\[', rotation=[0, 1, 0, 0])
    client.call("actor.despawn", actor="ann")
    assert run(probe, daemon.address, "report").stdout.splitlines() == [
        "skipped 1", "bob 2 at 5.25 2 -3 turned 0 1 move", 'a"\\[ 3 at 0.25 3 -3 turned 1 0']


def test_batches_and_their_errors(probe, serve, examples):
    daemon = serve(SCRIPT, "--assets", examples, "--limit", "batch=3")
    patterns = [
        "batch ran", r'0 .*"tick":1,', r'0 {"tick":1,',
        "batch no method 'world.stp'",
        "-32601 .*'world.step'", "-32602 .*'actor'", r'0 .*"tick":2,',
        "batch call 1, actor.get: the params are not a JSON object", *["0 call 1"] * 2,
        "batch .*--limit batch", *["-32600 .*--limit batch"] * 4,
        "bulk ran", "bulk no actor has the id 3", r'call 0 {"tick":2,']
    lines = run(probe, daemon.address, "batches").stdout.splitlines()
    for line, pattern in zip(lines, patterns, strict=True):
        assert re.match(pattern, line)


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


def test_what_a_later_daemon_may_add_is_passed_over(probe, address):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(60)
        listener.bind(address.removeprefix("unix:"))
        listener.listen()
        with subprocess.Popen([probe, address, "follow"], stdout=subprocess.PIPE,
                              text=True) as follower, listener.accept()[0] as link:
            link.sendall(b'{"new":[{"id":1}],"method":"world.new"}\n')
            answer_subscriptions(link, 2, b"\x63", key(), b"\x63" * 40, key())
            lines = follower.stdout.readlines()
    assert lines[0] == "notification 0 0 world.new {}\n"
    assert [line.split()[0] for line in lines[1:]] == ["frame", "frame"]


def test_each_mistake_in_connecting_says_what_to_do(probe, serve, small_world, address):
    daemon = serve(small_world, listen=["tcp://127.0.0.1:0", "http://127.0.0.1:0"],
                   env={"ANIMD_TOKEN": "a-token-that-is-long-enough"})
    tcp, web = daemon.addresses
    for place, token, advice in [
            (web, {}, "is for browsers; use the daemon's tcp://"),
            (web.replace("http", "tcp"), {}, "HTTP.*tcp://"),
            (web.replace("http", "nats"), {}, "does not speak NATS"),
            ("nowhere", {}, "write unix:PATH"),
            (address, {}, "is 'animd serve' running there"),
            (tcp, {}, "call -32002 .*token"),
            (tcp, {"TOKEN": "wrong"}, "^that token is wrong\n$")]:
        assert re.search(advice, run(probe, place, "tour", env={**os.environ, **token}).stdout)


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
