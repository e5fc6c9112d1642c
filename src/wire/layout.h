/* Where the encoder keeps a rig's channels: in rows, as a pose is, so that whole rows can be
 * converted and checked at once. The first group of rows holds the actor's own channels. */
#pragma once
#include "pose/skeleton.h"
#include "wire/encoded_actor.h"
#include "wire/frame.h"
#include "wire/motion.h"
#include "wire/range_check.h"

enum { SIDE_ROWS = 4 };

typedef struct {
    /* Turns groups of a pose into groups of JOINT_CHANNELS rows. `sides` has SIDE_ROWS for each:
     * the last rotations, whose signs the new ones follow. */
    void (*convert)(const Row *pose, int group_count, Row *sides, Row *values);
    /* Whether every value is a number from its `low` to its `high`. */
    bool (*within)(const Row *values, const Row *low, const Row *high, int row_count);
    bool (*passes)(const RangeCheck *range_check, const Row *values, const Row *rest);
} LayoutKernels;

SIMD_DECLARE(LayoutKernels, layout_kernels);

typedef struct {
    const Skeleton *skeleton;
    const LayoutKernels *kernels;
    const MotionKernels *motion;
    double scale, precision;
    int channel_count, row_count, side_rows;
    const int *slots;  /* for each channel, its place among the floats of the rows */
    const float *rest; /* for each channel */
    const Row *rest_rows, *rest_sides;
} Layout;

/* The result lives in `arena`. */
Layout layout_build(Arena *arena, const Skeleton *skeleton, double scale, double precision,
                    Simd simd);

/* The rows of a actor's channels, in `scratch`. */
Row *layout_values(const Layout *layout, const EncodedActor *actor, const Row *pose, Row *sides,
                   Arena *scratch);
