#include "step/snapshot.h"

#include <assert.h>
#include <string.h>

#include "graph/slots.h"
#include "history/history.h"
#include "step/spawn.h"
#include "step/timer_list.h"
#include "world/actor_block.h"
#include "world/actor_table.h"
#include "world/prefetch.h"

/* An actor's authoritative block, its recipe and its own vars lie together in `bytes`. */
typedef struct {
    const Character *character;
    ActorFields fields;
    size_t name, block, cosmetic; /* within `bytes` */
    size_t vars_size, room;       /* `room` is for all three */
} SavedActor;

struct Snapshot {
    const WorldDefinition *definition;
    WorldFields fields;
    bool has_cosmetic;
    bool has_own_vars; /* then `vars` has only the world's */
    LIST(SavedActor) actors;
    TimerList timers;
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
    timer_list_free(&snapshot->timers);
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

static size_t ops_size(const ActorFields *fields)
{
    return sizeof(Op) * (size_t)fields->op_count;
}

/* It is aligned, since amending renumbers its slots in place. */
static void take_block(Snapshot *snapshot, SavedActor *saved, Actor *actor)
{
    Buffer *bytes = &snapshot->bytes;
    const ScriptHooks *script = &actor->world->script;
    saved->fields = actor->fields;
    saved->fields.sets_running = MIN(actor->sets_running, PHYSICS_COSMETIC);
    add_bytes(snapshot, &(double){0}, -bytes->size % sizeof(double));
    saved->block = add_bytes(snapshot, actor->run.state, authoritative_size(actor));
    add_bytes(snapshot, actor->ops, ops_size(&actor->fields));
    size_t vars = bytes->size;
    if (snapshot->has_own_vars && actor->script_handle)
        script->save_own_vars(script->context, actor, bytes);
    saved->vars_size = bytes->size - vars;
    saved->room = bytes->size - saved->block;
}

static void take_actor(Snapshot *snapshot, Actor *actor)
{
    LIST_PUSH(snapshot->actors, (SavedActor){.character = actor->character});
    SavedActor *saved = &snapshot->actors.items[snapshot->actors.count - 1];
    saved->name = add_bytes(snapshot, actor->name, strlen(actor->name) + 1);
    take_block(snapshot, saved, actor);
    if (!snapshot->has_cosmetic || actor->sets_running < PHYSICS_SETS)
        return;
    saved->fields.sets_running = PHYSICS_SETS;
    saved->cosmetic = add_bytes(snapshot, actor->physics[PHYSICS_COSMETIC], cosmetic_size(actor));
}

static void take_actors(Snapshot *snapshot, const World *world)
{
    snapshot->actors.count = 0;
    for (int i = 0; i < world->actors.count; i++)
        take_actor(snapshot, world_visit(world, i, NEED_BLOCK | NEED_RECIPE | NEED_VARS));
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
    world->particles = 0;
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
    memcpy(actor->ops, bytes_at(snapshot, saved->block + authoritative_size(actor)),
           ops_size(&saved->fields));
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
    timer_list_take(&snapshot->timers, world);
}

static void restore_timers(const Snapshot *snapshot, World *world)
{
    timer_list_restore(&snapshot->timers, world);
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
    if (snapshot->has_own_vars)
        world->script.save_own_vars(world->script.context, NULL, &snapshot->vars);
    else
        world->script.save_all_vars(world->script.context, &snapshot->vars);
}

static void restore_own_vars(const Snapshot *snapshot, const SavedActor *saved, Actor *actor)
{
    const ScriptHooks *script = &actor->world->script;
    size_t at = saved->block + authoritative_size(actor) + ops_size(&saved->fields);
    script->load_own_vars(script->context, actor,
                          (Bytes){snapshot->bytes.data + at, saved->vars_size});
}

static void restore_vars(const Snapshot *snapshot, World *world)
{
    const ScriptHooks *script = &world->script;
    if (!snapshot->has_own_vars) {
        script->load_all_vars(script->context, buffer_bytes(&snapshot->vars));
        return;
    }
    /* Undoes whatever the script has kept outside vars since. */
    if (!script->is_separable(script->context))
        script->load_all_vars(script->context, (Bytes){0});
    script->load_own_vars(script->context, NULL, buffer_bytes(&snapshot->vars));
    for (int i = 0; i < world->actors.count; i++)
        restore_own_vars(snapshot, &snapshot->actors.items[i], world_visit(world, i, NEED_VARS));
}

#define TAKE_COLLECTION(name, ...) take_##name(snapshot, world);
#define RESTORE_COLLECTION(name, ...) restore_##name(snapshot, world);

void snapshot_take(Snapshot *snapshot, World *world, bool cosmetic)
{
    assert(!world->ticking && !world->subset);
    world_drop_despawned(world);
    snapshot->definition = world->definition;
    snapshot->fields = world->fields;
    snapshot->has_cosmetic = cosmetic;
    snapshot->has_own_vars = world->script.is_separable(world->script.context);
    snapshot->bytes.size = 0;
    WORLD_COLLECTIONS(TAKE_COLLECTION)
}

void snapshot_restore(const Snapshot *snapshot, World *world)
{
    assert(!world->ticking && snapshot->definition == world->definition);
    world_drop_despawned(world);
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

History *snapshot_history(Snapshot *snapshot)
{
    return &snapshot->history;
}

static int compare_with_saved(const void *id, const void *saved)
{
    uint32_t a = *(const uint32_t *)id, b = ((const SavedActor *)saved)->fields.id;
    return (a > b) - (a < b);
}

static SavedActor *saved_member(const Snapshot *snapshot, const Actor *actor)
{
    SavedActor *saved = bsearch(&actor->id, snapshot->actors.items, (size_t)snapshot->actors.count,
                                sizeof *saved, compare_with_saved);
    assert(saved && is_same(actor, saved) && snapshot->has_own_vars && !snapshot->has_cosmetic);
    return saved;
}

static PosePool *pool_of(const Snapshot *snapshot, const Actor *actor)
{
    return &snapshot->pools.items[actor->character - snapshot->definition->characters];
}

void snapshot_restore_subset(const Snapshot *snapshot, World *world)
{
    assert(world->subset && snapshot->definition == world->definition);
    world->tick = snapshot->fields.tick;
    world->spawns_pending = false;
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world->actors.items[i];
        const SavedActor *saved = saved_member(snapshot, actor);
        graph_release(&actor->run);
        restore_actor(snapshot, saved, actor);
        graph_adopt_poses(&actor->run, actor->ops, actor->op_count, pool_of(snapshot, actor));
        restore_own_vars(snapshot, saved, actor);
    }
    restore_timers(snapshot, world);
    for (int i = 0; i < snapshot->queued.records.count; i++) {
        Event event = event_list_get(&snapshot->queued, i);
        if (subset_has(world->subset, event.actor_id))
            event_list_add(&world->queued, &event);
    }
    history_share(&world->history, &snapshot->history);
}

/* The actor's old room is used again if it is enough, or else doubled, so that amending many times
 * takes bounded memory. */
static void amend_actor(Snapshot *snapshot, Actor *actor)
{
    SavedActor *saved = saved_member(snapshot, actor), old = *saved;
    Buffer *bytes = &snapshot->bytes;
    GraphRun copy = actor->run;
    copy.pool = pool_of(snapshot, actor);
    copy.state = (GraphState *)(void *)(bytes->data + saved->block);
    graph_release(&copy);
    pool_recycle(copy.pool);
    size_t end = bytes->size;
    take_block(snapshot, saved, actor);
    if (saved->room <= old.room) {
        memcpy(bytes->data + old.block, bytes->data + saved->block, saved->room);
        saved->block = old.block;
        saved->room = old.room;
        bytes->size = end;
    } else {
        buffer_reserve(bytes, saved->room);
        bytes->size += saved->room;
        saved->room *= 2;
    }
    copy.state = (GraphState *)(void *)(bytes->data + saved->block);
    Op *ops = (Op *)(void *)(bytes->data + saved->block + authoritative_size(actor));
    graph_adopt_poses(&copy, ops, actor->op_count, actor->run.pool);
}

void snapshot_amend(Snapshot *snapshot, World *world)
{
    assert(world->subset && snapshot->fields.tick == world->tick);
    for (int i = 0; i < world->actors.count; i++)
        amend_actor(snapshot, world->actors.items[i]);
    event_list_amend(&snapshot->queued, world->subset, &world->queued);
    TimerList fresh = {0};
    timer_list_take(&fresh, world);
    timer_list_amend(&snapshot->timers, world->subset, &fresh);
    timer_list_free(&fresh);
}
