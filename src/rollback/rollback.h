/* Applies each input at the tick that it is stamped with. An early one waits. For a late one, the
 * world is rewound and then resimulated. Also keeps the snapshots that clients ask for. */
#pragma once
#include "rollback/rollback_buffer.h"
#include "step/snapshot.h"

typedef struct {
    int64_t number;
    Snapshot *snapshot;
    PendingInputs pending;
} KeptSnapshot;

typedef struct {
    World *world;
    const char *world_name;
    RollbackBuffer *buffer;
    const char *reset_reason; /* why the buffer goes back no further, as in "was reloaded" */
    int64_t reset_tick;
    PendingInputs pending;        /* for later ticks; each spawn has a name */
    EventCorrections corrections; /* since the last tick; a paused world's next step reports them */
    LIST(KeptSnapshot) snapshots;
    int64_t last_snapshot;
    int64_t resimulated; /* ticks of single actors, so far */
} Rollback;

typedef enum {
    SUBMIT_APPLIED,
    SUBMIT_PENDING,
    SUBMIT_INVALID,     /* the input is at fault */
    SUBMIT_WRONG_STATE, /* it is too late, or too much is pending */
} SubmitStatus;

typedef struct {
    SubmitStatus status;
    const char *actor; /* that a spawn has made or will make; valid until the next change */
    uint32_t public_id;
    SkippedEntries skipped; /* of a bulk input; in the world's scratch memory */
} SubmitResult;

/* The world and its name must outlive it. */
Rollback *rollback_new(World *world, const char *world_name);
void rollback_free(Rollback *rollback);

/* Empties the buffer, so that no rollback can cross this tick. `reason` must be static. */
void rollback_reset(Rollback *rollback, const char *reason);

/* After a tick's events have been sent: buffers the tick, and applies the inputs pending for it. */
void rollback_ticked(Rollback *rollback);

/* After a reload, which neither a rollback nor a snapshot can cross. */
void rollback_reloaded(Rollback *rollback);

/* Checks that the input's tick can be reached. On failure, sets the result's status too. */
bool rollback_check_tick(const Rollback *rollback, const Input *input, SubmitResult *result,
                         Error *err);

/* Checks that a client's new input is not further ahead than the limit. Stored ones may be. */
bool rollback_check_lead(const Rollback *rollback, const Input *input, Error *err);

/* Takes an input that has passed rollback_check_tick. A late one, even if it fails, leaves the
 * world rewound so that several cost one resimulation. Only more late inputs may come before
 * rollback_catch_up. */
bool rollback_submit(Rollback *rollback, const Input *input, SubmitResult *result, Error *err);

/* Rewinds the whole world as far as a late input could, and fills `later` with the inputs of every
 * later tick, buffered or pending. The world then counts as rewound. */
void rollback_rewind_to_earliest(Rollback *rollback, PendingInputs *later);

/* Brings a rewound world to the present. Returns the index of the first correction that it added.
 */
int rollback_catch_up(Rollback *rollback);

bool rollback_snapshot(Rollback *rollback, int64_t *number, Error *err);
bool rollback_restore(Rollback *rollback, int64_t number, Error *err);
bool rollback_release(Rollback *rollback, int64_t number, Error *err);
