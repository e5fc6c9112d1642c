"""Small rigs for the physics tests, and a way to drive one actor of them."""
import platform
from pathlib import Path

import numpy as np

from gltf_builder import Builder

G = 9.81


def add_strand(gltf, parent, name, offsets):
    """Joints NAME0, NAME1..., each at its offset from the one before. Returns their nodes."""
    nodes = []
    for number, offset in enumerate(offsets):
        nodes.append(gltf.node(f"{name}{number}", translation=[float(x) for x in offset]))
        gltf.json["nodes"][parent].setdefault("children", []).append(nodes[-1])
        parent = nodes[-1]
    return nodes


def strand_rig(bones, bone=(0, -0.1, 0), start=(0, 0, 0)):
    """The joint "base", with j0 at `start` and `bones` more joints below that."""
    gltf = Builder()
    add_strand(gltf, gltf.node("base"), "j", [start] + [bone] * bones)
    return gltf


def sheet_rig(columns=5, rows=4, gap=0.1, bone=0.1):
    """Columns c0_ to cN_ side by side along X."""
    gltf = Builder()
    base = gltf.node("base")
    for column in range(columns):
        add_strand(gltf, base, f"c{column}_", [(column * gap, 0, 0)] + [(0, -bone, 0)] * rows)
    return gltf


def script(parts, world="", model="rig.glb"):
    return f"""local anim = require "animd"
anim.character "rig" {{ model = "{model}", {parts} }}
anim.world {{ {world} }}"""


def kernel_sets():
    if platform.machine() == "aarch64":
        return ["scalar", "neon"]
    flags = Path("/proc/cpuinfo").read_text() if platform.machine() == "x86_64" else ""
    return ["scalar", *(name for name in ("sse2", "avx2") if name in flags.split()),
            *(["avx512"] if "avx512dq" in flags.split() else [])]


class Puppet:
    """The actor "a" of a paused daemon, whose part is "p" unless a call names another."""

    def __init__(self, daemon, **spawn):
        self.daemon, self.client = daemon, daemon.connect()
        self.step = self.client.step
        self.client.call("actor.spawn", character="rig", name="a", **spawn)

    def call(self, method, **params):
        return self.client.call(method, **{"actor": "a", **params})

    def set(self, **params):
        self.call("actor.set", params=params)

    def strands(self, **params):
        return np.array(self.call("actor.points", **{"part": "p", **params})["strands"])

    def points(self, **params):
        return self.strands(**params)[0]

    def asleep(self):
        return self.call("actor.points", part="p")["asleep"]

    def record(self, ticks, change=None):
        """The strands after each tick. `change(tick)` gives the actor.set before it."""
        calls = []
        for tick in range(1, ticks + 1):
            if change:
                calls.append(("actor.set", {"actor": "a", **change(tick)}))
            calls += [("world.step", {}), ("actor.points", {"actor": "a", "part": "p"})]
        results = self.client.batch(*calls)
        return np.array([result["strands"] for result in results if "strands" in result])


def bone_lengths(strands):
    return np.linalg.norm(np.diff(strands, axis=-2), axis=-1)


def angle_between(a, b):
    cosine = np.sum(a * b, -1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))


def period_of(values, rate=60):
    """From the upward crossings of zero."""
    rising = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    times = (rising - values[rising] / (values[rising + 1] - values[rising])) / rate
    return (times[-1] - times[0]) / (len(times) - 1)


def distance_to_segment(points, a, b):
    a, way = np.asarray(a, float), np.subtract(b, a)
    part = np.clip((points - a) @ way / max(way @ way, 1e-18), 0, 1)
    return np.linalg.norm(points - a - part[..., None] * way, axis=-1)


def along_bones(strands, samples=20):
    """Points all along each bone."""
    part = np.linspace(0, 1, samples)[:, None, None]
    starts, ends = strands[..., None, :-1, :], strands[..., None, 1:, :]
    return (starts + (ends - starts) * part).reshape(-1, 3)


def violent(seed):
    """Shakes an actor by up to half a metre a tick, and spins it."""
    random = np.random.default_rng(seed)

    def change(_):
        return {"position": random.uniform(-0.25, 0.25, 3).tolist(),
                "rotation": random.normal(size=4).tolist()}
    return change
