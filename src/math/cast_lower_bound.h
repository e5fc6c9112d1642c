/* A closed form that spares convex_cast most of its steps, for spheres and capsules. */
#pragma once
#include "math/convex.h"

/* How far `a` can surely travel along a unit direction without meeting `b`: a hair less than the
 * whole way, or infinity. For other shapes, 0. */
double cast_lower_bound(const Convex *a, DVec3 direction, const Convex *b);
