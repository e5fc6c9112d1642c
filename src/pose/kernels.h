/* The pose kernels. Each reads and writes its caller's buffers, and touches only `groups`, a set
 * as described in pose/skeleton.h. */
#pragma once
#include "pose/clip.h"

/* One input of a blend: a moment of a clip, or else a finished pose. */
typedef struct {
    const Clip *clip;
    const Row *pose;
    float time, weight;
} BlendTerm;

/* How strongly each joint and scalar is taken: a row for each group, then the scalars' rows. NULL
 * is 1 throughout. */
typedef const Row *Mask;

enum { MATRIX_ROWS = 12 };

/* Up to LANES poses of one skeleton, with a pose in each lane. */
typedef struct {
    Row *local; /* GROUP_ROWS for each joint, the joints rounded up to whole groups */
    Row *model; /* MATRIX_ROWS for each joint: the three axes, then the origin */
} PoseBatch;

typedef struct {
    /* The weighted sum of `count` >= 1 terms whose weights add up to 1. */
    void (*blend)(const Skeleton *skeleton, const bool *groups, const BlendTerm *terms, int count,
                  Row *out);
    /* Moves `pose` toward `over` by `weight` times the mask. */
    void (*override)(const Skeleton *skeleton, const bool *groups, Row *pose, const Row *over,
                     Mask mask, float weight);
    /* Adds that much of an additive pose. */
    void (*add)(const Skeleton *skeleton, const bool *groups, Row *pose, const Row *delta,
                Mask mask, float weight);
    /* Adds `amount` of an offset that pose_measure_offset made. */
    void (*offset)(const Skeleton *skeleton, const bool *groups, Row *pose, const Row *offset,
                   float amount);
    /* Turns LANES poses, which may repeat, into a batch under a root of uniform `scale`. */
    void (*to_model)(const Skeleton *skeleton, const bool *groups, const Row *const *poses,
                     float scale, PoseBatch out);
} PoseKernels;

SIMD_DECLARE(PoseKernels, pose_kernels);
