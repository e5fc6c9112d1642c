"""Runs inside Blender, as the second reader and as an exporter. Prints nothing; writes a folder.

    blender -b --factory-startup -P blender_scene.py -- export FOLDER
    blender -b --factory-startup -P blender_scene.py -- read FOLDER FILE.fbx...

Poses are in Blender's own space: metres, with Z up.
"""
import json
import random
import re
import sys
from pathlib import Path

import bpy
from mathutils import Euler

BONES = {  # parent, head, tail, roll
    "hips": (None, (0, 0, 1), (0, 0.05, 1.2), 0),
    "spine": ("hips", (0, 0.05, 1.2), (0, 0, 1.5), 0.3),
    "upper arm.L": ("spine", (0.15, 0, 1.45), (0.45, 0.05, 1.3), -1.1),
    "forearm.L": ("upper arm.L", (0.45, 0.05, 1.3), (0.7, -0.1, 1.2), 2),
    "thigh.R": ("hips", (-0.1, 0, 0.95), (-0.12, -0.05, 0.5), 0.5),
}
FRAMES = range(1, 42)


def snapshot(rig, mesh=None):
    """Each bone's position and rotation, and the mesh's vertices and shape keys."""
    pose = {"joints": {}}
    for bone in rig.pose.bones:
        position, (w, x, y, z), _ = (rig.matrix_world @ bone.matrix).decompose()
        pose["joints"][bone.name] = {"p": list(position), "q": [x, y, z, w]}
    if mesh:
        posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        pose["vertices"] = [list(posed.matrix_world @ vertex.co) for vertex in posed.data.vertices]
        pose["morphs"] = [key.value for key in mesh.data.shape_keys.key_blocks[1:]]
    return pose


def add_rig():
    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.object
    bones = rig.data.edit_bones
    bones.remove(bones[0])
    for name, (parent, head, tail, roll) in BONES.items():
        bone = bones.new(name)
        bone.parent, bone.head, bone.tail, bone.roll = parent and bones[parent], head, tail, roll
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        for frame in FRAMES[::10]:
            bone.rotation_quaternion = Euler(
                [random.uniform(-0.7, 0.7) for _ in "xyz"]).to_quaternion()
            bone.keyframe_insert("rotation_quaternion", frame=frame)
            if not bone.parent:
                bone.location = [random.uniform(-0.5, 0.5) for _ in "xyz"]
                bone.keyframe_insert("location", frame=frame)
    return rig


def add_mesh(rig):
    bpy.ops.mesh.primitive_cube_add(size=0.8, location=(0.1, 0, 1.1))
    mesh = bpy.context.object
    mesh.parent = rig
    mesh.modifiers.new("skin", "ARMATURE").object = rig
    groups = [mesh.vertex_groups.new(name=name) for name in BONES]
    for vertex in mesh.data.vertices:
        for group, weight in zip(random.sample(groups, 2), (0.7, 0.3)):
            group.add([vertex.index], weight, "REPLACE")
    mesh.shape_key_add(name="Basis")
    for number, name in enumerate(["smile", "blink"]):
        key = mesh.shape_key_add(name=name, from_mix=False)
        key.data[number].co.z += 0.2
        for frame in FRAMES[::20]:
            key.value = random.random()
            key.keyframe_insert("value", frame=frame)
    image = bpy.data.images.new("skin", 2, 2)
    image.save_render(str(FOLDER / "my skin.png"))
    material = bpy.data.materials.new("skin")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    texture = nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.load(str(FOLDER / "my skin.png"))
    material.node_tree.links.new(texture.outputs[0], nodes["Principled BSDF"].inputs[0])
    mesh.data.materials.append(material)
    return mesh


def export():
    random.seed(3)
    scene = bpy.context.scene
    scene.frame_end = FRAMES[-1]
    rig = add_rig()
    mesh = add_mesh(rig)
    poses = []
    for frame in FRAMES:
        scene.frame_set(frame)
        poses.append(snapshot(rig, mesh))
    scene.frame_set(FRAMES[0])
    bpy.context.view_layer.objects.active = rig
    bpy.ops.export_scene.gltf(filepath=str(FOLDER / "a.glb"))
    bpy.ops.export_scene.fbx(filepath=str(FOLDER / "a.fbx"))
    bpy.ops.export_scene.fbx(filepath=str(FOLDER / "z_up.fbx"), axis_up="Z", axis_forward="Y",
                             apply_scale_options="FBX_SCALE_ALL", path_mode="COPY",
                             embed_textures=True, bake_anim_use_all_actions=False,
                             bake_anim_use_nla_strips=False, bake_anim_simplify_factor=0)
    bpy.ops.wm.collada_export(filepath=str(FOLDER / "a.dae"))
    bpy.ops.export_anim.bvh(filepath=str(FOLDER / "a.bvh"), frame_start=1, frame_end=FRAMES[-1])
    return poses


def read(path):
    """For each take, poses at every fifth frame from the second."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=path, use_custom_props=False, anim_offset=0)
    scene, takes = bpy.context.scene, {}
    rig, = [each for each in scene.objects if each.type == "ARMATURE"]
    for action in bpy.data.actions:
        if not action.name.startswith(rig.name + "|"):
            continue
        rig.animation_data.action = action
        first, last = map(round, action.frame_range)
        poses = takes[re.sub(r"^[^|]*\||\|[^|]*Base[^|]*$", "", action.name)] = []
        for frame in [first, *range(first + 1, last, 5), last]:
            scene.frame_set(frame)
            seconds = (frame - first) * scene.render.fps_base / scene.render.fps
            poses.append({"time": seconds, **snapshot(rig)})
    return takes


job, folder, *files = sys.argv[sys.argv.index("--") + 1:]
FOLDER = Path(folder)
result = export() if job == "export" else {Path(file).name: read(file) for file in files}
(FOLDER / "poses.json").write_text(json.dumps(result))
