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
        order[i] = (ScheduledInput){input_tick(&what_if->inputs[i], what_if->first_tick), i};
        assert(order[i].tick >= what_if->first_tick && order[i].tick <= what_if->last_tick);
    }
    qsort(order, (size_t)what_if->input_count, sizeof *order, compare_scheduled);
    return order;
}

void what_if_free_progress(WhatIfProgress *progress)
{
    snapshot_free(progress->ahead);
    public_ids_free(&progress->public_ids);
    pending_inputs_free(&progress->pending);
    *progress = (WhatIfProgress){0};
}

static void keep_progress(WhatIfProgress *progress, World *world)
{
    if (!progress->ahead)
        progress->ahead = snapshot_new();
    snapshot_take(progress->ahead, world, true);
    progress->public_ids = public_ids_copy(&world->public_ids);
}

typedef enum { RUN_FAILED, RUN_ENDED, RUN_INTERRUPTED } RunEnd;

static RunEnd run(WhatIf *what_if, World *world, Error *err)
{
    const ScheduledInput *order = schedule(what_if, world);
    for (int *done = &what_if->progress.inputs_done;;) {
        for (; *done < what_if->input_count && order[*done].tick == world->tick; ++*done) {
            Input input = what_if->inputs[order[*done].index];
            if (!input_admit(&input, world, what_if->progress.pending.lua_bytes, err) ||
                !input_apply(&input, world, err)) {
                error_prepend(err, "inputs[%d]: ", order[*done].index);
                return RUN_FAILED;
            }
        }
        if (world->tick == what_if->last_tick)
            return what_if->on_end(what_if->context) ? RUN_ENDED : RUN_FAILED;
        world_tick(world);
        if (!what_if->on_tick(what_if->context))
            return RUN_FAILED;
        InputList due = {0};
        pending_inputs_take(&what_if->progress.pending, world->tick, &due);
        input_list_apply(&due, world);
        input_list_free(&due);
        if (what_if->should_yield && what_if->should_yield(what_if->context))
            return RUN_INTERRUPTED;
    }
}

bool what_if_run(WhatIf *what_if, World *world, const PendingInputs *pending, Error *err)
{
    WhatIfProgress *progress = &what_if->progress;
    Snapshot *before = snapshot_new();
    snapshot_take(before, world, true);
    /* No client learns the ids that are issued meanwhile, so they can be issued again. */
    PublicIds ids = public_ids_copy(&world->public_ids);
    if (progress->ahead) {
        public_ids_free(&world->public_ids);
        world->public_ids = progress->public_ids;
        progress->public_ids = (PublicIds){0};
        snapshot_restore(progress->ahead, world);
    } else {
        pending_inputs_copy(&progress->pending, pending, what_if->last_tick);
        /* Or a restore could take one of its actors for one that has really been spawned since. */
        world->public_ids.last += UINT32_MAX / 2;
    }
    assert(what_if->last_tick >= world->tick);
    ArenaMark mark = arena_mark(world_scratch(world));
    bool logs_part_commands = world->logs_part_commands;
    world->logs_part_commands = false;
    RunEnd end = run(what_if, world, err);
    world->logs_part_commands = logs_part_commands;
    arena_rewind(world_scratch(world), mark);
    if (end == RUN_INTERRUPTED)
        keep_progress(progress, world);
    else
        what_if_free_progress(progress);
    snapshot_restore(before, world);
    snapshot_free(before);
    public_ids_free(&world->public_ids);
    world->public_ids = ids;
    return end != RUN_FAILED;
}
