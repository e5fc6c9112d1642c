#include "math/cast_lower_bound.h"

/* Metres by which the shapes are grown, so that rounding cannot carry one past the other's surface.
 */
static const double SLOP = 1e-5;

/* When a point that moves by `step` in each unit of time comes within `radius` of the origin. */
static double time_of_entry(DVec3 from, DVec3 step, double radius)
{
    double speed = point_dot(step, step), nearest = -point_dot(from, step) / speed;
    DVec3 passing = point_add_scaled(from, step, nearest);
    double room = radius * radius - point_dot(passing, passing);
    return room < 0 ? INFINITY : nearest - sqrt(room / speed);
}

/* A line that enters the endless cylinder beyond an end can only meet that end's sphere. */
static double entry_of_capsule(DVec3 from, DVec3 direction, DVec3 half, double radius)
{
    double square = point_dot(half, half);
    double height = point_dot(from, half) / square, climb = point_dot(direction, half) / square;
    DVec3 across = point_add_scaled(direction, half, -climb);
    if (!(point_dot(across, across) > 1e-6))
        return -INFINITY;
    double entry = time_of_entry(point_add_scaled(from, half, -height), across, radius);
    if (isinf(entry) || fabs(height + climb * entry) <= 1)
        return entry;
    return time_of_entry(point_add_scaled(from, half, height + climb * entry > 0 ? -1 : 1),
                         direction, radius);
}

double cast_lower_bound(const Convex *a, DVec3 direction, const Convex *b)
{
    if (a->axis_count || b->axis_count > 1 || b->is_half_space)
        return 0;
    DVec3 from = point_sub(a->centre, b->centre);
    double radius = a->radius + b->radius + SLOP;
    double entry = b->axis_count ? entry_of_capsule(from, direction, b->axes[0], radius)
                                 : time_of_entry(from, direction, radius);
    return entry > 0 ? entry : 0;
}
