/* Places hitboxes and weapons on a pose, as convex shapes. */
#pragma once
#include "character/hitboxes.h"

/* One lane of a batch, and the numbers that live sizes are read from. */
typedef struct {
    const Hitboxes *hitboxes;
    const Row *model;
    int lane;
    const double *cells;
} PosedHitboxes;

/* The length of a joint's X axis in model space. */
double posed_hitboxes_scale(const PosedHitboxes *posed, int frame);

/* A joint's position in model space. */
DVec3 posed_hitboxes_origin(const PosedHitboxes *posed, int frame);

/* In model space. Sizes and offsets are metres in the rest pose, and grow as their joint does. */
Convex posed_hitboxes_shape(const PosedHitboxes *posed, const Collider *shape);

/* A sphere that holds the shape, for much less work. `overhang` is from shape_overhang. */
Convex posed_hitboxes_bound(const PosedHitboxes *posed, const Collider *shape, double overhang);

/* How far the shape can be from its joints, before growth. For NULL `cells`, live numbers are 0. */
double shape_overhang(const Collider *shape, const double *cells);
