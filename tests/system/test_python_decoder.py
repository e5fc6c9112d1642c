"""The Python client's decoder, against the protocol's vectors and damaged copies of them."""
import json
import random
from array import array
from contextlib import suppress
from pathlib import Path

import pytest

from animd import DecodeError, Decoder

FOLDER = Path(__file__).resolve().parents[2] / "protocol/vectors"
VECTORS = sorted([*FOLDER.glob("*.json"), *FOLDER.glob("mixed/*.json")])
each_file = pytest.mark.parametrize("path", VECTORS, ids=[path.stem for path in VECTORS])


def steps_of(path):
    return [{**step, "message": bytes.fromhex(step["message"])}
            for step in json.loads(path.read_text())["steps"]]


def decoder_after(steps):
    decoder = Decoder()
    for step in steps:
        try:
            decoder.decode(step["message"])
        except DecodeError:
            assert "error" in step
    return decoder


def as_f32(value):
    if isinstance(value, dict):
        return {key: as_f32(each) for key, each in value.items()}
    return tuple(array("f", value)) if isinstance(value, list) else array("f", [value])[0]


def expected_actor(actor):
    fractions = {"position", "rotation", "joints", "morphs", "curves"}
    return {key: as_f32(value) if key in fractions else value for key, value in actor.items()}


def actor_json(actor):
    rig = actor.rig
    shown = {"id": actor.id, "character": rig.character, "teleports": actor.teleports,
             "position": actor.position, "rotation": actor.rotation,
             "joints": {name: each._asdict() for name, each in zip(rig.joint_names, actor.joints)},
             "morphs": dict(zip(rig.morph_names, actor.morphs))}
    if actor.interval:
        shown.update(tick=actor.tick, interval=actor.interval)
    if actor.curves:
        shown["curves"] = dict(zip(rig.curve_names, actor.curves))
    if actor.root_motion:
        position, yaw = actor.root_motion
        shown["root_motion"] = {"position": list(position), "yaw": yaw}
    return shown


def assert_rig(rig, wanted):
    assert (rig.scale, rig.has_root_motion) == (as_f32(wanted["scale"]), wanted["root_motion"])
    assert [rig.joint_names, rig.parents, rig.morph_names, rig.curve_names] == [
        tuple(wanted[key]) for key in ("joints", "parents", "morphs", "curves")]


def assert_frame(frame, step, rigs):
    wanted = dict(step["frame"])
    actors = wanted.pop("actors")
    assert {key: getattr(frame, key) for key in wanted} == wanted
    assert (frame.is_key, frame.sequence, frame.size) == (
        step["key"], step["sequence"], len(step["message"]))
    assert {name: actor_json(actor) for name, actor in frame.actors.items()} == {
        name: expected_actor(actor) for name, actor in actors.items()}
    for actor in frame.actors.values():
        assert_rig(actor.rig, rigs[actor.rig.character])


@each_file
def test_vectors_decode_exactly(path):
    decoder, rigs, decoded = Decoder(), {}, []
    for step in steps_of(path):
        if "error" in step:
            with pytest.raises(DecodeError):
                decoder.decode(step["message"])
        else:
            rigs = {**rigs, **step.get("rigs", {})}
            decoded.append((decoder.decode(step["message"]), step, rigs))
    # Only now, since a frame must not change when later ones are decoded.
    for each in decoded:
        assert_frame(*each)


@each_file
def test_a_frame_cut_short_anywhere_is_an_error(path):
    steps = steps_of(path)
    for index, step in enumerate(steps):
        for length in range(0 if "error" in step else len(step["message"])):
            with pytest.raises(DecodeError):
                decoder_after([] if step["key"] else steps[:index]).decode(step["message"][:length])


def damaged(message, chance):
    data = bytearray(message)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data[at:at + 1] = chance.choice([bytes([data[at] ^ 1 << chance.randrange(8)]), b"\0",
                                         b"\xff" * chance.randint(1, 5), chance.randbytes(2), b""])
    return bytes(data)


@each_file
def test_damage_gives_a_frame_or_an_error_and_a_key_frame_mends_it(path):
    steps, chance, errors = steps_of(path), random.Random(path.stem), 0
    good = [index for index, step in enumerate(steps) if "error" not in step]
    key = steps[good[0]]
    for _ in range(300):
        index = chance.choice(good)
        decoder = decoder_after([] if steps[index]["key"] else steps[:index])
        try:
            decoder.decode(damaged(steps[index]["message"], chance))
        except DecodeError:
            errors += 1
        assert_frame(decoder.decode(key["message"]), key, key.get("rigs"))
    assert errors > 100


def test_the_channels_of_all_actors_are_bounded():
    # One actor of two joints has 12 + 2 * 9.
    message = steps_of(VECTORS[0].with_name("packed_first.json"))[0]["message"]
    assert Decoder(most_channels=30).decode(message).actors
    with pytest.raises(DecodeError, match="too many channels"):
        Decoder(most_channels=29).decode(message)


HAIR = steps_of(VECTORS[0].parent / "hair/guides.json")


def test_hair_decodes_exactly():
    decoder = Decoder()
    for step, frame in [(step, decoder.decode(step["message"])) for step in HAIR]:
        assert frame.actors == {}
        assert [(each.actor, each.part, each.neighbours, each.strands) for each in frame.hair] == [
            (head["actor"], head["part"], tuple(map(tuple, head["neighbours"])),
             tuple(tuple(map(as_f32, strand)) for strand in head["strands"]))
            for head in step["heads"]]


def test_damaged_hair_gives_a_frame_or_an_error():
    chance = random.Random(1)
    for index, step in enumerate(HAIR[:3]):
        for length in range(len(step["message"])):
            with pytest.raises(DecodeError):
                decoder_after(HAIR[:index]).decode(step["message"][:length])
        for _ in range(200):
            with suppress(DecodeError):
                decoder_after(HAIR[:index]).decode(damaged(step["message"], chance))
    # Three strands of up to four points.
    with pytest.raises(DecodeError, match="too many channels"):
        Decoder(most_channels=35).decode(HAIR[0]["message"])
