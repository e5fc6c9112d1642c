"""Hairstyles and heads for the hair tests."""
import struct

import numpy as np

from gltf_builder import Builder
from physics_rigs import distance_to_segment

PONYTAIL = [f"ponytail_{part}.tfx" for part in ("front_top", "side", "back", "tail")]
PONYTAIL_SCALE = 0.004
SKULL, SKULL_RADIUS = np.array([-0.095, 92, 9.899]) * PONYTAIL_SCALE, 26.5 * PONYTAIL_SCALE


def head_rig(at=(0, 0, 0), **more):
    gltf = Builder()
    gltf.node("head", translation=[float(x) for x in at], **more)
    return gltf


def lua(value):
    """Nested lists of numbers and strings, as a table."""
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, (list, tuple, np.ndarray)):
        return "{" + ", ".join(map(lua, value)) + "}"
    return repr(float(value))


def hair(strands, settings="", name="p"):
    return f'anim.hair "{name}" {{ strands = {lua(strands)}, joint = "head", {settings} }},'


def straight(direction, length=0.3, points=8, root=(0, 0, 0)):
    return np.asarray(root) + np.linspace(0, length, points)[:, None] * np.asarray(direction, float)


def wig(count, points=12, radius=0.1, seed=1):
    """Strands that leave the top of a sphere at the origin, and curve down around it."""
    random = np.random.default_rng(seed)
    around, down = random.uniform(0, 2 * np.pi, (count, 1)), random.uniform(0.2, 1.2, (count, 1))
    along = np.linspace(0, 1, points)
    angle, out = down + 1.1 * along, radius * (1 + 0.5 * along)
    return np.stack([out * np.sin(angle) * np.cos(around), out * np.cos(angle),
                     out * np.sin(angle) * np.sin(around)], -1)


def tfx_bytes(strands, version, fixed=2, both_ends=False):
    count, points = strands.shape[:2]
    if version == 3:
        header = struct.pack("<fIII?", 3, count, points, 0, both_ends).ljust(144, b"\0")
        return (header + struct.pack("<I", 296)).ljust(296, b"\0") + strands.astype("<f4").tobytes()
    mobility = np.ones((count, points, 1))
    mobility[:, :fixed] = 0
    mobility[:, points - fixed * both_ends:] = 0
    header = struct.pack("<fIII", 4, count, points, 160).ljust(160, b"\0")
    return header + np.concatenate([strands, mobility], -1).astype("<f4").tobytes()


def read_tfx(path):
    data = path.read_bytes()
    version, count, points = struct.unpack_from("<fII", data)
    width, offset = (3, 144) if version < 4 else (4, 12)
    floats = np.frombuffer(data, "<f4", count * points * width,
                           struct.unpack_from("<I", data, offset)[0])
    return floats.reshape(count, points, width)[..., :3].astype(float)


def ponytail_parts(settings=""):
    """For a head_rig at SKULL."""
    return (f'anim.collider "skull" {{ joint = "head", radius = {SKULL_RADIUS} }},' +
            hair(PONYTAIL, f'scale = {PONYTAIL_SCALE}, colliders = {{ "skull" }}, {settings}'))


def shake(tick, walk=0.0):
    """The actor.set for a head that turns 45 degrees each way twice a second, and may walk."""
    time = tick / 60
    half = np.radians(45) * np.sin(4 * np.pi * time) / 2
    return {"rotation": [0, np.sin(half), 0, np.cos(half)],
            "position": [0, 0.02 * walk * np.sin(4 * np.pi * time), walk * time]}


def drive(puppet, ticks, change):
    puppet.client.batch(*(call for tick in ticks for call in (
        ("actor.set", {"actor": "a", **change(tick)}), ("world.step", {}))))


def unplaced(points, position=(0, 0, 0), rotation=(0, 0, 0, 1)):
    """World points, as an actor with that placement sees them."""
    axis, points = -np.asarray(rotation[:3], float), points - np.asarray(position)
    twice = 2 * np.cross(axis, points)
    return points + rotation[3] * twice + np.cross(axis, twice)


def box_clearance(points, centre, half):
    out = abs(points - centre) - half
    return np.linalg.norm(np.maximum(out, 0), axis=-1) + np.minimum(out.max(-1), 0)


# Each with how far a point is clear of it.
COLLIDER_SHAPES = {
    "offset = { 0, -0.25, 0 }, radius = 0.2":
        lambda x: np.linalg.norm(x - [0, -0.25, 0], axis=-1) - 0.2,
    "offset = { -1, -0.2, 0 }, to_offset = { 1, -0.2, 0 }, radius = 0.15":
        lambda x: distance_to_segment(x, [-1, -0.2, 0], [1, -0.2, 0]) - 0.15,
    "offset = { 0, -0.25, 0 }, size = { 0.3, 0.3, 0.2 }, rotation = anim.turn(90)":
        lambda x: box_clearance(x, [0, -0.25, 0], [0.1, 0.15, 0.15]),
    'space = "world", offset = { 0, -0.1, 0 }, normal = { 0, 1, 0 }': lambda x: x[..., 1] + 0.1,
    "offset = { 0, 0.9, 0 }, radius = 1, inside = true":
        lambda x: 1 - np.linalg.norm(x - [0, 0.9, 0], axis=-1),
    "size = { 1, 0.2, 1 }, inside = true": lambda x: -box_clearance(x, 0, [0.5, 0.1, 0.5]),
}
