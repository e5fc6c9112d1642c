/* Where an avatar's feet touch the floor. All in body space. */
#pragma once
#include "rig/avatar.h"

/* The outermost vertices that a node moves, in its own space. */
typedef struct {
    const Vec3 *points;
    int count;
} Hull;

typedef struct {
    int joint;
    Vec3 offset; /* turned with the joint, but not scaled */
} SolePoint;

typedef struct {
    SolePoint *points;
    int count;
} Sole;

/* All zero unless the avatar has both legs down to the feet. */
typedef struct {
    Sole sides[2];
    float leg_length;   /* from hip to ankle */
    float height;       /* of the hips' sockets over the soles, with straight legs */
    bool rests_on_zero; /* at rest it stands on the plane y = 0, as a BVH skeleton does not */
} Soles;

/* `hulls` has one for each node. Where that is NULL or a foot has none, the sole is judged from the
 * joints. */
Soles soles_find(Arena *arena, const Avatar *avatar, const Hull *hulls);

/* The height of the lowest point of one foot, or of both, given every joint's transform. */
float sole_lowest(const Soles *soles, int side, const Transform *placed);
float soles_lowest(const Soles *soles, const Transform *placed);
