/* Inputs that the host gives as C values. */
#include "io/input_json.h"
#include "sim/submit.h"

static bool read_json(AnimdSim *sim, const char *name, const char *text, bool is_object,
                      Bytes *datum)
{
    if (!text)
        return true;
    cJSON *value =
        json_parse_within((Bytes){(const uint8_t *)text, strlen(text)},
                          (int)sim->world->definition->limits.of[LIMIT_NESTING], sim_error(sim));
    if (!value)
        return FAIL_IN(sim_error(sim), "argument '%s': ", name);
    bool is_null = cJSON_IsNull(value), fits = is_null || !is_object || cJSON_IsObject(value);
    if (fits && !is_null)
        *datum = datum_from_json(value, &sim->scratch);
    json_free(value);
    return fits || FAIL(sim_error(sim), "argument '%s' must be an object", name);
}

static ParamValue value_of(const AnimdSimParam *param)
{
    const double *value = param->value;
    switch (param->type) {
    case ANIMD_SIM_FLOAT:
    case ANIMD_SIM_INT:
        return (ParamValue){GIVEN_NUMBER, {value[0]}};
    case ANIMD_SIM_BOOL:
    case ANIMD_SIM_TRIGGER:
        return (ParamValue){GIVEN_BOOL, {value[0] != 0}};
    case ANIMD_SIM_VEC3:
        return (ParamValue){GIVEN_VECTOR, {value[0], value[1], value[2]}};
    default:
        return (ParamValue){.kind = GIVEN_OTHER};
    }
}

static bool read_change(AnimdSim *sim, const AnimdSimChange *given, ChangeInput *change)
{
    if (!given)
        return true;
    if (given->param_count < 0)
        return FAIL(sim_error(sim), "argument 'param_count' cannot be negative");
    if (given->param_count && !sim_require(sim, given->params, "params"))
        return false;
    NamedParam *params = ARENA_TAKE(&sim->scratch, NamedParam, given->param_count);
    for (int i = 0; i < given->param_count; i++) {
        if (!given->params[i].name)
            return FAIL(sim_error(sim), "params[%d] has no name", i);
        params[i] = (NamedParam){given->params[i].name, value_of(&given->params[i])};
    }
    change->params = (NamedParams){params, given->param_count};
    change->position = given->position;
    change->rotation = given->rotation;
    change->move = given->move;
    change->time_scale = given->time_scale;
    change->launch = given->launch;
    change->teleport = given->teleport;
    return read_json(sim, "vars", given->vars, true, &change->vars);
}

AnimdSimStatus animd_sim_spawn(AnimdSim *sim, const char *character, const char *name,
                               const AnimdSimChange *change)
{
    Input input = {INPUT_ACTOR_SPAWN, .actor_spawn = {character, .name = name}};
    SIM_RETURN(sim, read_change(sim, change, &input.actor_spawn) && sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_despawn(AnimdSim *sim, const char *actor)
{
    Input input = {INPUT_ACTOR_DESPAWN, .actor = actor};
    SIM_RETURN(sim, sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_set(AnimdSim *sim, const char *actor, const AnimdSimChange *change)
{
    Input input = {INPUT_ACTOR_SET, .actor = actor, .actor_set = {0}};
    SIM_RETURN(sim, read_change(sim, change, &input.actor_set) && sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_send(AnimdSim *sim, const char *actor, const char *name, const char *data)
{
    Input input = {INPUT_ACTOR_SEND, .actor = actor, .actor_send = {.name = name}};
    SIM_RETURN(sim, read_json(sim, "data", data, false, &input.actor_send.data) &&
                        sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_go(AnimdSim *sim, const char *actor, const char *state,
                            const AnimdSimGo *how)
{
    AnimdSimGo go = how ? *how : (AnimdSimGo){0};
    Input input = {
        INPUT_ACTOR_GO, .actor = actor,
        .actor_go = {state, go.layer, go.curve, go.fade, go.time, .restart = go.restart}};
    SIM_RETURN(sim, sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_follow(AnimdSim *sim, const char *actor, const char *leader,
                                const char *layer, const char *leader_layer, const double *fade)
{
    Input input = {INPUT_ACTOR_FOLLOW, .actor = actor,
                   .actor_follow = {leader, layer, leader_layer, .fade = fade}};
    SIM_RETURN(sim, sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_attach(AnimdSim *sim, const char *actor, const char *to,
                                const char *socket, const double *offset, const double *rotation,
                                int32_t stay)
{
    Input input = {INPUT_ACTOR_ATTACH, .actor = actor,
                   .actor_attach = {to, socket, offset, rotation, .stay = stay}};
    SIM_RETURN(sim, sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_detach(AnimdSim *sim, const char *actor)
{
    Input input = {INPUT_ACTOR_DETACH, .actor = actor};
    SIM_RETURN(sim, sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_impulse(AnimdSim *sim, const char *actor, const char *part,
                                 const double *velocity, const double *position,
                                 const double *radius)
{
    Input input = {INPUT_ACTOR_IMPULSE, .actor = actor,
                   .actor_impulse = {part, velocity, position, .radius = radius}};
    SIM_RETURN(sim, sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_reset_physics(AnimdSim *sim, const char *actor, const char *part)
{
    Input input = {INPUT_ACTOR_RESET_PHYSICS, .actor = actor, .actor_reset_physics = {part}};
    SIM_RETURN(sim, sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_start(AnimdSim *sim, const char *actor, const char *sequence)
{
    Input input = {INPUT_ACTOR_START, .actor = actor, .actor_start = {sequence}};
    SIM_RETURN(sim, sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_stop(AnimdSim *sim, const char *actor, const char *sequence)
{
    Input input = {INPUT_ACTOR_STOP, .actor = actor, .actor_stop = {sequence}};
    SIM_RETURN(sim, sim_submit(sim, &input));
}

AnimdSimStatus animd_sim_set_world(AnimdSim *sim, const double *gravity, const double *wind,
                                   const double *gusts, const double *time_scale)
{
    Input input = {INPUT_WORLD_SET, .world_set = {gravity, wind, gusts, .time_scale = time_scale}};
    SIM_RETURN(sim, sim_submit(sim, &input));
}
