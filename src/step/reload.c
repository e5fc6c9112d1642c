/* Swapping a world's script for a new version. All that carries over is matched by name. */
#include "step/reload.h"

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
#include "world/swings.h"

typedef struct {
    Actor was; /* a copy that keeps the old block */
    Buffer vars;
} OldActor;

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
}

static void rebind(Actor *actor, const OldActor *carried)
{
    World *world = actor->world;
    actor->script_handle = 0;
    actor_bind(actor, successor(world->definition, &carried->was), 0);
    graph_migrate_copy(&carried->was.run, &actor->run);
    actor_migrate_rig(actor, &carried->was);
    swings_migrate(&carried->was, actor);
    if (carried->vars.size)
        world->script.merge_vars(world->script.context, actor, buffer_bytes(&carried->vars));
}

/* A follower knows its leader's layer by number, which the new version may have changed. */
static void renumber_leaders(World *world, const OldActor *carried, int count)
{
    for (int i = 0; i < count; i++) {
        const GraphRun *run = &world->actors.items[i]->run;
        for (int layer = 0; layer < run->graph->layer_names.count; layer++) {
            LayerState *live = layer_state(run->state, &run->graph->layers[layer]);
            for (int j = 0; live->leader && j < count; j++) {
                if (carried[j].was.id != live->leader)
                    continue;
                const char *name = carried[j].was.run.graph->layer_names.items[live->leader_layer];
                live->leader_layer =
                    names_find(&world->actors.items[j]->run.graph->layer_names, name);
                if (live->leader_layer < 0)
                    live->leader = 0;
            }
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

/* What has been set while running stays, unless the script's own value has been edited. */
static void update_weather(Weather *weather, const Weather *was, const Weather *next)
{
    if (!glms_vec3_eqv(was->gravity, next->gravity))
        weather->gravity = next->gravity;
    if (!glms_vec3_eqv(was->wind, next->wind))
        weather->wind = next->wind;
    if (was->gusts != next->gusts)
        weather->gusts = next->gusts;
    weather->gust_period = next->gust_period;
}

bool world_reload(World *world, const WorldDefinition *definition, ScriptHooks script, Error *err)
{
    if (!world_check_reload(world, definition, err))
        return false;
    leave_lost_states(world, definition);
    int count = world->actors.count;
    OldActor *carried = memory_new(sizeof(OldActor) * (size_t)count);
    Buffer vars = {0};
    world->script.save_vars(world->script.context, NULL, &vars);
    for (int i = 0; i < count; i++) {
        carried[i].was = *world->actors.items[i];
        world->script.save_vars(world->script.context, world->actors.items[i], &carried[i].vars);
    }

    const WorldDefinition *old_definition = world->definition;
    CharacterRuntime *old_runtimes = world->runtimes;
    update_weather(&world->weather, &old_definition->weather, &definition->weather);
    world->definition = definition;
    world->runtimes = runtimes_new(definition, world->simd);
    world->script = script;
    world->actors_version++;
    script.attach(script.context, world);
    script.merge_vars(script.context, NULL, buffer_bytes(&vars));
    for (int i = 0; i < count; i++)
        rebind(world->actors.items[i], &carried[i]);
    renumber_leaders(world, carried, count);
    world_migrate_local_placements(world, old_definition);
    for (int i = 0; i < count; i++) {
        if (carried[i].was.started)
            resume(world->actors.items[i], &carried[i].was);
        free(carried[i].was.run.state);
        buffer_free(&carried[i].vars);
    }
    free(carried);
    buffer_free(&vars);
    runtimes_free(old_runtimes, old_definition);
    world_latch(world, 0);
    history_reload(world);
    if (definition->on_reload)
        world_call(world, &(ScriptCall){.kind = CALL_WORLD, .function = definition->on_reload});
    return true;
}
