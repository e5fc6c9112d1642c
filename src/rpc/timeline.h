/* The course of a served world: when each input takes effect, and the snapshots that clients keep.
 * Every change from outside comes through here. */
#pragma once
#include "rpc/corrections.h"
#include "rpc/input.h"
#include "world/snapshot.h"

typedef struct Past Past;

typedef struct {
    int64_t number;
    Snapshot *snapshot;
    Buffer waiting;
} KeptSnapshot;

struct Timeline {
    Host *host;
    Past *past;
    const char *began; /* why the past goes back no further, as in "was reloaded" */
    int64_t began_at;
    Buffer waiting;          /* a list of inputs for later ticks */
    Corrections corrections; /* in a paused world, for the reply to the next world.step */
    LIST(KeptSnapshot) snapshots;
    int64_t last_snapshot;
};

Timeline *timeline_new(Host *host);
void timeline_free(Timeline *timeline);

/* After a tick has been published. */
void timeline_ticked(Timeline *timeline);

/* After a reload, which neither a rollback nor a snapshot can cross. */
void timeline_reloaded(Timeline *timeline);

/* Carries the input out at its tick, or keeps it until then. After a late one, the world is left in
 * the past for any more that follow: call timeline_settle before anything else uses it. */
bool timeline_submit(Timeline *timeline, Input input, Call *call);
void timeline_settle(Timeline *timeline);

/* Returns the new snapshot's number. The others fail if there is none with that number. */
int64_t timeline_snapshot(Timeline *timeline);
bool timeline_restore(Timeline *timeline, int64_t number, Error *err);
bool timeline_release(Timeline *timeline, int64_t number, Error *err);
