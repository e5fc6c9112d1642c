"""Generated humanoids in the conventions of several tools, and measurements of their poses.

A body is laid out in a T-pose facing +Z. A pose gives bones a turn in that space, which all below
them follow, so what a clip means is known apart from any rig's names, rest pose and bone axes."""
import numpy as np

from gltf_builder import Builder, turn
from gltf_reference import Reference, multiply

IDENTITY = np.array([0., 0, 0, 1])
LIMBS = [(f"{side}_{a}", f"{side}_{b}") for side in ("left", "right") for a, b in (
    ("upper_arm", "lower_arm"), ("lower_arm", "hand"),
    ("upper_leg", "lower_leg"), ("lower_leg", "foot"))]
A_POSE = {"left_upper_arm": turn([0, 0, 1], -45), "right_upper_arm": turn([0, 0, 1], 45),
          "left_lower_arm": turn([0, 1, 0], -30), "right_lower_arm": turn([0, 1, 0], 30)}

WORDS = "hips spine neck head shoulder upper_arm lower_arm hand upper_leg lower_leg foot toes " \
        "thumb index middle little".split()
# {s} is the side, {n} counts from 1 and {m} from 0.
NAMES = {
    "mixamo": ("Left", "Right", "mixamorig:", """Hips Spine{m} Neck Head {s}Shoulder {s}Arm
        {s}ForeArm {s}Hand {s}UpLeg {s}Leg {s}Foot {s}ToeBase {s}HandThumb{n} {s}HandIndex{n}
        {s}HandMiddle{n} {s}HandPinky{n}"""),
    "unreal": ("l", "r", "", """pelvis spine_0{n} neck_01 head clavicle_{s} upperarm_{s}
        lowerarm_{s} hand_{s} thigh_{s} calf_{s} foot_{s} ball_{s} thumb_0{n}_{s} index_0{n}_{s}
        middle_0{n}_{s} pinky_0{n}_{s}"""),
    "rigify": ("L", "R", "DEF-", """spine spine.00{n} spine.008 spine.009 shoulder.{s}
        upper_arm.{s} forearm.{s} hand.{s} thigh.{s} shin.{s} foot.{s} toe.{s} thumb.0{n}.{s}
        f_index.0{n}.{s} f_middle.0{n}.{s} f_pinky.0{n}.{s}"""),
    "biped": ("L", "R", "Bip01_", """Pelvis Spine{m} Neck Head {s}_Clavicle {s}_UpperArm
        {s}_Forearm {s}_Hand {s}_Thigh {s}_Calf {s}_Foot {s}_Toe0 {s}_Finger0{m} {s}_Finger1{m}
        {s}_Finger2{m} {s}_Finger4{m}"""),
}


def inverse(q):
    return np.array(q) * [-1, -1, -1, 1]


def rotate(q, v):
    return multiply(multiply(np.array(q), np.array([*v, 0])), inverse(q))[:3]


def degrees_apart(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b)), np.dot(a, b)))


class Humanoid:
    """`bones` maps our name for each to its parent, its place in the T-pose and the file's name.
    `seed` gives every bone random axes, and `split` puts a joint inside each limb bone."""

    def __init__(self, style="mixamo", rest=None, spines=3, legs=1.0, arms=1.0, seed=None,
                 split=False, root=True, unit=1.0, yaw=0):
        self.style, self.rest, self.seed, self.unit, self.yaw = style, rest or {}, seed, unit, yaw
        self.bones, self.clips, self.reparented = {}, [], {}
        self.hip_height = hip = 0.08 + 0.84 * legs
        if root:
            self.add("root", None, [0, 0, 0], "root")
        last = self.add("hips", "root" if root else None, [0, hip, 0])
        for n in range(1, spines + 1):
            last = self.add(f"spine{n}", last, [0, hip + 0.45 * n / (spines + 1), 0], n=n)
        self.chest = last
        self.add("head", self.add("neck", last, [0, hip + 0.52, 0]), [0, hip + 0.62, 0])
        for side, x in (("left", 1), ("right", -1)):
            self.add_leg(side, x, hip, split)
            self.add_arm(side, x, hip + 0.45, 0.28 * arms, split)

    def add(self, bone, parent, place, name=None, n=1):
        if name is None and self.style == "nameless":
            name = f"Bone.{len(self.bones):03}"
        elif name is None:
            left, right, prefix, patterns = NAMES[self.style]
            word = bone.removeprefix("left_").removeprefix("right_").rstrip("0123456789")
            name = prefix + patterns.split()[WORDS.index(word)].format(
                s=left if bone.startswith("left") else right, n=n, m=n - 1 or "")
        self.bones[bone] = parent, np.array(place, float), name
        return bone

    def add_line(self, parent, places, split):
        for bone, place in places.items():
            if split and any(parent == upper for upper, _ in LIMBS):
                middle = (self.bones[parent][1] + place) / 2
                parent = self.add(parent + "_half", parent, middle, self.name(parent) + ".001")
            parent = self.add(bone, parent, place)

    def add_leg(self, side, x, hip, split):
        self.add_line("hips", {f"{side}_upper_leg": [x * 0.1, hip, 0],
                               f"{side}_lower_leg": [x * 0.1, (hip + 0.08) / 2, 0],
                               f"{side}_foot": [x * 0.1, 0.08, 0],
                               f"{side}_toes": [x * 0.1, 0.02, 0.13]}, split)

    def add_arm(self, side, x, y, length, split):
        wrist = 0.18 + 2 * length
        self.add_line(self.chest, {f"{side}_shoulder": [x * 0.03, y, 0],
                                   f"{side}_upper_arm": [x * 0.18, y, 0],
                                   f"{side}_lower_arm": [x * (0.18 + length), y, 0],
                                   f"{side}_hand": [x * wrist, y, 0]}, split)
        for finger, z in (("thumb", 0.05), ("index", 0.025), ("middle", 0), ("little", -0.03)):
            last = f"{side}_hand"
            for n in (1, 2, 3):
                reach = wrist + 0.03 * n + (0 if finger == "thumb" else 0.05)
                last = self.add(f"{side}_{finger}{n}", last, [x * reach, y, z], n=n)

    def name(self, bone):
        return self.bones[bone][2]

    def axes(self, bone):
        if self.seed is None:
            return IDENTITY
        q = np.random.default_rng([self.seed, list(self.bones).index(bone)]).normal(size=4)
        return q / np.linalg.norm(q)

    def place(self, pose):
        """Each bone's position and turn. "move" shifts the hips, and "travel" the whole body."""
        start = np.array(pose.get("travel", [0., 0, 0]))
        placed = {None: (start, np.array(turn([0, 1, 0], self.yaw)))}
        for bone, (parent, at, _) in self.bones.items():
            origin, turned = placed[parent]
            offset = at - (self.bones[parent][1] if parent else 0)
            offset = offset + (pose.get("move", 0) if bone == "hips" else 0)
            placed[bone] = (origin + rotate(turned, offset),
                            multiply(turned, np.array(pose.get(bone, IDENTITY))))
        return placed

    def parent(self, bone):
        return self.reparented.get(bone, self.bones[bone][0])

    def locals(self, pose):
        placed = {bone: (at, multiply(turned, self.axes(bone)))
                  for bone, (at, turned) in self.place(pose).items() if bone}
        placed[None] = np.zeros(3), IDENTITY
        for bone in self.bones:
            (origin, above), (at, own) = placed[self.parent(bone)], placed[bone]
            yield rotate(inverse(above), at - origin) / self.unit, multiply(inverse(above), own)

    def clip(self, name, poses, seconds=1.0, interpolation="LINEAR"):
        self.clips.append((name, poses, np.linspace(0, seconds, len(poses)), interpolation))
        return self

    def save(self, path):
        gltf, order = Builder(), list(self.bones)
        for bone, (position, rotation) in zip(order, self.locals(self.rest)):
            children = [i for i, child in enumerate(order) if self.parent(child) == bone]
            gltf.node(self.name(bone), translation=list(position), rotation=list(rotation),
                      **({"children": children} if children else {}))
        tops = [i for i, bone in enumerate(order) if self.parent(bone) is None]
        gltf.node("Armature", children=tops, scale=[self.unit] * 3)
        gltf.add("skins", joints=list(range(len(order))))
        for name, poses, times, interpolation in self.clips:
            gltf.animation(name)
            for node, keys in enumerate(zip(*[self.locals(pose) for pose in poses])):
                for path_name, values in zip(("translation", "rotation"), zip(*keys)):
                    gltf.channel(node, path_name, times, values, interpolation)
        return gltf.save(path)


class Motion:
    """A clip of a glTF file as the tests' own evaluator plays it."""

    def __init__(self, path, clip=0):
        self.file = Reference(path)
        names = [animation.get("name") for animation in self.file.json["animations"]]
        self.clip = names.index(clip) if isinstance(clip, str) else clip
        self.times = self.file.key_times(self.clip)

    def at(self, time):
        """Shaped like the joints of `actor.pose`."""
        nodes, known, joints = self.file.posed_nodes(self.clip, time), {}, {}
        for index, node in enumerate(nodes):
            matrix, rotation = self.file.place(nodes, index, known)
            joints.setdefault(node.get("name"), {"position": matrix[:3, 3], "rotation": rotation})
        return joints


def direction(joints, start, end):
    return np.subtract(joints[end]["position"], joints[start]["position"])


def sole_height(model, motion, joints):
    """Gives a function of time: the lowest skinned vertex of `model` that these joints move most.
    `motion` must have the model's nodes."""
    file, feet = Reference(model), []
    for node in (node for node in file.json["nodes"] if "skin" in node):
        skin = file.json["skins"][node["skin"]]
        binds = file.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        wanted = [i for i, joint in enumerate(skin["joints"])
                  if file.json["nodes"][joint].get("name") in joints]
        for primitive in file.json["meshes"][node["mesh"]]["primitives"]:
            points, slots, weights = (file.accessor(primitive["attributes"][name])
                                      for name in ("POSITION", "JOINTS_0", "WEIGHTS_0"))
            chosen = (np.isin(slots, wanted) * weights).sum(axis=1) > 0.5
            feet.append((skin["joints"], binds, np.insert(points[chosen], 3, 1, axis=1),
                         slots[chosen].astype(int), weights[chosen]))

    def lowest(time):
        nodes, known = motion.file.posed_nodes(motion.clip, time), {}
        return min(np.einsum("vk,vkc,vc->v", weights, (np.array(
            [motion.file.place(nodes, joint, known)[0] for joint in skin]) @ binds)[slots, 1],
            points).min() for skin, binds, points, slots, weights in feet if len(points))
    return lowest
