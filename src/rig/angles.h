/* Angles and rotations for the IK solvers, beyond those of math/rotations.h. Their trigonometry is
 * as repeatable as math/exact.h, but only as accurate as a float, which makes it many times
 * quicker. */
#pragma once
#include "math/rotations.h"

/* 0 at the origin. */
double quick_atan2(double y, double x);

/* As quat_about, vec3_angle_between and quat_angle_between. */
Quat quick_rotation(Vec3 unit_axis, double radians);
double quick_angle(Vec3 a, Vec3 b);
double quick_angle_apart(Quat a, Quat b);

/* As quat_arc, but opposite directions rotate about `spare_axis`, as nearly as they can. */
Quat turn_between(Vec3 from, Vec3 to, Vec3 spare_axis);

/* As seen along the unit `axis`, from -pi to pi. */
double angle_about(Vec3 from, Vec3 to, Vec3 axis);

/* The angle of `turn` about the unit `axis`, from -pi to pi. */
double twist_of(Quat turn, Vec3 axis);
