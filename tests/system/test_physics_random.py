"""Properties that hold for any rig, settings and motion, on seeded random ones."""
import numpy as np
import pytest

from gltf_builder import Builder
from physics_rigs import add_strand, kernel_sets, script

ACTORS = [f"a{number}" for number in range(9)]
SEEDS = [*range(12), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(12, 200))]


def lua(vector):
    return "{ %s }" % ", ".join(f"{x:.4f}" for x in vector)


class Scene:
    """A few strands that hang from "base", and a part "p" made of them or of a grid."""

    def __init__(self, seed):
        self.dice = np.random.default_rng(seed)
        self.gltf = Builder()
        base = self.gltf.node("base")
        for column in range(self.dice.integers(1, 4)):
            bones = [self.bone() for _ in range(self.dice.integers(1, 9))]
            nodes = add_strand(self.gltf, base, f"c{column}_", [(column / 10, 0, 0), *bones])
            if self.chance(0.2):
                add_strand(self.gltf, nodes[1], f"branch{column}_", [self.bone(), self.bone()])
        self.has_bones = self.chance(0.8)
        colliders = "".join(f'anim.collider "k{i}" {{ {self.collider()} }},\n' for i in range(3))
        self.script = script(f"params = {{ ball = anim.vec3(0, 0, 1) }},\n{colliders}{self.part()}",
                             f"tick_rate = {self.pick(30, 60, 144)}")

    def chance(self, odds):
        return self.dice.random() < odds

    def pick(self, *choices):
        return choices[self.dice.integers(len(choices))]

    def vector(self, size, centre=(0, 0, 0)):
        return self.dice.uniform(-size, size, 3) + centre

    def bone(self):
        return self.vector(0.06, (0, -0.06, 0)) * self.pick(1, 1, 1, 1, 1, 1, 2, 0.2, 0)

    def collider(self):
        """None holds the roots, which could not leave it."""
        at = self.vector(0.1, (0.1, -0.4, 0))
        return f"friction = {self.pick(0, 0.1, 1)}, " + self.pick(
            'offset = "ball", radius = 0.1',
            f"offset = {lua(at)}, radius = 0.15",
            f"offset = {lua(at)}, to_offset = {lua(self.vector(0.2, at))}, radius = 0.05",
            f"offset = {lua(at)}, size = {lua(self.vector(0.1, (0.2, 0.2, 0.2)))}",
            f"offset = {lua(at)}, normal = {lua(self.vector(0.3, (0, 1, 0)))}",
            "radius = 0.6, inside = true")

    def part(self):
        choices = {
            "stiffness": (0, 0.5, 8, 1000, "{ root = 5, tip = 0 }"), "damping": (2, 10, 1000),
            "gravity": (0, 3), "radius": (0.005, 0.03), "bending": (0.3, 1), "tether": (1,),
            "mass": ("{ root = 1, tip = 10 }", "{ root = 5, tip = 1 }", 0.001), "cone": (0, 20, 90),
            "inertia": (0, 0.5), "iterations": (1, 6), "settle": (0.3,), "weight": (0.5,),
            "hinge": ("{ 0, 0, 1 }",)}
        self.settings = {key: self.pick(*values) for key, values in choices.items()
                         if self.chance(0.25)}
        if self.chance(0.2):
            self.settings |= self.pick({"two_way": "false"}, {"pin": "true"})
        if self.chance(0.6):
            self.settings["colliders"] = '{ "k*" }'
        kind, source = self.pick("chain", "chain", "cloth"), 'root = "c*_0"'
        if not self.has_bones:
            kind, source = "cloth", "grid = { columns = 4, rows = 4, across = { 0.3, 0, 0 }, " \
                                    f"down = {lua(self.vector(0.2, (0, -0.3, 0)))} }}"
        settings = "".join(f", {key} = {value}" for key, value in self.settings.items())
        return f'anim.{kind} "p" {{ {source}{settings} }}'

    def shaking(self):
        """Half of the actors are left to fall asleep, in lanes beside the others."""
        for _ in range(40):
            actor = self.pick(*ACTORS[::2])
            yield "actor.set", {"actor": actor, "position": self.vector(0.3).tolist(),
                                "rotation": [*self.vector(0.3), 1], "teleport": self.chance(0.1),
                                "params": {"ball": self.vector(0.3, (0, -0.5, 0)).tolist()}}
            if self.chance(0.2):
                yield self.pick(("actor.reset_physics", {"actor": actor}), (
                    "actor.impulse", {"actor": actor, "velocity": self.vector(10).tolist()}))
            yield "world.step", {"ticks": int(self.pick(1, 1, 2, 20))}
            yield "actor.points", {"actor": actor, "part": "p"}


def start(serve, tmp_path, scene, **options):
    scene.gltf.save(tmp_path / "rig.glb")
    client = serve(scene.script, **options).connect()
    client.batch(*(("actor.spawn", {"character": "rig", "name": name}) for name in ACTORS))
    return client


def lengths(points):
    return np.concatenate([np.linalg.norm(np.diff(strand, axis=0), axis=1)
                           for strand in points["strands"]])


@pytest.mark.parametrize("seed", SEEDS)
def test_bones_stay_rigid_and_every_kernel_set_agrees(serve, tmp_path, seed):
    scene = Scene(seed)
    calls = [("actor.points", {"actor": "a0", "part": "p"}), *scene.shaking(), ("world.get", {})]
    first, *others = (start(serve, tmp_path, scene, env={"ANIMD_SIMD": name}).batch(*calls)
                      for name in kernel_sets())
    assert all(other == first for other in others), scene.script
    assert not [event for result in first for event in result.get("events", [])], scene.script
    for result in first:
        if "strands" in result and scene.has_bones:
            assert lengths(result) == pytest.approx(lengths(first[0]), rel=0.01, abs=1e-6)
