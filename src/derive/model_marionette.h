#pragma once
#include "derive/model_avatar.h"
#include "rig/marionette.h"

/* For a character with this avatar, skeleton and scale, all of one model. The result lives in
 * `arena` and refers to none of them. NULL if the avatar is no humanoid. */
const Marionette *model_marionette(Arena *arena, const Model *model, const Avatar *avatar,
                                   const Skeleton *skeleton, float scale);
