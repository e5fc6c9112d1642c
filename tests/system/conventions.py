"""Writes a known body and motion as other tools would: with other bone axes, rest poses, units and
up axes, as BVH or glTF. None of that changes where any joint is."""
import numpy as np

from gltf_builder import Builder, turn
from gltf_reference import matrix_of, multiply, unit
from humanoids import IDENTITY, Humanoid, inverse, rotate

X, Y, Z = np.eye(3)
Z_UP = np.array(turn(X, 90))


def arc(a, b):
    """The shortest rotation from one direction to another."""
    a, b = unit(a), unit(b)
    if a @ b < -0.999999:
        return np.array(turn(Z if abs(a[2]) < 0.5 else Y, 180))
    return unit([*np.cross(a, b), 1 + a @ b])


def product(*turns):
    return multiply(np.array(turns[0]), product(*turns[1:])) if turns else IDENTITY


class Rig(Humanoid):
    """`along` is the axis that each bone lies on, which `mirrored` reverses on the right. `rolls`
    is "square" for quarter turns about it, or "random". `ends` adds end sites."""

    def __init__(self, along=None, mirrored=False, rolls=None, ends=True, fingers=True, **body):
        super().__init__(**{"root": False} | body)
        self.along, self.mirrored, self.rolls, self.known_axes = along, mirrored, rolls, {}
        self.bones = {bone: entry for bone, entry in self.bones.items()
                      if fingers or bone.startswith("spine") or not bone[-1].isdigit()}
        self.ends, self.tips = ends, {}

    @classmethod
    def from_bvh(cls, path, every=1, **convention):
        """With its frames as `poses`. The file's own axes must be the world's."""
        rig, (head, motion) = cls(**convention), path.read_text().split("MOTION")
        rig.bones, stack, channels = {}, [None], []
        for word, *rest in filter(None, map(str.split, head.splitlines())):
            if word in ("ROOT", "JOINT", "End"):
                stack.append("End" if word == "End" else rest[0] if rig.bones else "hips")
            elif word == "OFFSET" and stack[-1] == "End":
                rig.tips[stack[-2]] = np.array(rest, float)
            elif word == "OFFSET":
                above = rig.bones[stack[-2]][1] if stack[-2] else 0
                rig.add(stack[-1], stack[-2], above + np.array(rest, float), stack[-1])
            elif word == "CHANNELS":
                channels += [(stack[-1], name) for name in rest[1:]]
            elif word == "}":
                stack.pop()
        rig.poses = []
        for row in np.loadtxt(motion.split("Time:")[1].splitlines()[1::every]):
            pose = {"move": -rig.bones["hips"][1]}
            for (bone, name), value in zip(channels, row):
                axis = np.eye(3)["XYZ".index(name[0])]
                pose |= ({"move": pose["move"] + axis * value} if "position" in name else
                         {bone: product(pose.get(bone, IDENTITY), turn(axis, value))})
            rig.poses.append(pose)
        return rig

    def children(self, bone):
        return [child for child, (parent, _, _) in self.bones.items() if parent == bone]

    def tip(self, bone):
        """From a joint to where its bone ends, in the T-pose."""
        parent, place, _ = self.bones[bone]
        offsets = [self.bones[child][1] - place for child in self.children(bone)]
        if len(offsets) > 1:
            along = X * np.sign(place[0]) if "hand" in bone.lower() else Y
            return max(offsets, key=lambda offset: offset @ along / (np.linalg.norm(offset) + 1e-9))
        if offsets:
            return offsets[0]
        onward = 0.05 * (Z if "toes" in bone else unit(place - self.bones[parent][1] + 1e-12))
        return self.tips.get(bone, onward)

    def axes(self, bone):
        if self.along is None:
            return super().axes(bone)
        if bone not in self.known_axes:
            rng = np.random.default_rng([self.seed or 0, list(self.bones).index(bone)])
            roll = {None: 0, "square": 90 * rng.integers(4), "random": rng.uniform(0, 360)}
            along = -self.along if self.mirrored and "right" in bone.lower() else self.along
            tip = self.tip(bone) if self.tip(bone).any() else Y
            nearest = np.eye(3)[np.abs(tip).argmax()] * np.sign(tip[np.abs(tip).argmax()])
            self.known_axes[bone] = product(arc(nearest, tip), arc(along, nearest),
                                            turn(along, roll[self.rolls]))
        return self.known_axes[bone]

    def end_site(self, bone):
        return rotate(inverse(self.axes(bone)), self.tip(bone)) / self.unit * self.ends

    def write_bvh(self, path, poses, seconds, z_up=False):
        above_root = Z_UP if z_up else IDENTITY
        offsets = dict(zip(self.bones, (offset for offset, _ in self.locals({}))))

        def joint(bone):
            is_root = self.parent(bone) is None
            offset = rotate(above_root, offsets[bone]) if is_root else offsets[bone]
            below = "".join(map(joint, self.children(bone))) or (
                "End Site\n{\nOFFSET %f %f %f\n}\n" % tuple(self.end_site(bone)))
            return (f"{'ROOT' if is_root else 'JOINT'} {self.name(bone)}\n{{\n"
                    f"OFFSET {offset[0]:f} {offset[1]:f} {offset[2]:f}\nCHANNELS "
                    f"{'6 Xposition Yposition Zposition' if is_root else '3'} "
                    f"Zrotation Xrotation Yrotation\n{below}}}\n")

        def row(bone, locals_):
            position, rotation = locals_[bone]
            if self.parent(bone) is None:
                yield from rotate(above_root, position)
                rotation = product(above_root, rotation)
            yield from zxy_degrees(rotation)
            for child in self.children(bone):
                yield from row(child, locals_)

        root = next(iter(self.bones))
        frames = (dict(zip(self.bones, self.locals(pose))) for pose in poses)
        rows = [" ".join(f"{value:f}" for value in row(root, frame)) for frame in frames]
        path.write_text(f"HIERARCHY\n{joint(root)}MOTION\nFrames: {len(poses)}\n"
                        f"Frame Time: {seconds / (len(poses) - 1):.9f}\n" + "\n".join(rows) + "\n")
        return path

    def write_gltf(self, path, *arguments, **options):
        return self.gltf(*arguments, **options).save(path)

    def gltf(self, poses=(), seconds=1, armature=IDENTITY, z_up=False, bind=None,
             bind_space="scene"):
        """The nodes hold `rest`. The joints make up for the rotation of the `armature` above them.
        With a `bind` pose there is a skin, whose matrices are relative to `bind_space`."""
        gltf, order = Builder(), list(self.bones)

        def locals_(pose):
            (position, rotation), *others = self.locals(pose)
            return [(rotate(inverse(armature), position), product(inverse(armature), rotation)),
                    *others]

        for bone, (position, rotation) in zip(order, locals_(self.rest)):
            gltf.node(self.name(bone), translation=list(position), rotation=list(rotation),
                      children=[order.index(child) for child in self.children(bone)])
        for bone, node in zip(order, list(gltf.json["nodes"])):
            node["children"] = node["children"] or [
                gltf.node(self.name(bone) + "_end", translation=list(self.end_site(bone)))]
        above = product(Z_UP if z_up else IDENTITY, armature)
        gltf.node("Armature", children=[0], rotation=list(above), scale=[self.unit] * 3)
        if bind is not None:
            in_scene = bind_space == "scene"
            matrices = {None: matrix_of(0, above, self.unit) if in_scene else np.eye(4)}
            for bone, local in zip(order, locals_(bind)):
                matrices[bone] = matrices[self.parent(bone)] @ matrix_of(*local, 1)
            gltf.add("skins", joints=list(range(len(order))), inverseBindMatrices=gltf.accessor(
                [np.linalg.inv(matrices[bone]).T for bone in order]))
        for node, keys in enumerate(zip(*map(locals_, poses))):
            for name, values in zip(("translation", "rotation"), zip(*keys)):
                gltf.channel(node, name, np.linspace(0, seconds, len(poses)), values)
        return gltf


def zxy_degrees(rotation):
    m = matrix_of(0, rotation, 1)
    level = np.hypot(m[2, 0], m[2, 2])
    if level < 1e-7:
        return np.degrees([np.arctan2(m[1, 0], m[0, 0]), np.arctan2(m[2, 1], level), 0])
    return np.degrees([np.arctan2(-m[0, 1], m[1, 1]), np.arctan2(m[2, 1], level),
                       np.arctan2(-m[2, 0], m[2, 2])])
