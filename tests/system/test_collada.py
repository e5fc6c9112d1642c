"""How a Collada file's animations become clips."""
import itertools

import pytest

from gltf_builder import inspect, run_json, sample

pytestmark = pytest.mark.usefixtures("helper")

NUMBERS = itertools.count()


def channel(target, times, values):
    own = f"c{next(NUMBERS)}"
    sources = "".join(
        f"""<source id="{own}{role}"><float_array id="{own}{role}s" count="{len(numbers)}">
        {" ".join(map(str, numbers))}</float_array><technique_common>
        <accessor source="#{own}{role}s" count="{len(numbers)}"><param name="X" type="float"/>
        </accessor></technique_common></source>""" for role, numbers in zip("tv", (times, values)))
    return f"""{sources}<sampler id="{own}"><input semantic="INPUT" source="#{own}t"/>
        <input semantic="OUTPUT" source="#{own}v"/></sampler>
        <channel target = '{target}' source="#{own}"></channel>"""


def animation(attributes, *parts):
    return f"<animation {attributes}><!-- </animation> -->{''.join(parts)}</animation>"


def document(animations, clips=""):
    """`hand` is a metre along the X axis of `arm`, and `door` stands alone."""
    return f"""<?xml version="1.0"?>
        <COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
        <library_animations>{"".join(animations)}</library_animations>{clips}
        <library_visual_scenes><visual_scene id="scene">
          <node id="arm" name="arm"><translate sid="t">0 0 0</translate>
            <rotate sid="y">0 1 0 0</rotate><rotate sid="z">0 0 1 0</rotate>
            <node id="hand" name="hand"><translate sid="t">1 0 0</translate></node></node>
          <node id="door" name="door"><translate sid="t">0 0 0</translate></node>
        </visual_scene></library_visual_scenes>
        <scene><instance_visual_scene url="#scene"/></scene></COLLADA>"""


def write(folder, *parts):
    (folder / "a.dae").write_text(document(*parts))
    return folder / "a.dae"


def clips_of(animd, path):
    return {clip["name"]: clip["duration"] for clip in inspect(animd, path)["clips"]}


def position(animd, path, clip, time, joint):
    pose = run_json(animd, "sample", path, "--clip", clip, "--time", time)
    return pytest.approx(pose["joints"][joint]["position"], abs=1e-4)


@pytest.mark.parametrize("nested", [False, True])
def test_animations_of_each_node_and_axis_are_one_clip(animd, tmp_path, nested):
    parts = [animation('name="arm.translate"', channel("arm/t.X", [0, 2], [0, 4]),
                       channel("arm/t.Y", [0, 1], [0, 3])),
             animation('name="arm.rotateY"', channel("arm/y.ANGLE", [0, 1], [0, 90])),
             animation('name="arm.rotateZ"', channel("arm/z.ANGLE", [0, 1], [0, 60])),
             animation("", channel("hand/t.Y", [0, 1], [1, 0])),
             animation("", channel("door/t.Z", [0, 3], [0, 6])),
             animation("", channel("door/visibility", [0, 9], [1, 0]))]
    path = write(tmp_path, [animation('name="all"', *parts)] if nested else parts)
    assert [clip["duration"] for clip in inspect(animd, path)["clips"]] == [3]
    joints = sample(animd, path, 1)["joints"]
    assert set(joints) == {"Scene", "arm", "hand", "door"}
    assert joints["hand"]["position"] == pytest.approx([2, 3 + 0.75**0.5, -0.5], abs=1e-4)
    assert joints["door"]["position"] == pytest.approx([0, 0, 2], abs=1e-4)


def parts_of_take(attributes, reach):
    return [animation(attributes, channel(f"{node}/t.Y", [0, end], [0, reach * end]),
                      channel(f"{node}/t.Z", [0, end], [0, 0]))
            for node, end in (("arm", 1), ("door", 2))]


@pytest.mark.parametrize("animations", [
    [animation('id="low"', *parts_of_take("", 1)), animation('id="high"', *parts_of_take("", 5))],
    [animation('name="rig"', *parts_of_take('name="low"', 1), *parts_of_take('name="high"', 5))]],
    ids=["by container", "by name"])
def test_animations_of_the_same_targets_are_separate_takes(animd, tmp_path, animations):
    path = write(tmp_path, animations)
    assert clips_of(animd, path) == {"low": 2, "high": 2}
    for joint in ("arm", "door"):
        assert position(animd, path, "low", 0.5, joint) == [0, 0.5, 0]
        assert position(animd, path, "high", 0.5, joint) == [0, 2.5, 0]


def test_declared_clips_are_ranges_of_their_animations(animd, tmp_path):
    def clip(attributes, *ids):
        instances = "".join(f'<instance_animation url="#{each}"/>' for each in ids)
        return f"<animation_clip {attributes}>{instances}</animation_clip>"

    path = write(tmp_path, [
        animation('id="a"', channel("arm/t.Y", [0, 4], [0, 8])),
        animation('id="d"', animation("", channel("door/t.Y", [0, 4], [0, 4])))
    ], "<library_animation_clips>" + clip('name="in &amp; up" end="1"', "a", "d")
        + clip('id="out" start="1" end="3.5"', "a", "d") + clip('name="arm"', "a")
        + clip('name="door" end="5"', "d") + "</library_animation_clips>")
    assert clips_of(animd, path) == {"in & up": 1, "out": 2.5, "arm": 4, "door": 5}
    assert position(animd, path, "out", 1, "arm") == [0, 4, 0]
    assert position(animd, path, "out", 1, "door") == [0, 2, 0]
    assert position(animd, path, "door", 1, "arm") == [0, 0, 0]


@pytest.mark.parametrize("attributes", ["", 'name="rig"'])
@pytest.mark.parametrize("by_node", [False, True])
def test_takes_that_only_their_order_tells_apart(animd, tmp_path, attributes, by_node):
    parts = parts_of_take(attributes, 1) + parts_of_take(attributes, 5)
    path = write(tmp_path, parts[::2] + parts[1::2] if by_node else parts)
    assert [clip["duration"] for clip in inspect(animd, path)["clips"]] == [2, 2]
    for index, height in enumerate([0.5, 2.5]):
        joints = run_json(animd, "sample", path, "--clip-index", index, "--time", 0.5)["joints"]
        for joint in ("arm", "door"):
            assert joints[joint]["position"] == pytest.approx([0, height, 0], abs=1e-4)


def test_channels_that_are_left_out_are_named_and_part_no_takes(animd, tmp_path):
    targets = ["door/visibility", "paint/common/color.R", "door/visibility"]
    path = write(tmp_path, [animation("", channel(target, [0, 1], [0, 1]))
                            for target in ["arm/t(0)", "arm/y.ANGLE", *targets]])
    clip, = inspect(animd, path)["clips"]
    assert clip["left_out"] == targets[:2]


def test_numbers_may_follow_a_space(animd, tmp_path):
    effect = """<library_effects><effect id="e"><profile_COMMON><technique sid="common"><blinn>
        <emission><color>  0 0 0 1  </color></emission></blinn></technique></profile_COMMON>
        </effect></library_effects>"""
    path = write(tmp_path, [animation("", channel("door/t.X", [0, 1], [0, 4]))], effect)
    assert sample(animd, path, 0.5)["joints"]["door"]["position"] == pytest.approx([2, 0, 0])
