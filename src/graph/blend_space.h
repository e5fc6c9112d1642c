/* Maps a 2D parameter to the weights of samples, by Delaunay triangles. Immutable once built. */
#pragma once
#include "base/arena.h"

enum { BLEND_SPACE_MAX_POINTS = 64 };

typedef struct BlendSpace BlendSpace;

typedef struct {
    double x, y;
} BlendPoint;

/* The weights are not negative and sum to 1. */
typedef struct {
    int count; /* 1 to 3 */
    int sample[3];
    double weight[3];
} BlendWeights;

/* Takes 1 to BLEND_SPACE_MAX_POINTS finite, different points. Their order has no effect on the
 * weights. The result lives in `arena`. */
const BlendSpace *blend_space_build(Arena *arena, const BlendPoint *points, int count);

/* As they were given. */
const BlendPoint *blend_space_points(const BlendSpace *space);

/* For each sample, a bit for each other that can have weight with it. */
const uint64_t *blend_space_neighbours(const BlendSpace *space);

/* Outside the hull, uses the nearest point on it, so weights stay continuous. */
BlendWeights blend_space_weigh(const BlendSpace *space, BlendPoint at);
