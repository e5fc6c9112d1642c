/* How a layer is combined with those below it: its mask, and its kind of blending. */
#pragma once
#include "pose/kernels.h"

typedef struct {
    bool additive, model_space;
    Mask mask;
    const bool *groups; /* those that must be sampled for this mask */
} PoseLayer;

static inline float pose_layer_mask(const PoseLayer *layer, int joint)
{
    return layer->mask ? ((const float *)layer->mask)[joint] : 1;
}
