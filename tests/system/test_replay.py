"""serve --record, and animd replay."""
import json
import os
import random
import signal
import struct
import subprocess
import urllib.request
import zlib
from pathlib import Path

import pytest

from busy_world import deliver, hash_of, play, random_inputs, serve_busy, standing
from harness import Daemon
from small_world import SCRIPT
from test_web import fetch

KEPT = Path(__file__).resolve().parents[1] / "fixtures/format1.rec"
HEADER_SIZE, TICK = 20, 6


@pytest.fixture
def recording(tmp_path):
    return tmp_path / "match.rec"


@pytest.fixture
def replay(animd, recording):
    def run(*flags, file=recording, **env):
        return subprocess.run([animd, "replay", file, *flags], capture_output=True, text=True,
                              env={**os.environ, **env}, cwd="/", timeout=60)
    return run


@pytest.fixture
def short_match(serve, small_world, recording):
    """30 ticks, in which the hero waves at tick 10 and is poked at tick 20."""
    def record(*flags):
        daemon = serve(small_world, "--record", recording, *flags)
        ten = "world.step", {"ticks": 10}
        daemon.connect().batch(
            ten, ("actor.set", {"actor": "hero", "params": {"wave": True}}),
            ten, ("actor.send", {"actor": "hero", "name": "poke"}), ten)
        assert daemon.stop() == 0
        return recording.read_bytes()
    return record


def summed(data):
    return data + struct.pack("<I", zlib.crc32(data))


def split(data):
    """The records as (type, track, body), read by the format's description."""
    records, at = [], HEADER_SIZE
    while at < len(data):
        size, kind, track = struct.unpack_from("<IBI", data, at)
        records.append((kind, track, data[at + 13:at + 13 + size]))
        at += 17 + size
    return records


def join(header, records):
    return summed(header[:16]) + b"".join(
        summed(struct.pack("<IBI", len(body), kind, track)) + summed(body)
        for kind, track, body in records)


def test_a_whole_session_replays_without_its_files(serve, examples, recording, replay, small_world):
    daemon = serve_busy(serve, examples, "--record", recording, "--threads", 3)
    client = daemon.connect()
    client.call("subscribe", format="json", rate=5)
    client.call("world.create", world="second", script="small.lua")
    client.call("actor.spawn", world="second", character="figure")
    events = deliver(client, random_inputs(5, 0, 120), 5, 120)
    client.step(7, world="second")
    client.refusal("actor.set", actor="nobody", tick=100)
    client.call("world.destroy", world="second")
    snapshot = client.call("world.snapshot")["snapshot"]
    play(client, random_inputs(6, 120, 150), 30)
    client.call("world.what_if", ticks=9, inputs=[
        {"method": "actor.despawn", "params": {"actor": "a"}}])
    client.call("world.restore", snapshot=snapshot)
    client.call("world.release", snapshot=snapshot)
    daemon.script.write_text(daemon.script.read_text().replace("stiffness = 1", "stiffness = 3"))
    client.call("world.reload")
    client.send_binary(struct.pack("<4BIB4sBBIB3f", 2, 1, 0, 0, 0, 4, b"main", 0, 1, 1, 1, 5, 0, 0))
    daemon.script.write_text("broken")
    client.refusal("world.reload")
    client.step(20)
    assert daemon.stop() == 0
    small_world.unlink()
    (small_world.parent / "figure.glb").unlink()

    result = replay(ANIMD_SIMD="scalar", GLIBC_TUNABLES="glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2")
    assert (result.returncode, result.stdout) == (0, (
        "main: agrees; replayed 170 ticks and 51 inputs\n"
        "second: agrees; replayed 7 ticks and 1 input\n")), result.stderr
    printed = list(map(json.loads, replay("--events", "--world", "main").stdout.splitlines()))
    assert standing(printed[:len(events)]) == standing(events)
    assert "did you mean 'second'" in replay("--world", "secnd").stderr
    model = (examples / "mannequin.glb").read_bytes()
    assert recording.read_bytes().count(model) == 1


def test_the_file_is_as_its_description_says(short_match):
    data = short_match()
    records = split(data)
    assert data[:12] == b"ANIMDREC\1\0\0\0" and join(data, records) == data
    assert [kind for kind, _, _ in records] == [1, 1, 2, 3, 5, *[6] * 10, 7, *[6] * 10, 7,
                                                *[6] * 10, 13]
    assert records[26][2] == b"\x0aactor.send\6\2\5actor\4\4hero\4name\4\4poke"


@pytest.mark.parametrize("every, verdict", [
    (1, "differs at tick 11; "),
    (8, "differs at tick 16, the first with a hash since tick 8; ")])
def test_an_edited_script_differs_at_the_first_tick_that_it_changes(short_match, replay, tmp_path,
                                                                    every, verdict):
    short_match("--hash-every", every)
    edited = tmp_path / "elsewhere/edited.lua"
    edited.parent.mkdir()
    edited.write_text("-- only a comment\n" + SCRIPT)
    assert replay("--script", edited).returncode == 0
    edited.write_text(SCRIPT.replace("fade = 0 ", "fade = 1 "))
    (tmp_path / "figure.glb").unlink()
    result = replay("--script", edited)
    assert result.returncode == 1 and verdict in result.stdout
    edited.write_text(SCRIPT.replace('"hero"', '"heroine"'))
    assert "at tick 10, a recorded actor.set fails: no actor" in replay("--script", edited).stderr
    edited.write_text("?")
    assert "edited.lua:1" in replay("--script", edited).stderr


def test_a_killed_daemon_has_recorded_all_that_it_answered(serve, small_world, recording, replay):
    daemon = serve(small_world, "--record", recording)
    client = daemon.connect()
    client.step(12)
    client.call("actor.send", actor="hero", name="last words")
    daemon.stop(signal.SIGKILL)
    result = replay()
    assert (result.returncode, result.stdout) == (
        0, "main: agrees; replayed 12 ticks and 1 input; cut off after tick 12\n")


def test_a_recording_cut_anywhere_replays_to_its_last_whole_record(short_match, recording, replay):
    data = short_match()
    # The last tick and the end take 33 bytes each.
    for lost, zeroes in ((1, 0), (20, 0), (33, 0), (34, 0), (60, 0), (66, 0), (40, 4096), (66, 99)):
        recording.write_bytes(data[:-lost] + bytes(zeroes))
        result = replay()
        assert result.returncode == 0, result.stderr
        assert result.stdout.endswith(f"cut off after tick {30 if lost <= 33 else 29}\n")
    for size in (0, 5, 19, 20, 100):
        recording.write_bytes(data[:size])
        result = replay()
        assert result.returncode == 1 and str(recording) in result.stderr


def test_damage_anywhere_is_an_error(short_match, recording, replay):
    data, dice = short_match(), random.Random(1)
    for at in [9, 13, 17, 21, *dice.sample(range(HEADER_SIZE, len(data)), 8),
               *range(len(data) - 66, len(data), 4)]:
        damaged = bytearray(data)
        damaged[at] ^= 1 << dice.randrange(8)
        recording.write_bytes(damaged)
        result = replay()
        assert result.returncode == 1 and "is damaged" in result.stderr, at


def test_sound_checksums_over_nonsense_never_crash_it(short_match, recording, replay):
    data, dice = short_match(), random.Random(2)
    for _ in range(25):
        records = split(data)
        at = dice.choice([2, 3, 4, 15, 26, dice.randrange(len(records))])
        kind, track, body = records[at]
        cut = dice.randrange(len(body))
        records[at:at + 1] = dice.choice([
            [], [records[at]] * 2, [(dice.randrange(15), track, body)], [(kind, 9, body)],
            [(kind, track, body[:cut])],
            [(kind, track, body[:cut] + dice.randbytes(1) + body[cut + 1:])]])
        recording.write_bytes(join(data, records))
        result = replay()
        assert result.returncode in (0, 1) and "Sanitizer" not in result.stderr, result.stderr


def test_other_versions_are_told_apart(short_match, recording, replay):
    data = short_match()
    records = [(kind, track, body[:8] + bytes(8) if kind == TICK else body)
               for kind, track, body in split(data)]
    recording.write_bytes(join(data, records))
    assert "differs at tick 1;" in replay().stdout
    recording.write_bytes(join(data[:12] + struct.pack("<I", 999), records))
    result = replay("--events")
    assert result.returncode == 0 and '"21:hero:poke:0"' in result.stdout
    assert "hashes cannot be compared" in result.stderr and "version 999" in result.stderr
    recording.write_bytes(join(data[:8] + struct.pack("<II", 2, 1), records))
    assert "a recording of format 2" in replay().stderr


@pytest.mark.parametrize("kept", sorted(KEPT.parent.glob("*.rec")), ids=lambda path: path.name)
def test_no_kept_recording_differs(replay, kept):
    result = replay(file=kept)
    assert result.returncode == 0, "if the simulation was meant to change, raise SIMULATION_VERSION"


def test_the_kept_recording_of_format_1_still_replays(replay):
    """Its hero made noise in ticks 1 to 3, until a late input silenced it from tick 3. It was poked
    in tick 6, which a restore ran again. After a reload, a bulk message asked for noise in 8."""
    result = replay("--events", file=KEPT)
    assert result.returncode == 0 and "replayed 9 ticks and 4 inputs\n" in result.stderr
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == [
        "1:hero:noise:0", "2:hero:noise:0", "3:hero:noise:0", "3:hero:event.retracted:0",
        "6:hero:poke:0", "6:hero:poke:0", "8:hero:noise:0"]


RUNAWAY = SCRIPT.replace('if actor.vars.broken then error("out of order") end',
                         """while actor.vars.broken do
                              for _ = 1, 2000 do end
                              actor.vars.laps = (actor.vars.laps or 0) + 1
                            end""")


@pytest.mark.parametrize("stamp", [{}, {"tick": 2}])
def test_a_stopped_callback_is_stopped_at_the_same_place(serve, small_world, recording, replay,
                                                         stamp):
    daemon = serve(RUNAWAY, "--record", recording, "--limit", "callback-time=30ms")
    client = daemon.connect()
    client.step(5)
    breakage = {"actor": "hero", "vars": {"broken": True}}
    client.call("world.what_if", inputs=[{"method": "actor.set", "params": breakage}])
    client.call("actor.set", **breakage, **stamp)
    assert [event["name"] for event in client.step(5)] == ["script.error"]
    assert client.call("actor.get", actor="hero")["vars"]["laps"] > 0
    assert "had a callback stopped" in client.refusal("actor.set", actor="hero", tick=4).message
    assert daemon.stop() == 0
    assert replay().stdout == "main: agrees; replayed 10 ticks and 1 input\n"


def test_a_restart_records_to_a_new_file(serve, small_world, short_match, recording, replay):
    data = short_match()
    for number, how in ((2, signal.SIGKILL), (3, signal.SIGTERM)):
        daemon = serve(small_world, "--record", recording)
        daemon.connect().step(number)
        daemon.stop(how)
        following = recording.with_suffix(f".{number}.rec")
        assert f"recording to {following}" in daemon.log
        assert f"agrees; replayed {number} ticks" in replay(file=following).stdout
    assert recording.read_bytes() == data


def test_a_file_that_is_no_recording_is_refused(animd, small_world):
    before = small_world.read_bytes()
    result = subprocess.run([animd, "serve", small_world, "--record", small_world, "--listen",
                             "tcp://127.0.0.1:0"], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "never overwritten" in result.stderr
    assert small_world.read_bytes() == before


def test_a_full_disk_ends_the_recording_and_not_the_world(serve, small_world):
    daemon = serve(small_world, "--record", "/dev/full",
                   listen=["tcp://127.0.0.1:0", "http://127.0.0.1:0"])
    assert fetch(daemon, "/health").status == 503
    assert b"animd_recording_failed 1" in fetch(daemon, "/metrics").body
    assert daemon.connect().call("world.step", ticks=3)["tick"] == 3
    assert daemon.stop() == 1 and "No space left on device" in daemon.log


def test_a_served_replay_can_be_watched_and_not_changed(animd, serve, small_world, recording,
                                                        tmp_path):
    daemon = serve(small_world, "--record", recording)
    client = daemon.connect()
    client.call("subscribe", format="json")
    client.step(5)
    client.call("actor.set", actor="hero", position=[1, 2, 3], tick=3)
    client.step(5)
    skins = client.call("character.skins", character="figure")
    frames, final = client.take("frame"), hash_of(client)
    assert daemon.stop() == 0
    model = (tmp_path / "figure.glb").read_bytes()
    (tmp_path / "figure.glb").write_text("not what was recorded")

    served = Daemon(animd, recording, tmp_path / "replay.log", ["--paused"], command="replay",
                    listen=("tcp://127.0.0.1:0", "http://127.0.0.1:0"))
    try:
        client = served.connect()
        client.call("subscribe", format="json")
        for method, params in (("actor.set", {"actor": "hero"}), ("world.snapshot", {}),
                               ("world.reload", {})):
            assert "is a replay" in client.refusal(method, **params).message
        url = client.call("character.describe", character="figure")["model_url"]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert direct.open(served.addresses[1] + url).read() == model
        assert client.call("character.skins", character="figure") == skins
        client.step(4)
        client.call("world.resume")
        served.wait_for_log("the recording is over. main: agrees")
        assert client.step(2) == [] and hash_of(client) == final
        assert client.take("frame") == frames
    finally:
        status = served.stop()
    assert status == 0, served.log
