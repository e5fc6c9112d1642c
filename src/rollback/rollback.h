/* The course of a served world: when each input takes effect, and the snapshots that clients keep.
 * Every change comes through here, and is recorded here. */
#pragma once
#include "rollback/event_corrections.h"
#include "rollback/input.h"
#include "step/snapshot.h"

typedef struct RollbackBuffer RollbackBuffer;

typedef struct {
    int64_t number;
    Snapshot *snapshot;
    Buffer waiting;
} KeptSnapshot;

struct Rollback {
    Session *session;
    RollbackBuffer *past;
    const char *began; /* why the past goes back no further, as in "was reloaded" */
    int64_t began_at;
    Buffer waiting;               /* a list of inputs for later ticks */
    EventCorrections corrections; /* in a paused world, for the reply to the next world.step */
    LIST(KeptSnapshot) snapshots;
    int64_t last_snapshot;
    int stops; /* how many of the script's have happened in a change */
    bool has_new_stop;
};

Rollback *rollback_new(Session *session);
void rollback_free(Rollback *rollback);

/* Before a tick or a reload. A callback that was stopped since the last change was only answering a
 * question, which must have no effect, so it is switched on again. */
void rollback_begin_change(Rollback *rollback);

/* After a tick has been published. */
void rollback_ticked(Rollback *rollback);

/* After a reload, which neither a rollback nor a snapshot can cross. */
void rollback_reloaded(Rollback *rollback);

/* Carries the input out at its tick, or keeps it until then. After a late one, the world is left in
 * the past for any more that follow: call rollback_catch_up before anything else uses it. */
bool rollback_submit(Rollback *rollback, Input input, Call *call);
void rollback_catch_up(Rollback *rollback);

bool rollback_snapshot(Rollback *rollback, int64_t *number, Error *err);
bool rollback_restore(Rollback *rollback, int64_t number, Error *err);
bool rollback_release(Rollback *rollback, int64_t number, Error *err);
