#include "mover/vicinity.h"

#include "base/memory.h"

/* Metres within which it is on another capsule's head. */
static const double ON_TOP = 0.01;

/* The level unit vector from another's axis. `across` gets the distance. */
static DVec3 away_from(const Neighbour *other, DVec3 position, double *across)
{
    DVec3 apart = {position.x - other->position.x, 0, position.z - other->position.z};
    *across = point_length(apart);
    return *across > CONTACT_TOLERANCE ? point_scale(apart, 1 / *across) : other->away;
}

static Overlap neighbour_overlap(const CapsuleShape *shape, DVec3 position, const Neighbour *other)
{
    double y = position.y - other->position.y, across;
    DVec3 away = away_from(other, position, &across);
    double up = MAX(y + shape->radius - (other->height - other->radius), 0) +
                MIN(y + shape->height - shape->radius - other->radius, 0);
    double distance = sqrt(across * across + up * up);
    DVec3 normal =
        up == 0 ? away : point_add_scaled((DVec3){0, up / distance, 0}, away, across / distance);
    return (Overlap){shape->radius + other->radius - distance, normal, -1};
}

static void gather_neighbours(Vicinity *near, Capsule *capsule, double reach)
{
    near->neighbour_count =
        capsule->find_neighbours(capsule->context, capsule->position, reach, near->neighbours);
    capsule->crowding = (DVec3){0};
    for (int i = 0; i < near->neighbour_count; i++) {
        const Neighbour *other = &near->neighbours[i];
        Overlap overlap = neighbour_overlap(near->shape, capsule->position, other);
        near->allowed[i] = overlap.depth > 2 * CONTACT_TOLERANCE ? overlap.depth : 0;
        bool is_on_top = overlap.depth > -ON_TOP && overlap.normal.y > near->shape->min_up;
        double across;
        capsule->crowding =
            point_add_scaled(capsule->crowding, away_from(other, capsule->position, &across),
                             is_on_top ? other->radius : near->allowed[i]);
    }
}

void vicinity_gather(Vicinity *near, Capsule *capsule, double across, double along)
{
    const CapsuleShape *shape = near->shape = capsule->shape;
    DVec3 at = capsule->position;
    double reach = shape->radius + across;
    LevelBox box = {{at.x - reach, at.y - along, at.z - reach},
                    {at.x + reach, at.y + shape->height + along, at.z + reach}};
    near->levels = capsule->levels;
    near->triangles = level_gather(capsule->levels, box, capsule->scratch);
    if (capsule->ignored_level >= 0) {
        LevelTriangles all = near->triangles;
        near->triangles.count = 0;
        for (int i = 0; i < all.count; i++) {
            if (all.items[i].level != capsule->ignored_level)
                all.items[near->triangles.count++] = all.items[i];
        }
    }
    near->rests = ARENA_TAKE(capsule->scratch, Rest, near->triangles.count);
    near->neighbour_count = 0;
    if (capsule->find_neighbours)
        gather_neighbours(near, capsule, reach);
}

bool vicinity_deepest(const Vicinity *near, DVec3 position, Overlap *deepest)
{
    LevelCapsule capsule = capsule_at(near->shape, position);
    deepest->depth = CONTACT_TOLERANCE;
    for (int i = 0; i < near->triangles.count; i++) {
        const LevelTriangle *triangle = &near->triangles.items[i];
        /* Its plane alone rules out the floor, and most walls. */
        double from = point_dot(point_sub(capsule.from, triangle->corners[0]), triangle->normal);
        double to = from + (capsule.to.y - capsule.from.y) * triangle->normal.y;
        double clear = capsule.radius - deepest->depth;
        if (MIN(from, to) >= clear || MAX(from, to) <= -clear)
            continue;
        TriangleContact gap = triangle_gap(triangle, &capsule);
        if (-gap.distance > deepest->depth)
            *deepest = (Overlap){-gap.distance, gap.normal, triangle->level};
    }
    for (int i = 0; i < near->neighbour_count; i++) {
        Overlap overlap = neighbour_overlap(near->shape, position, &near->neighbours[i]);
        overlap.depth -= near->allowed[i];
        if (overlap.depth > deepest->depth)
            *deepest = overlap;
    }
    return deepest->depth > CONTACT_TOLERANCE;
}
