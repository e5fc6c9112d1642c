"""A figure for hit tests, and plain geometry to check the daemon's against."""
import math

from gltf_builder import Builder, turn

X, Y, Z = [1, 0, 0], [0, 1, 0], [0, 0, 1]
JOINTS = ["root", "hips", "arm", "hand", "tail", "tail_tip"]
# The arm turns at [0, 1.5, 0], and at rest the hand is 1 m along +X from there.
PLACES = [[0, 0, 0], [0, 1, 0], [0, 0.5, 0], [1, 0, 0], [0, 0, -0.2], [0, 0, -0.4]]
CHILDREN = [[1], [2, 4], [3], None, [5], None]


def circle(seconds):
    """The hand goes once round +Y: at the angle a, it is at [cos a, 1.5, -sin a]."""
    return [("arm", "rotation", [seconds * i / 8 for i in range(9)],
             [turn(Y, 45 * i) for i in range(9)])]


CLIPS = {
    "rest": [("hips", "translation", [0, 1], [[0, 1, 0], [0, 1, 0]])],
    "circle": circle(1),
    "whirl": circle(0.1),
    "bob": [("hips", "translation", [0, 0.25, 0.5], [[0, 1, 0], [0.3, 0.6, 0], [0, 1, 0]]),
            ("hips", "rotation", [0, 0.25, 0.5], [turn(Z, 0), turn(Z, 40), turn(Z, 0)])],
    "leap": [("root", "translation", [0, 1], [[0, 0, 0], [0, 0, 8]])],
    "swell": [("arm", "scale", [0, 1], [[1, 1, 1], [3, 3, 3]])],
    "stretch": [("hand", "translation", [0, 1], [[1, 0, 0], [2, 0, 0]])],
}


def build_figure():
    gltf = Builder()
    for name, place, children in zip(JOINTS, PLACES, CHILDREN):
        gltf.node(name, translation=place, **({"children": children} if children else {}))
    gltf.add("skins", joints=list(range(len(JOINTS))))
    for name, channels in CLIPS.items():
        gltf.animation(name)
        for node, *channel in channels:
            gltf.channel(JOINTS.index(node), *channel)
    return gltf


def plus(a, b, times=1):
    return [x + y * times for x, y in zip(a, b)]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b))


def cross(a, b):
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def unit(v):
    return [x / math.sqrt(dot(v, v)) for x in v]


def rotate(q, v):
    twice = [2 * x for x in cross(q[:3], v)]
    return plus(plus(v, twice, q[3]), cross(q[:3], twice))


def hand_at(turns):
    return [math.cos(math.tau * turns), 1.5, -math.sin(math.tau * turns)]


def to_segment(point, a, b):
    along = plus(b, a, -1)
    part = max(0, min(1, dot(plus(point, a, -1), along) / (dot(along, along) or 1)))
    return math.dist(point, plus(a, along, part))


def to_box(point, centre, rotation, size):
    """Negative inside."""
    local = rotate([-x for x in rotation[:3]] + [rotation[3]], plus(point, centre, -1))
    beyond = [abs(x) - side / 2 for x, side in zip(local, size)]
    return math.hypot(*(max(x, 0) for x in beyond)) + min(max(beyond), 0)


def first_contact(distance_to, origin, direction, length):
    """Where a convex distance function first falls to 0 along a ray, or None; and its least."""
    def at(t):
        return distance_to(plus(origin, direction, t))
    low, high = 0, length
    for _ in range(45):
        third = (high - low) / 3
        near, far = low + third, high - third
        low, high = (low, far) if at(near) < at(far) else (near, high)
    least, low = at(high), 0
    if least > 0:
        return None, least
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if at(middle) > 0 else (low, middle)
    return high, least


def down_through(point):
    """A ray from 5 m above a point."""
    return {"origin": plus(point, Y, 5), "direction": [0, -1, 0]}


def found(result):
    return [(hit["actor"], hit["hitbox"]) for hit in result["hits"]]
