"""The little vector arithmetic that a client needs."""
from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # x, y, z, w
Matrix = tuple[float, ...]  # 4 by 4, column-major


class Transform(NamedTuple):
    position: Vector
    rotation: Quaternion
    scale: Vector


def vector_at(values: Sequence[float], at: int) -> Vector:
    return values[at], values[at + 1], values[at + 2]


def quaternion_at(values: Sequence[float], at: int) -> Quaternion:
    return values[at], values[at + 1], values[at + 2], values[at + 3]


def to_matrix(transform: Transform) -> Matrix:
    (x, y, z, w), (sx, sy, sz) = transform.rotation, transform.scale
    return (
        (1 - 2 * (y * y + z * z)) * sx, 2 * (x * y + z * w) * sx, 2 * (x * z - y * w) * sx, 0.0,
        2 * (x * y - z * w) * sy, (1 - 2 * (x * x + z * z)) * sy, 2 * (y * z + x * w) * sy, 0.0,
        2 * (x * z + y * w) * sz, 2 * (y * z - x * w) * sz, (1 - 2 * (x * x + y * y)) * sz, 0.0,
        *transform.position, 1.0,
    )


def multiply_matrices(a: Matrix, b: Matrix) -> Matrix:
    return tuple(
        a[row] * b[at] + a[row + 4] * b[at + 1] + a[row + 8] * b[at + 2] + a[row + 12] * b[at + 3]
        for at in (0, 4, 8, 12) for row in range(4))


def multiply_rotations(a: Quaternion, b: Quaternion) -> Quaternion:
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    return (aw * bx + ax * bw + ay * bz - az * by, aw * by + ay * bw + az * bx - ax * bz,
            aw * bz + az * bw + ax * by - ay * bx, aw * bw - ax * bx - ay * by - az * bz)


def blend_number(a: float, b: float, amount: float) -> float:
    return a + (b - a) * amount


def blend_vector(a: Vector, b: Vector, amount: float) -> Vector:
    return (a[0] + (b[0] - a[0]) * amount, a[1] + (b[1] - a[1]) * amount,
            a[2] + (b[2] - a[2]) * amount)


def blend_rotation(a: Quaternion, b: Quaternion, amount: float) -> Quaternion:
    """A normalised sum, the shorter way round."""
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    keep, take = 1 - amount, -amount if ax * bx + ay * by + az * bz + aw * bw < 0 else amount
    x, y, z, w = (ax * keep + bx * take, ay * keep + by * take, az * keep + bz * take,
                  aw * keep + bw * take)
    length = sqrt(x * x + y * y + z * z + w * w) or 1.0
    return x / length, y / length, z / length, w / length


def blend_transform(a: Transform, b: Transform, amount: float) -> Transform:
    return a if a == b else Transform(blend_vector(a.position, b.position, amount),
                                      blend_rotation(a.rotation, b.rotation, amount),
                                      blend_vector(a.scale, b.scale, amount))
