#include "step/snapshot.h"

#include <string.h>

#include "history/history.h"
#include "world/actor_block.h"
#include "world/actor_table.h"
#include "world/prefetch.h"

/* The members of an Actor that outlast a tick. */
typedef struct {
    const Character *character;
    int64_t watched_until, advanced_tick;
    Placement placement, posed_at;
    uint32_t id, public_id, teleports;
    int op_count, sets_running;
    bool started, leaving;
    size_t name, block, ops, cosmetic; /* within `bytes` */
} SavedActor;

typedef struct {
    int64_t due;
    uint32_t actor_id;
    size_t name, data, data_size;
} SavedTimer;

struct Snapshot {
    int64_t tick;
    uint64_t random;
    Weather weather;
    uint32_t last_id;
    bool spawns_pending;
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

static size_t keep(Snapshot *snapshot, const void *data, size_t size)
{
    size_t offset = snapshot->bytes.size;
    buffer_add(&snapshot->bytes, data, size);
    return offset;
}

static const char *kept(const Snapshot *snapshot, size_t offset)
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

static SavedActor members_of(const Actor *actor)
{
    return (SavedActor){.character = actor->character,
                        .watched_until = actor->watched_until,
                        .advanced_tick = actor->advanced_tick,
                        .placement = actor->placement,
                        .posed_at = actor->posed_at,
                        .id = actor->id,
                        .public_id = actor->public_id,
                        .teleports = actor->teleports,
                        .op_count = actor->op_count,
                        .sets_running = actor->sets_running,
                        .started = actor->started,
                        .leaving = actor->leaving};
}

static void save_actor(Snapshot *snapshot, const Actor *actor, bool cosmetic)
{
    LIST_PUSH(snapshot->actors, members_of(actor));
    SavedActor *saved = &snapshot->actors.items[snapshot->actors.count - 1];
    saved->name = keep(snapshot, actor->name, strlen(actor->name) + 1);
    saved->block = keep(snapshot, actor->run.state, authoritative_size(actor));
    saved->ops = keep(snapshot, actor->ops, sizeof(Op) * (size_t)actor->op_count);
    if (cosmetic && actor->sets_running == PHYSICS_SETS)
        saved->cosmetic = keep(snapshot, actor->physics[PHYSICS_COSMETIC], cosmetic_size(actor));
    else
        saved->sets_running = MIN(actor->sets_running, PHYSICS_COSMETIC);
}

static void save_timer(Snapshot *snapshot, const Timer *timer)
{
    size_t name = keep(snapshot, timer->name, strlen(timer->name) + 1);
    size_t data = keep(snapshot, timer->data.data, timer->data.size);
    LIST_PUSH(snapshot->timers,
              (SavedTimer){timer->due, timer->actor_id, name, data, timer->data.size});
}

void snapshot_take(Snapshot *snapshot, World *world, bool cosmetic)
{
    snapshot->tick = world->tick;
    snapshot->random = world->random;
    snapshot->weather = world->weather;
    snapshot->last_id = world->last_id;
    snapshot->spawns_pending = world->spawns_pending;
    snapshot->actors.count = snapshot->timers.count = 0;
    snapshot->bytes.size = snapshot->vars.size = 0;
    for (int i = 0; i < world->actors.count; i++)
        save_actor(snapshot, world_visit(world, i, NEED_BLOCK | NEED_RECIPE), cosmetic);
    for (int i = 0; i < world->timers.count; i++)
        save_timer(snapshot, &world->timers.items[i]);
    for (int i = 0; i < world->definition->character_names.count; i++) {
        if (i == snapshot->pools.count)
            LIST_PUSH(snapshot->pools, (PosePool){0});
        pool_copy(&snapshot->pools.items[i], &world->runtimes[i].pool,
                  world->definition->characters[i].skeleton);
    }
    history_share(&snapshot->history, &world->history);
    event_list_copy(&snapshot->events, &world->events);
    event_list_copy(&snapshot->queued, &world->queued);
    world->script.save_all_vars(world->script.context, &snapshot->vars);
}

static void discard(Actor *actor)
{
    actor->world->script.forget_actor(actor->world->script.context, actor);
    actor_free(actor);
}

static Actor *revive(const Snapshot *snapshot, const SavedActor *saved, World *world)
{
    Actor *actor = memory_new(sizeof *actor);
    actor->world = world;
    actor->id = saved->id;
    actor->public_id = saved->public_id;
    actor->name = memory_copy_text(kept(snapshot, saved->name));
    actor_bind(actor, saved->character, 0);
    return actor;
}

/* In another course of events, the same place in the order of spawning goes to another actor. */
static bool is_same(const Actor *actor, const SavedActor *saved)
{
    return actor->id == saved->id && actor->public_id == saved->public_id;
}

static bool has_same_roster(const Snapshot *snapshot, const World *world)
{
    bool same = world->actors.count == snapshot->actors.count;
    for (int i = 0; same && i < world->actors.count; i++)
        same = is_same(world->actors.items[i], &snapshot->actors.items[i]);
    return same;
}

static void restore_roster(const Snapshot *snapshot, World *world)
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
        while (next < count && present[next]->id <= saved->id && !is_same(present[next], saved))
            discard(present[next++]);
        bool stays = next < count && is_same(present[next], saved);
        world_add_actor(world, stays ? present[next++] : revive(snapshot, saved, world));
    }
    while (next < count)
        discard(present[next++]);
    arena_rewind(scratch, mark);
}

static void restore_cosmetic(const Snapshot *snapshot, const SavedActor *saved, Actor *actor)
{
    if (saved->sets_running < PHYSICS_SETS || !actor->sets_running)
        return;
    actor->sets_running = PHYSICS_SETS;
    actor->watched_until = saved->watched_until;
    memcpy(actor->physics[PHYSICS_COSMETIC], kept(snapshot, saved->cosmetic), cosmetic_size(actor));
}

static void restore_actor(const Snapshot *snapshot, const SavedActor *saved, Actor *actor)
{
    actor->op_count = saved->op_count;
    actor->started = saved->started;
    actor->sets_running = saved->sets_running;
    actor->watched_until = 0;
    actor->leaving = saved->leaving;
    actor->advanced_tick = saved->advanced_tick;
    actor->placement = saved->placement;
    actor->posed_at = saved->posed_at;
    actor->teleports = saved->teleports;
    memcpy(actor->run.state, kept(snapshot, saved->block), authoritative_size(actor));
    memcpy(actor->ops, kept(snapshot, saved->ops), sizeof(Op) * (size_t)actor->op_count);
    restore_cosmetic(snapshot, saved, actor);
}

static void restore_timers(const Snapshot *snapshot, World *world)
{
    for (; world->timers.count; world->timers.count--)
        timer_free(&world->timers.items[world->timers.count - 1]);
    for (int i = 0; i < snapshot->timers.count; i++) {
        const SavedTimer *saved = &snapshot->timers.items[i];
        Timer timer = {saved->due, saved->actor_id, memory_copy_text(kept(snapshot, saved->name)),
                       .data = {0}};
        buffer_add(&timer.data, kept(snapshot, saved->data), saved->data_size);
        LIST_PUSH(world->timers, timer);
    }
}

void snapshot_restore(const Snapshot *snapshot, World *world)
{
    world->tick = snapshot->tick;
    world->random = snapshot->random;
    world->weather = snapshot->weather;
    world->last_id = snapshot->last_id;
    world->spawns_pending = snapshot->spawns_pending;
    world->actors_version++;
    public_ids_rewind(&world->public_ids, snapshot->last_id);
    if (!has_same_roster(snapshot, world))
        restore_roster(snapshot, world);
    for (int i = 0; i < world->actors.count; i++)
        restore_actor(snapshot, &snapshot->actors.items[i],
                      world_visit(world, i, NEED_BLOCK | NEED_RECIPE));
    restore_timers(snapshot, world);
    for (int i = 0; i < world->definition->character_names.count; i++)
        pool_copy(&world->runtimes[i].pool, &snapshot->pools.items[i],
                  world->definition->characters[i].skeleton);
    history_share(&world->history, &snapshot->history);
    event_list_copy(&world->events, &snapshot->events);
    event_list_copy(&world->queued, &snapshot->queued);
    world->script.load_all_vars(world->script.context, buffer_bytes(&snapshot->vars));
}

void snapshot_restore_cosmetic(const Snapshot *snapshot, World *world)
{
    for (int i = 0; i < snapshot->actors.count; i++) {
        const SavedActor *saved = &snapshot->actors.items[i];
        Actor *actor = saved->sets_running == PHYSICS_SETS
                           ? world_actor_with_public_id(world, saved->public_id)
                           : NULL;
        if (actor)
            restore_cosmetic(snapshot, saved, actor);
    }
}
