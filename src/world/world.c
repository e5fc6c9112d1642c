#include "world/world.h"

#include "base/datum.h"

void world_raise(World *world, const Actor *actor, EventKind kind, const char *name, Bytes data)
{
    bool now = world->gathering || (kind == EVENT_ERROR && world->ticking);
    Event event = {kind, actor ? actor->id : 0, actor ? actor->name : NULL, name, data, 0};
    event_list_add(now ? &world->events : &world->queued, &event);
}

void world_report_error(World *world, const Actor *actor, const char *message)
{
    const char *const entries[] = {"message", message};
    world->scratch_datum.size = 0;
    datum_add_text_map(&world->scratch_datum, entries, COUNT_OF(entries));
    world_raise(world, actor, EVENT_ERROR, "script.error", buffer_bytes(&world->scratch_datum));
    world->script.report(world->script.context, message);
}

bool world_call(World *world, ScriptCall *call)
{
    Error err;
    if (world->script.call(world->script.context, call, &err))
        return true;
    if (err.message[0])
        world_report_error(world, call->actor, err.message);
    return false;
}
