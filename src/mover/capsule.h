/* An upright capsule that walks, falls and slides among levels and other capsules. It knows nothing
 * of actors or of time. All is in world space. */
#pragma once
#include "level/level.h"

typedef struct {
    double radius, height;
    double step;
    double min_up;   /* the cosine of the steepest slope that it stands on */
    double max_rise; /* and its tangent */
} CapsuleShape;

typedef enum {
    FOOTING_NONE,
    FOOTING_GROUND,
    FOOTING_WEDGED, /* between surfaces that are each too steep */
} FootingKind;

/* What it stands on. */
typedef struct {
    DVec3 normal;
    double height; /* of the last tread that it touched, above its own origin */
    int32_t kind;  /* a FootingKind */
    int32_t level; /* -1 for none */
} Footing;

/* Another upright capsule. */
typedef struct {
    DVec3 position;
    double radius, height;
    DVec3 away; /* a level unit vector to leave it by, if the two have one axis */
} Neighbour;

enum { MAX_NEIGHBOURS = 16 };

/* Lists those whose sides are within `reach` of the axis through `position`. */
typedef int NeighbourSearch(void *context, DVec3 position, double reach, Neighbour *found);

typedef struct {
    const CapsuleShape *shape;
    LevelSet levels;
    int ignored_level;                /* or -1 */
    NeighbourSearch *find_neighbours; /* or NULL */
    void *context;
    Arena *scratch;
    DVec3 position; /* of its lowest point */
    Footing footing;
    /* What its moves have met. These start at zero. */
    double stepped; /* the part of its rise that was over steps, and not along slopes */
    bool hit_ceiling;
    DVec3 crowding; /* the way out of neighbours that it already overlapped, or off their heads */
} Capsule;
