#include "world/world.h"

#include "base/datum.h"
#include "base/hash.h"
#include "world/actor.h"
#include "world/latch.h"
#include "world/lifecycle.h"

World *world_new_empty(const WorldDefinition *definition, ScriptHooks script, Workers workers,
                       Simd simd)
{
    World *world = memory_new(sizeof *world);
    world->definition = definition;
    world->script = script;
    world->workers = workers;
    world->simd = simd;
    world->runtimes = runtimes_new(definition, simd);
    world->random = definition->random;
    world->weather = definition->weather;
    script.attach(script.context, world);
    return world;
}

World *world_new(const WorldDefinition *definition, ScriptHooks script, Workers workers, Simd simd)
{
    World *world = world_new_empty(definition, script, workers, simd);
    history_restart(world);
    world->starting = true;
    if (definition->on_start)
        world_call(world, &(ScriptCall){.kind = CALL_WORLD, .function = definition->on_start});
    world->starting = false;
    world_settle_roster(world);
    world_latch(world, 0);
    history_restart(world);
    return world;
}

void timer_free(Timer *timer)
{
    free(timer->name);
    buffer_free(&timer->data);
}

void world_free(World *world)
{
    for (int i = 0; i < world->actors.count; i++)
        actor_free(world->actors.items[i]);
    for (int i = 0; i < world->timers.count; i++)
        timer_free(&world->timers.items[i]);
    history_drop(&world->history);
    runtimes_free(world->runtimes, world->definition);
    event_list_free(&world->events);
    event_list_free(&world->queued);
    buffer_free(&world->note);
    public_ids_free(&world->public_ids);
    free(world->timers.items);
    free(world->actors.items);
    free(world->choosing.items);
    free(world->buckets);
    free(world);
}

void world_raise(World *world, const Actor *actor, EventKind kind, const char *name, Bytes data)
{
    bool now = world->gathering || (kind == EVENT_ERROR && world->ticking);
    Event event = {kind, actor ? actor->id : 0, actor ? actor->name : NULL, name, data, 0};
    event_list_add(now ? &world->events : &world->queued, &event);
}

void world_report_error(World *world, const Actor *actor, const char *message)
{
    const char *const entries[] = {"message", message};
    world->note.size = 0;
    datum_add_text_map(&world->note, entries, COUNT_OF(entries));
    world_raise(world, actor, EVENT_ERROR, "script.error", buffer_bytes(&world->note));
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

static uint64_t hash_vars(World *world, Actor *actor, uint64_t hash)
{
    world->note.size = 0;
    world->script.save_vars(world->script.context, actor, &world->note);
    return hash_bytes(hash, world->note.data, world->note.size);
}

static uint64_t hash_actor(Actor *actor, uint64_t hash)
{
    hash =
        hash_word(hash, (uint64_t)actor->id << 2 | (uint64_t)actor->started << 1 | actor->leaving);
    hash = hash_text(hash_text(hash, actor->name), actor->character->name);
    hash = hash_bytes(hash, &actor->placement, sizeof actor->placement);
    hash = hash_bytes(hash, &actor->posed_at, sizeof actor->posed_at);
    hash = hash_bytes(hash, actor->rig, rig_state_size(actor->character));
    hash = hash_bytes(hash, actor->swings, actor->character->hitboxes.swings_size);
    hash = hash_bytes(hash, actor->physics[PHYSICS_AUTHORITATIVE],
                      sizeof(Row) *
                          (size_t)actor->character->physics[PHYSICS_AUTHORITATIVE].state_rows);
    return hash_vars(actor->world, actor, graph_hash(&actor->run, hash));
}

uint64_t world_hash(World *world)
{
    uint64_t hash =
        hash_word(hash_word(hash_word(0, (uint64_t)world->tick), world->random), world->last_id);
    hash = hash_bytes(hash, &world->weather, sizeof world->weather);
    for (int i = 0; i < world->actors.count; i++)
        hash = hash_actor(world->actors.items[i], hash);
    for (int i = 0; i < world->timers.count; i++) {
        const Timer *timer = &world->timers.items[i];
        hash = hash_word(hash_word(hash, (uint64_t)timer->due), timer->actor_id);
        hash = hash_bytes(hash_text(hash, timer->name), timer->data.data, timer->data.size);
    }
    return hash_vars(world, NULL, event_list_hash(&world->queued, hash));
}
