#include "rpc/timeline.h"

#include <inttypes.h>
#include <string.h>

#include "rpc/early_input.h"
#include "rpc/past.h"
#include "world/actor.h"

static void begin_anew(Timeline *timeline, const char *why)
{
    past_free(timeline->past);
    timeline->past = past_new(timeline->host);
    timeline->began = why;
    timeline->began_at = timeline->host->world->tick;
}

static void bound_the_past(Timeline *timeline)
{
    if (past_is_full(timeline->past) && !past_is_visited(timeline->past))
        begin_anew(timeline, "had too many inputs and events to keep");
}

Timeline *timeline_new(Host *host)
{
    Timeline *timeline = memory_new(sizeof *timeline);
    timeline->host = host;
    begin_anew(timeline, "began");
    return timeline;
}

static void drop_snapshot(Timeline *timeline, KeptSnapshot *kept)
{
    snapshot_free(kept->snapshot);
    buffer_free(&kept->waiting);
    *kept = timeline->snapshots.items[--timeline->snapshots.count];
}

static void drop_snapshots(Timeline *timeline)
{
    while (timeline->snapshots.count)
        drop_snapshot(timeline, timeline->snapshots.items);
}

void timeline_free(Timeline *timeline)
{
    drop_snapshots(timeline);
    past_free(timeline->past);
    buffer_free(&timeline->waiting);
    corrections_free(&timeline->corrections);
    free(timeline->snapshots.items);
    free(timeline);
}

void timeline_ticked(Timeline *timeline)
{
    corrections_clear(&timeline->corrections);
    past_add_tick(timeline->past, &timeline->waiting);
    bound_the_past(timeline);
}

void timeline_reloaded(Timeline *timeline)
{
    drop_snapshots(timeline);
    begin_anew(timeline, "was reloaded");
}

static bool check_not_too_late(const Timeline *timeline, int64_t tick, Call *call)
{
    int64_t earliest = past_earliest(timeline->past), present = past_present(timeline->past);
    if (tick >= earliest)
        return true;
    call->code = RPC_WRONG_STATE;
    if (earliest == timeline->began_at && timeline->host->world->definition->rollback > 0)
        return FAIL(&call->err,
                    "tick %" PRId64 " is too late: the world %s at tick %" PRId64
                    ", and a rollback cannot cross that",
                    tick, timeline->began, earliest);
    return FAIL(&call->err,
                "tick %" PRId64 " is too late: the world is at tick %" PRId64
                ", and its window (rollback = %g) goes back to tick %" PRId64,
                tick, present, timeline->host->world->definition->rollback, earliest);
}

static bool check_stamp(const Timeline *timeline, const Input *input, int64_t tick, Call *call)
{
    if (tick < 0)
        return FAIL(&call->err, "argument 'tick' cannot be negative");
    if (tick != past_present(timeline->past) && input_is_spawn(input) &&
        !cJSON_IsString(json_member(input->args, "name")))
        return FAIL(&call->err, "a spawn for another tick than the present needs a 'name'");
    return check_not_too_late(timeline, tick, call);
}

static bool carry_out(Timeline *timeline, Input input, Call *call)
{
    World *world = timeline->host->world;
    uint32_t next_id = world->last_id + 1;
    if (!input_run(&input, call))
        return false;
    /* An invented name counts the spawns before it, and a late input may add one. */
    if (input_is_spawn(&input))
        input_set_text(&input, "name", world_actor_with_id(world, next_id)->name, call->scratch);
    past_add_input(timeline->past, &input);
    return true;
}

bool timeline_submit(Timeline *timeline, Input input, Call *call)
{
    int64_t present = past_present(timeline->past), tick = input_tick(&input, present);
    if (!check_stamp(timeline, &input, tick, call))
        return false;
    if (tick >= present)
        timeline_settle(timeline);
    else
        past_visit(timeline->past, tick);
    bool taken = tick > present ? early_input_keep(&timeline->waiting, &input, tick, call)
                                : carry_out(timeline, input, call);
    bound_the_past(timeline);
    return taken;
}

void timeline_settle(Timeline *timeline)
{
    if (!past_is_visited(timeline->past))
        return;
    Corrections *corrections = &timeline->corrections;
    /* So much has piled up that nobody can be asking for them. */
    if (corrections->events.bytes.size > LARGEST_REPLY)
        corrections_clear(corrections);
    int first = corrections->ticks.count;
    past_return(timeline->past, corrections);
    stream_correct(timeline->host->stream, corrections, first);
    bound_the_past(timeline);
}

int64_t timeline_snapshot(Timeline *timeline)
{
    KeptSnapshot kept = {++timeline->last_snapshot, snapshot_new(), {0}};
    snapshot_take(kept.snapshot, timeline->host->world, true);
    buffer_add(&kept.waiting, timeline->waiting.data, timeline->waiting.size);
    LIST_PUSH(timeline->snapshots, kept);
    return kept.number;
}

static KeptSnapshot *find_snapshot(const Timeline *timeline, int64_t number, Error *err)
{
    for (int i = 0; i < timeline->snapshots.count; i++) {
        if (timeline->snapshots.items[i].number == number)
            return &timeline->snapshots.items[i];
    }
    if (number >= 1 && number <= timeline->last_snapshot)
        error_format(err, "snapshot %" PRId64 " has been released, by world.release or a reload",
                     number);
    else
        error_format(err, "world '%s' has no snapshot %" PRId64, timeline->host->name, number);
    return NULL;
}

bool timeline_restore(Timeline *timeline, int64_t number, Error *err)
{
    const KeptSnapshot *kept = find_snapshot(timeline, number, err);
    if (!kept)
        return false;
    snapshot_restore(kept->snapshot, timeline->host->world);
    timeline->waiting.size = 0;
    buffer_add(&timeline->waiting, kept->waiting.data, kept->waiting.size);
    corrections_clear(&timeline->corrections);
    begin_anew(timeline, "was restored");
    host_announce(timeline->host, "world.restored", NULL);
    stream_restart(timeline->host->stream);
    return true;
}

bool timeline_release(Timeline *timeline, int64_t number, Error *err)
{
    KeptSnapshot *kept = find_snapshot(timeline, number, err);
    if (kept)
        drop_snapshot(timeline, kept);
    return kept != NULL;
}
