/* Interpolates the clips that an actor is playing, which a subscription with `clips` carries in the
 * actor's curves. */
#pragma once
#include <stdbool.h>

#include "animd.h"

bool carries_clips(const AnimdRig *rig);

/* Clips are matched by index, since they change slots as others come and go. */
void blend_clips(const float *from, const float *to, float amount, float *out);
