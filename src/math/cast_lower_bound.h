/* A lower bound on a sphere or capsule cast, in closed form, which spares convex_cast most steps.
 */
#pragma once
#include "math/convex.h"

/* How far `a` can surely travel along a unit direction without meeting `b`: slightly less than the
 * true distance, or infinity. For other shapes, 0. */
double cast_lower_bound(const Convex *a, DVec3 direction, const Convex *b);
