"""The BVH reader, against matrices multiplied out separately."""
import itertools
import re
import shutil
import urllib.request

import numpy as np
import pytest

from gltf_builder import inspect, refusal, run, sample
from gltf_reference import Reference, degrees_between, rotation_of

CLEAN = """HIERARCHY
ROOT Hips
{
  OFFSET 1 2 3
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Left Up Leg
  {
    OFFSET 0.5 -4 0
    CHANNELS 2 Yposition Zrotation
    End Site
    {
      OFFSET 0 -3 0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.5
0 10 0 0 0 0 -4 0
2 10 0 90 0 0 -6 10
4 10 0 90 0 0 -6 0.25
"""


def write(folder, text, name="a.bvh"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def test_a_position_channel_replaces_its_part_of_the_offset(animd, tmp_path):
    joints = sample(animd, write(tmp_path, CLEAN), 0.5)["joints"]
    assert list(joints) == ["Hips", "Left Up Leg"] and joints["Hips"]["node"] is None
    assert joints["Hips"]["position"] == [2, 10, 0]
    assert joints["Left Up Leg"]["position"] == pytest.approx([8, 10.5, 0], abs=1e-5)


def local_matrix(offset, channels, values):
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    for channel, value in zip(channels, values):
        axis = "XYZ".index(channel[0])
        if channel.endswith("position"):
            matrix[axis, 3] = value
            continue
        a, b, angle, turn = (axis + 1) % 3, (axis + 2) % 3, np.radians(value), np.eye(3)
        turn[[a, a, b, b], [a, b, a, b]] = (np.cos(angle), -np.sin(angle), np.sin(angle),
                                            np.cos(angle))
        matrix[:3, :3] = matrix[:3, :3] @ turn
    return matrix


@pytest.mark.parametrize("seed", range(3))
def test_every_order_of_channels_in_one_file_equals_its_matrices(animd, tmp_path, seed):
    random, joints, text = np.random.default_rng(seed), [], "HIERARCHY\n"
    for index, order in enumerate([*itertools.permutations("XYZ"), "ZXZ", "Y", ""]):
        channels = [f"{axis}rotation" for axis in order]
        for axis in random.permutation(list("XYZ"))[:random.integers(4)]:
            channels.insert(random.integers(len(channels) + 1), f"{axis}position")
        joints.append((random.normal(size=3) * 50, channels))
        text += (f"{'JOINT' if index else 'ROOT'} j{index} {{ OFFSET "
                 f"{' '.join(map(str, joints[-1][0]))}\nCHANNELS {len(channels)} "
                 f"{' '.join(channels)}\n")
    frames = random.uniform(-200, 200, (3, sum(len(c) for _, c in joints))).round(4)
    text += "}" * len(joints) + "\nMOTION\nFrames: 3\nFrame Time: .25\n"
    path = write(tmp_path, text + "\n".join(" ".join(map(str, frame)) for frame in frames))
    for number, frame in enumerate(frames):
        pose, matrix, values = sample(animd, path, number / 4)["joints"], np.eye(4), iter(frame)
        for index, (offset, channels) in enumerate(joints):
            matrix = matrix @ local_matrix(offset, channels, values)
            assert pose[f"j{index}"]["position"] == pytest.approx(matrix[:3, 3], abs=0.02)
            assert degrees_between(pose[f"j{index}"]["rotation"], rotation_of(matrix)) < 0.01


def recased(change):
    return re.sub(r"Hips|Left Up Leg|([A-Za-z]+)", lambda m: change(m[0]) if m[1] else m[0], CLEAN)


UNTIDY = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(" ", "\t"),
    "blank lines and trailing spaces": "\n" + CLEAN.replace("\n", " \n\n \t\r\n"),
    "no last line end": CLEAN.rstrip(),
    "dos end": CLEAN + "\x1a\0",
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16 le": ("\ufeff" + CLEAN).encode("utf-16-le"),
    "utf-16 be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "lower case": recased(str.lower),
    "upper case": recased(str.upper),
    "braces on the line": re.sub(r"\n *\{", "{", CLEAN),
    "colons": CLEAN.replace("Frames: ", "Frames :").replace("Time: ", "Time "),
    "numbers": CLEAN.replace("0.5", ".5").replace(" 90 ", " +9.0E1 ").replace(" 10 ", " 10. "),
    "wrapped frames": CLEAN.replace(" -6", "\n-6"),
    "decimal commas": CLEAN.replace(".", ",").replace(" 90 ", " 9,0E1 "),
    "decimal commas in frames only": CLEAN.replace("0.25", "0,2500000000000000000"),
    "one frame more than it says": CLEAN.replace("Frames: 3", "Frames: 2"),
    "one frame fewer than it says": CLEAN.replace("Frames: 3", "Frames: 4"),
    "frames never counted": CLEAN.replace("Frames: 3", "Frames: 0"),
    "named end site": CLEAN.replace("End Site", "End Site Left Foot"),
}


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_file_equals_the_clean_one(animd, tmp_path, name):
    clean, untidy = write(tmp_path, CLEAN), write(tmp_path, UNTIDY[name], "Ünt idy.BVH")
    assert inspect(animd, untidy) == inspect(animd, clean)
    assert sample(animd, untidy, 0.8) == sample(animd, clean, 0.8)


@pytest.mark.parametrize("name, encoding", [
    ("Hüfte", "latin-1"), ("腰:𠮷", "utf-8"), ("腰:𠮷", "utf-16")])
def test_names_become_utf8(animd, tmp_path, name, encoding):
    path = write(tmp_path, CLEAN.replace("Hips", name).encode(encoding))
    assert inspect(animd, path)["root_joint"] == name


def test_a_file_without_frames_is_a_skeleton(animd, tmp_path):
    found = inspect(animd, write(tmp_path, CLEAN.split("Frames")[0] + "Frames: 0\nFrame Time: 0"))
    assert (len(found["joints"]), found["clips"]) == (2, [])


@pytest.mark.parametrize("old, new, message", [
    ("Frames: 3", "Frames: 2000000000", "line 22: the file is cut short after 3 of its 2000000000"),
    ("Frames: 3", "Frames: 5", "line 22: the file is cut short after 3 of its 5 frames"),
    ("3\nFrame Time: 0.5", "1\nFrame Time: 0", "line 18: Frame Time must be a positive number"),
    ("Frames: 3", "Frames: -1", "line 17: the number of frames must be a whole number"),
    ("Time: 0.5", "Time: 0", "line 18: Frame Time must be a positive number"),
    ("-6 10\n", "-6\n", "line 20: frame 2 of 3 has 7 numbers, but the joints have 8 channels"),
    ("-6 10\n", "-6 10 1\n", "line 20: frame 2 of 3 has more than 8 numbers"),
    (" 0.25\n", "", "line 21: frame 3 of 3 has 7 numbers"),
    ("0.25", "nan", "line 21: expected a number, not 'nan'"),
    ("0.25", "1,000.25", "line 21: expected a number, not '1,000.25'"),
    ("0.25", "0,2,5", "line 21: expected a number, not '0,2,5'"),
    ("0.25", "1e99", "line 21: 1e+99 is too large"),
    ("CHANNELS 2", "CHANNELS 3", "line 10: expected a channel such as Xposition or Zrotation"),
    ("CHANNELS 2", "CHANNELS 1", "line 9: expected OFFSET, CHANNELS, JOINT, End Site or }"),
    ("CHANNELS 2", "CHANNELS 99999999999", "line 9: the number of channels must be"),
    ("Xposition", "Zposition", "line 5: Zposition is listed twice"),
    ("    OFFSET 0.5 -4 0\n", "", "line 13: 'Left Up Leg' has no OFFSET"),
    ("1 2 3", "1 2", "line 5: expected three numbers after OFFSET, not 'CHANNELS'"),
    ("}\nMOTION", "MOTION", "line 15: expected OFFSET, CHANNELS, JOINT, End Site or }"),
    ("JOINT", "JOINT a {" * 9000 + "JOINT", "line 6: there are more than 8192 joints")],
    ids=lambda value: value[:20])
def test_a_faulty_file_is_refused_with_its_line(animd, tmp_path, old, new, message):
    assert refusal(animd, write(tmp_path, CLEAN.replace(old, new))).startswith(message)


def test_a_file_cut_anywhere_before_its_last_number_is_refused(animd, tmp_path):
    for size in range(0, CLEAN.rindex("0.25"), 7):
        assert refusal(animd, write(tmp_path, CLEAN[:size])).startswith("line ")


def test_a_renderer_is_given_a_glb_with_the_same_nodes(serve, tmp_path):
    daemon = serve(write(tmp_path, CLEAN), listen=("tcp://127.0.0.1:0", "http://127.0.0.1:0"))
    character = daemon.connect().call("character.describe", character="a")
    for _ in range(2):
        with urllib.request.urlopen(daemon.addresses[1] + character["model_url"]) as reply:
            assert reply.headers["content-type"] == "model/gltf-binary"
            nodes = Reference(write(tmp_path, reply.read(), "a.glb")).json["nodes"]
    names = [nodes[joint["node"]]["name"] for joint in character["joints"]]
    assert names == ["Hips", "Left Up Leg"]
    assert nodes[2] == {"name": "Left Up Leg_end", "translation": [0, -3, 0]}


@pytest.mark.parametrize("name, actor", [("walk.bvh.txt", "walk.bvh"), ("walk", "model")])
def test_a_model_under_any_name_is_served_as_one(serve, tmp_path, name, actor):
    client = serve(write(tmp_path, CLEAN, name)).connect()
    client.step(30)
    hips = client.call("actor.pose", actor=actor)["joints"]["Hips"]
    assert hips["position"] == pytest.approx([2, 10, 0], abs=1e-5)


def test_a_script_can_use_an_end_site_and_call_the_clip_by_its_file(animd, tmp_path):
    write(tmp_path, CLEAN)
    path = write(tmp_path, """local anim = require "animd"
        anim.character "c" { model = "a.bvh", anim.chain "leg" { root = "Left Up Leg" },
          anim.layer "base" { anim.state "s" { play = anim.clip "a" } } }""", "a.lua")
    assert run(animd, "check", path).returncode == 0


@pytest.mark.slow
def test_work_and_memory_grow_linearly_with_a_recordings_length(animd, assets, tmp_path):
    """Instructions and the heap's peak, from Valgrind: the file at 1 and 10 times its length."""
    if not shutil.which("valgrind"):
        pytest.skip("needs Valgrind")
    head, motion = (assets / "bvh/131_03.bvh").read_text().split("MOTION")
    _, frame_time, *frames = motion.strip().splitlines()
    costs = []
    for times in (1, 10):
        lines = [f"{head}MOTION", f"Frames: {times * len(frames)}", frame_time, *frames * times]
        run("valgrind", "--tool=massif", f"--massif-out-file={tmp_path}/out", animd, "sample",
            write(tmp_path, "\n".join(lines)), "--clip-index", 0, "--time", 1, check=True)
        report = (tmp_path / "out").read_text()
        costs.append([max(map(int, re.findall(rf"^{key}=(\d+)", report, re.MULTILINE)))
                      for key in ("time", "mem_heap_B")])
    print(costs)
    assert np.divide(*costs[::-1]).max() <= 11
