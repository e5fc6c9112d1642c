/* Makes keys for one skeleton by passing a clip of another, or of the same, through a function. */
#pragma once
#include "pose/keyframes.h"

typedef struct {
    const Skeleton *from, *to;
    /* `result` starts as the rest pose of `to`. */
    void (*map)(void *context, float time, const Row *pose, Row *result);
    void *context;
    const float *times; /* ascending moments that must be keys, beside the clip's own frames */
    int time_count;
} Resampling;

/* Gives channels for the joints of `to` that leave their rest, and at least one, in `arena`. Keys
 * are added where straight lines between them would stray from the function. Times strictly ascend,
 * so a jump becomes the shortest possible slope. NULL if the result is too large, or not finite. */
Channel *clip_resample(Arena *arena, const Clip *clip, const Resampling *how, int *channel_count,
                       Error *err);
