/* Characters with the same skeleton and clips, in any world, play one copy of them. That is what
 * lets many small worlds stay in the processor's caches. */
#pragma once
#include "load/clip_set.h"

/* A quantized copy of `original`, which needs nothing of it. Any thread may call these. */
const ClipSet *clip_set_share(const ClipSet *original);
void clip_set_release(const ClipSet *set);
