/* What is near a capsule in one substep, and the searches of it. */
#pragma once
#include "mover/capsule.h"

/* Metres of overlap that count as touching. */
#define CONTACT_TOLERANCE 1e-5

typedef struct {
    const CapsuleShape *shape;
    LevelSet levels;
    LevelTriangles triangles;
    int neighbour_count;
    Neighbour neighbours[MAX_NEIGHBOURS];
    double allowed[MAX_NEIGHBOURS]; /* how far it overlapped each before the substep */
    struct Rest *rests;             /* room for one for each triangle */
} Vicinity;

/* Where the capsule would rest on a triangle, if it were lowered from far above. */
typedef struct Rest {
    double y; /* of the capsule's origin */
    DVec3 point, normal;
    const LevelTriangle *triangle;
} Rest;

/* All that the capsule can touch within `across` of its axis, and `along` up or down. */
void vicinity_gather(Vicinity *near, Capsule *capsule, double across, double along);

typedef struct {
    double depth;
    DVec3 normal;
    int level; /* -1 for a neighbour */
} Overlap;

/* Of the capsule at `position`. Returns false if it at most touches anything. */
bool vicinity_deepest(const Vicinity *near, DVec3 position, Overlap *deepest);

/* How far above and below a position the ground may be. */
typedef struct {
    double slope;      /* either way, on a slope */
    double tread;      /* the height that a step up is measured from */
    double step, drop; /* up from there, and down from the position */
} GroundRange;

/* The highest rest that the capsule can stand at. */
bool vicinity_find_ground(const Vicinity *near, DVec3 position, const GroundRange *range,
                          Rest *ground);

/* For a capsule that has come to that rest, from a tread at that height. */
Footing rest_footing(const Rest *rest, const CapsuleShape *shape, double tread);

static inline LevelCapsule capsule_at(const CapsuleShape *shape, DVec3 position)
{
    return (LevelCapsule){{position.x, position.y + shape->radius, position.z},
                          {position.x, position.y + shape->height - shape->radius, position.z},
                          shape->radius};
}
