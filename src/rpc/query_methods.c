/* Methods that read actors and characters, and change nothing. */
#include <string.h>

#include "base/json_write.h"
#include "rpc/call_history_time.h"
#include "rpc/explain.h"
#include "rpc/model_url.h"
#include "rpc/rig_json.h"
#include "rpc/state_json.h"
#include "step/watch.h"
#include "stream/pose_json.h"
#include "world/sequences.h"

static void write_layers(Buffer *out, const Actor *actor)
{
    const Graph *graph = actor->run.graph;
    json_open_object(out, "layers");
    for (int i = 0; i < graph->layer_names.count; i++) {
        const LayerState *live = layer_state(actor->run.state, &graph->layers[i]);
        StateInfo info = graph_describe(graph, actor->run.state, i, NO_STATE);
        const Actor *leader = world_actor_with_id(actor->world, live->leader);
        json_open_object(out, info.layer);
        json_text(out, "state", info.state);
        json_double(out, "time", info.time);
        json_double(out, "phase", info.phase);
        json_float(out, "weight", live->weight);
        const Names *tags = machine_tags(&graph->layers[i], actor->run.state);
        json_texts_if_any(out, "tags", tags->items, tags->count);
        if (leader)
            json_text(out, "leader", leader->name);
        json_close_object(out);
    }
    json_close_object(out);
}

/* Each that is running, with its steps that are waiting. */
static void write_sequences(Buffer *out, const Actor *actor)
{
    const Sequences *sequences = &actor->character->sequences;
    json_open_object(out, "sequences");
    for (int i = 0; i < sequences->names.count; i++) {
        const Sequence *sequence = &sequences->items[i];
        const StepState *states = actor_steps(actor, sequence);
        if (!actor_is_running(actor, sequence))
            continue;
        json_open_array(out, sequences->names.items[i]);
        for (int j = 0; j < sequence->paths.count; j++) {
            if (states[j].status != STEP_RUNNING || !step_takes_time(&sequence->steps[j]))
                continue;
            json_open_object(out, NULL);
            json_text(out, "step", sequence->paths.items[j]);
            json_integer(out, "line", sequence->steps[j].line);
            json_double(out, "time", states[j].elapsed);
            json_close_object(out);
        }
        json_close_array(out);
    }
    json_close_object(out);
}

static void write_mover(Buffer *out, const MoverState *state)
{
    DVec3 velocity = state->velocity, normal = state->normal;
    json_bool(out, "grounded", state->footing != FOOTING_NONE);
    json_doubles(out, "velocity", (const double[]){velocity.x, velocity.y, velocity.z}, 3);
    if (state->footing != FOOTING_NONE)
        json_doubles(out, "ground_normal", (const double[]){normal.x, normal.y, normal.z}, 3);
}

HANDLER(actor_get)
{
    Actor *actor = call_actor(call, "actor");
    if (!actor)
        return false;
    Buffer *out = call->result;
    const Graph *graph = actor->run.graph;
    json_integer(out, "id", actor->public_id);
    json_text(out, "character", actor->character->name);
    json_placement(out, actor);
    json_double(out, "time_scale", actor->time.scale);
    if (actor->character->mover)
        write_mover(out, actor->mover);
    json_open_object(out, "params");
    for (int i = 0; i < graph->param_names.count; i++)
        json_param(out, graph->param_names.items[i], graph->params[i].kind,
                   actor->run.state->cells + graph->params[i].cell);
    json_close_object(out);
    json_vars(out, actor->world, actor);
    write_layers(out, actor);
    if (actor->character->sequences.names.count)
        write_sequences(out, actor);
    /* Not actor_partner, since a read must note no interaction. */
    const Actor *partner = world_actor_with_id(actor->world, actor->pairing->partner);
    if (partner)
        json_text(out, "partner", partner->name);
    json_rig(out, actor);
    return true;
}

/* Leaves both NULL if all joints are wanted. */
static bool choose_joints(Call *call, const Skeleton *skeleton, bool **wanted, bool **groups)
{
    const cJSON *names = call_arg(call, "joints");
    if (!names)
        return true;
    *wanted = ARENA_NEW(call->scratch, bool, skeleton->joint_count);
    for (const cJSON *name = names->child; name; name = name->next) {
        int joint = names_require(&skeleton->joints, "joint", name->valuestring, &call->err);
        if (joint < 0)
            return false;
        (*wanted)[joint] = true;
    }
    *groups = skeleton_groups_of(call->scratch, skeleton, *wanted);
    (*groups)[skeleton->group_count] = true;
    return true;
}

static bool present_pose(Call *call, const char *name, Space space)
{
    Actor *actor = world_find_actor(call->session->world, name, &call->err);
    bool *wanted = NULL, *groups = NULL;
    if (!actor || !choose_joints(call, actor->character->skeleton, &wanted, &groups))
        return false;
    actor_watch(actor, 0);
    const Row *local = actor_local_pose(actor, groups, call->scratch);
    json_joints(call->result, actor->character->skeleton,
                actor_transforms(actor, local, groups, space, actor->placement, call->scratch),
                wanted);
    json_scalars(call->result, actor->character->skeleton, local);
    return true;
}

static bool past_pose(Call *call, const char *name, const HistoryTime *when, Space space)
{
    ActorSample actor;
    bool *wanted = NULL, *groups = NULL;
    if (!history_time_find_actor(when, name, &actor, &call->err))
        return false;
    const Skeleton *skeleton = actor_sample_character(&actor)->skeleton;
    if (!choose_joints(call, skeleton, &wanted, &groups))
        return false;
    const Row *local = actor_sample_pose(&actor, PHYSICS_SETS, groups, call->scratch);
    json_joints(call->result, skeleton,
                actor_sample_transforms(&actor, local, groups, space, call->scratch), wanted);
    json_scalars(call->result, skeleton, local);
    return true;
}

bool call_write_pose(Call *call, const char *name)
{
    static const char *const spaces[] = {"local", "model", "world"};
    int space = call_choice(call, "space", spaces, COUNT_OF(spaces), SPACE_WORLD);
    HistoryTime when;
    if (space < 0 || !call_history_time(call, &when))
        return false;
    return when.is_present ? present_pose(call, name, (Space)space)
                           : past_pose(call, name, &when, (Space)space);
}

HANDLER(actor_pose)
{
    return call_write_pose(call, call_text(call, "actor", NULL));
}

HANDLER(actor_explain)
{
    Actor *actor = call_actor(call, "actor");
    if (!actor)
        return false;
    call_write_clock(call);
    explain_actor(call->result, actor);
    return true;
}

static void write_skeleton(Buffer *out, const Skeleton *skeleton)
{
    json_open_array(out, "joints");
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Transform rest = pose_joint(skeleton->rest, joint);
        int parent = skeleton->parents[joint];
        json_open_object(out, NULL);
        json_text(out, "name", skeleton->joints.items[joint]);
        json_text(out, "parent", parent < 0 ? NULL : skeleton->joints.items[parent]);
        if (skeleton->nodes[joint] < 0)
            json_null(out, "node");
        else
            json_integer(out, "node", skeleton->nodes[joint]);
        json_floats(out, "position", rest.position.raw, 3);
        json_floats(out, "rotation", rest.rotation.raw, 4);
        json_floats(out, "scale", rest.scale.raw, 3);
        json_close_object(out);
    }
    json_close_array(out);
    json_names(out, "morphs", &skeleton->morphs);
    json_names(out, "curves", &skeleton->curves);
}

static void write_params(Buffer *out, const Graph *graph)
{
    json_open_array(out, "params");
    for (int i = 0; i < graph->param_names.count; i++) {
        const Param *param = &graph->params[i];
        const struct {
            const char *key;
            double value;
            bool given;
        } settings[] = {{"min", param->min, isfinite(param->min)},
                        {"max", param->max, isfinite(param->max)},
                        {"smooth", param->smooth, param->smooth > 0},
                        {"buffer", param->buffer, param->buffer > 0}};
        json_open_object(out, NULL);
        json_text(out, "name", graph->param_names.items[i]);
        json_text(out, "type", param_kind_name(param->kind));
        json_param(out, "default", param->kind, param->initial);
        for (int j = 0; j < COUNT_OF(settings); j++) {
            if (settings[j].given)
                json_double(out, settings[j].key, settings[j].value);
        }
        json_close_object(out);
    }
    json_close_array(out);
}

static void write_model(Call *call, ServedModel model)
{
    const Grant *grant = peer_grant(call->peer);
    Secret key = grant ? grant_model_key(grant) : access_model_key(call->peer->access);
    /* A player is not told of the daemon's folders. */
    const char *slash = grant ? strrchr(model.path, '/') : NULL;
    json_text(call->result, "model", slash ? slash + 1 : model.path);
    json_text(call->result, "model_url",
              model_url(call->scratch, key.text, call->session->name, &model));
}

HANDLER(world_levels)
{
    const Levels *levels = &call->session->world->definition->levels;
    json_open_array(call->result, "levels");
    for (int i = 0; i < levels->names.count; i++) {
        json_open_object(call->result, NULL);
        write_model(call, level_model(levels, i));
        json_verbatim(call->result, NULL, levels->items[i].description);
        json_close_object(call->result);
    }
    json_close_array(call->result);
    return true;
}

HANDLER(character_describe)
{
    static const char *const modes[] = {"off", "report", "apply"};
    const Character *character = call_character(call);
    if (!character)
        return false;
    Buffer *out = call->result;
    json_text(out, "name", character->name);
    write_model(call, character_model(character));
    json_float(out, "scale", character->scale);
    json_text(out, "root_motion", modes[character->root_motion]);
    write_skeleton(out, character->skeleton);
    write_params(out, &character->graph);
    json_verbatim(out, NULL, character->description);
    return true;
}
