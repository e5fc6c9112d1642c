/* How a pack stores one component of a track: as whole numbers of a step, which are a constant, a
 * value for each frame, or the control points of a cubic B-spline. */
#pragma once
#include <stdint.h>

#include "base/arena.h"

/* The splines follow in order of how far apart their knots are. */
enum { CURVE_ZERO, CURVE_CONSTANT, CURVE_FRAMES, CURVE_FIRST_SPLINE, CURVE_SHAPES = 14 };
enum { HIGHEST_ORDER = 3, FINEST_STEP = -240, COARSEST_STEP = 240, MAX_POINT = 1 << 28 };

typedef struct {
    int shape;
    int step;  /* the step is 2 to the power of a quarter of this */
    int order; /* how many times the points are differenced, 1 to HIGHEST_ORDER */
    int32_t *points;
} Curve;

int curve_point_count(int shape, int frame_count);
double curve_step_size(int step);

/* What the points before `index` suggest for it. */
int64_t curve_predict(const int32_t *points, int index, int order);

/* A frame's value is the weighted sum of four control points. */
typedef struct {
    int first;
    double weights[4];
} SplineWeights;

/* The spline is clamped: it starts at its first point and ends at its last. */
SplineWeights spline_weigh(int point_count, int frame, int frame_count);

static inline double spline_value(const SplineWeights *at, const int32_t *points)
{
    const int32_t *near = points + at->first;
    return (at->weights[0] * near[0] + at->weights[1] * near[1]) +
           (at->weights[2] * near[2] + at->weights[3] * near[3]);
}

double curve_value(const Curve *curve, int frame, int frame_count);

/* Finds curves for runs of values that all have the same length. */
typedef struct Fitter Fitter;
Fitter *fitter_new(Arena *arena, int frame_count, bool splines);

/* Sets `curve`, whose `points` have room for every frame, to the one with the fewest bits that is
 * within `tolerance` at every frame, or else as near as it can be. */
void fitter_fit(Fitter *fitter, const double *values, double tolerance, Curve *curve);
