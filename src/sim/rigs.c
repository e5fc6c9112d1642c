#include "sim/rigs.h"

AnimdSimParam rig_param(const Graph *graph, int param, const double *value)
{
    static const int32_t types[] = {[PARAM_FLOAT] = ANIMD_SIM_FLOAT,
                                    [PARAM_INT] = ANIMD_SIM_INT,
                                    [PARAM_BOOL] = ANIMD_SIM_BOOL,
                                    [PARAM_VEC3] = ANIMD_SIM_VEC3,
                                    [PARAM_TRIGGER] = ANIMD_SIM_TRIGGER};
    ParamKind kind = graph->params[param].kind;
    AnimdSimParam given = {graph->param_names.items[param], .type = types[kind]};
    memcpy(given.value, value, sizeof *value * (kind == PARAM_VEC3 ? 3 : 1));
    return given;
}

static AnimdSimRig rig_of(Arena *arena, const Character *character)
{
    const Skeleton *skeleton = character->skeleton;
    const Graph *graph = &character->graph;
    AnimdSimParam *params = ARENA_TAKE(arena, AnimdSimParam, graph->param_names.count);
    for (int i = 0; i < graph->param_names.count; i++)
        params[i] = rig_param(graph, i, graph->params[i].initial);
    return (AnimdSimRig){.character = character->name,
                         .joint_names = skeleton->joints.items,
                         .morph_names = skeleton->morphs.items,
                         .curve_names = skeleton->curves.items,
                         .layer_names = graph->layer_names.items,
                         .parents = skeleton->parents,
                         .params = params,
                         .joint_count = skeleton->joint_count,
                         .morph_count = skeleton->morphs.count,
                         .curve_count = skeleton->curves.count,
                         .layer_count = graph->layer_names.count,
                         .param_count = graph->param_names.count,
                         .has_root_motion = character->root_motion != ROOT_MOTION_OFF,
                         .scale = character->scale};
}

const AnimdSimRig *rigs_build(Arena *arena, const WorldDefinition *definition)
{
    AnimdSimRig *rigs = ARENA_TAKE(arena, AnimdSimRig, definition->character_names.count);
    for (int i = 0; i < definition->character_names.count; i++)
        rigs[i] = rig_of(arena, &definition->characters[i]);
    return rigs;
}
