/* A quick test, in every frame, that an actor's values are within the ranges that its bits were
 * allocated for. Most rows of most actors
 * stay at rest, and need one number here.*/
#pragma once
#include "math/simd.h"

/* Every lane is within `radius` of its rest value. */
typedef struct {
    int row;
    float radius;
} RestingRow;

typedef struct {
    Row low, high;
} RowBounds;

/* All zeroes until it is built. Release `rows` with free(). */
typedef struct {
    RestingRow *rows;  /* those that rest, and from the far end backward the others' numbers */
    RowBounds *bounds; /* of those others; one allocation with `rows` */
    int resting_count, bounded_count;
} RangeCheck;

/* `values` are within the box from `low` to `high`, and will pass. */
void range_check_build(RangeCheck *range_check, const Row *values, const Row *low, const Row *high,
                       const Row *rest, int row_count);
