/* Layers that blend rotations in model space, so that an aim holds while the hips sway. */
#pragma once
#include "pose/layer.h"

/* The model-space rotation of each joint in `groups`, in `arena`. */
Quat *model_space_rotations(const Skeleton *skeleton, const bool *groups, const Row *pose,
                            Arena *arena);

/* The local rotations that result from laying `over` on `base`, in `scratch`. */
const Quat *model_space_blend(const Skeleton *skeleton, const bool *groups, const Row *base,
                              const Row *over, const PoseLayer *layer, float weight,
                              Arena *scratch);
