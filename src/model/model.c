#include "model/model.h"

#include <assert.h>

#include "base/memory.h"

void model_free(Model *model)
{
    if (model)
        arena_free(&model->arena);
    free(model);
}

bool model_warn_of_left_out(const Model *model, Error *warning)
{
    const char *first = NULL;
    int count = 0;
    for (int i = 0; i < model->animation_count; i++) {
        if (!first && model->animations[i].left_out_count)
            first = model->animations[i].left_out[0];
        count += model->animations[i].left_out_count;
    }
    if (!first)
        return false;
    error_format(warning,
                 "%.300s: a clip holds only joints' transforms and morph weights, so %.200s is "
                 "left out",
                 model->files[0], first);
    if (count > 1)
        error_append(warning, ", with %d more that 'animd inspect' lists", count - 1);
    return true;
}

void model_choose_ancestors(const Model *model, int node_count, bool *chosen)
{
    for (int i = node_count - 1; i >= 0; i--) {
        int node = model->depth_first[i], parent = model->nodes[node].parent;
        if (chosen[node] && parent >= 0)
            chosen[parent] = true;
    }
}

int model_add_animation(Model *model, ModelAnimation clip)
{
    int index = model->animation_count + model->added_count++;
    /* Room is made for twice as many whenever the added ones number a power of two. */
    if ((model->added_count & (model->added_count - 1)) == 0) {
        ModelAnimation *all = ARENA_TAKE(&model->arena, ModelAnimation, index + model->added_count);
        for (int i = 0; i < index; i++)
            all[i] = model->animations[i];
        model->animations = all;
    }
    ((ModelAnimation *)model->animations)[index] = clip;
    return index;
}

Transform model_rest_below(const Model *model, int ancestor, int node)
{
    Transform rest = TRANSFORM_IDENTITY;
    for (; node >= 0 && node != ancestor; node = model->nodes[node].parent)
        rest = transform_mul(model->nodes[node].rest, rest);
    return rest;
}

/* Adds those on `node`, which is the joint `parent`. Returns the new count. */
static int list_sockets(const Model *model, SkeletonExtras extras, int node, int parent,
                        JointSpec *joints, int count)
{
    for (int i = 0; i < extras.socket_count; i++) {
        if (extras.sockets[i].parent != node)
            continue;
        joints[count] = (JointSpec){extras.sockets[i].name, parent, -1, extras.sockets[i].rest};
        count = list_sockets(model, extras, model->node_names.count + i, count, joints, count + 1);
    }
    return count;
}

/* Returns how many joints were written to `joints`, which has room for every node. */
static int list_joints(Arena *scratch, const Model *model, SkeletonExtras extras, JointSpec *joints)
{
    int node_count = model->node_names.count, count = 0;
    bool *chosen = ARENA_NEW(scratch, bool, node_count);
    for (int node = 0; node < node_count; node++)
        chosen[node] = model->nodes[node].is_skin_joint || model->nodes[node].is_animated;
    for (int i = 0; i < extras.node_count; i++)
        chosen[extras.nodes[i]] = true;
    for (int i = 0; i < model->constraints.count; i++)
        chosen[model->constraints.items[i].target] = chosen[model->constraints.items[i].source] =
            true;
    model_choose_ancestors(model, node_count, chosen);

    int *joint_of_node = ARENA_NEW(scratch, int, node_count);
    for (int i = 0; i < node_count; i++) {
        int node = model->depth_first[i], parent = model->nodes[node].parent;
        if (!chosen[node])
            continue;
        joint_of_node[node] = count;
        joints[count++] =
            (JointSpec){model->node_names.items[node], parent < 0 ? -1 : joint_of_node[parent],
                        node, model->nodes[node].rest};
        count = list_sockets(model, extras, node, count - 1, joints, count);
    }
    count = list_sockets(model, extras, -1, -1, joints, count);
    for (int i = 0; i < extras.loose_count; i++)
        joints[count++] = (JointSpec){extras.loose_joints[i], -1, -1, TRANSFORM_IDENTITY};
    return count;
}

static bool check_size(const SkeletonSpec *spec, Error *err)
{
    if (spec->joint_count > MAX_JOINTS)
        return FAIL(err, "the skeleton has %d joints, and the limit is %d", spec->joint_count,
                    MAX_JOINTS);
    if (spec->morph_count + spec->curve_count > MAX_SCALARS)
        return FAIL(err, "there are %d morphs and curves, and the limit is %d",
                    spec->morph_count + spec->curve_count, MAX_SCALARS);
    return true;
}

static void list_morphs(Arena *scratch, const Model *model, const Names *extra, SkeletonSpec *spec)
{
    int own = model->morph_names.count, count = own + extra->count;
    const char **names = ARENA_TAKE(scratch, const char *, count);
    float *weights = ARENA_TAKE(scratch, float, count);
    for (int i = 0; i < count; i++) {
        names[i] = i < own ? model->morph_names.items[i] : extra->items[i - own];
        weights[i] = i < own ? model->morph_weights[i] : 0;
    }
    spec->morph_names = names;
    spec->morph_weights = weights;
    spec->morph_count = count;
}

const Skeleton *model_build_skeleton(Arena *arena, const Model *model, SkeletonExtras extras,
                                     Error *err)
{
    Arena scratch = {0};
    JointSpec *joints = ARENA_TAKE(
        &scratch, JointSpec, model->node_names.count + extras.loose_count + extras.socket_count);
    SkeletonSpec spec = {
        .joints = joints,
        .joint_count = list_joints(&scratch, model, extras, joints),
        .curve_names = extras.curve_names,
        .curve_count = extras.curve_count,
    };
    list_morphs(&scratch, model, &extras.morphs, &spec);
    const Skeleton *skeleton = check_size(&spec, err) ? skeleton_build(arena, &spec) : NULL;
    if (!skeleton)
        error_prepend(err, "%.300s: ", model->files[0]);
    arena_free(&scratch);
    return skeleton;
}

NodeConstraints model_joint_constraints(Arena *arena, const Model *model, const Skeleton *skeleton)
{
    NodeConstraint *items = ARENA_TAKE(arena, NodeConstraint, model->constraints.count);
    for (int i = 0; i < model->constraints.count; i++) {
        items[i] = model->constraints.items[i];
        items[i].target = names_find(&skeleton->joints, model->node_names.items[items[i].target]);
        items[i].source = names_find(&skeleton->joints, model->node_names.items[items[i].source]);
    }
    return (NodeConstraints){items, model->constraints.count};
}

const Clip *model_bake_clip(Arena *arena, const Model *model, int animation,
                            const Skeleton *skeleton, const Channel *curves, int curve_count,
                            Error *err)
{
    assert(animation >= 0 && animation < model->animation_count + model->added_count);
    const ModelAnimation *source = &model->animations[animation];
    int count = source->channel_count + curve_count;
    Channel *channels = memory_new(sizeof *channels * (size_t)count);
    for (int i = 0; i < count; i++) {
        Channel *channel = &channels[i];
        *channel =
            i < source->channel_count ? source->channels[i] : curves[i - source->channel_count];
        if (channel->kind != CHANNEL_SCALARS)
            channel->target =
                names_find(&skeleton->joints, model->node_names.items[channel->target]);
    }
    const Clip *clip = keyframes_bake(arena, skeleton, channels, count, source->duration, err);
    if (!clip)
        error_prepend(err, "%.300s: animations[%d]: ", model->files[0], animation);
    free(channels);
    return clip;
}
