#include "rollback/rollback_buffer.h"

#include "step/snapshot.h"
#include "step/tick.h"

/* Ticks between checkpoints. A checkpoint costs about as much as a tick or two, so they are close
 * only in a world that has had a late input within QUIET_WINDOWS windows. */
enum { QUIET_STRIDE = 30, BUSY_STRIDE = 4, QUIET_WINDOWS = 10, MAX_CHECKPOINTS = 32 };

enum { MAX_BYTES = 256 << 20, MAX_IDLE_BUFFER = 1 << 20 };

static const int64_t UNCHANGED = INT64_MAX;

typedef struct {
    Snapshot *checkpoint; /* after the tick, before its inputs; mostly NULL */
    Buffer inputs;
    /* The tick's events: as they were sent, and as they now are. NULL for none. */
    EventList *sent, *actual;
} BufferedTick;

struct RollbackBuffer {
    Session *session;
    int window, quiet_stride, busy_stride;
    int64_t start, present, last_checkpoint, busy_until;
    BufferedTick *entries; /* a ring, by tick */
    int entry_count;
    size_t bytes; /* of inputs and sent events */
    LIST(Snapshot *) spare;
    bool visited;
    Snapshot *departure; /* the present, while it is visited */
    int64_t changed;     /* the first tick to get an input in this visit */
};

static BufferedTick *entry_at(const RollbackBuffer *past, int64_t tick)
{
    return &past->entries[tick % past->entry_count];
}

static const EventList *or_empty(const EventList *events)
{
    static const EventList empty;
    return events ? events : &empty;
}

static size_t entry_size(const BufferedTick *entry)
{
    return entry->inputs.size + or_empty(entry->sent)->bytes.size;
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

static void take_checkpoint(RollbackBuffer *past)
{
    World *world = past->session->world;
    BufferedTick *entry = entry_at(past, world->tick);
    if (!entry->checkpoint)
        entry->checkpoint =
            past->spare.count ? past->spare.items[--past->spare.count] : snapshot_new();
    snapshot_take(entry->checkpoint, world, false);
    past->last_checkpoint = world->tick;
}

static bool is_checkpoint_due(const RollbackBuffer *past)
{
    int stride = past->present < past->busy_until ? past->busy_stride : past->quiet_stride;
    return past->session->world->tick - past->last_checkpoint >= stride;
}

RollbackBuffer *rollback_buffer_new(Session *session)
{
    const WorldDefinition *definition = session->world->definition;
    int window = (int)ceil(MAX(definition->rollback - TIME_TOLERANCE, 0) * definition->tick_rate);
    int busy_stride = MAX(BUSY_STRIDE, window / MAX_CHECKPOINTS);
    RollbackBuffer *past = memory_new(sizeof *past);
    *past = (RollbackBuffer){.session = session,
                             .window = window,
                             .quiet_stride = MAX(QUIET_STRIDE, busy_stride),
                             .busy_stride = busy_stride,
                             .start = session->world->tick,
                             .present = session->world->tick,
                             .changed = UNCHANGED};
    past->entry_count = window ? window + past->quiet_stride : 1;
    past->entries = memory_new(sizeof(BufferedTick) * (size_t)past->entry_count);
    if (window)
        take_checkpoint(past);
    return past;
}

void rollback_buffer_free(RollbackBuffer *past)
{
    if (!past)
        return;
    for (BufferedTick *entry = past->entries; entry < past->entries + past->entry_count; entry++) {
        snapshot_free(entry->checkpoint);
        buffer_free(&entry->inputs);
        drop_events(&entry->sent);
        drop_events(&entry->actual);
    }
    for (int i = 0; i < past->spare.count; i++)
        snapshot_free(past->spare.items[i]);
    snapshot_free(past->departure);
    free(past->spare.items);
    free(past->entries);
    free(past);
}

static void clear_entry(RollbackBuffer *past, BufferedTick *entry)
{
    if (entry->checkpoint)
        LIST_PUSH(past->spare, entry->checkpoint);
    entry->checkpoint = NULL;
    if (entry->inputs.capacity > MAX(4 * entry->inputs.size, MAX_IDLE_BUFFER))
        buffer_free(&entry->inputs);
    entry->inputs.size = 0;
}

void rollback_buffer_add_tick(RollbackBuffer *past, Buffer *waiting)
{
    World *world = past->session->world;
    BufferedTick *entry = entry_at(past, world->tick);
    past->present = world->tick;
    past->bytes -= entry_size(entry);
    clear_entry(past, entry);
    if (past->window)
        keep_events(&entry->sent, &world->events);
    if (past->window && is_checkpoint_due(past))
        take_checkpoint(past);
    inputs_move(waiting, world->tick, &entry->inputs);
    past->bytes += entry_size(entry);
    inputs_run(buffer_bytes(&entry->inputs), past->session);
}

void rollback_buffer_add_input(RollbackBuffer *past, const Input *input)
{
    if (!past->window)
        return;
    int64_t tick = past->session->world->tick;
    BufferedTick *entry = entry_at(past, tick);
    past->bytes -= entry_size(entry);
    inputs_add(&entry->inputs, tick, input);
    past->bytes += entry_size(entry);
    if (past->visited)
        past->changed = MIN(past->changed, tick);
}

bool rollback_buffer_is_full(const RollbackBuffer *past)
{
    return past->bytes > MAX_BYTES;
}

int64_t rollback_buffer_present(const RollbackBuffer *past)
{
    return past->present;
}

int64_t rollback_buffer_earliest(const RollbackBuffer *past)
{
    return MAX(past->start, past->present - past->window);
}

bool rollback_buffer_is_visited(const RollbackBuffer *past)
{
    return past->visited;
}

static void go_back(RollbackBuffer *past, int64_t tick)
{
    while (!entry_at(past, tick)->checkpoint)
        tick--;
    const BufferedTick *entry = entry_at(past, tick);
    snapshot_restore(entry->checkpoint, past->session->world);
    past->last_checkpoint = tick;
    inputs_run(buffer_bytes(&entry->inputs), past->session);
}

static void tick_again(RollbackBuffer *past)
{
    World *world = past->session->world;
    world_tick(world);
    BufferedTick *entry = entry_at(past, world->tick);
    bool differs = world->tick > past->changed;
    if (differs)
        keep_events(&entry->actual, &world->events);
    if (entry->checkpoint && !differs)
        past->last_checkpoint = world->tick;
    else if (entry->checkpoint || is_checkpoint_due(past))
        take_checkpoint(past);
    inputs_run(buffer_bytes(&entry->inputs), past->session);
}

void rollback_buffer_visit(RollbackBuffer *past, int64_t tick)
{
    World *world = past->session->world;
    if (!past->visited) {
        past->departure = past->departure ? past->departure : snapshot_new();
        snapshot_take(past->departure, world, true);
        past->visited = true;
        past->busy_until = past->present + (int64_t)QUIET_WINDOWS * past->window;
    }
    if (tick < world->tick)
        go_back(past, tick);
    while (world->tick < tick)
        tick_again(past);
}

/* Every retraction comes before any new event, which may be the same one a tick earlier. */
static void correct_events(RollbackBuffer *past, EventCorrections *corrections)
{
    for (int64_t tick = past->changed + 1; tick <= past->present; tick++) {
        const BufferedTick *entry = entry_at(past, tick);
        corrections_retract(corrections, or_empty(entry->sent), or_empty(entry->actual), tick);
    }
    for (int64_t tick = past->changed + 1; tick <= past->present; tick++) {
        BufferedTick *entry = entry_at(past, tick);
        corrections_supply(corrections, or_empty(entry->sent), or_empty(entry->actual), tick);
        past->bytes -= entry_size(entry);
        keep_events(&entry->sent, or_empty(entry->actual));
        past->bytes += entry_size(entry);
    }
}

/* Cosmetic physics goes on from where it was, as if the corrected pose were the next one. */
void rollback_buffer_return(RollbackBuffer *past, EventCorrections *corrections)
{
    if (past->changed == UNCHANGED) {
        snapshot_restore(past->departure, past->session->world);
    } else {
        rollback_buffer_visit(past, past->present);
        snapshot_restore_cosmetic(past->departure, past->session->world);
        correct_events(past, corrections);
    }
    past->visited = false;
    past->changed = UNCHANGED;
}
