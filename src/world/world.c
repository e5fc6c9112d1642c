#include "world/world.h"

#include "base/datum.h"

bool world_interact(World *world, uint32_t a, uint32_t b)
{
    if (a == b)
        return true;
    interactions_add_pair(&world->interactions, (Interaction){a, b});
    const Subset *subset = world->subset;
    bool within = !subset || (subset_has(subset, a) && subset_has(subset, b));
    world->has_left_subset |= !within;
    return within;
}

bool world_interact_with_all(World *world)
{
    world->interactions.with_all = true;
    world->has_left_subset = world->subset != NULL;
    return !world->subset;
}

bool actor_interact_with_world(const Actor *actor, Error *err)
{
    return world_interact(actor->world, actor->id, PARTY_WORLD) || FAIL(err, OUTSIDE_SUBSET);
}

EventLoad world_event_load(const World *world, bool with_tick)
{
    EventLoad load = {world->queued.records.count + world->timers.queue.heap.count,
                      (int64_t)(world->queued.bytes.size + world->timers.bytes)};
    if (with_tick) {
        load.count += world->events.records.count;
        load.bytes += (int64_t)world->events.bytes.size;
    }
    return load;
}

/* A subset and the others, each below a quarter, are together below any threshold. */
void world_check_event_load(World *world, EventLoad load)
{
    const int64_t *limits = world->definition->limits.of;
    if (4 * load.count >= limits[LIMIT_EVENTS] || 4 * load.bytes >= limits[LIMIT_EVENT_DATA])
        world_interact_with_all(world);
}

void world_raise(World *world, const Actor *actor, EventKind kind, const char *name, Bytes data)
{
    bool now = world->gathering || (kind == EVENT_ERROR && world->ticking);
    Event event = {kind,
                   actor ? actor->id : 0,
                   actor ? actor->name : NULL,
                   name,
                   data,
                   .moment = world_moment(world, actor)};
    event_list_add(now ? &world->events : &world->queued, &event);
}

void world_report_error(World *world, const Actor *actor, const char *message)
{
    if (world->has_left_subset)
        return;
    const char *const entries[] = {"message", message};
    world->scratch_datum.size = 0;
    datum_add_text_map(&world->scratch_datum, entries, COUNT_OF(entries));
    world_raise(world, actor, EVENT_ERROR, "script.error", buffer_bytes(&world->scratch_datum));
    world->script.report(world->script.context, message);
}

bool world_call(World *world, ScriptCall *call)
{
    Error err;
    const Actor *outer = world->caller;
    world->caller = call->actor;
    bool succeeded = world->script.call(world->script.context, call, &err);
    world->caller = outer;
    if (!succeeded && err.message[0])
        world_report_error(world, call->actor, err.message);
    return succeeded;
}
