"""Where guide strands come from."""
import shutil
import subprocess

import numpy as np
import pytest

from gltf_builder import Builder
from hair_rigs import hair, head_rig, straight, tfx_bytes, wig
from physics_rigs import bone_lengths, script

STRANDS = wig(3, points=5)
VERTICES = "".join(f"v {x} {y} {z}\n" for x, y, z in STRANDS.reshape(-1, 3))
EDGES = [(5 * strand + i, 5 * strand + i + 1) for strand in range(3) for i in range(4)]
POLYLINES = "l 1 2 3 4 5\nl 6 7 8 9 10\nl 11 12 13 14 15\n"


@pytest.fixture
def load(puppet, tmp_path):
    def start(name, content, settings=""):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return puppet(head_rig((0, 1, 0), rotation=[0.6, 0, 0, 0.8]), hair(name, settings))
    return start


@pytest.fixture
def refusal(animd, tmp_path):
    def check(parts):
        head_rig().save(tmp_path / "rig.glb")
        (tmp_path / "bad.lua").write_text(script(parts))
        done = subprocess.run([animd, "check", tmp_path / "bad.lua"],
                              capture_output=True, text=True)
        assert done.returncode == 1 and "bad.lua:2: hair 'p': " in done.stderr
        return done.stderr
    return check


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize("both_ends", [False, True])
def test_tressfx_points_are_in_model_space_and_the_fixed_ones_hold(load, version, both_ends):
    strands = wig(3, points=12)
    p = load("h.TFX", tfx_bytes(100 * strands, version, both_ends=both_ends),
             "scale = 0.01, stiffness = 0, bending = 0, gravity = -1")
    assert p.strands() == pytest.approx(strands, abs=1e-6)
    p.step(60)
    moved = np.linalg.norm(p.strands() - strands, axis=-1)
    assert moved[:, :2].max() < 1e-6 and moved[:, 2:-2].max() > 0.005
    assert moved[:, -1].max() < 0.001 if both_ends else moved[:, -1].min() > 0.05


@pytest.mark.parametrize("text", [
    VERTICES + POLYLINES,
    VERTICES + "".join(f"l {a + 1} {b + 1}\n" for a, b in EDGES),
    VERTICES + "".join(f"l {a - 15}/1 {b - 15}/1\n" for a, b in
                       [EDGES[i] for i in (3, 0, 2, 4, 7, 6, 5, 11, 10, 8, 9)] + [(2, 1)]),
    "\ufeff# a comment \\\r\nmtllib a.mtl\r\no my hair\r\n" + VERTICES.replace("\n", " 1\t\r\n") +
    "vt 0 0\rf 1 2 3\r\n\r\n  l\t1 2 \\\r\n 3 4 5# first\nl 6 7 8 9 10\nl 11 12 13 14 15",
], ids=["polylines", "edges", "shuffled edges", "untidy"])
def test_obj_lines_become_strands(load, text):
    assert load("h.obj", text).strands() == pytest.approx(STRANDS, abs=1e-6)


def test_one_object_of_an_obj_can_be_chosen(load):
    text = VERTICES + "o brows\nl 1 2 3 4 5\no my hair\ng top\nl 6 7 8 9 10\n"
    p = load("h.obj", text, 'node = "my hair"')
    assert p.strands() == pytest.approx(STRANDS[1:2], abs=1e-6)


@pytest.mark.parametrize("form", ["strips", "indexed lines", "lines"])
def test_gltf_lines_become_strands_under_their_nodes(load, tmp_path, form):
    gltf = Builder()

    def primitive(points, mode, **more):
        return {"attributes": {"POSITION": gltf.accessor(points)}, "mode": mode, **more}
    vertices = (STRANDS.reshape(-1, 3) - [1, 2, 3]) / 2
    primitives = {
        "strips": [primitive(strand, 3) for strand in vertices.reshape(3, 5, 3)],
        "indexed lines": [primitive(vertices, 1, indices=gltf.accessor(np.ravel(EDGES), "u2"))],
        "lines": [primitive(vertices[np.ravel(EDGES)], 1)],
    }[form]
    gltf.json["meshes"] = [{"primitives": [primitive(vertices, 4), *primitives]}]
    gltf.node("parent", translation=[1, 2, 3], children=[gltf.node("h", mesh=0, scale=[2, 2, 2])])
    content = gltf.save(tmp_path / "h.glb").read_bytes()
    assert load("h.glb", content).strands() == pytest.approx(STRANDS, abs=1e-5)


BLENDER = """import bpy
bpy.ops.wm.read_factory_settings(use_empty=True)
curve = bpy.data.curves.new("hair", "CURVE")
curve.dimensions = "3D"
for strand in {strands}:
    spline = curve.splines.new("POLY")
    spline.points.add(len(strand) - 1)
    for point, (x, y, z) in zip(spline.points, strand):
        point.co = (x, -z, y, 1)
hair = bpy.data.objects.new("hair", curve)
bpy.context.collection.objects.link(hair)
bpy.ops.wm.obj_export(filepath="b.obj")
bpy.context.view_layer.objects.active = hair
hair.select_set(True)
bpy.ops.object.convert(target="MESH")
bpy.ops.export_scene.gltf(filepath="b.glb", use_mesh_edges=True)
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("blender"), reason="needs Blender")
def test_curves_come_from_blender_by_obj_and_by_gltf(puppet, tmp_path):
    subprocess.run(["blender", "-b", "--factory-startup", "--python-exit-code", "1",
                    "--python-expr", BLENDER.format(strands=STRANDS.tolist())],
                   cwd=tmp_path, check=True, env={"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)})
    for name in ("b.obj", "b.glb"):
        assert puppet(head_rig(), hair(name)).strands() == pytest.approx(STRANDS, abs=1e-5)


def test_a_function_gives_strands_which_can_be_placed_on_the_joint(puppet):
    p = puppet(head_rig((0, 1, 0), scale=[0.01] * 3), """scale = 2, anim.hair "p" {
      joint = "head", space = "joint", scale = 0.5, offset = { 0, 0.1, 0 },
      rotation = anim.turn(90),
      strands = function() return { { { 0, 0, 0 }, anim.vec3(0, 0, 0.3) } } end }""")
    assert p.points() == pytest.approx(np.array([[0, 2.1, 0], [0.3, 2.1, 0]]), abs=1e-6)


@pytest.mark.parametrize("settings, points", [("points = 7", 7), ("", 64)])
def test_strands_are_resampled_evenly_on_request_or_when_too_long(puppet, settings, points):
    uneven = straight((1, 0, 0), 1, 100) ** 2
    lengths = bone_lengths(puppet(head_rig(), hair([uneven], settings)).points())
    assert lengths == pytest.approx(np.full(points - 1, 1 / (points - 1)), abs=1e-6)


GOOD_TFX = tfx_bytes(STRANDS, 4)


@pytest.mark.parametrize("name, content, message", [
    ("h.tfx", b"", "too short"),
    ("h.tfx", b"version 2.0\n", "text form of TressFX 2"),
    ("h.tfx", b"\0" * 200, "its version reads as 0"),
    ("h.tfx", GOOD_TFX[:-1], "is cut short"),
    ("h.tfx", GOOD_TFX[:4] + b"\xff" * 8 + GOOD_TFX[12:], "is cut short"),
    ("h.tfx", tfx_bytes(STRANDS * np.nan, 3), "strand 1: a point is not finite"),
    ("h.obj", b"v 0 0 0\nv 1 1,5 1\n", "line 2: '1,5' is not a finite number"),
    ("h.obj", b"v 0 0 0\r\n\r\nl 1 2\r\n", "line 3: there is no vertex 2"),
    ("h.obj", b"v 0 0 0\nf 1 1 1\n", "has no lines"),
    ("h.abc", b"", "is not a .tfx, .obj, .gltf or .glb file"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_file_is_named_with_its_fault(refusal, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    assert f"{name}: " in (text := refusal(hair(name))) and message in text


@pytest.mark.parametrize("settings, message", [
    ("", "needs `strands`"),
    ('strands = "gone.tfx"', "no file 'gone.tfx'"),
    ("strands = function() end", "strands must be a file"),
    ("strands = { { { 0, 0, 0 } } }", "strand 1 needs two points"),
    ("strands = { { { 0, 0, 0 }, { 0, 0 / 0, 0 } } }", "point 2 of strand 1"),
    ('strands = "h.obj", node = "hiar"', "did you mean 'hair'"),
    ('strands = "h.obj", stifness = 1', "did you mean 'stiffness'"),
    ('strands = "h.obj", detail = 2', "detail must be a number from 0 to 1"),
])
def test_a_mistake_in_the_script_is_explained(refusal, tmp_path, settings, message):
    (tmp_path / "h.obj").write_text("o hair\n" + VERTICES + POLYLINES)
    assert message in refusal(f'anim.hair "p" {{ {settings} }}')
