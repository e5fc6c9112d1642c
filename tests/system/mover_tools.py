"""Levels made of boxes, a world with movers in one, and a judge of where a capsule may be."""
import math

import numpy as np

from gltf_builder import Builder
from gltf_reference import Reference
from rigs import Stage

RADIUS, HEIGHT = 0.3, 1.7


def quad(a, b, c, d):
    return [[a, b, c], [a, c, d]]


def prism(outline, z0=-5, z1=5):
    """A solid whose section is a convex polygon of (x, y), anticlockwise."""
    back, front = ([(x, y, z) for x, y in outline] for z in (z0, z1))
    triangles = []
    for i in range(len(outline)):
        triangles += quad(back[i - 1], back[i], front[i], front[i - 1])
    for i in range(2, len(outline)):
        triangles += [[front[0], front[i - 1], front[i]], [back[0], back[i], back[i - 1]]]
    return triangles


def box(x0, x1, y0, y1, z0=-5, z1=5):
    return prism([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], z0, z1)


def ramp(degrees, start=1, run=4):
    rise = run * math.tan(math.radians(degrees))
    return prism([(start, 0), (start + run, 0), (start + run, rise)])


def wall(a, b, height=3):
    """With no thickness, between two points (x, z)."""
    return quad((a[0], 0, a[1]), (b[0], 0, b[1]), (b[0], height, b[1]), (a[0], height, a[1]))


def stairs(rise, tread, count, start=1):
    return sum((box(start + i * tread, 20, i * rise, (i + 1) * rise) for i in range(count)), [])


def tiles(height, size, count, gap=0):
    """Squares from the origin, with the height that a function of (x, z) gives."""
    def corner(x, z):
        return x, height(x, z), z
    edges = [(i * size + gap / 2, (i + 1) * size - gap / 2) for i in range(-count, count)]
    return [triangle for x0, x1 in edges for z0, z1 in edges for triangle in
            quad(corner(x0, z0), corner(x0, z1), corner(x1, z1), corner(x1, z0))]


FLOOR = box(-50, 50, -1, 0, -50, 50)


def write_level(path, triangles):
    gltf = Builder()
    corners = gltf.accessor(np.reshape(triangles, (-1, 3)))
    gltf.node("level", mesh=gltf.add("meshes", primitives=[{"attributes": {"POSITION": corners}}]))
    gltf.save(path)


def read_level(path):
    model, pieces = Reference(path), []
    for index, node in enumerate(model.json["nodes"]):
        for primitive in model.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
            points = model.accessor(primitive["attributes"]["POSITION"])
            if "indices" in primitive:
                points = points[model.accessor(primitive["indices"])[:, 0].astype(int)]
            matrix = model.place(model.json["nodes"], index, {})[0]
            pieces.append((points @ matrix[:3, :3].T + matrix[:3, 3]).reshape(-1, 3, 3))
    return np.concatenate(pieces)


class Walk(Stage):
    def at(self, actor="hero"):
        return self.get(actor)["position"]

    def change(self, actor="hero", **changes):
        self.call("actor.set", actor=actor, **changes)

    def run(self, velocity, ticks):
        """What actor.get gives after each tick."""
        self.set(velocity=velocity)
        asks = [("world.step", {}), ("actor.get", {"actor": "hero"})]
        return self.client.batch(*asks * ticks)[1::2]

    def path(self, velocity, ticks):
        return np.array([each["position"] for each in self.run(velocity, ticks)])


def distances_to(triangle, points):
    a, b, c = triangle
    normal = np.cross(b - a, c - a)
    nearest, is_over = np.full(len(points), np.inf), np.ones(len(points), bool)
    for start, end in ((a, b), (b, c), (c, a)):
        edge, offsets = end - start, points - start
        along = np.clip(offsets @ edge / (edge @ edge or 1), 0, 1)
        nearest = np.minimum(nearest, np.linalg.norm(offsets - along[:, None] * edge, axis=1))
        is_over &= offsets @ np.cross(normal, edge) > 0
    return np.where(is_over, abs((points - a) @ normal) / (np.linalg.norm(normal) or 1), nearest)


def depths(triangles, positions):
    """How far the capsule at each position is in the level, by spheres 5 cm apart on its axis."""
    deepest, axis = np.zeros(len(positions)), np.linspace(RADIUS, HEIGHT - RADIUS, 23)
    positions = np.asarray(positions, float)
    for triangle in np.asarray(triangles, float):
        low = triangle.min(0) - (RADIUS, HEIGHT, RADIUS)
        high = triangle.max(0) + (RADIUS, 0, RADIUS)
        near = np.flatnonzero(((positions > low) & (positions < high - 1e-4)).all(1))
        centres = positions[near, None] + axis[:, None] * (0, 1, 0)
        gaps = distances_to(triangle, centres.reshape(-1, 3)).reshape(-1, len(axis)).min(1)
        deepest[near] = np.maximum(deepest[near], RADIUS - gaps)
    return deepest


def faces_below(triangles, positions):
    """For each capsule, the faces that look up, less those that look down, above its centre; and
    whether there is any below. The first is the number of solids that it is in."""
    centres = np.asarray(positions) + (1.234e-5, HEIGHT / 2, 2.345e-5)
    within, has_floor = np.zeros(len(centres), int), np.zeros(len(centres), bool)
    for a, b, c in np.asarray(triangles, float):
        normal = np.cross(b - a, c - a)
        if abs(normal[1]) <= 1e-6 * np.linalg.norm(normal):
            continue
        is_over = np.ones(len(centres), bool)
        for start, end in ((a, b), (b, c), (c, a)):
            is_over &= (centres - start) @ np.cross((0, normal[1], 0), end - start) > 0
        is_below = (centres - a) @ normal / normal[1] > 0
        within += int(np.sign(normal[1])) * (is_over & ~is_below)
        has_floor |= is_over & is_below
    return within, has_floor
