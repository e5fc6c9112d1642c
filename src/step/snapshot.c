#include "step/snapshot.h"

#include <assert.h>
#include <string.h>

#include "history/history.h"
#include "world/actor_block.h"
#include "world/actor_table.h"
#include "world/prefetch.h"
#include "world/timers.h"

typedef struct {
    const Character *character;
    ActorFields fields;
    size_t name, block, ops, cosmetic; /* within `bytes` */
} SavedActor;

typedef struct {
    int64_t due;
    uint32_t actor_id;
    size_t name, data, data_size;
} SavedTimer;

struct Snapshot {
    const WorldDefinition *definition;
    WorldFields fields;
    bool has_cosmetic;
    LIST(SavedActor) actors;
    LIST(SavedTimer) timers;
    LIST(PosePool) pools;
    EventList events, queued;
    History history;
    Buffer bytes, vars;
};

Snapshot *snapshot_new(void)
{
    return memory_new(sizeof(Snapshot));
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (int i = 0; i < snapshot->pools.count; i++)
        pool_free(&snapshot->pools.items[i]);
    free(snapshot->pools.items);
    free(snapshot->actors.items);
    free(snapshot->timers.items);
    event_list_free(&snapshot->events);
    event_list_free(&snapshot->queued);
    history_drop(&snapshot->history);
    buffer_free(&snapshot->bytes);
    buffer_free(&snapshot->vars);
    free(snapshot);
}

static size_t add_bytes(Snapshot *snapshot, const void *data, size_t size)
{
    size_t offset = snapshot->bytes.size;
    buffer_add(&snapshot->bytes, data, size);
    return offset;
}

static const char *bytes_at(const Snapshot *snapshot, size_t offset)
{
    return (const char *)snapshot->bytes.data + offset;
}

static size_t authoritative_size(const Actor *actor)
{
    return (size_t)((char *)actor->physics[PHYSICS_COSMETIC] - (char *)actor->run.state);
}

static size_t cosmetic_size(const Actor *actor)
{
    return (size_t)((char *)actor->ops - (char *)actor->physics[PHYSICS_COSMETIC]);
}

static void take_actor(Snapshot *snapshot, const Actor *actor)
{
    LIST_PUSH(snapshot->actors, (SavedActor){actor->character, .fields = actor->fields});
    SavedActor *saved = &snapshot->actors.items[snapshot->actors.count - 1];
    saved->name = add_bytes(snapshot, actor->name, strlen(actor->name) + 1);
    saved->block = add_bytes(snapshot, actor->run.state, authoritative_size(actor));
    saved->ops = add_bytes(snapshot, actor->ops, sizeof(Op) * (size_t)actor->op_count);
    if (snapshot->has_cosmetic && actor->sets_running == PHYSICS_SETS)
        saved->cosmetic =
            add_bytes(snapshot, actor->physics[PHYSICS_COSMETIC], cosmetic_size(actor));
    else
        saved->fields.sets_running = MIN(actor->sets_running, PHYSICS_COSMETIC);
}

static void take_actors(Snapshot *snapshot, const World *world)
{
    snapshot->actors.count = 0;
    for (int i = 0; i < world->actors.count; i++)
        take_actor(snapshot, world_visit(world, i, NEED_BLOCK | NEED_RECIPE));
}

static void discard(Actor *actor)
{
    actor->world->script.forget_actor(actor->world->script.context, actor);
    actor_free(actor);
}

static Actor *respawn(const Snapshot *snapshot, const SavedActor *saved, World *world)
{
    Actor *actor = memory_new(sizeof *actor);
    actor->world = world;
    actor->fields = saved->fields;
    actor->name = memory_copy_text(bytes_at(snapshot, saved->name));
    actor_bind(actor, saved->character, 0);
    return actor;
}

/* In another course of events, the same place in the order of spawning goes to another actor. */
static bool is_same(const Actor *actor, const SavedActor *saved)
{
    return actor->id == saved->fields.id && actor->public_id == saved->fields.public_id;
}

static bool has_same_actors(const Snapshot *snapshot, const World *world)
{
    bool same = world->actors.count == snapshot->actors.count;
    for (int i = 0; same && i < world->actors.count; i++)
        same = is_same(world->actors.items[i], &snapshot->actors.items[i]);
    return same;
}

static void restore_actor_list(const Snapshot *snapshot, World *world)
{
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    int count = world->actors.count, next = 0;
    Actor **present = arena_copy(scratch, world->actors.items, sizeof(Actor *) * (size_t)count);
    world->actors.count = 0;
    for (int i = 0; i < world->bucket_count; i++)
        world->buckets[i] = NULL;
    for (int i = 0; i < snapshot->actors.count; i++) {
        const SavedActor *saved = &snapshot->actors.items[i];
        while (next < count && present[next]->id <= saved->fields.id &&
               !is_same(present[next], saved))
            discard(present[next++]);
        bool stays = next < count && is_same(present[next], saved);
        world_add_actor(world, stays ? present[next++] : respawn(snapshot, saved, world));
    }
    while (next < count)
        discard(present[next++]);
    arena_rewind(scratch, mark);
}

static void restore_cosmetic(const Snapshot *snapshot, const SavedActor *saved, Actor *actor)
{
    if (saved->fields.sets_running < PHYSICS_SETS || !actor->sets_running)
        return;
    actor->sets_running = PHYSICS_SETS;
    actor->watched_until = saved->fields.watched_until;
    memcpy(actor->physics[PHYSICS_COSMETIC], bytes_at(snapshot, saved->cosmetic),
           cosmetic_size(actor));
}

static void restore_actor(const Snapshot *snapshot, const SavedActor *saved, Actor *actor)
{
    actor->fields = saved->fields;
    actor->watched_until = 0; /* unless its cosmetic physics is restored too */
    memcpy(actor->run.state, bytes_at(snapshot, saved->block), authoritative_size(actor));
    memcpy(actor->ops, bytes_at(snapshot, saved->ops), sizeof(Op) * (size_t)actor->op_count);
    restore_cosmetic(snapshot, saved, actor);
}

static void restore_actors(const Snapshot *snapshot, World *world)
{
    world->actors_version++;
    if (!has_same_actors(snapshot, world))
        restore_actor_list(snapshot, world);
    for (int i = 0; i < world->actors.count; i++)
        restore_actor(snapshot, &snapshot->actors.items[i],
                      world_visit(world, i, NEED_BLOCK | NEED_RECIPE));
}

static void take_timers(Snapshot *snapshot, const World *world)
{
    snapshot->timers.count = 0;
    FOR_EACH_TIMER (timer, world) {
        size_t name = add_bytes(snapshot, timer->name, strlen(timer->name) + 1);
        size_t data = add_bytes(snapshot, timer->data.data, timer->data.size);
        LIST_PUSH(snapshot->timers,
                  (SavedTimer){timer->due, timer->actor->id, name, data, timer->data.size});
    }
}

static void restore_timers(const Snapshot *snapshot, World *world)
{
    while (world->timers.queue.first)
        actor_cancel_timers(((Timer *)world->timers.queue.first)->actor);
    for (int i = 0; i < snapshot->timers.count; i++) {
        const SavedTimer *saved = &snapshot->timers.items[i];
        actor_add_timer(world_actor_with_id(world, saved->actor_id), saved->due,
                        bytes_at(snapshot, saved->name),
                        (Bytes){snapshot->bytes.data + saved->data, saved->data_size});
    }
}

/* Public ids are never taken back, so there is nothing to copy. */
static void take_public_ids(Snapshot *snapshot, const World *world)
{
    (void)snapshot;
    (void)world;
}

static void restore_public_ids(const Snapshot *snapshot, World *world)
{
    public_ids_rewind(&world->public_ids, snapshot->fields.last_id);
}

static void take_pools(Snapshot *snapshot, const World *world)
{
    for (int i = 0; i < world->definition->character_names.count; i++) {
        if (i == snapshot->pools.count)
            LIST_PUSH(snapshot->pools, (PosePool){0});
        pool_copy(&snapshot->pools.items[i], &world->runtimes[i].pool,
                  world->definition->characters[i].skeleton);
    }
}

static void restore_pools(const Snapshot *snapshot, World *world)
{
    for (int i = 0; i < world->definition->character_names.count; i++)
        pool_copy(&world->runtimes[i].pool, &snapshot->pools.items[i],
                  world->definition->characters[i].skeleton);
}

static void take_events(Snapshot *snapshot, const World *world)
{
    event_list_copy(&snapshot->events, &world->events);
}

static void restore_events(const Snapshot *snapshot, World *world)
{
    event_list_copy(&world->events, &snapshot->events);
}

static void take_queued(Snapshot *snapshot, const World *world)
{
    event_list_copy(&snapshot->queued, &world->queued);
}

static void restore_queued(const Snapshot *snapshot, World *world)
{
    event_list_copy(&world->queued, &snapshot->queued);
}

static void take_history(Snapshot *snapshot, const World *world)
{
    history_share(&snapshot->history, &world->history);
}

static void restore_history(const Snapshot *snapshot, World *world)
{
    history_share(&world->history, &snapshot->history);
}

static void take_vars(Snapshot *snapshot, const World *world)
{
    snapshot->vars.size = 0;
    world->script.save_all_vars(world->script.context, &snapshot->vars);
}

static void restore_vars(const Snapshot *snapshot, World *world)
{
    world->script.load_all_vars(world->script.context, buffer_bytes(&snapshot->vars));
}

#define TAKE_COLLECTION(name, ...) take_##name(snapshot, world);
#define RESTORE_COLLECTION(name, ...) restore_##name(snapshot, world);

void snapshot_take(Snapshot *snapshot, World *world, bool cosmetic)
{
    assert(!world->ticking);
    snapshot->definition = world->definition;
    snapshot->fields = world->fields;
    snapshot->has_cosmetic = cosmetic;
    snapshot->bytes.size = 0;
    WORLD_COLLECTIONS(TAKE_COLLECTION)
}

void snapshot_restore(const Snapshot *snapshot, World *world)
{
    assert(!world->ticking && snapshot->definition == world->definition);
    world->fields = snapshot->fields;
    WORLD_COLLECTIONS(RESTORE_COLLECTION)
}

void snapshot_restore_cosmetic(const Snapshot *snapshot, World *world)
{
    for (int i = 0; i < snapshot->actors.count; i++) {
        const SavedActor *saved = &snapshot->actors.items[i];
        Actor *actor = saved->fields.sets_running == PHYSICS_SETS
                           ? world_actor_with_public_id(world, saved->fields.public_id)
                           : NULL;
        if (actor)
            restore_cosmetic(snapshot, saved, actor);
    }
}
