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

static bool is_back_face(const Capsule *capsule, const LevelHit *hit)
{
    DVec3 margin = {LEVEL_GAP, LEVEL_GAP, LEVEL_GAP};
    LevelBox box = {point_sub(hit->position, margin), point_add_scaled(hit->position, margin, 1)};
    LevelTriangles near = level_gather(capsule->levels, box, capsule->scratch);
    for (int i = 0; i < near.count; i++) {
        if (near.items[i].level == hit->level && near.items[i].index == hit->triangle)
            return point_dot(near.items[i].normal, hit->face_normal) < 0;
    }
    return false;
}

/* Inside a solid, it sees the backs of faces all round. So it does in a room that is wound inside
 * out, which is why one of them must also be near. */
static bool is_in_solid(const Capsule *capsule)
{
    const CapsuleShape *shape = capsule->shape;
    DVec3 centre = point_add_scaled(capsule->position, WAYS_OUT[0], shape->height / 2);
    double nearest = INFINITY;
    for (int i = 0; i < AXIAL_WAYS; i++) {
        LevelHit hit;
        if (!level_ray(capsule->levels, centre, WAYS_OUT[i], 100 * shape->height, &hit) ||
            !is_back_face(capsule, &hit))
            return false;
        nearest = MIN(nearest, i ? hit.distance : 2 * hit.distance + shape->height / 2);
    }
    return nearest <= shape->height;
}

/* Takes it out of what it overlaps, by at most `limit`. Neighbours give way to the level. */
static bool push_out(Capsule *capsule, double limit, bool minds_solids)
{
    ArenaMark mark = arena_mark(capsule->scratch);
    Capsule trial = *capsule;
    trial.find_neighbours = NULL;
    Vicinity near;
    vicinity_gather(&near, &trial, limit, limit);
    bool is_free =
        substep_push_out(&near, &trial.position, limit) && !(minds_solids && is_in_solid(&trial));
    arena_rewind(capsule->scratch, mark);
    if (is_free)
        capsule->position = trial.position;
    return is_free;
}

void capsule_escape(Capsule *capsule)
{
    DVec3 start = capsule->position;
    double distance = capsule->shape->radius / 2;
    if (push_out(capsule, capsule->shape->height / 2, true))
        return;
    capsule->footing = (Footing){.level = -1};
    for (int ring = 0; ring < RINGS; ring++) {
        for (int i = 0; i < COUNT_OF(WAYS_OUT); i++) {
            capsule->position = point_add_scaled(start, WAYS_OUT[i], distance);
            if (push_out(capsule, capsule->shape->radius, true))
                return;
        }
        distance *= RING_GROWTH;
    }
    capsule->position = start;
}

void capsule_make_way(Capsule *capsule)
{
    double limit = capsule->shape->radius;
    if (push_out(capsule, limit, false))
        return;
    /* The level that it stands on is the last to be given up. */
    for (int is_ground = 0; is_ground < 2; is_ground++) {
        for (int i = 0; i < capsule->levels.count; i++) {
            const PlacedLevel *level = &capsule->levels.items[i];
            capsule->ignored_level = level->level;
            if (level->actor && (level->level == capsule->footing.level) == is_ground &&
                push_out(capsule, limit, false))
                return;
        }
    }
    capsule->ignored_level = -1;
    capsule_escape(capsule);
}
