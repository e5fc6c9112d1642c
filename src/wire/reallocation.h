/* Moves an actor's channels to a new bit allocation, changing as few as will do. */
#pragma once
#include "wire/active_channels.h"

/* What a decoder is told to make of one channel. */
typedef struct {
    int channel;
    bool has_origin; /* otherwise the channel's last value becomes its origin */
    WireChannel wire;
} ChannelUpdate;

typedef struct {
    ChannelUpdate *items; /* by ascending channel */
    int count;
} ChannelUpdates;

typedef enum {
    REALLOCATE_START,  /* every channel is constant */
    REALLOCATE_ESCAPE, /* a value has left the box; constant channels that did so become active */
    REALLOCATE_REVIEW, /* also, active channels that have stood still since the last review are
                        * constant
                        */
} Reallocation;

/* Afterwards `values` are within the box, and any that were not finite are 0. The channels are as
 * of the last frame, ready to advance to those values. The result lives in `scratch`. */
ChannelUpdates reallocate_channels(ActorEncoder *encoder, const Layout *layout, float *values,
                                   Reallocation reason, Arena *scratch);
