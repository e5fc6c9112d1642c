/* Runs a world ahead with hypothetical inputs, and then restores it. */
#pragma once
#include "rollback/pending_inputs.h"

/* How far a run has got that was interrupted. All zeroes is one that has not begun. */
typedef struct {
    struct Snapshot *ahead;
    PublicIds public_ids;
    PendingInputs pending;
    int inputs_done;
} WhatIfProgress;

typedef struct {
    const Input *inputs; /* in any order, each for a tick from the present to `last_tick` */
    int input_count;
    int64_t first_tick, last_tick; /* the first is the present, when the run begins */
    /* These read the world: after each tick, before its inputs, and at the very end. Either can
     * stop the run by setting its error and returning false. */
    bool (*on_tick)(void *context);
    bool (*on_end)(void *context);
    /* May be NULL. Asked after each tick; true interrupts the run. */
    bool (*should_yield)(void *context);
    void *context;
    WhatIfProgress progress;
} WhatIf;

/* The `pending` inputs take part. Fails if one of the hypothetical inputs does.
 *
 * If it leaves `progress.ahead` set, it was interrupted. The world may then change in any way but a
 * reload, and another call goes on from where this one stopped. */
bool what_if_run(WhatIf *what_if, World *world, const PendingInputs *pending, Error *err);

void what_if_free_progress(WhatIfProgress *progress);
