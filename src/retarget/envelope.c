#include "retarget/envelope.h"

/* In seconds. Between frames that are further apart, it falls at its rate. */
static const float MAX_FRAME_GAP = 1 / 30.0f;

void envelope_spread(Envelope envelope)
{
    const float *times = envelope.clip->times;
    float *values = envelope.values;
    int last = envelope.clip->frame_count - 1;
    bool loops = fabsf(values[0] - values[last]) <= envelope.rate * MAX_FRAME_GAP;
    for (int pass = 0; pass < 1 + loops; pass++) {
        if (pass > 0)
            values[0] = values[last] = fmaxf(values[0], values[last]);
        for (int i = 1; i <= last; i++)
            values[i] = fmaxf(values[i], values[i - 1] - envelope.rate * (times[i] - times[i - 1]));
        for (int i = last - 1; i >= 0; i--)
            values[i] = fmaxf(values[i], values[i + 1] - envelope.rate * (times[i + 1] - times[i]));
    }
}

float envelope_at(Envelope envelope, float time)
{
    ClipCursor at = clip_locate(envelope.clip, time);
    const float *times = envelope.clip->times + at.frame, *values = envelope.values + at.frame;
    float falling = fmaxf(values[0] - envelope.rate * (time - times[0] - MAX_FRAME_GAP),
                          values[1] - envelope.rate * (times[1] - time - MAX_FRAME_GAP));
    return fminf(values[0] + (values[1] - values[0]) * at.t, falling);
}
