#include "rollback/rollback_buffer.h"

#include <assert.h>

#include "step/snapshot.h"
#include "step/tick.h"

/* Ticks between checkpoints. A checkpoint costs about as much as a tick or two, so they are close
 * only in a world that has had a late input within QUIET_WINDOWS windows. */
enum { QUIET_STRIDE = 30, BUSY_STRIDE = 4, QUIET_WINDOWS = 10, MAX_CHECKPOINTS = 32 };

enum { MAX_BYTES = 256 << 20, MAX_IDLE_BUFFER = 1 << 20 };

static const int64_t UNCHANGED = INT64_MAX;

typedef struct {
    Snapshot *checkpoint; /* after the tick, before its inputs; mostly NULL */
    InputList inputs;
    /* The tick's events: as they were sent, and as they now are. NULL for none. */
    EventList *sent, *actual;
} BufferedTick;

struct RollbackBuffer {
    World *world;
    int window, quiet_stride, busy_stride;
    int64_t start, present, last_checkpoint, busy_until;
    BufferedTick *entries; /* a ring, by tick */
    int entry_count;
    size_t bytes; /* of inputs and sent events */
    LIST(Snapshot *) spare;
    bool rewound;
    Snapshot *present_state; /* while the world is rewound */
    int64_t changed;         /* the first tick to get an input since it was rewound */
};

static BufferedTick *entry_at(const RollbackBuffer *buffer, int64_t tick)
{
    return &buffer->entries[tick % buffer->entry_count];
}

static const EventList *or_empty(const EventList *events)
{
    static const EventList empty;
    return events ? events : &empty;
}

static size_t entry_size(const BufferedTick *entry)
{
    return entry->inputs.bytes + or_empty(entry->sent)->bytes.size;
}

static void drop_events(EventList **events)
{
    if (*events)
        event_list_free(*events);
    free(*events);
    *events = NULL;
}

static void keep_events(EventList **kept, const EventList *events)
{
    if (*kept && (*kept)->bytes.capacity > MAX(4 * events->bytes.size, MAX_IDLE_BUFFER))
        drop_events(kept);
    if (!*kept && events->records.count)
        *kept = memory_new(sizeof(EventList));
    if (*kept)
        event_list_copy(*kept, events);
}

static void take_checkpoint(RollbackBuffer *buffer)
{
    World *world = buffer->world;
    BufferedTick *entry = entry_at(buffer, world->tick);
    if (!entry->checkpoint)
        entry->checkpoint =
            buffer->spare.count ? buffer->spare.items[--buffer->spare.count] : snapshot_new();
    snapshot_take(entry->checkpoint, world, false);
    buffer->last_checkpoint = world->tick;
}

static bool is_checkpoint_due(const RollbackBuffer *buffer)
{
    int stride = buffer->present < buffer->busy_until ? buffer->busy_stride : buffer->quiet_stride;
    return buffer->world->tick - buffer->last_checkpoint >= stride;
}

RollbackBuffer *rollback_buffer_new(World *world)
{
    const WorldDefinition *definition = world->definition;
    int window = (int)ceil(MAX(definition->rollback - TIME_TOLERANCE, 0) * definition->tick_rate);
    int busy_stride = MAX(BUSY_STRIDE, window / MAX_CHECKPOINTS);
    RollbackBuffer *buffer = memory_new(sizeof *buffer);
    *buffer = (RollbackBuffer){.world = world,
                               .window = window,
                               .quiet_stride = MAX(QUIET_STRIDE, busy_stride),
                               .busy_stride = busy_stride,
                               .start = world->tick,
                               .present = world->tick,
                               .changed = UNCHANGED};
    buffer->entry_count = window ? window + buffer->quiet_stride : 1;
    buffer->entries = memory_new(sizeof(BufferedTick) * (size_t)buffer->entry_count);
    if (window)
        take_checkpoint(buffer);
    return buffer;
}

void rollback_buffer_free(RollbackBuffer *buffer)
{
    if (!buffer)
        return;
    for (BufferedTick *entry = buffer->entries; entry < buffer->entries + buffer->entry_count;
         entry++) {
        snapshot_free(entry->checkpoint);
        input_list_free(&entry->inputs);
        drop_events(&entry->sent);
        drop_events(&entry->actual);
    }
    for (int i = 0; i < buffer->spare.count; i++)
        snapshot_free(buffer->spare.items[i]);
    snapshot_free(buffer->present_state);
    free(buffer->spare.items);
    free(buffer->entries);
    free(buffer);
}

static void clear_entry(RollbackBuffer *buffer, BufferedTick *entry)
{
    if (entry->checkpoint)
        LIST_PUSH(buffer->spare, entry->checkpoint);
    entry->checkpoint = NULL;
    input_list_free(&entry->inputs);
}

void rollback_buffer_add_tick(RollbackBuffer *buffer, PendingInputs *pending)
{
    World *world = buffer->world;
    BufferedTick *entry = entry_at(buffer, world->tick);
    assert(!buffer->rewound && world->tick == buffer->present + 1);
    buffer->present = world->tick;
    buffer->bytes -= entry_size(entry);
    clear_entry(buffer, entry);
    if (buffer->window)
        keep_events(&entry->sent, &world->events);
    if (buffer->window && is_checkpoint_due(buffer))
        take_checkpoint(buffer);
    pending_inputs_take(pending, world->tick, &entry->inputs);
    buffer->bytes += entry_size(entry);
    input_list_apply(&entry->inputs, buffer->world);
}

void rollback_buffer_add_input(RollbackBuffer *buffer, const Input *input)
{
    if (!buffer->window)
        return;
    int64_t tick = buffer->world->tick;
    BufferedTick *entry = entry_at(buffer, tick);
    buffer->bytes -= entry_size(entry);
    input_list_add(&entry->inputs, input_keep(input));
    buffer->bytes += entry_size(entry);
    if (buffer->rewound)
        buffer->changed = MIN(buffer->changed, tick);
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
    return buffer->present;
}

int64_t rollback_buffer_earliest(const RollbackBuffer *buffer)
{
    return MAX(buffer->start, buffer->present - buffer->window);
}

bool rollback_buffer_is_rewound(const RollbackBuffer *buffer)
{
    return buffer->rewound;
}

static void restore_checkpoint(RollbackBuffer *buffer, int64_t tick)
{
    while (!entry_at(buffer, tick)->checkpoint)
        tick--;
    const BufferedTick *entry = entry_at(buffer, tick);
    snapshot_restore(entry->checkpoint, buffer->world);
    buffer->last_checkpoint = tick;
    input_list_apply(&entry->inputs, buffer->world);
}

static void resimulate_tick(RollbackBuffer *buffer)
{
    World *world = buffer->world;
    world_tick(world);
    BufferedTick *entry = entry_at(buffer, world->tick);
    bool differs = world->tick > buffer->changed;
    if (differs)
        keep_events(&entry->actual, &world->events);
    if (entry->checkpoint && !differs)
        buffer->last_checkpoint = world->tick;
    else if (entry->checkpoint || is_checkpoint_due(buffer))
        take_checkpoint(buffer);
    input_list_apply(&entry->inputs, buffer->world);
}

void rollback_buffer_rewind(RollbackBuffer *buffer, int64_t tick)
{
    World *world = buffer->world;
    assert(tick >= rollback_buffer_earliest(buffer) && tick <= buffer->present);
    if (!buffer->rewound) {
        buffer->present_state = buffer->present_state ? buffer->present_state : snapshot_new();
        snapshot_take(buffer->present_state, world, true);
        buffer->rewound = true;
        buffer->busy_until = buffer->present + (int64_t)QUIET_WINDOWS * buffer->window;
    }
    if (tick < world->tick)
        restore_checkpoint(buffer, tick);
    while (world->tick < tick)
        resimulate_tick(buffer);
}

/* Every retraction comes before any new event, which may be the same one a tick earlier. */
static void correct_events(RollbackBuffer *buffer, EventCorrections *corrections)
{
    for (int64_t tick = buffer->changed + 1; tick <= buffer->present; tick++) {
        const BufferedTick *entry = entry_at(buffer, tick);
        corrections_retract(corrections, or_empty(entry->sent), or_empty(entry->actual), tick);
    }
    for (int64_t tick = buffer->changed + 1; tick <= buffer->present; tick++) {
        BufferedTick *entry = entry_at(buffer, tick);
        corrections_supply(corrections, or_empty(entry->sent), or_empty(entry->actual), tick);
        buffer->bytes -= entry_size(entry);
        keep_events(&entry->sent, or_empty(entry->actual));
        buffer->bytes += entry_size(entry);
    }
}

/* Cosmetic physics goes on from where it was, as if the corrected pose were the next one. */
void rollback_buffer_resimulate(RollbackBuffer *buffer, EventCorrections *corrections)
{
    assert(buffer->rewound);
    if (buffer->changed == UNCHANGED) {
        snapshot_restore(buffer->present_state, buffer->world);
    } else {
        rollback_buffer_rewind(buffer, buffer->present);
        snapshot_restore_cosmetic(buffer->present_state, buffer->world);
        correct_events(buffer, corrections);
    }
    buffer->rewound = false;
    buffer->changed = UNCHANGED;
}
