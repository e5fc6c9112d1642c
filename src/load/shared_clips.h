/* Characters with the same skeleton and clips, in any world, play one copy of them. That is what
 * lets many small worlds stay in the processor's caches. */
#pragma once
#include "pose/clip.h"

typedef struct {
    const Skeleton *skeleton;
    const Clip *const *clips;
    int count;
    float max_error; /* for clip_quantize */
} ClipSet;

/* A quantized copy of `original`, which needs nothing of it. Any thread may call these. */
const ClipSet *clip_set_share(const ClipSet *original);
void clip_set_release(const ClipSet *set);
