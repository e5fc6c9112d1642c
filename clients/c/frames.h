/* Copying and blending decoded frames. The results live in `arena`. */
#pragma once
#include "animd.h"
#include "base/arena.h"

/* The copy refers to nothing of the original's. */
AnimdFrame frame_copy(Arena *arena, const AnimdFrame *frame);

/* The actors of `from`, each moved `amount` of the way to `to` unless it has gone or teleported.
 * The result refers to `from`. */
AnimdFrame frame_blend(Arena *arena, const AnimdFrame *from, const AnimdFrame *to, double amount);
