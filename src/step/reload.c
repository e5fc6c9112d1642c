/* Swapping a world's script for a new version. All that carries over is matched by name. */
#include "step/reload.h"

#include <assert.h>
#include <string.h>

#include "character/physics_set.h"
#include "graph/migrate.h"
#include "history/history.h"
#include "physics/state.h"
#include "step/spawn.h"
#include "world/actor_block.h"
#include "world/actor_table.h"
#include "world/attach.h"
#include "world/latch.h"
#include "world/physics_step.h"
#include "world/poses.h"
#include "world/sequences.h"
#include "world/swings.h"

static const Character *successor(const WorldDefinition *next, const Actor *actor)
{
    int index = names_find(&next->character_names, actor->character->name);
    return index < 0 ? NULL : &next->characters[index];
}

bool world_check_reload(const World *world, const WorldDefinition *next, Error *err)
{
    if (next->tick_rate != world->definition->tick_rate)
        return FAIL(err, "tick_rate cannot change from %g to %g in a running world; start it anew",
                    world->definition->tick_rate, next->tick_rate);
    for (int i = 0; i < world->actors.count; i++) {
        const Actor *actor = world->actors.items[i];
        if (!successor(next, actor))
            return FAIL(err, "character '%s' is gone, but actor '%s' is one; despawn it first",
                        actor->character->name, actor->name);
    }
    return true;
}

static void leave_lost_states(World *world, const WorldDefinition *next)
{
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world->actors.items[i];
        if (actor->started)
            graph_migrate_leave(&actor->run, &successor(next, actor)->graph);
    }
    /* One of those callbacks may have asked to spawn a character that is going. */
    for (int i = world->actors.count - 1; i >= 0; i--) {
        if (!successor(next, world->actors.items[i]))
            world_despawn(world, world->actors.items[i], false);
    }
    world_drop_despawned(world);
    world->particles = 0;
}

static void migrate_graph(Actor *actor, const Actor *was)
{
    graph_migrate_copy(&was->run, &actor->run);
}

static void migrate_rig(Actor *actor, const Actor *was)
{
    *actor->rig = *was->rig;
    stage_list_migrate(&was->character->rigging, was->rig->latched, &actor->character->rigging,
                       actor->rig->latched);
}

static void migrate_pairing(Actor *actor, const Actor *was)
{
    *actor->pairing = *was->pairing;
}

/* Those of the weapons that have kept their names. */
static void migrate_swings(Actor *actor, const Actor *was)
{
    const Hitboxes *old = &was->character->hitboxes, *next = &actor->character->hitboxes;
    for (int index = 0; index < next->weapon_names.count; index++) {
        int found = names_find(&old->weapon_names, next->weapon_names.items[index]);
        if (found < 0)
            continue;
        const Swing *from = actor_swing(was, &old->weapons[found]);
        Swing *swing = actor_swing(actor, &next->weapons[index]);
        swing->touch = from->touch;
        swing->target_count = MIN(from->target_count, next->weapons[index].max_targets);
        memcpy(swing->targets, from->targets, sizeof(uint32_t) * (size_t)swing->target_count);
    }
}

/* The level or the capsule may have changed, so it finds its place anew. */
static void migrate_mover(Actor *actor, const Actor *was)
{
    if (!actor->character->mover)
        return;
    if (was->character->mover)
        *actor->mover = *was->mover;
    actor->mover->is_placed = true;
}

/* What has been set while running stays, unless the script's own value has been edited. */
static void migrate_weather(World *world, const WorldDefinition *old_definition)
{
    const Weather *was = &old_definition->weather, *next = &world->definition->weather;
    Weather *weather = &world->weather;
    if (!glms_vec3_eqv(was->gravity, next->gravity))
        weather->gravity = next->gravity;
    if (!glms_vec3_eqv(was->wind, next->wind))
        weather->wind = next->wind;
    if (was->gusts != next->gusts)
        weather->gusts = next->gusts;
    weather->gust_period = next->gust_period;
}

#define RELOAD_KEPT(owner, name, was)
#define RELOAD_RESET(owner, name, was) memset(&(owner)->name, 0, sizeof((owner)->name));
#define RELOAD_MIGRATED(owner, name, was) migrate_##name(owner, was);
#define RELOAD_BY_HAND(owner, name, was)

#define RELOAD_WORLD_FIELD(Type, name, hash, how, ...) RELOAD_##how(world, name, old_definition)
#define RELOAD_ACTOR_FIELD(Type, name, hash, how, ...) RELOAD_##how(actor, name, was)
#define RELOAD_PART(name, pointer, size, hash, how) RELOAD_##how(actor, name, was)

static void rebind(Actor *actor, const Actor *was)
{
    World *world = actor->world;
    actor->script_handle = 0;
    actor_bind(actor, successor(world->definition, was), 0);
    ACTOR_FIELDS(RELOAD_ACTOR_FIELD)
    ACTOR_PARTS(RELOAD_PART)
}

/* A follower knows its leader's layer by number, which the new version may have changed. */
static void renumber_leaders(World *world, const Actor *old, int count)
{
    for (int i = 0; i < count; i++) {
        const GraphRun *run = &world->actors.items[i]->run;
        for (int layer = 0; layer < run->graph->layer_names.count; layer++) {
            LayerState *live = layer_state(run->state, &run->graph->layers[layer]);
            const Actor *leader = world_actor_with_id(world, live->leader);
            if (!leader)
                continue;
            const Graph *was = old[world_place_of(world, leader->id)].run.graph;
            live->leader_layer = names_find(&leader->run.graph->layer_names,
                                            was->layer_names.items[live->leader_layer]);
            if (live->leader_layer < 0)
                live->leader = 0;
        }
    }
}

static void resume(Actor *actor, const Actor *was)
{
    graph_migrate_enter(&was->run, &actor->run);
    actor_read_live_values(actor);
    actor_write_recipe(actor);

    Arena *scratch = world_scratch(actor->world);
    ArenaMark mark = arena_mark(scratch);
    const Character *character = actor->character;
    const Row *made = actor_animated_pose(actor, NULL, scratch);
    Row *shown = pose_copy(scratch, character->skeleton, made);
    pose_transfer(was->character->skeleton, actor_animated_pose(was, NULL, scratch),
                  character->skeleton, shown);
    graph_smooth_reload(&actor->run, shown, made, scratch);
    arena_rewind(scratch, mark);
    actor_write_recipe(actor);

    /* The chains start where the last tick left the actor, so that a move since then is felt. */
    Placement placement = actor->placement;
    actor->placement = actor->posed_at = was->posed_at;
    for (int set = 0; set < was->sets_running; set++) {
        if (set == PHYSICS_COSMETIC && !character->physics[set].state_rows)
            break;
        physics_set_migrate(&was->character->physics[set], was->physics[set],
                            &character->physics[set], actor->physics[set]);
        if (set == PHYSICS_AUTHORITATIVE)
            actor_latch(actor);
        actor_start_physics(actor, (PhysicsSet)set);
    }
    actor->placement = placement;
}

/* An actor whose vars the script has never touched keeps the old defaults too. */
static void save_vars(World *world, Buffer *out)
{
    for (int i = 0; i < world->actors.count; i++)
        world->script.merge_vars(world->script.context, world->actors.items[i], (Bytes){0});
    world->script.save_all_vars(world->script.context, out);
}

bool world_reload(World *world, const WorldDefinition *definition, ScriptHooks script, Error *err)
{
    assert(!world->ticking);
    if (!world_check_reload(world, definition, err))
        return false;
    leave_lost_states(world, definition);
    int count = world->actors.count;
    Buffer vars = {0};
    save_vars(world, &vars);
    Actor *old = memory_new(sizeof *old * (size_t)count); /* copies that keep the old blocks */
    for (int i = 0; i < count; i++)
        old[i] = *world->actors.items[i];

    const WorldDefinition *old_definition = world->definition;
    CharacterRuntime *old_runtimes = world->runtimes;
    world->definition = definition;
    WORLD_FIELDS(RELOAD_WORLD_FIELD)
    world->runtimes = runtimes_new(definition, world->simd);
    world->script = script;
    world->actors_version++;
    script.attach(script.context, world);
    for (int i = 0; i < count; i++)
        rebind(world->actors.items[i], &old[i]);
    script.load_all_vars(script.context, buffer_bytes(&vars));
    script.complete_vars(script.context);
    renumber_leaders(world, old, count);
    world_migrate_sockets(world, old_definition);
    for (int i = 0; i < count; i++) {
        if (old[i].started)
            resume(world->actors.items[i], &old[i]);
        free(old[i].run.state);
    }
    free(old);
    buffer_free(&vars);
    runtimes_free(old_runtimes, old_definition);
    world_latch(world, 0);
    history_reload(world);
    if (definition->on_reload)
        world_call(world, &(ScriptCall){.kind = CALL_WORLD, .function = definition->on_reload});
    return true;
}
