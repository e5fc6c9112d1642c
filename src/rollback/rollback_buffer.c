#include "rollback/rollback_buffer.h"

#include <assert.h>

#include "rollback/partial.h"
#include "step/tick.h"

/* Ticks between checkpoints. A checkpoint can cost as much as a tick, so they are close only in a
 * world that has had a late input within QUIET_WINDOWS windows. */
enum { QUIET_STRIDE = 30, BUSY_STRIDE = 4, QUIET_WINDOWS = 10, MAX_CHECKPOINTS = 32 };

enum { MAX_BYTES = 256 << 20, MAX_IDLE_BUFFER = 1 << 20 };

typedef enum {
    REWOUND_NOT,
    REWOUND_IN_PART, /* it is in the present between inputs, but its corrections are still to make
                      */
    REWOUND_WHOLLY,
} Rewound;

struct RollbackBuffer {
    BufferedTicks ticks;
    int window, quiet_stride, busy_stride;
    int64_t start, last_checkpoint, busy_until;
    size_t bytes; /* of inputs and sent events */
    LIST(Snapshot *) spare;
    Rewound rewound;
    Partial *partial;
    int64_t late_tick;       /* of the input that is being applied to a subset */
    Snapshot *present_state; /* while the world is wholly rewound */
    int64_t resimulated;     /* since then, in ticks of single actors */
};

static BufferedTick *entry_at(const RollbackBuffer *buffer, int64_t tick)
{
    return buffered_tick(&buffer->ticks, tick);
}

static size_t entry_size(const BufferedTick *entry)
{
    return entry->inputs.bytes + entry->sent.bytes.size;
}

static void keep_events(EventList *kept, const EventList *events)
{
    if (kept->bytes.capacity > MAX(4 * events->bytes.size, MAX_IDLE_BUFFER)) {
        event_list_free(kept);
        *kept = (EventList){0};
    }
    event_list_copy(kept, events);
}

static void keep_interactions(Interactions *kept, const World *world)
{
    interactions_clear(kept);
    interactions_add(kept, &world->interactions);
}

static void take_checkpoint(RollbackBuffer *buffer)
{
    World *world = buffer->ticks.world;
    BufferedTick *entry = entry_at(buffer, world->tick);
    if (!entry->checkpoint)
        entry->checkpoint =
            buffer->spare.count ? buffer->spare.items[--buffer->spare.count] : snapshot_new();
    snapshot_take(entry->checkpoint, world, false);
    buffer->last_checkpoint = world->tick;
}

static bool is_checkpoint_due(const RollbackBuffer *buffer)
{
    bool busy = buffer->ticks.present < buffer->busy_until;
    return buffer->ticks.world->tick - buffer->last_checkpoint >=
           (busy ? buffer->busy_stride : buffer->quiet_stride);
}

RollbackBuffer *rollback_buffer_new(World *world)
{
    const WorldDefinition *definition = world->definition;
    int window = (int)ceil(MAX(definition->rollback - TIME_TOLERANCE, 0) * definition->tick_rate);
    int busy_stride = MAX(BUSY_STRIDE, window / MAX_CHECKPOINTS);
    int quiet_stride = MAX(QUIET_STRIDE, busy_stride), count = window ? window + quiet_stride : 1;
    RollbackBuffer *buffer = memory_new(sizeof *buffer);
    *buffer = (RollbackBuffer){
        {world, memory_new(sizeof(BufferedTick) * (size_t)count), count, world->tick, UNCHANGED},
        .window = window,
        .quiet_stride = quiet_stride,
        .busy_stride = busy_stride,
        .start = world->tick,
        .partial = partial_new(&buffer->ticks)};
    if (window)
        take_checkpoint(buffer);
    return buffer;
}

void rollback_buffer_free(RollbackBuffer *buffer)
{
    if (!buffer)
        return;
    for (int i = 0; i < buffer->ticks.entry_count; i++) {
        BufferedTick *entry = &buffer->ticks.entries[i];
        snapshot_free(entry->checkpoint);
        input_list_free(&entry->inputs);
        event_list_free(&entry->sent);
        event_list_free(&entry->actual);
        interactions_free(&entry->in_tick);
        interactions_free(&entry->in_inputs);
    }
    for (int i = 0; i < buffer->spare.count; i++)
        snapshot_free(buffer->spare.items[i]);
    snapshot_free(buffer->present_state);
    partial_free(buffer->partial);
    free(buffer->spare.items);
    free(buffer->ticks.entries);
    free(buffer);
}

static void drop_checkpoint(RollbackBuffer *buffer, BufferedTick *entry)
{
    if (entry->checkpoint)
        LIST_PUSH(buffer->spare, entry->checkpoint);
    entry->checkpoint = NULL;
}

/* Once the window begins at a checkpoint, nothing goes back to the one before. */
static void drop_unreachable_checkpoint(RollbackBuffer *buffer)
{
    int64_t earliest = rollback_buffer_earliest(buffer);
    if (!entry_at(buffer, earliest)->checkpoint)
        return;
    for (int64_t tick = MAX(buffer->start, earliest - buffer->quiet_stride + 1); tick < earliest;
         tick++)
        drop_checkpoint(buffer, entry_at(buffer, tick));
}

static void apply_inputs(RollbackBuffer *buffer, BufferedTick *entry)
{
    input_list_apply(&entry->inputs, buffer->ticks.world);
    keep_interactions(&entry->in_inputs, buffer->ticks.world);
}

void rollback_buffer_add_tick(RollbackBuffer *buffer, PendingInputs *pending)
{
    World *world = buffer->ticks.world;
    BufferedTick *entry = entry_at(buffer, world->tick);
    assert(!buffer->rewound && world->tick == buffer->ticks.present + 1);
    buffer->ticks.present = world->tick;
    buffer->bytes -= entry_size(entry);
    drop_checkpoint(buffer, entry);
    input_list_free(&entry->inputs);
    if (buffer->window) {
        keep_events(&entry->sent, &world->events);
        keep_interactions(&entry->in_tick, world);
        drop_unreachable_checkpoint(buffer);
        if (is_checkpoint_due(buffer))
            take_checkpoint(buffer);
    }
    pending_inputs_take(pending, world->tick, &entry->inputs);
    buffer->bytes += entry_size(entry);
    apply_inputs(buffer, entry);
}

const InputList *rollback_buffer_inputs(const RollbackBuffer *buffer, int64_t tick)
{
    return &entry_at(buffer, tick)->inputs;
}

bool rollback_buffer_is_full(const RollbackBuffer *buffer)
{
    return buffer->bytes > MAX_BYTES;
}

int64_t rollback_buffer_present(const RollbackBuffer *buffer)
{
    return buffer->ticks.present;
}

int64_t rollback_buffer_earliest(const RollbackBuffer *buffer)
{
    return MAX(buffer->start, buffer->ticks.present - buffer->window);
}

bool rollback_buffer_is_rewound(const RollbackBuffer *buffer)
{
    return buffer->rewound != REWOUND_NOT;
}

static void restore_checkpoint(RollbackBuffer *buffer, int64_t tick)
{
    buffer->last_checkpoint = buffered_checkpoint(&buffer->ticks, tick);
    BufferedTick *entry = entry_at(buffer, buffer->last_checkpoint);
    snapshot_restore(entry->checkpoint, buffer->ticks.world);
    apply_inputs(buffer, entry);
}

static void resimulate_tick(RollbackBuffer *buffer)
{
    World *world = buffer->ticks.world;
    world_tick(world);
    buffer->resimulated += world->actors.count;
    BufferedTick *entry = entry_at(buffer, world->tick);
    bool differs = world->tick > buffer->ticks.changed;
    keep_interactions(&entry->in_tick, world);
    if (differs)
        keep_events(&entry->actual, &world->events);
    if (entry->checkpoint && !differs)
        buffer->last_checkpoint = world->tick;
    else if (entry->checkpoint || is_checkpoint_due(buffer))
        take_checkpoint(buffer);
    apply_inputs(buffer, entry);
}

static void note_rewound(RollbackBuffer *buffer, Rewound rewound)
{
    buffer->rewound = rewound;
    buffer->busy_until = buffer->ticks.present + (int64_t)QUIET_WINDOWS * buffer->window;
}

void rollback_buffer_rewind(RollbackBuffer *buffer, int64_t tick)
{
    World *world = buffer->ticks.world;
    assert(tick >= rollback_buffer_earliest(buffer) && tick <= buffer->ticks.present);
    if (buffer->rewound != REWOUND_WHOLLY) {
        buffer->present_state = buffer->present_state ? buffer->present_state : snapshot_new();
        snapshot_take(buffer->present_state, world, true);
        note_rewound(buffer, REWOUND_WHOLLY);
    }
    if (tick < world->tick)
        restore_checkpoint(buffer, tick);
    while (world->tick < tick)
        resimulate_tick(buffer);
}

/* What a subset has begun and could not finish is undone, even if no input comes of it. */
static void rewind_after_failure(RollbackBuffer *buffer, int64_t tick)
{
    buffer->ticks.changed = MIN(buffer->ticks.changed, tick);
    rollback_buffer_rewind(buffer, tick);
}

void rollback_buffer_begin_input(RollbackBuffer *buffer, const Input *input, int64_t tick)
{
    World *world = buffer->ticks.world;
    if (tick < buffer->ticks.present) {
        PartialStatus status = buffer->rewound == REWOUND_WHOLLY
                                   ? PARTIAL_REFUSED
                                   : partial_rewind(buffer->partial, input, tick);
        if (status == PARTIAL_DONE)
            note_rewound(buffer, REWOUND_IN_PART);
        else if (status == PARTIAL_REFUSED)
            rollback_buffer_rewind(buffer, tick);
        else
            rewind_after_failure(buffer, tick);
    }
    buffer->late_tick = tick;
    interactions_clear(&world->interactions);
    world->step = STEP_INPUTS + (uint32_t)entry_at(buffer, tick)->inputs.kept.count;
}

void rollback_buffer_add_input(RollbackBuffer *buffer, const Input *input)
{
    if (!buffer->window)
        return;
    World *world = buffer->ticks.world;
    BufferedTick *entry = entry_at(buffer, world->tick);
    buffer->bytes -= entry_size(entry);
    input_list_add(&entry->inputs, input_keep(input));
    buffer->bytes += entry_size(entry);
    world_check_event_load(world, world_event_load(world, false));
    interactions_add(&entry->in_inputs, &world->interactions);
    if (!buffer->rewound)
        return;
    /* A subset replaces only its own events. */
    int64_t last = world->subset ? MIN(buffer->ticks.changed, buffer->ticks.present) : 0;
    for (int64_t tick = world->tick + 1; tick <= last; tick++)
        keep_events(&entry_at(buffer, tick)->actual, &entry_at(buffer, tick)->sent);
    buffer->ticks.changed = MIN(buffer->ticks.changed, world->tick);
}

void rollback_buffer_end_input(RollbackBuffer *buffer)
{
    if (buffer->ticks.world->subset && partial_resimulate(buffer->partial) == PARTIAL_FAILED)
        rewind_after_failure(buffer, buffer->late_tick);
}

/* Every retraction comes before any new event, which may be the same one a tick earlier. */
static void correct_events(RollbackBuffer *buffer, EventCorrections *corrections)
{
    for (int64_t tick = buffer->ticks.changed + 1; tick <= buffer->ticks.present; tick++) {
        const BufferedTick *entry = entry_at(buffer, tick);
        corrections_retract(corrections, &entry->sent, &entry->actual, tick);
    }
    for (int64_t tick = buffer->ticks.changed + 1; tick <= buffer->ticks.present; tick++) {
        BufferedTick *entry = entry_at(buffer, tick);
        corrections_supply(corrections, &entry->sent, &entry->actual, tick);
        buffer->bytes -= entry_size(entry);
        keep_events(&entry->sent, &entry->actual);
        buffer->bytes += entry_size(entry);
    }
}

/* Cosmetic physics goes on from where it was, as if the corrected pose were the next one. */
int64_t rollback_buffer_resimulate(RollbackBuffer *buffer, EventCorrections *corrections)
{
    World *world = buffer->ticks.world;
    bool changed = buffer->ticks.changed != UNCHANGED;
    assert(buffer->rewound && !world->subset);
    if (buffer->rewound == REWOUND_IN_PART) {
        world->actors_version++;
    } else if (changed) {
        rollback_buffer_rewind(buffer, buffer->ticks.present);
        snapshot_restore_cosmetic(buffer->present_state, world);
    } else {
        snapshot_restore(buffer->present_state, world);
    }
    if (changed) {
        correct_events(buffer, corrections);
        event_list_copy(&world->events, &entry_at(buffer, world->tick)->sent);
    }
    int64_t resimulated = buffer->resimulated + partial_end_batch(buffer->partial);
    buffer->rewound = REWOUND_NOT;
    buffer->ticks.changed = UNCHANGED;
    buffer->resimulated = 0;
    return resimulated;
}
