/* The course of a served world: when each input takes effect, and the snapshots that clients keep.
 * Every change comes through here, and is recorded here. */
#pragma once
#include "rpc/corrections.h"
#include "rpc/input.h"
#include "step/snapshot.h"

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
    int stops; /* how many of the script's have happened in a change */
    bool has_new_stop;
};

Timeline *timeline_new(Host *host);
void timeline_free(Timeline *timeline);

/* Before a tick or a reload. A callback that was stopped since the last change was only answering a
 * question, which must have no effect, so it is switched on again. */
void timeline_begin_change(Timeline *timeline);

/* After a tick has been published. */
void timeline_ticked(Timeline *timeline);

/* After a reload, which neither a rollback nor a snapshot can cross. */
void timeline_reloaded(Timeline *timeline);

/* Carries the input out at its tick, or keeps it until then. After a late one, the world is left in
 * the past for any more that follow: call timeline_settle before anything else uses it. */
bool timeline_submit(Timeline *timeline, Input input, Call *call);
void timeline_settle(Timeline *timeline);

bool timeline_snapshot(Timeline *timeline, int64_t *number, Error *err);
bool timeline_restore(Timeline *timeline, int64_t number, Error *err);
bool timeline_release(Timeline *timeline, int64_t number, Error *err);
