/* Reads a world and its actors for the host, and changes nothing. */
#include "base/datum.h"
#include "math/exact.h"
#include "sim/handle.h"
#include "sim/rigs.h"
#include "step/world_hash.h"

static bool read_clock(const World *world, AnimdSimClock *clock)
{
    *clock = (AnimdSimClock){world->tick, world_time(world), world->definition->tick_rate};
    return true;
}

AnimdSimStatus animd_sim_clock(AnimdSim *sim, AnimdSimClock *clock)
{
    SIM_RETURN(sim, sim_require(sim, clock, "clock") && read_clock(sim->world, clock));
}

static bool read_hash(World *world, uint64_t *hash)
{
    *hash = world_hash(world);
    return true;
}

AnimdSimStatus animd_sim_hash(AnimdSim *sim, uint64_t *hash)
{
    SIM_RETURN(sim, sim_require(sim, hash, "hash") && read_hash(sim->world, hash));
}

static bool list_rigs(const AnimdSim *sim, const AnimdSimRig **rigs, int32_t *count)
{
    *rigs = sim->rigs;
    *count = sim->world->definition->character_names.count;
    return true;
}

AnimdSimStatus animd_sim_rigs(AnimdSim *sim, const AnimdSimRig **rigs, int32_t *count)
{
    SIM_RETURN(sim, sim_require(sim, rigs, "rigs") && sim_require(sim, count, "count") &&
                        list_rigs(sim, rigs, count));
}

static bool describe(const AnimdSim *sim, const Actor *actor, AnimdSimActor *out)
{
    if (!actor)
        return false;
    const RootDelta *travelled = &actor->run.state->travelled;
    *out = (AnimdSimActor){
        .name = actor->name,
        .rig = &sim->rigs[actor->character - sim->world->definition->characters],
        .root_motion = {travelled->x, travelled->y, travelled->z, travelled->yaw * (180 / PI)},
        .id = actor->public_id,
        .teleports = actor->teleports};
    memcpy(out->position, actor->placement.position.raw, sizeof out->position);
    memcpy(out->rotation, actor->placement.rotation.raw, sizeof out->rotation);
    return true;
}

static bool list_actors(AnimdSim *sim, const AnimdSimActor **actors, int32_t *count)
{
    const ActorList *all = &sim->world->actors;
    AnimdSimActor *listed =
        ARENA_TAKE(sim_new_result(sim, RESULT_ACTORS), AnimdSimActor, all->count);
    *actors = listed;
    *count = 0;
    for (int i = 0; i < all->count; i++) {
        if (all->items[i]->started)
            describe(sim, all->items[i], &listed[(*count)++]);
    }
    return true;
}

AnimdSimStatus animd_sim_actors(AnimdSim *sim, const AnimdSimActor **actors, int32_t *count)
{
    SIM_RETURN(sim, sim_require(sim, actors, "actors") && sim_require(sim, count, "count") &&
                        list_actors(sim, actors, count));
}

AnimdSimStatus animd_sim_actor(AnimdSim *sim, const char *name, AnimdSimActor *actor)
{
    SIM_RETURN(sim, sim_require(sim, name, "name") && sim_require(sim, actor, "actor") &&
                        describe(sim, sim_find_actor(sim, name), actor));
}

static bool read_motion(const Actor *actor, AnimdSimMotion *motion)
{
    if (!actor)
        return false;
    MoverState mover = actor->character->mover ? *actor->mover : (MoverState){0};
    bool grounded = mover.footing != FOOTING_NONE;
    DVec3 velocity = mover.velocity, normal = grounded ? mover.normal : (DVec3){0};
    *motion = (AnimdSimMotion){.time_scale = actor->time.scale,
                               .velocity = {velocity.x, velocity.y, velocity.z},
                               .ground_normal = {normal.x, normal.y, normal.z},
                               .grounded = grounded};
    return true;
}

AnimdSimStatus animd_sim_motion(AnimdSim *sim, const char *actor, AnimdSimMotion *motion)
{
    SIM_RETURN(sim, sim_require(sim, motion, "motion") &&
                        read_motion(sim_find_actor(sim, actor), motion));
}

static bool read_param(AnimdSim *sim, const Actor *actor, const char *name, AnimdSimParam *param)
{
    if (!actor)
        return false;
    const Graph *graph = actor->run.graph;
    int found = names_require(&graph->param_names, "param", name, sim_error(sim));
    if (found >= 0)
        *param = rig_param(graph, found, actor->run.state->cells + graph->params[found].cell);
    return found >= 0;
}

AnimdSimStatus animd_sim_param(AnimdSim *sim, const char *actor, const char *name,
                               AnimdSimParam *param)
{
    SIM_RETURN(sim, sim_require(sim, name, "name") && sim_require(sim, param, "param") &&
                        read_param(sim, sim_find_actor(sim, actor), name, param));
}

static bool read_vars(AnimdSim *sim, const char *name, const char **vars)
{
    World *world = sim->world;
    Actor *actor = name ? sim_find_actor(sim, name) : NULL;
    if (name && !actor)
        return false;
    world->scratch_datum.size = sim->text.size = 0;
    world->script.save_vars(world->script.context, actor, &world->scratch_datum);
    datum_write_json(&sim->text, NULL, buffer_bytes(&world->scratch_datum));
    *vars = arena_text(sim_new_result(sim, RESULT_VARS), buffer_text(&sim->text));
    return true;
}

AnimdSimStatus animd_sim_vars(AnimdSim *sim, const char *actor, const char **vars)
{
    SIM_RETURN(sim, sim_require(sim, vars, "vars") && read_vars(sim, actor, vars));
}

static bool read_state(AnimdSim *sim, const Actor *actor, const char *layer, AnimdSimState *state)
{
    if (!actor)
        return false;
    const Graph *graph = actor->run.graph;
    if (!graph->layer_names.count)
        return FAIL(sim_error(sim), "character '%s' has no layers", actor->character->name);
    int found = layer ? names_require(&graph->layer_names, "layer", layer, sim_error(sim)) : 0;
    if (found < 0)
        return false;
    StateInfo info = graph_describe(graph, actor->run.state, found, NO_STATE);
    *state = (AnimdSimState){info.layer, info.state, info.time, info.phase,
                             layer_state(actor->run.state, &graph->layers[found])->weight};
    return true;
}

AnimdSimStatus animd_sim_state(AnimdSim *sim, const char *actor, const char *layer,
                               AnimdSimState *state)
{
    SIM_RETURN(sim, sim_require(sim, state, "state") &&
                        read_state(sim, sim_find_actor(sim, actor), layer, state));
}
