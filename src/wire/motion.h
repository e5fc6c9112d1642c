/* Predictive coding of an actor's active channels, which the encoder runs in every frame. */
#pragma once
#include "base/arena.h"
#include "math/simd.h"
#include "wire/channel.h"

/* LANES active channels. Each lane of an actor's rows holds a run of its channels, so that codes
 * which follow one another in the stream can be joined without crossing lanes. */
typedef struct {
    IntegerRow slot;            /* among the values */
    Row origin, steps_per_unit; /* all is 0 in a lane without a channel */
    Row low, high;              /* of its values since the last review */
    IntegerRow count, velocity, change, level;
} ActiveRow;

typedef struct {
    /* Advances `count` channels to their values, which must be within MOTION_RANGE steps of their
     * origins, and writes what does the same in a decoder. */
    void (*write)(BitWriter *bits, ActiveRow *rows, int count, const float *values, Arena *scratch);
} MotionKernels;

SIMD_DECLARE(MotionKernels, motion_kernels);

/* Well within MAX_COUNT. It keeps a residual below 2^22, and the error of counting steps in floats
 * below 1/80 of one. */
enum { MOTION_RANGE = 1 << 16 };

/* The most steps that a count is off by. */
#define STEP_ERROR (0.5 + 1.0 / 80)

static inline int active_row_count(int channels)
{
    return (channels + LANES - 1) / LANES;
}
