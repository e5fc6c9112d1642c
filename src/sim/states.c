/* Actors' states as bytes, which a daemon or another handle can take. */
#include "save/prediction_state.h"
#include "sim/submit.h"

/* Seconds. A world that goes back further is not being corrected. */
static const double LONGEST_CORRECTION = 2;

static bool begin_result(AnimdSim *sim, const void **state, int32_t *size)
{
    sim->text.size = 0;
    return sim_require(sim, state, "state") && sim_require(sim, size, "size");
}

static bool end_result(AnimdSim *sim, const void **state, int32_t *size)
{
    if (sim->text.size > INT32_MAX)
        return FAIL(sim_error(sim), "the state would take more than 2 GiB");
    *state = bytes_copy(sim_new_result(sim, RESULT_STATE), buffer_bytes(&sim->text)).data;
    *size = (int32_t)sim->text.size;
    return true;
}

static bool export_actor(AnimdSim *sim, const char *name, const void **state, int32_t *size)
{
    Actor *actor = begin_result(sim, state, size) ? sim_find_actor(sim, name) : NULL;
    if (!actor)
        return false;
    actor_export(actor, NULL, &sim->text);
    return end_result(sim, state, size);
}

AnimdSimStatus animd_sim_export(AnimdSim *sim, const char *actor, const void **state, int32_t *size)
{
    SIM_RETURN(sim, export_actor(sim, actor, state, size));
}

static Bytes given_bytes(const void *state, int32_t size)
{
    return state && size > 0 ? (Bytes){state, (size_t)size} : (Bytes){0};
}

AnimdSimStatus animd_sim_import(AnimdSim *sim, const char *actor, const void *state, int32_t size)
{
    SIM_RETURN(sim, sim_submit(sim, &(Input){INPUT_ACTOR_IMPORT, .actor = actor,
                                             .actor_import.state = given_bytes(state, size)}));
}

static bool check_predicting(AnimdSim *sim)
{
    return sim->world->definition->predicting ||
           FAIL(sim_error(sim), "this needs a handle with the flag ANIMD_SIM_PREDICTING");
}

static bool save_prediction(AnimdSim *sim, const void **state, int32_t *size)
{
    if (!check_predicting(sim) || !begin_result(sim, state, size))
        return false;
    prediction_state_put(&sim->text, sim->world, NULL, NULL);
    return end_result(sim, state, size);
}

AnimdSimStatus animd_sim_save_prediction(AnimdSim *sim, const void **state, int32_t *size)
{
    SIM_RETURN(sim, save_prediction(sim, state, size));
}

static bool load_prediction(AnimdSim *sim, Bytes state)
{
    World *world = sim->world;
    int64_t furthest = MAX(sim->cosmetic_tick, world->tick);
    if (!check_predicting(sim) || !prediction_state_load(world, state, sim_error(sim)))
        return false;
    bool is_correction =
        (double)(furthest - world->tick) <= LONGEST_CORRECTION * world->definition->tick_rate;
    sim->cosmetic_tick = is_correction ? furthest : 0;
    rollback_reset(sim->rollback, "was given a state");
    return true;
}

AnimdSimStatus animd_sim_load_prediction(AnimdSim *sim, const void *state, int32_t size)
{
    SIM_RETURN(sim, load_prediction(sim, given_bytes(state, size)));
}
