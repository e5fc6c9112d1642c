/* A character's skeleton and clips. */
#pragma once
#include "pose/clip.h"

typedef struct {
    const Skeleton *skeleton;
    const Clip *const *clips;
    int count;
    float max_error; /* for clip_quantize */
} ClipSet;

/* A quantized copy in `arena`, which needs nothing of the original. */
ClipSet clip_set_quantize(Arena *arena, const ClipSet *original);
