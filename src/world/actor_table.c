#include "world/actor_table.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"

const Character *world_find_character(const World *world, const char *name, Error *err)
{
    int index = names_require(&world->definition->character_names, "character", name, err);
    return index < 0 ? NULL : &world->definition->characters[index];
}

/* The link that points to the actor called `name`, or the empty one where it would go. */
static Actor **link_to(const World *world, const char *name)
{
    Actor **link = &world->buckets[hash_text(0, name) % (unsigned)world->bucket_count];
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next_in_bucket;
    return link;
}

Actor *world_actor_named(const World *world, const char *name)
{
    return world->bucket_count ? *link_to(world, name) : NULL;
}

Actor *world_seek_actor(World *world, uint32_t party, const char *name)
{
    Actor *actor = world_actor_named(world, name);
    return world_interact(world, party, actor ? actor->id : PARTY_ROSTER) ? actor : NULL;
}

/* Ids ascend with spawn order. */
int world_place_of(const World *world, uint32_t id)
{
    int low = 0, high = world->actors.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (world->actors.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Actor *world_actor_with_id(const World *world, uint32_t id)
{
    int index = world_place_of(world, id);
    return index < world->actors.count && world->actors.items[index]->id == id &&
                   !world->actors.items[index]->despawned
               ? world->actors.items[index]
               : NULL;
}

Actor *world_find_actor(const World *world, const char *name, Error *err)
{
    Actor *actor = world_actor_named(world, name);
    if (actor && actor->started)
        return actor;
    /* Only the first names are searched for a near match, since there may be very many. */
    const char *names[256];
    int count = 0;
    for (int i = 0; i < world->actors.count && count < COUNT_OF(names); i++) {
        if (world->actors.items[i]->started)
            names[count++] = world->actors.items[i]->name;
    }
    names_report(names, count, "actor", name, err);
    return NULL;
}

void world_add_actor(World *world, Actor *actor)
{
    LIST_PUSH(world->actors, actor);
    int first = world->actors.count - 1;
    if (world->actors.count > world->bucket_count) {
        free(world->buckets);
        world->bucket_count = 2 * world->actors.capacity;
        world->buckets = memory_new(sizeof(Actor *) * (size_t)world->bucket_count);
        first = 0;
    }
    for (int i = first; i < world->actors.count; i++) {
        world->actors.items[i]->next_in_bucket = NULL;
        if (!world->actors.items[i]->despawned)
            *link_to(world, world->actors.items[i]->name) = world->actors.items[i];
    }
}

void world_remove_actor(World *world, Actor *actor)
{
    assert(world_actor_with_id(world, actor->id) == actor);
    *link_to(world, actor->name) = actor->next_in_bucket;
    LIST_PUSH(world->despawned, world_place_of(world, actor->id));
    actor->despawned = true;
    actor->started = false;
    world->actors_version++;
}

int compare_public_ids(const void *left, const void *right)
{
    const Actor *a = *(Actor *const *)left, *b = *(Actor *const *)right;
    return (a->public_id > b->public_id) - (a->public_id < b->public_id);
}

static void sort_actors(World *world)
{
    PublicIds *ids = &world->public_ids;
    bool in_order = true;
    ids->sorted.count = 0;
    ids->sorted_version = world->actors_version + 1;
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world->actors.items[i];
        in_order &= !i || world->actors.items[i - 1]->public_id < actor->public_id;
        if (actor->started)
            LIST_PUSH(ids->sorted, actor);
    }
    if (!in_order && ids->sorted.count)
        qsort(ids->sorted.items, (size_t)ids->sorted.count, sizeof(Actor *), compare_public_ids);
}

Actor *const *world_actors_by_public_id(World *world, int *count)
{
    if (world->public_ids.sorted_version != world->actors_version + 1)
        sort_actors(world);
    *count = world->public_ids.sorted.count;
    return world->public_ids.sorted.items;
}

Actor *world_actor_with_public_id(World *world, uint32_t public_id)
{
    int low = 0, high;
    Actor *const *actors = world_actors_by_public_id(world, &high);
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (actors[middle]->public_id == public_id)
            return actors[middle];
        if (actors[middle]->public_id < public_id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}
