#include "step/lifecycle.h"

#include <assert.h>

#include "history/history.h"
#include "step/spawn.h"
#include "world/actor_block.h"
#include "world/latch.h"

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
    world->time_scale = 1;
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
    world_apply_spawns(world);
    world_latch(world, 0);
    history_restart(world);
    return world;
}

void world_free(World *world)
{
    assert(!world->ticking);
    for (int i = 0; i < world->actors.count; i++)
        actor_free(world->actors.items[i]);
    history_drop(&world->history);
    runtimes_free(world->runtimes, world->definition);
    event_list_free(&world->events);
    event_list_free(&world->queued);
    buffer_free(&world->scratch_datum);
    public_ids_free(&world->public_ids);
    due_queue_free(&world->timers.queue);
    free(world->actors.items);
    free(world->despawned.items);
    free(world->choosing.items);
    interactions_free(&world->interactions);
    free(world->buckets);
    free(world);
}
