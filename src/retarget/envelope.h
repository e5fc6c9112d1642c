/* An envelope: the lowest curve above a value of each frame of a clip that changes no faster than a
 * given rate. */
#pragma once
#include "pose/clip.h"

typedef struct {
    const Clip *clip;
    float *values; /* one for each frame */
    float rate;    /* a second */
} Envelope;

/* Raises the values to the envelope. If they end as they start, so does that. */
void envelope_spread(Envelope envelope);

float envelope_at(Envelope envelope, float time);
