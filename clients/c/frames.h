/* Copying and blending decoded frames. The results live in `arena`. */
#pragma once
#include "animd.h"
#include "base/arena.h"

/* The copy refers to nothing of the original's. */
AnimdFrame frame_copy(Arena *arena, const AnimdFrame *frame);

/* The first of two or more frames at `time`, with each actor on the way to its own next pose unless
 * it has gone, teleported or has none yet. Recipes are evaluated at that time, while they are kept.
 * The result refers to the first. */
AnimdFrame frame_blend(Arena *arena, const AnimdFrame *const *frames, int count, double time);
