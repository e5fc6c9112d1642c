/* Where an avatar's feet touch the floor. All in body space. */
#pragma once
#include "retarget/avatar.h"

/* One joint's part in a skinned vertex. A vertex is a run of them. */
typedef struct {
    int joint;   /* in a Hull, a node */
    Vec3 offset; /* in the joint's own space */
    float weight;
    bool is_last;
} VertexPart;

/* The outermost of the vertices that a node has most of. */
typedef struct {
    const VertexPart *parts;
    int count;
} Hull;

typedef struct {
    VertexPart *parts;
    int count;
} Sole;

/* All zero unless the avatar has both legs down to the feet. */
typedef struct {
    Sole sides[2];
    float leg_length;   /* from hip to ankle */
    float height;       /* of the hips' sockets over the soles, with straight legs */
    float ankle_height; /* over the sole of a flat foot */
    bool rests_on_zero; /* at rest it stands on the plane y = 0, as a BVH skeleton does not */
} Soles;

/* `hulls` has one for each node. Where that is NULL or a foot has none, the sole is judged from the
 * joints. */
Soles soles_find(Arena *arena, const Avatar *avatar, const Hull *hulls);

/* The height of the lowest point of one foot, or of both, given every joint's transform. */
float sole_lowest(const Soles *soles, int side, const Transform *placed);
float soles_lowest(const Soles *soles, const Transform *placed);
