#include "rollback/rollback.h"

#include <inttypes.h>

#include "rollback/pending_inputs.h"
#include "rollback/rollback_buffer.h"
#include "session/recorder.h"
#include "world/actor.h"

static void begin_anew(Rollback *rollback, const char *why)
{
    rollback_buffer_free(rollback->past);
    rollback->past = rollback_buffer_new(rollback->session);
    rollback->began = why;
    rollback->began_at = rollback->session->world->tick;
}

void rollback_begin_change(Rollback *rollback)
{
    script_forget_stops(rollback->session->script, rollback->stops);
    script_recount_calls(rollback->session->script);
}

/* Ticks from before a stop could not be run again as they were, with that callback off. */
static void end_change(Rollback *rollback)
{
    int known = rollback->stops;
    recorder_add_stops(rollback->session->recorder, rollback->session->script, known);
    script_stops(rollback->session->script, &rollback->stops);
    rollback->has_new_stop |= rollback->stops > known;
    if (rollback_buffer_is_visited(rollback->past))
        return;
    if (rollback->has_new_stop)
        begin_anew(rollback, "had a callback stopped");
    else if (rollback_buffer_is_full(rollback->past))
        begin_anew(rollback, "had too many inputs and events to keep");
    rollback->has_new_stop = false;
}

static void begin_version(Rollback *rollback, const char *why)
{
    Session *session = rollback->session;
    begin_anew(rollback, why);
    recorder_add_stops(session->recorder, session->script, 0);
    script_stops(session->script, &rollback->stops);
    recorder_add_state(session->recorder, RECORD_LOAD);
    recorder_flush(session->recorder);
}

Rollback *rollback_new(Session *session)
{
    Rollback *rollback = memory_new(sizeof *rollback);
    rollback->session = session;
    begin_version(rollback, "began");
    return rollback;
}

static void drop_snapshot(Rollback *rollback, KeptSnapshot *kept)
{
    snapshot_free(kept->snapshot);
    buffer_free(&kept->waiting);
    *kept = rollback->snapshots.items[--rollback->snapshots.count];
}

static void drop_snapshots(Rollback *rollback)
{
    while (rollback->snapshots.count)
        drop_snapshot(rollback, rollback->snapshots.items);
}

void rollback_free(Rollback *rollback)
{
    drop_snapshots(rollback);
    rollback_buffer_free(rollback->past);
    buffer_free(&rollback->waiting);
    corrections_free(&rollback->corrections);
    free(rollback->snapshots.items);
    free(rollback);
}

void rollback_ticked(Rollback *rollback)
{
    corrections_clear(&rollback->corrections);
    rollback_buffer_add_tick(rollback->past, &rollback->waiting);
    end_change(rollback);
    recorder_add_state(rollback->session->recorder, RECORD_TICK);
    recorder_flush(rollback->session->recorder);
}

void rollback_reloaded(Rollback *rollback)
{
    drop_snapshots(rollback);
    begin_version(rollback, "was reloaded");
}

static bool check_not_too_late(const Rollback *rollback, int64_t tick, Call *call)
{
    int64_t earliest = rollback_buffer_earliest(rollback->past),
            present = rollback_buffer_present(rollback->past);
    if (tick >= earliest)
        return true;
    call->code = RPC_WRONG_STATE;
    if (earliest == rollback->began_at && rollback->session->world->definition->rollback > 0)
        return FAIL(&call->err,
                    "tick %" PRId64 " is too late: the world %s at tick %" PRId64
                    ", and a rollback cannot cross that",
                    tick, rollback->began, earliest);
    return FAIL(&call->err,
                "tick %" PRId64 " is too late: the world is at tick %" PRId64
                ", and its window (rollback = %g) goes back to tick %" PRId64,
                tick, present, rollback->session->world->definition->rollback, earliest);
}

static bool check_stamp(const Rollback *rollback, const Input *input, int64_t tick, Call *call)
{
    if (tick < 0)
        return FAIL(&call->err, "argument 'tick' cannot be negative");
    if (tick != rollback_buffer_present(rollback->past) && input_is_spawn(input) &&
        !cJSON_IsString(json_member(input->args, "name")))
        return FAIL(&call->err, "a spawn for another tick than the present needs a 'name'");
    return check_not_too_late(rollback, tick, call);
}

static bool carry_out(Rollback *rollback, Input input, Call *call)
{
    World *world = rollback->session->world;
    uint32_t next_id = world->last_id + 1;
    if (!input_run(&input, call))
        return false;
    /* An invented name counts the spawns before it, and a late input may add one. */
    if (input_is_spawn(&input))
        input_set_text(&input, "name", world_actor_with_id(world, next_id)->name, call->scratch);
    rollback_buffer_add_input(rollback->past, &input);
    return true;
}

static void return_to_present(Rollback *rollback)
{
    if (!rollback_buffer_is_visited(rollback->past))
        return;
    EventCorrections *corrections = &rollback->corrections;
    /* So much has piled up that nobody can be asking for them. */
    if (corrections->events.bytes.size > MAX_REPLY)
        corrections_clear(corrections);
    int first = corrections->ticks.count;
    rollback_begin_change(rollback);
    rollback_buffer_return(rollback->past, corrections);
    if (rollback->session->observer.corrected)
        rollback->session->observer.corrected(rollback->session->observer.context, corrections,
                                              first);
    end_change(rollback);
    recorder_add_number(rollback->session->recorder, RECORD_SETTLE,
                        rollback_buffer_present(rollback->past));
}

bool rollback_submit(Rollback *rollback, Input input, Call *call)
{
    int64_t present = rollback_buffer_present(rollback->past), tick = input_tick(&input, present);
    if (!check_stamp(rollback, &input, tick, call))
        return false;
    if (tick >= present)
        return_to_present(rollback);
    rollback_begin_change(rollback);
    if (tick < present)
        rollback_buffer_visit(rollback->past, tick);
    bool taken = tick > present ? early_input_keep(&rollback->waiting, &input, tick, call)
                                : carry_out(rollback, input, call);
    end_change(rollback);
    if (taken || tick < present)
        recorder_add_input(rollback->session->recorder, taken ? RECORD_INPUT : RECORD_REFUSED_INPUT,
                           &input);
    return taken;
}

void rollback_catch_up(Rollback *rollback)
{
    return_to_present(rollback);
    recorder_flush(rollback->session->recorder);
}

bool rollback_snapshot(Rollback *rollback, int64_t *number, Error *err)
{
    if (!limit_allows(&rollback->session->world->definition->limits, LIMIT_SNAPSHOTS,
                      rollback->snapshots.count + 1, err))
        return FAIL_IN(err, "call world.release first: ");
    KeptSnapshot kept = {++rollback->last_snapshot, snapshot_new(), {0}};
    snapshot_take(kept.snapshot, rollback->session->world, true);
    buffer_add(&kept.waiting, rollback->waiting.data, rollback->waiting.size);
    LIST_PUSH(rollback->snapshots, kept);
    recorder_add_number(rollback->session->recorder, RECORD_SNAPSHOT, kept.number);
    *number = kept.number;
    return true;
}

static KeptSnapshot *find_snapshot(const Rollback *rollback, int64_t number, Error *err)
{
    for (int i = 0; i < rollback->snapshots.count; i++) {
        if (rollback->snapshots.items[i].number == number)
            return &rollback->snapshots.items[i];
    }
    if (number >= 1 && number <= rollback->last_snapshot)
        error_format(err, "snapshot %" PRId64 " has been released, by world.release or a reload",
                     number);
    else
        error_format(err, "world '%s' has no snapshot %" PRId64, rollback->session->name, number);
    return NULL;
}

bool rollback_restore(Rollback *rollback, int64_t number, Error *err)
{
    const KeptSnapshot *kept = find_snapshot(rollback, number, err);
    if (!kept)
        return false;
    snapshot_restore(kept->snapshot, rollback->session->world);
    rollback->waiting.size = 0;
    buffer_add(&rollback->waiting, kept->waiting.data, kept->waiting.size);
    corrections_clear(&rollback->corrections);
    begin_anew(rollback, "was restored");
    recorder_add_number(rollback->session->recorder, RECORD_RESTORE, number);
    session_announce(rollback->session, "world.restored", NULL);
    if (rollback->session->observer.restarted)
        rollback->session->observer.restarted(rollback->session->observer.context);
    return true;
}

bool rollback_release(Rollback *rollback, int64_t number, Error *err)
{
    KeptSnapshot *kept = find_snapshot(rollback, number, err);
    if (!kept)
        return false;
    drop_snapshot(rollback, kept);
    recorder_add_number(rollback->session->recorder, RECORD_RELEASE, number);
    return true;
}
