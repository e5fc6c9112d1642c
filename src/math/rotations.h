/* Rotations made from axes and directions, and taken apart again. */
#pragma once
#include "math/geometry.h"

Quat quat_about(Vec3 unit_axis, double radians);

/* A rotation vector is the axis times the angle, which is over pi where `w` is negative. */
Vec3 quat_to_rotation_vector(Quat unit);
Quat quat_from_rotation_vector(Vec3 v);

/* `amount` times the angle about the same axis, the long way round where `w` is negative. */
Quat quat_power(Quat unit, float amount);

/* The shortest rotation from one direction to another. The identity if either is zero. */
Quat quat_arc(Vec3 from, Vec3 to);

/* The part of a rotation that is about `unit_axis`. */
Quat quat_twist(Quat unit, Vec3 unit_axis);

/* The rotation that takes +X and +Y to these, which are unit length and at right angles. */
Quat quat_from_axes(Vec3 x, Vec3 y);

/* What `turn` is in a space that has been rotated by `frame`. */
Quat quat_in_frame(Quat frame, Quat turn);

/* In radians, 0 to pi; 0 if either is zero. */
double vec3_angle_between(Vec3 a, Vec3 b);

/* Of any size but zero, which stays zero. */
Vec3 vec3_unit(Vec3 v);

/* The one of the six unit axes that is nearest; +Y for zero. */
Vec3 vec3_nearest_axis(Vec3 v);

/* `v` without its part along `unit_axis`. */
Vec3 vec3_across(Vec3 v, Vec3 unit_axis);
