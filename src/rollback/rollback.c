#include "rollback/rollback.h"

#include <assert.h>
#include <inttypes.h>

enum { MAX_PENDING_MIB = 64, MAX_CORRECTION_BYTES = 32 << 20 };

static bool is_in_present(const Rollback *rollback)
{
    return !rollback->buffer || !rollback_buffer_is_rewound(rollback->buffer);
}

void rollback_reset(Rollback *rollback, const char *reason)
{
    assert(is_in_present(rollback));
    rollback_buffer_free(rollback->buffer);
    rollback->buffer = rollback_buffer_new(rollback->world);
    rollback->reset_reason = reason;
    rollback->reset_tick = rollback->world->tick;
}

Rollback *rollback_new(World *world, const char *world_name)
{
    Rollback *rollback = memory_new(sizeof *rollback);
    *rollback = (Rollback){.world = world, .world_name = world_name};
    rollback_reset(rollback, "began");
    return rollback;
}

static void drop_snapshot(Rollback *rollback, KeptSnapshot *kept)
{
    snapshot_free(kept->snapshot);
    pending_inputs_free(&kept->pending);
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
    rollback_buffer_free(rollback->buffer);
    pending_inputs_free(&rollback->pending);
    corrections_free(&rollback->corrections);
    free(rollback->snapshots.items);
    free(rollback);
}

void rollback_ticked(Rollback *rollback)
{
    corrections_clear(&rollback->corrections);
    rollback_buffer_add_tick(rollback->buffer, &rollback->pending);
}

void rollback_reloaded(Rollback *rollback)
{
    drop_snapshots(rollback);
    rollback_reset(rollback, "was reloaded");
}

bool rollback_check_tick(const Rollback *rollback, const Input *input, SubmitResult *result,
                         Error *err)
{
    int64_t earliest = rollback_buffer_earliest(rollback->buffer),
            present = rollback_buffer_present(rollback->buffer), tick = input_tick(input, present);
    double window = rollback->world->definition->rollback;
    *result = (SubmitResult){.status = SUBMIT_INVALID};
    if (tick < 0)
        return FAIL(err, "argument 'tick' cannot be negative");
    if (tick != present && input->kind == INPUT_ACTOR_SPAWN && !input->actor_spawn.name)
        return FAIL(err, "a spawn for another tick than the present needs a 'name'");
    if (tick >= earliest)
        return true;
    result->status = SUBMIT_WRONG_STATE;
    if (earliest == rollback->reset_tick && window > 0)
        return FAIL(err,
                    "tick %" PRId64 " is too late: the world %s at tick %" PRId64
                    ", and a rollback cannot cross that",
                    tick, rollback->reset_reason, earliest);
    return FAIL(err,
                "tick %" PRId64 " is too late: the world is at tick %" PRId64
                ", and its window (rollback = %g) goes back to tick %" PRId64,
                tick, present, window, earliest);
}

bool rollback_check_lead(const Rollback *rollback, const Input *input, Error *err)
{
    const WorldDefinition *definition = rollback->world->definition;
    int64_t present = rollback_buffer_present(rollback->buffer), tick = input_tick(input, present);
    if (1000 * (double)(tick - present) <=
        (double)definition->limits.of[LIMIT_INPUT_AHEAD] * definition->tick_rate)
        return true;
    limit_fail(&definition->limits, LIMIT_INPUT_AHEAD, err);
    return FAIL_IN(err, "tick %" PRId64 " is too far ahead: the world is at tick %" PRId64 ", and ",
                   tick, present);
}

static bool apply_now(Rollback *rollback, Input input, SubmitResult *result, Error *err)
{
    World *world = rollback->world;
    uint32_t next_id = world->last_id + 1;
    if (!input_apply_new(&input, world, &result->skipped, err))
        return false;
    if (input.kind == INPUT_ACTOR_SPAWN) {
        const Actor *actor = world_actor_with_id(world, next_id);
        /* A generated name counts the spawns before it, and a late input may add one. */
        input.actor_spawn.name = result->actor = actor->name;
        result->public_id = actor->public_id;
    }
    rollback_buffer_add_input(rollback->buffer, &input);
    result->status = SUBMIT_APPLIED;
    return true;
}

static bool add_pending(Rollback *rollback, const Input *input, SubmitResult *result, Error *err)
{
    if (!pending_inputs_check(&rollback->pending, input, rollback->world, err))
        return false;
    result->status = SUBMIT_WRONG_STATE;
    if (rollback->pending.bytes > MAX_PENDING_MIB << 20)
        return FAIL(err, "the world already has %d MiB of inputs waiting for their ticks",
                    MAX_PENDING_MIB);
    pending_inputs_add(&rollback->pending, input->tick, input);
    if (input->kind == INPUT_ACTOR_SPAWN) {
        const ChangeInput *spawn = &input->actor_spawn;
        result->actor = spawn->name;
        result->public_id = public_ids_reserve(
            &rollback->world->public_ids, spawn_key(input->tick, spawn->character, spawn->name));
    }
    result->status = SUBMIT_PENDING;
    return true;
}

bool rollback_submit(Rollback *rollback, const Input *input, SubmitResult *result, Error *err)
{
    int64_t present = rollback_buffer_present(rollback->buffer), tick = input_tick(input, present);
    assert(tick < present || is_in_present(rollback));
    *result = (SubmitResult){.status = SUBMIT_INVALID};
    if (tick > present)
        return add_pending(rollback, input, result, err);
    rollback_buffer_begin_input(rollback->buffer, input, tick);
    bool applied = apply_now(rollback, *input, result, err);
    rollback_buffer_end_input(rollback->buffer);
    return applied;
}

void rollback_rewind_to_earliest(Rollback *rollback, PendingInputs *later)
{
    RollbackBuffer *buffer = rollback->buffer;
    int64_t earliest = rollback_buffer_earliest(buffer);
    assert(is_in_present(rollback));
    rollback_buffer_rewind(buffer, earliest);
    pending_inputs_copy(later, &rollback->pending, INT64_MAX);
    for (int64_t tick = earliest + 1; tick <= rollback_buffer_present(buffer); tick++) {
        const InputList *inputs = rollback_buffer_inputs(buffer, tick);
        for (int i = 0; i < inputs->kept.count; i++)
            pending_inputs_add(later, tick, inputs->kept.items[i].input);
    }
}

int rollback_catch_up(Rollback *rollback)
{
    EventCorrections *corrections = &rollback->corrections;
    /* So many have piled up that nobody can be asking for them. */
    if (corrections->events.bytes.size > MAX_CORRECTION_BYTES)
        corrections_clear(corrections);
    int first = corrections->ticks.count;
    rollback->resimulated += rollback_buffer_resimulate(rollback->buffer, corrections);
    return first;
}

bool rollback_snapshot(Rollback *rollback, int64_t *number, Error *err)
{
    assert(is_in_present(rollback));
    if (!limit_allows(&rollback->world->definition->limits, LIMIT_SNAPSHOTS,
                      rollback->snapshots.count + 1, err))
        return FAIL_IN(err, "call world.release first: ");
    KeptSnapshot kept = {++rollback->last_snapshot, .snapshot = snapshot_new()};
    snapshot_take(kept.snapshot, rollback->world, true);
    pending_inputs_copy(&kept.pending, &rollback->pending, INT64_MAX);
    LIST_PUSH(rollback->snapshots, kept);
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
        error_format(err, "world '%s' has no snapshot %" PRId64, rollback->world_name, number);
    return NULL;
}

bool rollback_restore(Rollback *rollback, int64_t number, Error *err)
{
    const KeptSnapshot *kept = find_snapshot(rollback, number, err);
    if (!kept)
        return false;
    snapshot_restore(kept->snapshot, rollback->world);
    pending_inputs_copy(&rollback->pending, &kept->pending, INT64_MAX);
    corrections_clear(&rollback->corrections);
    rollback_reset(rollback, "was restored");
    return true;
}

bool rollback_release(Rollback *rollback, int64_t number, Error *err)
{
    KeptSnapshot *kept = find_snapshot(rollback, number, err);
    if (kept)
        drop_snapshot(rollback, kept);
    return kept != NULL;
}
