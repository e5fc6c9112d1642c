#include "step/world_hash.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "graph/slots.h"
#include "step/spawn.h"
#include "world/timers.h"

static inline uint64_t hash_integer(uint64_t hash, const void *integer, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, integer, size);
    return hash_word(hash, word);
}

/* clang-format off */
#define HASH_VALUE(value) \
    _Generic(value, bool: hash_integer, int: hash_integer, uint32_t: hash_integer, \
             int64_t: hash_integer, uint64_t: hash_integer, default: hash_bytes) \
    (hash, &(value), sizeof(value))
/* clang-format on */

#define FOLD_HASHED(folded) hash = (folded);
#define FOLD_UNHASHED(folded)
#define FOLD_BY_HAND(folded)

#define HASH_WORLD_FIELD(Type, name, how, ...) FOLD_##how(HASH_VALUE(world->name))
#define HASH_ACTOR_FIELD(Type, name, how, ...) FOLD_##how(HASH_VALUE(actor->name))
#define HASH_PART(name, pointer, size, how, ...) FOLD_##how(hash_bytes(hash, actor->pointer, size))
#define HASH_COLLECTION(name, how, ...) FOLD_##how(hash_##name(world, hash))

static uint64_t hash_vars_of(World *world, Actor *actor, uint64_t hash)
{
    world->scratch_datum.size = 0;
    world->script.save_vars(world->script.context, actor, &world->scratch_datum);
    return hash_bytes(hash, world->scratch_datum.data, world->scratch_datum.size);
}

static uint64_t hash_actor(Actor *actor, uint64_t hash)
{
    const Character *character = actor->character;
    hash =
        hash_word(hash, (uint64_t)actor->id << 2 | (uint64_t)actor->started << 1 | actor->leaving);
    hash = hash_text(hash_text(hash, actor->name), character->name);
    ACTOR_FIELDS(HASH_ACTOR_FIELD)
    ACTOR_PARTS(HASH_PART)
    return hash_vars_of(actor->world, actor, graph_hash(&actor->run, hash));
}

static uint64_t hash_actors(const World *world, uint64_t hash)
{
    for (int i = 0; i < world->actors.count; i++)
        hash = hash_actor(world->actors.items[i], hash);
    return hash;
}

static uint64_t hash_timers(const World *world, uint64_t hash)
{
    FOR_EACH_TIMER (timer, world) {
        hash = hash_word(hash_word(hash, (uint64_t)timer->due), timer->actor->id);
        hash = hash_bytes(hash, &timer->early, sizeof timer->early);
        hash = hash_bytes(hash_text(hash, timer->name), timer->data.data, timer->data.size);
    }
    return hash;
}

static uint64_t hash_queued(const World *world, uint64_t hash)
{
    return event_list_hash(&world->queued, hash);
}

/* The world's own. An actor's are hashed with it. */
static uint64_t hash_vars(World *world, uint64_t hash)
{
    return hash_vars_of(world, NULL, hash);
}

uint64_t world_hash(World *world)
{
    assert(!world->ticking);
    world_drop_despawned(world);
    uint64_t hash = 0;
    WORLD_FIELDS(HASH_WORLD_FIELD)
    WORLD_COLLECTIONS(HASH_COLLECTION)
    return hash;
}
