/* Builds a model's VMC skeleton: the bones that are sent to VMC receivers. */
#pragma once
#include "derive/model_avatar.h"
#include "retarget/vmc_skeleton.h"

/* For a character with this avatar, skeleton and scale, all of one model. The result lives in
 * `arena` and refers to none of them. NULL if the avatar is no humanoid. */
const VmcSkeleton *model_vmc_skeleton(Arena *arena, const Model *model, const Avatar *avatar,
                                      const Skeleton *skeleton, float scale);
