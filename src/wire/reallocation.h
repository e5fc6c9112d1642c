/* Moves an actor's channels to a new plan, changing as few as will do. */
#pragma once
#include "wire/actor_encoder.h"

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
    REPLAN_START,  /* every channel is held */
    REPLAN_ESCAPE, /* a value has left the box; held channels that did so go live */
    REPLAN_REVIEW, /* also, live channels that have stood still since the last review are held */
} Replan;

/* Afterwards `values` are within the box, and any that were not finite are 0. The channels are as
 * of the last frame, ready to advance to those values. The result lives in `scratch`. */
ChannelUpdates packer_replan(ActorEncoder *packer, const Layout *layout, float *values,
                             Replan reason, Arena *scratch);
