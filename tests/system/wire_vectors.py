"""Writes the test vectors in protocol/vectors/. Run it after a change to the format.

Messages are put together field by field, apart from one recording of the daemon that ANIMD names.
Their values come from the reference decoder.
"""
import json
import math
import os
import random
import struct
import tempfile
from pathlib import Path

from harness import Daemon
from stream_tools import SCRIPT
from wire_reference import MIXED_RATES, RAW, Decoder, Malformed, f32
from wire_writer import Records, bulk, code, floats, frame, padded, rig, varint

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "protocol" / "vectors"

STILL = [0, 0, 0, 0, 0, 0, 1, 1, 1]
ARM = rig("arm", ["shoulder", "elbow"], [-1, 0], [0, 1.4, 0, 0, 0, 0, 1, 1, 1,
                                                  0.3, 0, 0, 0, 0, 0.25, 1, 1, 1])
DOT = rig("dot", ["only"], [-1], STILL)
RAW_DOT = rig("dot", ["only"], [-1])
RAW_POSE = floats(1, 2, 3, 0, 0, 0, 1, 0.1, 0.2, 0.3, 0.5, 0.5, 0.5, 0.5, 1, 1, 1)
ANN = [(1, 0, 0, "ann")]


def raw_poses():
    """Raw key and delta frames: morphs, curves, root motion, a spawn, a teleport and a despawn."""
    face = rig("façade", ["neck", "頭"], [-1, 0], morphs=["smile"], curves=["grip", "step"],
               scale=0.01, flags=1)

    def pose(t):
        return (floats(t, 0, -t, 0, 0.6, 0, 0.8, 0, 150, 0, 0, 0, 0, 1, 1, 1, 1,
                       0, 12.5, t, 0.28, 0, 0, -0.96, 1, 2, 0.5, t / 3, 1 - t, 40 * t)
                + struct.pack("<3d", 1e6 + t / 7, -t, 725.1 * t))

    raw = {"encoding": RAW, "subscription": 7}
    return [
        frame(0, 120, pose(0), key=True, rigs=[face], arrivals=[(3, 0, 0, "zoë")], world="stage",
              tick_rate=59.94, interval=2, **raw),
        frame(1, 122, pose(0.1), **raw),
        frame(2, 124, RAW_POSE, pose(0.2), rigs=[RAW_DOT], arrivals=[(2, 1, 5, "dot")], **raw),
        frame(3, 126, RAW_POSE, pose(9), teleports=[(3, 1)], **raw),
        frame(4, 128, RAW_POSE, departures=[3], **raw),
    ]


def packed_first():
    """The least of packed frames: held channels, then one that goes live, moves, and is held."""
    ann = Records()
    return [
        frame(0, 0, ann.arrive({0: (2.5,), 25: (-0.5,)}), key=True, rigs=[ARM], arrivals=ANN),
        frame(1, 1, ann.move()),
        frame(2, 2, ann.move(settings={0: (None, 136, 0, 256, 0, 0)})),
        frame(3, 3, ann.move([-3])),
        frame(4, 4, ann.move([2], gain=16)),
        frame(5, 5, ann.move(settings={0: (None,)})),
    ]


def packed_motion():
    """Prediction and adaptive codes, with gains, shifts, steps and counts up to their limits."""
    ann, dice = Records(), random.Random(1)
    live = {1: (None, 1, -2 ** 20, 0, 0, 0), 2: (1e30, 255, 2 ** 20, -9, 0, 2 ** 29),
            4: (0.1, 121, 5, -40, 7, 33), 15: (None, 118, -700, 90, -13, 0),
            17: (-1.7, 119, 0, 3, -1, 1000), 22: (None, 124, 11, 0, 0, 2 ** 24)}
    frames = [frame(0, 0, ann.arrive(live), key=True, rigs=[ARM], arrivals=ANN)]
    for tick, (gain, shift) in enumerate([(0, -3), (111, -10), (-16, 5), (7, 0), (16, -2),
                                          (-5, -4), (40, -3), (1, -1)], 1):
        residuals = [0, 0] + [dice.randint(-4 ** (tick % 4), 4 ** (tick % 4)) for _ in range(4)]
        frames.append(frame(tick, tick, ann.move(residuals, gain=gain, shift=shift)))
    restep = {15: (None, 110, 0, -2 ** 12, 5, 64), 17: (0.25,), 29: (None, 100, 3, 1, 1, 1)}
    frames.append(frame(9, 9, ann.move([1, -1, 70000, 0, -2, 1], restep, gain=3, shift=-3)))
    return frames + [frame(10, 10, ann.move())]


def packed_roster():
    """Spawns with a new rig, despawns, teleports, a return, a lost span and a new epoch."""
    ann, bob, cat = Records(), Records(), Records()
    walking = {2: (0, 128, 0, 100, 0, 4)}
    tick, last = 2 ** 40, 2 ** 32 - 1
    return [
        frame(last - 1, tick, key=True),
        frame(last, tick + 1, bob.arrive(walking), rigs=[DOT], arrivals=[(300, 0, 0, "bob")]),
        frame(0, tick + 2, ann.arrive(), bob.move([1]), cat.arrive({0: (-4,)}), rigs=[ARM],
              arrivals=[(4, 1, 2, "ann"), (2 ** 32 - 1, 0, 0, "cat")]),
        frame(1, tick + 3, ann.move(), bob.move(settings={2: (5000, 128, 0, 0, 0, 4)}),
              departures=[2 ** 32 - 1], teleports=[(300, 1)]),
        frame(2, tick + 4, bob.move([-2]), cat.arrive(), departures=[4],
              arrivals=[(2 ** 32 - 1, 0, 1, "cat")]),
        frame(40, tick + 42, bob.arrive({2: (5000, 128, 61, 2, 1, 9)}), key=True, rigs=[DOT],
              arrivals=[(300, 0, 3, "bob")]),
        frame(41, tick + 43, bob.move([0], gain=16)),
        frame(42, tick + 43, bob.arrive(), key=True, epoch=1, rigs=[ARM],
              arrivals=[(300, 0, 3, "bob")]),
        frame(43, tick + 44, bob.move(), epoch=1),
    ]


def packed_rigs():
    """Scaled and unevenly scaled rigs, a subset with no joints, morphs, curves and root motion."""
    robot = rig("robot", ["armature", "hips", "prop"], [-1, 0, -1],
                [0, 0, 0, -0.41421357, 0, 0, 100, 100, 100, 0, 0, 0.009, 0, 0, 0, 1, 0.5, -2,
                 *STILL, 0, 0.25, 0], ["blink", "smile"], ["grip"], scale=0.5, flags=1)
    marker = rig("marker", [], [])
    ann, bob = Records(), Records()
    live = {4: (None, 120, 900, 35, 0, 0), 6: (15.9, 132, 0, 400, 0, 0), 8: (-3, 152, 0, 9, 0, 0),
            9: (1048576,), 11: (-2048,), 23: (None, 92, 0, 50, 0, 0), 24: (1.5,),
            28: (None, 116, 0, -200, 0, 0), 39: (None, 140, 0, 30, 0, 8), 41: (7, 132, 0, 1, 0, 0)}
    return [
        frame(0, 0, ann.arrive(live), bob.arrive({0: (1e6,)}), key=True, rigs=[robot, marker],
              arrivals=[(1, 0, 0, "ann"), (2, 1, 0, "bob")], tick_rate=30),
        frame(1, 1, ann.move([1, 0, -1, 4, 2, 0, 300], shift=-2), bob.move()),
        frame(2, 2, ann.move(settings={6: (-16, 132, 0, 400, 0, 0), 9: (1048608,), 40: (1,)}),
              bob.move()),
    ]


def key(*records, **changes):
    settings = {"key": True, "rigs": [DOT], "arrivals": ANN, **changes}
    return frame(0, 0, *(records or [Records().arrive()]), **settings)


def delta(sequence=1, *records, **changes):
    return frame(sequence, sequence, *(records or [Records().move()]), **changes)


def patched(message, offset, byte):
    return message[:offset] + bytes([byte]) + message[offset + 1:]


def out_of_sequence():
    """Delta frames that do not follow. After each failure, only a key frame decodes."""
    return [
        (delta(), "no key frame came first"), key(),
        (delta(2), "a frame is missing"), (delta(1), "the decoder has failed"),
        (delta(3), "the decoder has failed"), key(), delta(1),
        (delta(1), "the same frame again"), key(),
        (delta(1, epoch=1), "another epoch"), key(),
        (delta(1, subscription=2), "another subscription"), key(),
        (delta(1, RAW_POSE, encoding=RAW), "another encoding"), key(),
        (delta(1)[:-1], "cut short"), (delta(1), "the decoder has failed"), key(), delta(1),
    ]


def malformed_keys():
    def live(*state):
        return key(Records().arrive({0: (None, *state)}))

    def bad_rig(**changes):
        return key(rigs=[rig(**{"character": "dot", "joints": ["only"], "parents": [-1],
                                "rest": STILL, **changes})])

    start = key()[:41]
    return [
        (b"", "empty"), (key()[:23], "shorter than a header"), (key()[:-1], "no record"),
        (key(RAW_POSE[:-1], encoding=RAW, rigs=[RAW_DOT]), "a raw record is cut short"),
        (key() + b"\0", "a byte is left over"),
        (patched(key(), 0, 2), "another type"), (patched(key(), 1, 2), "another version"),
        (patched(key(), 2, 2), "an unknown encoding"), (patched(key(), 3, 3), "an unknown flag"),
        (patched(key(), 22, 32), "a tick of 2^53"),
        (key(tick_rate=0), "a tick rate of 0"), (key(tick_rate=math.nan), "a tick rate of NaN"),
        (key(interval=0), "an interval of 0"),
        (key(world=b"\xc0\x80"), "a text is not UTF-8"), (key(world="a\0"), "a text has a zero"),
        (start + b"\x80\x80\x80\x80\x80\0\0\0\0", "a varint has 6 bytes"),
        (start + b"\x80\x80\x80\x80\x10\0\0\0", "a varint is 2^32"),
        (start + varint(2 ** 32 - 1) + DOT, "more rigs than bytes"),
        (bad_rig(flags=2), "an unknown flag of a rig"),
        (bad_rig(scale=math.inf), "no finite scale"),
        (bad_rig(parents=[0]), "a joint is its own parent"),
        (bad_rig(rest=[math.nan] * 9), "a rest value is not finite"),
        (key(arrivals=[(1, 1, 0, "ann")]), "an unknown rig"),
        (key(b"\x80\x80", arrivals=ANN * 2), "one id arrives twice"),
        (key(Records().arrive({21: (1,)})), "no such channel"),
        (key(Records().arrive({0: (math.inf,)})), "an origin is not finite"),
        (key(padded(code(1, 0) + "0" * 28 + "1" * 40)), "a code is too long"),
        (live(0, 0, 0, 0, 0), "a live channel has the step code 0"),
        (live(9, 2 ** 20 + 1, 0, 0, 0), "a count is out of range"),
        (live(9, 0, -2 ** 21 - 1, 0, 0), "a velocity is out of range"),
        (live(9, 0, 0, 2 ** 22 + 1, 0), "a change is out of range"),
        (live(9, 0, 0, 0, 2 ** 29 + 1), "a level is out of range"),
    ]


def malformed():
    """Frames that break one rule each, and good ones between them."""
    runaway = Records().move(settings={0: (None, 9, 2 ** 20, 1, 0, 0)})
    return malformed_keys() + [
        key(), (delta(departures=[2]), "an unknown actor departs"),
        key(), (frame(1, 1, departures=[1, 1]), "one actor departs twice"),
        key(), (delta(teleports=[(2, 1)]), "an unknown actor teleports"),
        key(), (delta(1, b"\x80\x80", arrivals=ANN), "an actor arrives that is present"),
        key(), (delta(1, runaway), "motion takes a count out of range"),
        key(), delta(),
    ]


def mixed(message):
    return patched(message, 3, message[3] | MIXED_RATES)


HELD = varint(0)


def whole(period, record):
    return varint(2 * period + 1) + record


def moved(period, record):
    return varint(2 * period) + record


def mixed_packed():
    """Mixed rates: an actor is held, moves, arrives between its frames, and changes its tier."""
    ann, bob, cat = Records(), Records(), Records()
    walking = {2: (0, 128, 0, 100, 0, 4)}
    return [mixed(each) for each in [
        frame(0, 12, whole(1, ann.arrive(walking)), whole(3, bob.arrive(walking)), key=True,
              rigs=[DOT], arrivals=[*ANN, (2, 0, 0, "bob")], interval=2),
        frame(1, 14, moved(1, ann.move([1])), HELD),
        frame(2, 16, moved(1, ann.move([-2])), HELD, whole(65536, cat.arrive({0: (-4,)})),
              arrivals=[(3, 0, 0, "cat")]),
        frame(3, 18, whole(3, ann.arrive({0: (0.5, 136, 7, 2, 0, 9)})), moved(3, bob.move([3])),
              HELD, teleports=[(2, 1)]),
        frame(4, 20, HELD, HELD, departures=[3]),
        frame(5, 22, HELD, whole(1, bob.arrive({1: (2,)}))),
        frame(6, 24, moved(3, ann.move([1], gain=16)), moved(1, bob.move())),
    ]]


def mixed_raw():
    """Mixed rates in the raw encoding, where every record stands alone."""
    other = floats(4, 5, 6) + RAW_POSE[12:]
    return [mixed(each) for each in [
        frame(0, 0, whole(2, RAW_POSE), key=True, rigs=[RAW_DOT], arrivals=ANN, encoding=RAW),
        frame(1, 1, HELD, encoding=RAW),
        frame(2, 2, moved(2, other), encoding=RAW),
        frame(3, 3, whole(1, RAW_POSE), encoding=RAW),
    ]]


def mixed_malformed():
    """Frames with mixed rates that break one rule each, and good ones between them."""
    start, move = mixed(key(whole(1, Records().arrive()))), Records().move()
    return [
        (mixed(key(HELD)), "an actor that arrives is held"),
        (mixed(key(moved(1, move))), "the record of an actor that arrives is not whole"),
        (mixed(key(whole(65537, Records().arrive()))), "a period is out of range"),
        start, (mixed(delta(1, whole(0, Records().arrive()))), "a record has a period of 0"),
        start, (delta(), "a delta frame drops the flag"),
        key(), (mixed(delta(1, moved(1, move))), "a delta frame adds the flag"),
        start, mixed(delta(1, HELD)),
    ]


def record(daemon):
    client = daemon.connect()
    settings = {"actors": ["ann", "cat"], "joints": ["leftLowerLeg"], "rate": 30, "events": False}
    daemon.connect().call("subscribe", **settings)
    client.step(5)
    client.call("subscribe", **settings)
    client.call("actor.set", actor="ann", params={"wave": True})
    client.step(12)
    client.call("actor.spawn", character="statue", name="cat", position=[1, 0, 1])
    client.call("actor.set", actor="ann", position=[500, 0, 0], teleport=True)
    client.step(4)
    client.call("actor.despawn", actor="cat")
    client.step(2)
    client.call("world.reload")
    client.step(4)
    return client.binary


def packed_recording():
    """A leg of the mannequin, as the daemon sent it to a late joiner, ending with a reload."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "world.lua")
        script.write_text(SCRIPT)
        daemon = Daemon(os.environ.get("ANIMD", ROOT / "build/animd"), script, Path(folder, "log"),
                        ["--paused", "--assets", ROOT / "examples"])
        try:
            return record(daemon)
        finally:
            daemon.stop()


def shortened(value):
    """With each f32 in as few digits as will read back."""
    if isinstance(value, dict):
        return {name: item if name in ("time", "root_motion") else shortened(item)
                for name, item in value.items()}
    if isinstance(value, list):
        return [shortened(item) for item in value]
    if not isinstance(value, float):
        return value
    short = next(short for digits in range(1, 10)
                 if f32(short := float(f"{value:.{digits}g}")) == value)
    return int(short) if short.is_integer() and abs(short) < 2 ** 24 else short


def describe_step(decoder, step):
    message, error = step if isinstance(step, tuple) else (step, None)
    try:
        decoded = decoder.decode(message)
    except Malformed:
        if not error:
            raise
        return {"error": error, "message": message.hex()}
    assert not error, error
    described = {"message": message.hex(), "key": bool(decoder.header.key),
                 "sequence": decoder.header.sequence, "frame": shortened(decoded)}
    for new in decoder.new_rigs:
        described.setdefault("rigs", {})[new["character"]] = shortened(
            {name: item for name, item in new.items() if name not in ("character", "rest")})
    return described


def vector_text(description, steps):
    decoder = Decoder()
    lines = [json.dumps(describe_step(decoder, step), ensure_ascii=False, separators=(",", ":"))
             for step in steps]
    body = ",\n".join(lines)
    return f'{{"description": {json.dumps(description)},\n "steps": [\n{body}\n]}}\n'


BULK_CASES = [
    {"world": "main", "request": 1, "entries": [{"id": 7, "move": [0.5, 0, -2]}]},
    {"world": "é", "tick": 2 ** 32 + 5, "request": 0, "entries": [
        {"id": 1, "position": [1, 2, 3], "rotation": [0, 1, 0, 0], "move": [4, 5, 6],
         "teleport": True, "params": {"speed": 0.1, "jump": True}},
        {"id": 300, "params": {"aim": [0, 0, 1], "speed": 0.3}},
        {"id": 2, "rotation": [0, 0, 0, 1], "move": [0, -1, 0]}]},
]


def bulk_text():
    def message(case):
        kinds = {name: {bool: "bool", float: "f64", list: "vec3"}[type(value)]
                 for entry in case["entries"] for name, value in entry.get("params", {}).items()}
        entries = [{**entry, **entry.get("params", {})} for entry in case["entries"]]
        for entry in entries:
            entry.pop("params", None)
        return bulk(kinds, entries, case["request"], case["world"], case.get("tick")).hex()
    body = ",\n".join(json.dumps({**case, "message": message(case)}) for case in BULK_CASES)
    return f'{{"description": "Bulk messages, for an encoder",\n "steps": [\n{body}\n]}}\n'


SCRIPTED = [raw_poses, packed_first, packed_motion, packed_roster, packed_rigs, out_of_sequence,
            malformed, mixed_packed, mixed_raw, mixed_malformed]


def path_of(vector):
    return FOLDER / f"{vector.__name__.replace('mixed_', 'mixed/')}.json"


if __name__ == "__main__":
    (FOLDER / "bulk/messages.json").write_text(bulk_text())
    for vector in *SCRIPTED, packed_recording:
        path_of(vector).write_text(vector_text(vector.__doc__, vector()), encoding="utf-8")
