"""Vectors and angles, on animd's axes: Y is up, and a yaw of 0 faces +Z."""
from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Vector:
    x: float = 0
    y: float = 0
    z: float = 0

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y, self.z))

    def __add__(self, other: Vector) -> Vector:
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vector) -> Vector:
        return self + other * -1

    def __mul__(self, factor: float) -> Vector:
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def dot(self, other: Vector) -> float:
        return self.x * other.x + self.y * other.y + self.z * other.z

    @property
    def length(self) -> float:
        return math.hypot(*self)

    @property
    def yaw(self) -> float:
        return math.atan2(self.x, self.z)

    @property
    def flat(self) -> Vector:
        return Vector(self.x, 0, self.z)

    def at_most(self, length: float) -> Vector:
        return self * (length / self.length) if self.length > length else self

    def turned(self, yaw: float) -> Vector:
        sin, cos = math.sin(yaw), math.cos(yaw)
        return Vector(self.x * cos + self.z * sin, self.y, self.z * cos - self.x * sin)


def direction(yaw: float, pitch: float = 0) -> Vector:
    return Vector(0, math.sin(pitch), math.cos(pitch)).turned(yaw)


def turn_between(start: float, end: float) -> float:
    """The short way round, in radians."""
    return math.remainder(end - start, math.tau)
