"""An FBX's blend shapes: their offsets, names and weights, and the memory that they take."""
import numpy as np
import pytest

from fbx_builder import Fbx, record
from gltf_builder import inspect, refusal, run_json
from gltf_reference import Reference
from khronos import assert_valid
from test_fbx import convert

pytestmark = pytest.mark.usefixtures("helper")

FORMS = pytest.mark.parametrize("version", [7400, 7500, None])
SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]]


def random_face(seed, point_count, shape_count, materials):
    """Gives the file, its points, each vertex's point in the order of the primitives, and the
    shapes. Points come in pairs at one place, as closed lips do."""
    random = np.random.default_rng(seed)
    points = random.normal(size=(point_count // 2, 3)).repeat(2, 0)
    triangles = (np.arange(point_count)[:, None] + [0, 2, 5]) % point_count
    fbx, shapes = Fbx(points, triangles, range(materials)), []
    for number in range(shape_count):
        moved = random.choice(point_count, number % 12, replace=False)
        shapes.append((moved, random.normal(size=(len(moved), 3))))
        fbx.add_channel(f"s{number}", (f"s{number}", *shapes[-1]))
    corners = np.concatenate([triangles[first::materials].ravel() for first in range(materials)])
    return fbx, points, corners, shapes


def dense(shape, point_count):
    offsets = np.zeros((point_count, 3))
    offsets[shape[0]] = shape[1]
    return offsets


@FORMS
@pytest.mark.parametrize("materials", [1, 3])
def test_each_vertex_gets_the_offset_of_its_point(helper, tmp_path, version, materials):
    fbx, points, corners, shapes = random_face(materials, 12, 14, materials)
    reference = Reference(convert(helper, fbx.save(tmp_path / "a.fbx", version), tmp_path))
    primitives = reference.json["meshes"][0]["primitives"]

    def read(attributes_of):
        return np.concatenate([reference.accessor(attributes_of(each)["POSITION"])
                               for each in primitives])

    assert read(lambda each: each["attributes"]) == pytest.approx(points[corners], abs=1e-5)
    for number, shape in enumerate(shapes):
        assert read(lambda each: each["targets"][number]) == pytest.approx(
            dense(shape, 12)[corners], abs=1e-5)


def test_sparse_targets_are_valid_gltf(helper, tmp_path):
    assert_valid(convert(helper, random_face(0, 12, 14, 3)[0].save(tmp_path / "a.fbx"), tmp_path))


@FORMS
def test_a_take_drives_each_channels_whole_shape(animd, tmp_path, version):
    fbx, up = Fbx(*SQUARE), [[0, 0, 1]]
    jaw = fbx.add_channel("jaw", ("half", [0], up), ("whole", [1], up))
    smile = fbx.add_channel("smile", ("smile", [2], up))
    fbx.add_deformer()
    blink = fbx.add_channel("blink", ("blink", [3], up))
    fbx.add_take("talk", 1, 3, {jaw: ([1, 3], [0, 1]), smile: ([1, 2, 3], [1, 0, 1])})
    fbx.add_take("wink", 0, 1, {blink: ([0, 1], [0, 0.5])})
    path = fbx.save(tmp_path / "a.fbx", version)
    assert [morph["name"] for morph in inspect(animd, path)["morphs"]][2:] == ["smile", "blink"]
    for take, weights in ("talk", [0, 0.25, 0.5, 0]), ("wink", [0, 0, 0, 0.25]):
        pose = run_json(animd, "sample", path, "--clip", take, "--time", 0.5)
        assert pose["morphs"]["face"] == pytest.approx(weights, abs=1e-4)


def test_a_take_is_its_range_of_a_curve(animd, tmp_path):
    fbx = Fbx(*SQUARE)
    smile = fbx.add_channel("smile", ("smile", [2], [[0, 0, 1]]))
    fbx.add_take("talk", 1, 3, {smile: ([0, 4], [0, 1])})
    path = fbx.save(tmp_path / "a.fbx")
    assert inspect(animd, path)["clips"][0]["duration"] == 2
    for time in (0, 1):
        pose = run_json(animd, "sample", path, "--clip", "talk", "--time", time)
        assert pose["morphs"]["face"] == pytest.approx([(1 + time) / 4], abs=1e-4)


@FORMS
def test_other_curves_that_change_are_named(animd, tmp_path, version):
    fbx = Fbx(*SQUARE)
    smile = fbx.add_channel("smile", ("smile", [2], [[0, 0, 1]]))
    layer = fbx.add_take("talk", 0, 1, {smile: ([0, 1], [0, 1])})
    fbx.add_curve(layer, fbx.model, "Visibility", [0, 1], [1, 0])
    fbx.add_curve(layer, fbx.geometry, "smile", [0, 1], [0, 100])
    fbx.add_curve(layer, fbx.model, "Stiffness", [0, 1], [2, 2])
    clip, = inspect(animd, fbx.save(tmp_path / "a.fbx", version))["clips"]
    assert clip["left_out"] == ["face.Visibility"]


def test_too_many_shapes_are_refused_and_not_dropped(animd, tmp_path):
    fbx = Fbx(*SQUARE)
    twin = fbx.add(np.int64(0), "Model", "twin", "Mesh", record("Version", 232))
    fbx.connections.append(record("C", "OO", fbx.geometry, twin))
    for number in range(2049):
        fbx.add_channel(f"s{number}", (f"s{number}", [0], [[0, 0, 1]]))
    assert refusal(animd, fbx.save(tmp_path / "a.fbx")) == "has more than 4096 blend shapes\n"


@FORMS
@pytest.mark.parametrize("points, offsets, message", [
    ([4], [[0, 0, 1]], "Indexes: has 4, but the mesh has 4 vertices"),
    ([0, 1], [[0, 0, 1]], "has 2 Indexes, but 3 numbers in Vertices"),
    ([0], [[0, np.nan, 1]], "Vertices: is not an array of finite numbers")])
def test_a_faulty_shape_is_named(animd, tmp_path, version, points, offsets, message):
    fbx = Fbx(*SQUARE)
    fbx.add_channel("smile", ("smile", points, offsets))
    assert refusal(animd, fbx.save(tmp_path / "a.fbx", version)) == (
        f"mesh 'face': blend shape 'smile': {message}\n")


def test_thousands_of_shapes_take_room_for_what_they_move(helper, serve, tmp_path):
    """Dense, these targets would take 1.4 GB."""
    fbx, points, corners, shapes = random_face(5, 20000, 2000, 2)
    path = fbx.save(tmp_path / "a.fbx")
    assert convert(helper, path, tmp_path).stat().st_size < 4 * path.stat().st_size
    client = serve("""local anim = require "animd"
        anim.character "c" { model = "a.fbx", anim.morph "s1991" { weight = 0.5 } }""").connect()
    client.call("actor.spawn", character="c", name="a")
    got = client.call("actor.vertices", actor="a")["meshes"]["face"]["positions"]
    wanted = (points + 0.5 * dense(shapes[1991], len(points)))[corners]
    assert np.abs(np.reshape(got, (-1, 3)) - wanted).max() < 1e-4
