/* Converts poses from local to model space, in a batch or one at a time. */
#pragma once
#include "pose/kernels.h"

/* Room for a batch; not cleared. */
PoseBatch batch_new(Arena *arena, const Skeleton *skeleton);

/* Writes every wanted joint's model-space transform to `out`. Positions go through full matrices,
 * and so are exact under uneven scale; rotations and scales are products of the local ones. */
void pose_to_model(const PoseKernels *kernels, const Skeleton *skeleton, const bool *groups,
                   const Row *pose, float scale, Transform *out, Arena *scratch);
