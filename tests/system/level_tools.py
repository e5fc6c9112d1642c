"""Models for levels, and plain geometry to check the daemon's against."""
import numpy as np

from gltf_builder import Builder

DOWN = [0, -1, 0]


def add_mesh(gltf, triangles, name=None, **node):
    points = np.asarray(triangles, "f4").reshape(-1, 3)
    accessor = gltf.add("accessors", bufferView=gltf.view(points.tobytes()), count=len(points),
                        componentType=5126, type="VEC3", min=points.min(0).tolist(),
                        max=points.max(0).tolist())
    mesh = gltf.add("meshes", primitives=[{"attributes": {"POSITION": accessor}}])
    return gltf.node(name, mesh=mesh, **node)


def save_level(path, triangles):
    gltf = Builder()
    gltf.add("scenes", nodes=[add_mesh(gltf, triangles)])
    return gltf.save(path)


def quad(corner, across, along):
    a, u, v = (np.asarray(each, float) for each in (corner, across, along))
    return [[a, a + u, a + u + v], [a, a + u + v, a + v]]


def floor(height=0, half=20):
    return quad([-half, height, -half], [0, 0, 2 * half], [2 * half, 0, 0])


def box(low, high):
    low, edges = np.asarray(low, float), np.diag(np.subtract(high, low))
    return [triangle for axis in range(3) for side in (0, 1)
            for triangle in quad(low + side * edges[axis], edges[axis - 1], edges[axis - 2])]


def terrain(cells, size=100, height=lambda x, z: 2 * np.sin(x / 3) * np.cos(z / 4)):
    """2 cells^2 triangles."""
    x, z = np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2, indexing="ij")
    p = np.stack([x, height(x, z), z], -1)
    a, b, c, d = p[:-1, :-1], p[:-1, 1:], p[1:, 1:], p[1:, :-1]
    return np.stack([a, b, c, a, c, d], -2).reshape(-1, 3, 3)


def world_of(*levels, top=""):
    return f'local anim = require "animd"\n{top}\nanim.world {{ {", ".join(levels)} }}'


def level(name="ground", settings="", model="level.glb"):
    return f'anim.level "{name}" {{ model = "{model}", {settings} }}'


def ask(client, method, queries):
    """The hits of each."""
    queries = [{key: value.tolist() if isinstance(value, np.ndarray) else value
                for key, value in query.items()} for query in queries]
    return [result["hits"] for start in range(0, len(queries), 500)
            for result in client.batch(*((method, query) for query in queries[start:start + 500]))]


def cast_ray(triangles, origin, direction):
    """The distance to the nearest, by solving for each one's barycentric coordinates."""
    a, b, c = triangles.transpose(1, 0, 2)
    matrices = np.stack([b - a, c - a, np.broadcast_to(-direction, a.shape)], -1)
    solid = np.abs(np.linalg.det(matrices)) > 1e-14
    u, v, t = np.linalg.solve(matrices[solid], (origin - a[solid])[..., None])[..., 0].T
    return t[(u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0)].min(initial=np.inf)


def distances(triangles, points):
    """From each point to the nearest."""
    p = np.asarray(points, float).reshape(-1, 1, 3)
    corners = np.asarray(triangles, float).transpose(1, 0, 2)
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    normal /= np.linalg.norm(normal, axis=-1, keepdims=True)
    nearest, inside = np.inf, True
    for start, end in zip(corners, np.roll(corners, -1, 0)):
        edge = end - start
        along = np.clip(((p - start) * edge).sum(-1) / (edge * edge).sum(-1), 0, 1)
        nearest = np.minimum(nearest, np.linalg.norm(p - start - along[..., None] * edge, axis=-1))
        inside &= (np.cross(edge, p - start) * normal).sum(-1) >= 0
    return np.where(inside, np.abs(((p - corners[0]) * normal).sum(-1)), nearest).min(-1)
