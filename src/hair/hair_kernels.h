/* Hair's SIMD kernels. Each works on the blocks from `first` up to `end`. */
#pragma once
#include "hair/hair.h"

typedef struct {
    /* Returns the square of the furthest that a point moved in the last substep. */
    float (*step)(const HairStep *step, int first, int end);
    /* Sets strands at rest. Where each point's motion starts is a quaternion, of any length, that
     * rotates its segment from the style; they are then moved out of the obstacles. */
    void (*drape)(const HairStep *step, int first, int end);
    /* Writes three rows for each point: its position, with `weight` of each segment's rotation. */
    void (*trace)(const HairStep *step, Ramp weight, int end, Row *positions);
    /* Writes a row for each point: how far its position is clear of the obstacle. */
    void (*measure)(const StrandObstacle *obstacle, const Row *positions, int points, Row *out);
} HairKernels;

SIMD_DECLARE(HairKernels, hair_kernels);
