/* Animation as files store it, a channel at a time, and its baking into a Clip. */
#pragma once
#include "pose/clip.h"

typedef enum { CHANNEL_POSITION, CHANNEL_ROTATION, CHANNEL_SCALE, CHANNEL_SCALARS } ChannelKind;
typedef enum { INTERPOLATE_STEP, INTERPOLATE_LINEAR, INTERPOLATE_CUBIC } Interpolation;

typedef struct {
    ChannelKind kind;
    int target; /* a joint, or the first of `width` scalars */
    int width;  /* floats in a value */
    Interpolation interpolation;
    int key_count;       /* at least 1 */
    const float *times;  /* finite, not negative, never descending */
    const float *values; /* one per key; for cubic, an in-tangent, a value and an out-tangent */
} Channel;

/* Writes the `width` floats that the glTF rules give at `time`. Rotations are unit length. */
void channel_evaluate(const Channel *channel, float time, float *value);

/* As channel_evaluate, but at a jump it gives the value that is being left. */
void channel_evaluate_before(const Channel *channel, float time, float *value);

/* The `width` floats stored for a key, without its tangents. */
const float *channel_key(const Channel *channel, int key);

/* Whether two keys differ by more than an exporter's rounding. */
bool channel_keys_differ(const Channel *channel, int a, int b);
bool channel_is_constant(const Channel *channel);

/* Bakes channels over the rest pose into a clip that runs from 0 to `duration`; later keys are cut
 * off. Every key and jump is kept, and frames are added where curves or wide rotations need them.
 * The result lives in `arena`. Returns NULL and sets `err` if it would be unreasonably large. */
const Clip *keyframes_bake(Arena *arena, const Skeleton *skeleton, const Channel *channels,
                           int channel_count, float duration, Error *err);
