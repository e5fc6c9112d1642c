/* Where an avatar's feet touch the floor, judged from its joints. All in body space. */
#pragma once
#include "rig/avatar.h"

enum { MOST_SOLE_POINTS = 10 };

typedef struct {
    int joint;
    Vec3 offset; /* turned with the joint, but not scaled */
} SolePoint;

typedef struct {
    SolePoint points[MOST_SOLE_POINTS];
    int count;          /* 0 unless it has both legs down to the feet, and then so is the rest */
    float leg_length;   /* from hip to ankle */
    float height;       /* of the hips' sockets over the soles, with straight legs */
    bool rests_on_zero; /* at rest it stands on the plane y = 0, as a BVH skeleton does not */
} Soles;

Soles soles_find(const Avatar *avatar);

/* The height of the lowest point, given every joint's transform. */
float soles_lowest(const Soles *soles, const Transform *placed);
