/* Where a posed actor's hitboxes and weapons are. */
#pragma once
#include "world/hitboxes.h"

/* One lane of a batch, and the numbers that live sizes are read from. */
typedef struct {
    const Hitboxes *hitboxes;
    const Row *model;
    int lane;
    const double *cells;
} Stance;

/* The length of a joint's X axis in model space. */
double stance_scale(const Stance *stance, int frame);

/* In model space. Sizes and offsets are metres in the rest pose, and grow as their joint does. */
Convex stance_shape(const Stance *stance, const Collider *shape);

/* A sphere that holds the shape, for much less work. */
Convex stance_bound(const Stance *stance, const Collider *shape);

/* How far the shape can be from its joints, before growth. For NULL `cells`, live numbers are 0. */
double shape_overhang(const Collider *shape, const double *cells);
