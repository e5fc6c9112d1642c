/* Runs a world ahead with hypothetical inputs, and then restores it. */
#pragma once
#include "rollback/pending_inputs.h"

typedef struct {
    const Input *inputs; /* in any order, each for a tick from the present to `last_tick` */
    int input_count;
    int64_t last_tick;
    /* These read the world: after each tick, before its inputs, and at the very end. Either can
     * stop the run by setting its error and returning false. */
    bool (*on_tick)(void *context);
    bool (*on_end)(void *context);
    void *context;
} WhatIf;

/* The `pending` inputs take part. Fails if one of the hypothetical inputs does. */
bool what_if_run(const WhatIf *what_if, World *world, const PendingInputs *pending, Error *err);
