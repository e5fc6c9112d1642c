#include "step/world_hash.h"

#include "base/hash.h"

static uint64_t hash_vars(World *world, Actor *actor, uint64_t hash)
{
    world->scratch_datum.size = 0;
    world->script.save_vars(world->script.context, actor, &world->scratch_datum);
    return hash_bytes(hash, world->scratch_datum.data, world->scratch_datum.size);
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
