/* What the solvers need beyond math/turns.h. */
#pragma once
#include "math/turns.h"

/* As quat_arc, but opposite directions turn about `spare_axis`, as nearly as they can. */
Quat turn_between(Vec3 from, Vec3 to, Vec3 spare_axis);

/* As seen along the unit `axis`, from -pi to pi. */
double angle_about(Vec3 from, Vec3 to, Vec3 axis);

/* How far `turn` goes round the unit `axis`, from -pi to pi. */
double twist_of(Quat turn, Vec3 axis);
