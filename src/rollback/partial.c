#include "rollback/partial.h"

#include <assert.h>

#include "history/history.h"
#include "hits/weapons.h"
#include "step/subset_world.h"
#include "step/tick.h"
#include "world/actor_table.h"
#include "world/mover_grid.h"

/* A subset is kept sorted and found by repeated passes, so both are bounded. */
enum { MAX_PARTIES = 1024, MAX_PASSES = 16 };

/* An attempt also passes over the others' events and bulk entries, this many to the cost of one. */
enum { OTHERS_PER_ACTOR = 256 };

struct Partial {
    BufferedTicks *ticks;
    Subset subset;
    SubsetWorld part;
    int64_t checkpoint, tick; /* where the subset starts from, and the late input's */
    int64_t spent, simulated; /* by this batch, in ticks of one actor: with overhead, and without */
    LIST(HistoryFrame **) holders;
};

Partial *partial_new(BufferedTicks *ticks)
{
    Partial *partial = memory_new(sizeof *partial);
    partial->ticks = ticks;
    return partial;
}

void partial_free(Partial *partial)
{
    subset_world_free(&partial->part);
    free(partial->subset.items);
    free(partial->holders.items);
    free(partial);
}

static bool extend_once(Partial *partial)
{
    bool grew = false;
    for (int64_t tick = partial->checkpoint; tick <= partial->ticks->present; tick++) {
        const BufferedTick *entry = buffered_tick(partial->ticks, tick);
        if (tick > partial->checkpoint)
            grew |= interactions_extend(&entry->in_tick, &partial->subset, MAX_PARTIES);
        grew |= interactions_extend(&entry->in_inputs, &partial->subset, MAX_PARTIES);
    }
    return grew;
}

/* Completes the subset, and says whether simulating it apart is both right and worth it. */
static bool plan(Partial *partial)
{
    const World *world = partial->ticks->world;
    for (int pass = 1; extend_once(partial); pass++) {
        if (pass == MAX_PASSES || subset_has(&partial->subset, PARTY_WORLD))
            return false;
    }
    int64_t span = partial->ticks->present - partial->checkpoint;
    partial->spent += span * (partial->subset.count + world->actors.count / OTHERS_PER_ACTOR);
    return partial->subset.count < MAX_PARTIES && !subset_has(&partial->subset, PARTY_WORLD) &&
           2 * partial->spent <= span * world->actors.count &&
           world->script.is_separable(world->script.context);
}

static void add_holder(Partial *partial, History *history, int64_t tick)
{
    HistoryFrame **place = history_place_of(history, tick);
    if (place)
        LIST_PUSH(partial->holders, place);
}

/* Lists the places of a tick's frame in the whole world's histories. A checkpoint of that very tick
 * comes last, since its frame lacks what the tick's inputs then added. */
static void find_frames(Partial *partial, int64_t tick)
{
    partial->holders.count = 0;
    add_holder(partial, &partial->part.history, tick);
    for (int64_t at = partial->ticks->present; at >= tick; at--) {
        Snapshot *checkpoint = buffered_tick(partial->ticks, at)->checkpoint;
        if (checkpoint)
            add_holder(partial, snapshot_history(checkpoint), tick);
    }
}

/* With what the tick's inputs added, or NULL if history is too short to have it. */
static const HistoryFrame *whole_frame(Partial *partial, int64_t tick)
{
    find_frames(partial, tick);
    Snapshot *own = buffered_tick(partial->ticks, tick)->checkpoint;
    int early = own && history_place_of(snapshot_history(own), tick);
    return partial->holders.count > early ? *partial->holders.items[0] : NULL;
}

/* The subset's weapons have met only the subset, and the others' have met it only where it was. */
static void check_weapons(Partial *partial, const Interactions *others)
{
    World *world = partial->ticks->world;
    if (others->reaches.count)
        weapon_reaches_interact(world, others, history_frame_at(&world->history, 0),
                                history_frame_at(&world->history, 1));
    if (!world->interactions.reaches.count)
        return;
    const HistoryFrame *frame = whole_frame(partial, world->tick),
                       *before = whole_frame(partial, world->tick - 1);
    if (frame && before)
        weapon_reaches_interact(world, &world->interactions, frame, before);
    else
        world_interact_with_all(world);
}

/* Returns whether the subset has kept to itself. If not, it takes in those that it has met. */
static bool is_closed(Partial *partial)
{
    World *world = partial->ticks->world;
    if (!world->script.is_separable(world->script.context))
        world_interact_with_all(world);
    return !interactions_extend(&world->interactions, &partial->subset, MAX_PARTIES);
}

/* Whether the late input has been logged. Until then, the subset only repeats what it did. */
static bool is_changed(const Partial *partial, int64_t tick)
{
    return tick >= partial->tick && tick >= partial->ticks->changed;
}

static bool apply_inputs(Partial *partial)
{
    World *world = partial->ticks->world;
    BufferedTick *entry = buffered_tick(partial->ticks, world->tick);
    input_list_apply(&entry->inputs, world);
    if (!is_closed(partial))
        return false;
    if (is_changed(partial, world->tick)) {
        interactions_remove(&entry->in_inputs, &partial->subset);
        interactions_add(&entry->in_inputs, &world->interactions);
    }
    return true;
}

/* A tick in which the subset kept to itself is right whatever comes later, so it is kept at once.
 */
static bool run_tick(Partial *partial)
{
    World *world = partial->ticks->world;
    world_tick(world);
    partial->simulated += world->actors.count;
    BufferedTick *entry = buffered_tick(partial->ticks, world->tick);
    if (!is_changed(partial, world->tick - 1))
        return is_closed(partial);
    interactions_remove(&entry->in_tick, &partial->subset);
    check_weapons(partial, &entry->in_tick);
    mover_reaches_interact(world, &entry->in_tick);
    if (!is_closed(partial))
        return false;
    interactions_add(&entry->in_tick, &world->interactions);
    event_list_amend(&entry->actual, &partial->subset, &world->events);
    if (entry->checkpoint)
        snapshot_amend(entry->checkpoint, world);
    find_frames(partial, world->tick);
    if (partial->holders.count)
        history_frames_amend(partial->holders.items, partial->holders.count,
                             history_frame_at(&world->history, 0));
    return true;
}

static bool run_to(Partial *partial, int64_t tick)
{
    bool closed = true;
    while (closed && partial->ticks->world->tick < tick)
        closed = run_tick(partial) && apply_inputs(partial);
    return closed;
}

static bool start(Partial *partial)
{
    World *world = partial->ticks->world;
    subset_world_open(&partial->part, world, &partial->subset);
    snapshot_restore_subset(buffered_tick(partial->ticks, partial->checkpoint)->checkpoint, world);
    return apply_inputs(partial);
}

PartialStatus partial_rewind(Partial *partial, const Input *input, int64_t tick)
{
    World *world = partial->ticks->world;
    assert(tick < world->tick && world->tick == partial->ticks->present);
    partial->tick = tick;
    partial->checkpoint = buffered_checkpoint(partial->ticks, tick);
    partial->subset.count = 0;
    input_add_parties(input, world, &partial->subset, MAX_PARTIES);
    if (!plan(partial))
        return PARTIAL_REFUSED;
    if (start(partial) && run_to(partial, tick))
        return PARTIAL_DONE;
    subset_world_close(&partial->part, world);
    return PARTIAL_FAILED;
}

PartialStatus partial_resimulate(Partial *partial)
{
    World *world = partial->ticks->world;
    int64_t present = partial->ticks->present;
    bool done = is_closed(partial) && run_to(partial, present);
    while (!done) {
        subset_world_close(&partial->part, world);
        if (!plan(partial))
            return PARTIAL_FAILED;
        done = start(partial) && run_to(partial, present);
    }
    subset_world_merge(&partial->part, world, partial->tick);
    return PARTIAL_DONE;
}

int64_t partial_end_batch(Partial *partial)
{
    int64_t simulated = partial->simulated;
    partial->spent = partial->simulated = 0;
    return simulated;
}
