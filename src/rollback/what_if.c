#include "rollback/what_if.h"

#include <assert.h>

#include "step/snapshot.h"
#include "step/tick.h"

typedef struct {
    int64_t tick;
    int index;
} ScheduledInput;

static int compare_scheduled(const void *left, const void *right)
{
    const ScheduledInput *a = left, *b = right;
    return a->tick != b->tick ? (a->tick < b->tick ? -1 : 1) : a->index - b->index;
}

/* In the order in which they take effect. */
static const ScheduledInput *schedule(const WhatIf *what_if, const World *world)
{
    ScheduledInput *order = ARENA_TAKE(world_scratch(world), ScheduledInput, what_if->input_count);
    for (int i = 0; i < what_if->input_count; i++) {
        order[i] = (ScheduledInput){input_tick(&what_if->inputs[i], world->tick), i};
        assert(order[i].tick >= world->tick && order[i].tick <= what_if->last_tick);
    }
    qsort(order, (size_t)what_if->input_count, sizeof *order, compare_scheduled);
    return order;
}

static bool run(const WhatIf *what_if, World *world, PendingInputs *pending, Error *err)
{
    const ScheduledInput *next = schedule(what_if, world), *end = next + what_if->input_count;
    for (;;) {
        for (; next < end && next->tick == world->tick; next++) {
            if (!input_apply(&what_if->inputs[next->index], world, err))
                return FAIL_IN(err, "inputs[%d]: ", next->index);
        }
        if (world->tick == what_if->last_tick)
            return what_if->on_end(what_if->context);
        world_tick(world);
        if (!what_if->on_tick(what_if->context))
            return false;
        InputList due = {0};
        pending_inputs_take(pending, world->tick, &due);
        input_list_apply(&due, world);
        input_list_free(&due);
    }
}

bool what_if_run(const WhatIf *what_if, World *world, const PendingInputs *pending, Error *err)
{
    assert(what_if->last_tick >= world->tick);
    Snapshot *before = snapshot_new();
    snapshot_take(before, world, true);
    /* No client learns the ids that are issued meanwhile, so they can be issued again. */
    PublicIds ids = public_ids_copy(&world->public_ids);
    ArenaMark mark = arena_mark(world_scratch(world));
    PendingInputs within = {0};
    pending_inputs_copy(&within, pending, what_if->last_tick);
    bool finished = run(what_if, world, &within, err);
    pending_inputs_free(&within);
    arena_rewind(world_scratch(world), mark);
    snapshot_restore(before, world);
    snapshot_free(before);
    public_ids_free(&world->public_ids);
    world->public_ids = ids;
    return finished;
}
