/* What is kept of each of a world's last ticks, so that they can be simulated again. */
#pragma once
#include "rollback/input_list.h"
#include "step/snapshot.h"

typedef struct {
    Snapshot *checkpoint; /* after the tick, before its inputs; mostly NULL */
    InputList inputs;
    EventList sent, actual; /* the tick's events: as they were sent, and as they now are */
    Interactions in_tick, in_inputs;
} BufferedTick;

#define UNCHANGED INT64_MAX

typedef struct {
    World *world;
    BufferedTick *entries; /* a ring, by tick */
    int entry_count;
    int64_t present;
    /* The first tick with a late input whose corrections are still to be made, or UNCHANGED. Only
     * the ticks after it have `actual`. */
    int64_t changed;
} BufferedTicks;

static inline BufferedTick *buffered_tick(const BufferedTicks *ticks, int64_t tick)
{
    return &ticks->entries[tick % ticks->entry_count];
}

/* The last tick up to `tick` that has a checkpoint. */
static inline int64_t buffered_checkpoint(const BufferedTicks *ticks, int64_t tick)
{
    while (!buffered_tick(ticks, tick)->checkpoint)
        tick--;
    return tick;
}
