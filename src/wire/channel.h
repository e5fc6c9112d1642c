/* A channel: one number of an actor in the packed encoding, as encoder and decoder both keep it.
 * It is either constant at its origin, or active, and then a whole number of steps from it. */
#pragma once
#include "base/memory.h"
#include "wire/bits.h"

/* An actor's channels are these, then JOINT_CHANNELS for each joint, then morphs and curves. */
enum {
    ACTOR_POSITION = 0,
    ACTOR_ROTATION = 3,
    ACTOR_TRAVEL = 6,        /* root motion is the sum of this, which is small, */
    ACTOR_COARSE_TRAVEL = 9, /* and this, which seldom changes */
    ACTOR_CHANNELS = 12,
    JOINT_CHANNELS = 9, /* position, rotation and scale */
};

/* These keep all the arithmetic within 32 bits. */
enum { MAX_COUNT = 1 << 20, MAX_VELOCITY = 1 << 21, MAX_CHANGE = 1 << 22, MAX_LEVEL = 1 << 29 };

enum { GAIN_BITS = 7, GAIN_BIAS = 16, GAIN_ONE = 16, SHIFT_BITS = 4, SHIFT_BIAS = 10 };
enum { GAP_ORDER = 2, MOTION_ORDER = 3, HIGHEST_ORDER = 24 };

typedef struct {
    float origin;
    int32_t code;                    /* of its step; 0 if it is constant */
    int32_t count, velocity, change; /* in steps: its place, and two differences over frames */
    uint32_t level;                  /* about four times the size of its recent residuals */
} WireChannel;

/* Four steps to an octave, each with three significant bits, so a count times one is exact. */
static inline double channel_step(int code)
{
    return (double)((uint64_t)1 << (code >> 2)) * (4 + (code & 3)) * 0x1p-44;
}

static inline float channel_value(const WireChannel *channel)
{
    if (!channel->code)
        return channel->origin;
    return (float)(channel->origin + channel->count * channel_step(channel->code));
}

/* The change of velocity that a frame's `gain` predicts. */
static inline int32_t channel_predict(const WireChannel *channel, int gain)
{
    return (gain * channel->change + GAIN_ONE / 2) >> 4;
}

/* The order of the code that its next residual is in. */
static inline int channel_order(const WireChannel *channel, int shift)
{
    int order = bit_length(channel->level) + shift;
    return CLAMP(order, 0, HIGHEST_ORDER);
}

static inline void channel_advance(WireChannel *channel, int32_t change, uint32_t residual)
{
    channel->change = change;
    channel->velocity += change;
    channel->count += channel->velocity;
    channel->level += residual - ((channel->level + 3) >> 2);
}
