#include "rpc/timeline.h"

#include <inttypes.h>

#include "rpc/early_input.h"
#include "rpc/past.h"
#include "rpc/recorder.h"
#include "world/actor.h"

static void begin_anew(Timeline *timeline, const char *why)
{
    past_free(timeline->past);
    timeline->past = past_new(timeline->host);
    timeline->began = why;
    timeline->began_at = timeline->host->world->tick;
}

void timeline_begin_change(Timeline *timeline)
{
    script_forget_stops(timeline->host->script, timeline->stops);
    script_recount_calls(timeline->host->script);
}

/* Ticks from before a stop could not be run again as they were, with that callback off. */
static void end_change(Timeline *timeline)
{
    int known = timeline->stops;
    recorder_add_stops(timeline->host->recorder, timeline->host->script, known);
    script_stops(timeline->host->script, &timeline->stops);
    timeline->has_new_stop |= timeline->stops > known;
    if (past_is_visited(timeline->past))
        return;
    if (timeline->has_new_stop)
        begin_anew(timeline, "had a callback stopped");
    else if (past_is_full(timeline->past))
        begin_anew(timeline, "had too many inputs and events to keep");
    timeline->has_new_stop = false;
}

static void begin_version(Timeline *timeline, const char *why)
{
    Host *host = timeline->host;
    begin_anew(timeline, why);
    recorder_add_stops(host->recorder, host->script, 0);
    script_stops(host->script, &timeline->stops);
    recorder_add_state(host->recorder, RECORD_LOAD);
    recorder_flush(host->recorder);
}

Timeline *timeline_new(Host *host)
{
    Timeline *timeline = memory_new(sizeof *timeline);
    timeline->host = host;
    begin_version(timeline, "began");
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
    end_change(timeline);
    recorder_add_state(timeline->host->recorder, RECORD_TICK);
    recorder_flush(timeline->host->recorder);
}

void timeline_reloaded(Timeline *timeline)
{
    drop_snapshots(timeline);
    begin_version(timeline, "was reloaded");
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

static void return_to_present(Timeline *timeline)
{
    if (!past_is_visited(timeline->past))
        return;
    Corrections *corrections = &timeline->corrections;
    /* So much has piled up that nobody can be asking for them. */
    if (corrections->events.bytes.size > MAX_REPLY)
        corrections_clear(corrections);
    int first = corrections->ticks.count;
    timeline_begin_change(timeline);
    past_return(timeline->past, corrections);
    stream_correct(timeline->host->stream, corrections, first);
    end_change(timeline);
    recorder_add_number(timeline->host->recorder, RECORD_SETTLE, past_present(timeline->past));
}

bool timeline_submit(Timeline *timeline, Input input, Call *call)
{
    int64_t present = past_present(timeline->past), tick = input_tick(&input, present);
    if (!check_stamp(timeline, &input, tick, call))
        return false;
    if (tick >= present)
        return_to_present(timeline);
    timeline_begin_change(timeline);
    if (tick < present)
        past_visit(timeline->past, tick);
    bool taken = tick > present ? early_input_keep(&timeline->waiting, &input, tick, call)
                                : carry_out(timeline, input, call);
    end_change(timeline);
    if (taken || tick < present)
        recorder_add_input(timeline->host->recorder, taken ? RECORD_INPUT : RECORD_REFUSED_INPUT,
                           &input);
    return taken;
}

void timeline_settle(Timeline *timeline)
{
    return_to_present(timeline);
    recorder_flush(timeline->host->recorder);
}

bool timeline_snapshot(Timeline *timeline, int64_t *number, Error *err)
{
    if (!limit_allows(&timeline->host->world->definition->limits, LIMIT_SNAPSHOTS,
                      timeline->snapshots.count + 1, err))
        return FAIL_IN(err, "call world.release first: ");
    KeptSnapshot kept = {++timeline->last_snapshot, snapshot_new(), {0}};
    snapshot_take(kept.snapshot, timeline->host->world, true);
    buffer_add(&kept.waiting, timeline->waiting.data, timeline->waiting.size);
    LIST_PUSH(timeline->snapshots, kept);
    recorder_add_number(timeline->host->recorder, RECORD_SNAPSHOT, kept.number);
    *number = kept.number;
    return true;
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
    recorder_add_number(timeline->host->recorder, RECORD_RESTORE, number);
    host_announce(timeline->host, "world.restored", NULL);
    stream_restart(timeline->host->stream);
    return true;
}

bool timeline_release(Timeline *timeline, int64_t number, Error *err)
{
    KeptSnapshot *kept = find_snapshot(timeline, number, err);
    if (!kept)
        return false;
    drop_snapshot(timeline, kept);
    recorder_add_number(timeline->host->recorder, RECORD_RELEASE, number);
    return true;
}
