#include "mover/escape.h"

#include "base/memory.h"
#include "mover/substep.h"

/* The search goes out in rings, each this much further than the last. */
enum { RINGS = 40 };
static const double RING_GROWTH = 1.2;

static const double DIAGONAL = 0.7071067811865476;
static const DVec3 WAYS_OUT[] = {
    {0, 1, 0},
    {1, 0, 0},
    {-1, 0, 0},
    {0, 0, 1},
    {0, 0, -1},
    {DIAGONAL, 0, DIAGONAL},
    {DIAGONAL, 0, -DIAGONAL},
    {-DIAGONAL, 0, DIAGONAL},
    {-DIAGONAL, 0, -DIAGONAL},
};
enum { AXIAL_WAYS = 5 };

static LevelTriangles triangles_at(const Capsule *capsule, DVec3 point)
{
    LevelBox box = level_box_about(point, (DVec3){LEVEL_GAP, LEVEL_GAP, LEVEL_GAP});
    return level_gather(capsule->levels, box, capsule->scratch);
}

static bool is_back_face(const Capsule *capsule, const LevelHit *hit)
{
    LevelTriangles near = triangles_at(capsule, hit->position);
    for (int i = 0; i < near.count; i++) {
        if (near.items[i].level == hit->level && near.items[i].index == hit->triangle)
            return point_dot(near.items[i].normal, hit->face_normal) < 0;
    }
    return false;
}

/* Whether the first surface below has a face that is wound upward. */
static bool is_over_ground(const Capsule *capsule, DVec3 point, double length)
{
    LevelHit hit;
    if (!level_ray(capsule->levels, point, (DVec3){0, -1, 0}, length, &hit))
        return true;
    LevelTriangles near = triangles_at(capsule, hit.position);
    for (int i = 0; i < near.count; i++) {
        if (near.items[i].normal.y >= capsule->shape->min_up &&
            point_length(point_sub(triangle_nearest(&near.items[i], hit.position), hit.position)) <=
                LEVEL_GAP)
            return true;
    }
    return false;
}

/* Inside a solid, it sees the backs of faces all round. So it does in a room that is wound inside
 * out. That is why its head must be through the top, or else a side be within `reach` and the solid
 * stand on some ground. */
static bool is_in_solid(const Capsule *capsule, double reach)
{
    double height = capsule->shape->height, length = 100 * height;
    DVec3 centre = point_add_scaled(capsule->position, WAYS_OUT[0], height / 2);
    double top = 0, side = INFINITY;
    for (int i = 0; i < AXIAL_WAYS; i++) {
        LevelHit hit;
        if (!level_ray(capsule->levels, centre, WAYS_OUT[i], length, &hit) ||
            !is_back_face(capsule, &hit))
            return false;
        if (i)
            side = MIN(side, hit.distance);
        else
            top = hit.distance;
    }
    return top <= height / 4 || (side <= reach && is_over_ground(capsule, centre, length));
}

/* Takes it out of what it overlaps, by at most `limit`. Neighbours give way to the level. Unless
 * `solid_reach` is 0, a place inside a solid will not do. */
static bool push_out(Capsule *capsule, double limit, double solid_reach)
{
    ArenaMark mark = arena_mark(capsule->scratch);
    Capsule trial = *capsule;
    trial.find_neighbours = NULL;
    Vicinity near;
    vicinity_gather(&near, &trial, limit, limit);
    bool is_free = substep_push_out(&near, &trial.position, limit) &&
                   !(solid_reach > 0 && is_in_solid(&trial, solid_reach));
    arena_rewind(capsule->scratch, mark);
    if (is_free)
        capsule->position = trial.position;
    return is_free;
}

static bool has_floor(const Capsule *capsule)
{
    LevelHit hit;
    return level_ray(capsule->levels, capsule_at(capsule->shape, capsule->position).from,
                     (DVec3){0, -1, 0}, 100 * capsule->shape->height, &hit);
}

void capsule_escape(Capsule *capsule)
{
    DVec3 start = capsule->position;
    double distance = capsule->shape->radius / 2, height = capsule->shape->height;
    /* The middle of the solid that it is in is no way out. */
    double reach = is_in_solid(capsule, height) ? INFINITY : height;
    if (push_out(capsule, height / 2, reach))
        return;
    capsule->footing = (Footing){.level = -1};
    for (int ring = 0; ring < RINGS; ring++) {
        for (int i = 0; i < COUNT_OF(WAYS_OUT); i++) {
            capsule->position = point_add_scaled(start, WAYS_OUT[i], distance);
            /* Upward there is always a way, so it need not go over the level's edge. */
            if (push_out(capsule, capsule->shape->radius, reach) && (i == 0 || has_floor(capsule)))
                return;
        }
        distance *= RING_GROWTH;
    }
    capsule->position = start;
}

void capsule_make_way(Capsule *capsule)
{
    double limit = capsule->shape->radius;
    if (push_out(capsule, limit, 0))
        return;
    /* The level that it stands on is the last to be given up. */
    for (int is_ground = 0; is_ground < 2; is_ground++) {
        for (int i = 0; i < capsule->levels.count; i++) {
            const PlacedLevel *level = &capsule->levels.items[i];
            capsule->ignored_level = level->level;
            if (level->actor && (level->level == capsule->footing.level) == is_ground &&
                push_out(capsule, limit, 0))
                return;
        }
    }
    capsule->ignored_level = -1;
    capsule_escape(capsule);
}
