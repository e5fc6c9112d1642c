/* Each goes straight to its target, and is then pushed out of what it overlaps there, the deepest
 * first. Every push adds a plane, so corners and creases are solved exactly. */
#include "mover/substep.h"

#include "base/memory.h"
#include "mover/planes.h"

/* A push leaves this gap, so that a wall is not then taken for an edge to stand on. */
static const double SKIN = 1e-5;

/* A surface that a level move leaves by less than this for each metre cannot be walked out of. */
static const double MIN_CLEARING = 1e-3;

/* Adds the plane that clears an overlap by a level move. `ground` is the normal that such a move
 * follows: under a ceiling, the way out is downhill. */
static bool add_wall(Planes *planes, const Overlap *overlap, DVec3 ground, DVec3 *point)
{
    DVec3 normal = point_add_scaled(overlap->normal, ground, -overlap->normal.y / ground.y);
    normal.y = 0;
    double clearing = point_length(normal);
    return clearing > MIN_CLEARING && planes_add(planes, point_scale(normal, 1 / clearing),
                                                 (overlap->depth + SKIN) / clearing, point);
}

/* Whether `moved` is what is left of `step`, and no jump aside or back. */
static bool is_part_of(DVec3 moved, DVec3 step)
{
    double length = point_length(step), slack = 4 * (SKIN + CONTACT_TOLERANCE);
    return point_length(moved) <= MAX_STRETCH * length + slack &&
           point_dot(moved, step) >= -slack * length;
}

static double rise_along(DVec3 normal, DVec3 step)
{
    return -(normal.x * step.x + normal.z * step.z) / normal.y;
}

static void stand(Capsule *capsule, DVec3 to, const Rest *ground)
{
    Footing was = capsule->footing;
    capsule->footing = rest_footing(ground, capsule->shape, capsule->position.y + was.height);
    DVec3 moved = point_sub(to, capsule->position);
    if (was.kind == FOOTING_GROUND && moved.y != 0) {
        double before = rise_along(was.normal, moved);
        double after = rise_along(capsule->footing.normal, moved);
        capsule->stepped += moved.y - CLAMP(moved.y, MIN(before, after), MAX(before, after));
    }
    capsule->position = to;
}

static bool walk(Capsule *capsule, const Vicinity *near, DVec3 step, double step_up)
{
    const CapsuleShape *shape = capsule->shape;
    DVec3 from = capsule->position, to = point_add_scaled(from, step, 1);
    double slope = MAX_STRETCH * point_length(step) * shape->max_rise + GROUND_TOLERANCE;
    GroundRange range = {slope, from.y + capsule->footing.height, step_up, slope + shape->step};
    Planes planes;
    planes.target = to;
    planes.count = 0;
    Rest ground;
    bool stands;
    for (Overlap overlap;;) {
        stands = vicinity_find_ground(near, to, &range, &ground);
        if (!vicinity_deepest(near, (DVec3){to.x, stands ? ground.y : to.y, to.z}, &overlap))
            break;
        bool follows = stands && (overlap.normal.y < 0 || ground.normal.y >= shape->min_up);
        if (!add_wall(&planes, &overlap, follows ? ground.normal : (DVec3){0, 1, 0}, &to))
            return false;
    }
    if (planes.count && !is_part_of(point_sub(to, from), step))
        return false;
    if (stands) {
        stand(capsule, (DVec3){to.x, ground.y, to.z}, &ground);
    } else {
        capsule->position = to;
        capsule->footing = (Footing){.level = -1};
    }
    return true;
}

/* A step with no room above it is a wall. */
bool substep_walk(Capsule *capsule, const Vicinity *near, DVec3 step)
{
    return walk(capsule, near, step, capsule->shape->step) || walk(capsule, near, step, 0);
}

/* Gives the number of planes that it met, or -1. */
static int resolve(const Vicinity *near, DVec3 *position, bool climbs)
{
    Planes planes;
    planes.target = *position;
    planes.count = 0;
    for (Overlap overlap; vicinity_deepest(near, *position, &overlap);) {
        bool is_wall = !climbs && overlap.normal.y > 0 && overlap.normal.y < near->shape->min_up;
        if (is_wall ? !add_wall(&planes, &overlap, (DVec3){0, 1, 0}, position)
                    : !planes_add(&planes, overlap.normal, overlap.depth + SKIN, position))
            return -1;
    }
    return planes.count;
}

bool substep_slide(Capsule *capsule, const Vicinity *near, DVec3 step, bool climbs)
{
    DVec3 to = point_add_scaled(capsule->position, step, 1);
    int planes = resolve(near, &to, climbs);
    if (planes < 0 || (planes && !is_part_of(point_sub(to, capsule->position), step)))
        return false;
    capsule->position = to;
    return true;
}

static bool land(Capsule *capsule, const Vicinity *near, double drop)
{
    GroundRange range = {2 * CONTACT_TOLERANCE, capsule->position.y, 0, drop + GROUND_TOLERANCE};
    Rest ground;
    Overlap overlap;
    if (!vicinity_find_ground(near, capsule->position, &range, &ground))
        return false;
    DVec3 to = {capsule->position.x, ground.y, capsule->position.z};
    if (vicinity_deepest(near, to, &overlap))
        return false;
    capsule->position = to;
    capsule->footing = rest_footing(&ground, capsule->shape, ground.y);
    return true;
}

/* On a slope, a fall keeps the square of the slope's sine. Between two, it is wedged if their
 * crease would be gentle enough to stand on. */
void substep_fall(Capsule *capsule, const Vicinity *near, double drop)
{
    if (land(capsule, near, drop))
        return;
    DVec3 step = {0, -drop, 0}, from = capsule->position, to = point_add_scaled(from, step, 1);
    Overlap overlap;
    if (!vicinity_deepest(near, to, &overlap)) {
        capsule->position = to;
        return;
    }
    double min_up = capsule->shape->min_up, least = drop * MAX(1 - min_up * min_up, MIN_CLEARING);
    int planes = resolve(near, &to, true);
    bool is_free = planes >= 0 && is_part_of(point_sub(to, from), step);
    bool is_wedged = !is_free || (planes > 1 && from.y - to.y < least);
    if (is_free && (!is_wedged || from.y - to.y > least / 2 + GROUND_TOLERANCE))
        capsule->position = to;
    if (!land(capsule, near, 0) && is_wedged)
        capsule->footing = (Footing){{0, 1, 0}, 0, FOOTING_WEDGED, overlap.level};
}

bool substep_push_out(const Vicinity *near, DVec3 *position, double limit)
{
    DVec3 to = *position;
    if (resolve(near, &to, false) < 0 || point_length(point_sub(to, *position)) > limit)
        return false;
    *position = to;
    return true;
}
