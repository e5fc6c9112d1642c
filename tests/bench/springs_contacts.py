"""Finds how many of the springs' bones touch a sphere, since a contact costs more than a miss."""
import json
from collections.abc import Sequence
from math import dist
from pathlib import Path
from statistics import fmean

from connection import serve
from springs_rig import BONES_PER_STRAND, SPHERES, STRAND_RADIUS, STRANDS
from timing import ANIMD, HERE, output_of

SETTLING_TICKS = WATCHED_TICKS = 120
TOUCHING_GAP = 0.002

Point = list[float]
Positions = dict[str, Point]


def distance_to_bone(point: Point, start: Point, end: Point) -> float:
    along = sum((p - s) * (e - s) for p, s, e in zip(point, start, end)) / dist(start, end) ** 2
    part = min(max(along, 0), 1)
    return dist(point, [s + (e - s) * part for s, e in zip(start, end)])


def touches(pose: Positions, strand: int, bone: int) -> bool:
    start, end = pose[f"strand{strand}_{bone}"], pose[f"strand{strand}_{bone + 1}"]
    return any(distance_to_bone(pose[name], start, end) - radius - STRAND_RADIUS < TOUCHING_GAP
               for name, (_, radius) in SPHERES.items())


def touching_share(poses: Sequence[Positions]) -> float:
    return fmean(touches(pose, strand + 1, bone + 1) for pose in poses[SETTLING_TICKS:]
                 for strand in range(STRANDS) for bone in range(BONES_PER_STRAND))


def in_animd(script: Path) -> float:
    poses = []
    with serve(ANIMD, script, script.parent) as connection:
        connection.call("actor.spawn", character="hairy", name="watched")
        for _ in range(SETTLING_TICKS + WATCHED_TICKS):
            connection.call("world.step")
            joints = connection.call("actor.pose", actor="watched", space="model")["joints"]
            poses.append({name: joint["position"] for name, joint in joints.items()})
    return touching_share(poses)


def in_three_vrm(model: Path) -> float:
    command = ["node", HERE / "peers" / "springs_trace.js", model, SETTLING_TICKS + WATCHED_TICKS]
    return touching_share(json.loads(output_of(command)))
