#include "derive/clip_transfer.h"

#include <string.h>

#include "base/memory.h"
#include "derive/clip_edit.h"

/* Skeletons are the same if their joints' offsets differ by less than this part, in all. */
static const float SAME_PROPORTIONS = 0.02f;
static const float ROUNDING = 2e-6f;

/* A node of the source. In the scene, its twin is where it is, times `after`. */
typedef struct {
    int twin;    /* in the model, or -1 */
    int above;   /* the nearest ancestor with a twin, or -1 */
    bool is_top; /* its twin has no skin joint above it */
    bool moves, shifts, has_channel[CHANNEL_SCALARS];
    Transform before, after; /* local to the twin is before * local * after */
} Pair;

typedef struct {
    const Model *model, *source;
    Pair *pairs;
    int *twin_of_target;
    LIST(Channel) channels;
} Transfer;

static float size_of(Vec3 scale)
{
    return MAX((fabsf(scale.x) + fabsf(scale.y) + fabsf(scale.z)) / 3, 1e-12f);
}

/* With its scale taken as even. */
static Transform inverse_of(Transform transform)
{
    float shrink = 1 / size_of(transform.scale);
    Quat back = quat_inverse(transform.rotation);
    return (Transform){glms_vec3_scale(quat_rotate(back, transform.position), -shrink), back,
                       VEC3(shrink, shrink, shrink)};
}

static bool vectors_match(Vec3 a, Vec3 b)
{
    return glms_vec3_distance(a, b) <= ROUNDING * MAX(glms_vec3_norm(a), 1);
}

static bool rotations_match(Quat a, Quat b)
{
    return quat_angle_between(a, b) <= ROUNDING;
}

static bool changes_nothing(Transform transform)
{
    return vectors_match(transform.position, VEC3(0, 0, 0)) &&
           rotations_match(transform.rotation, QUAT_IDENTITY) &&
           vectors_match(transform.scale, VEC3(1, 1, 1));
}

static void pair_nodes(Transfer *transfer, const ModelAnimation *clip)
{
    const Model *model = transfer->model, *source = transfer->source;
    for (int i = 0; i < clip->channel_count; i++) {
        const Channel *channel = &clip->channels[i];
        if (channel->kind == CHANNEL_SCALARS)
            continue;
        Pair *pair = &transfer->pairs[channel->target];
        bool moves = !channel_is_constant(channel);
        pair->has_channel[channel->kind] = true;
        pair->moves |= moves;
        pair->shifts |= moves && channel->kind == CHANNEL_POSITION;
    }
    for (int node = 0; node < model->node_names.count; node++)
        transfer->twin_of_target[node] = -1;
    for (int node = 0; node < source->node_names.count; node++) {
        int twin = names_find(&model->node_names, source->node_names.items[node]);
        bool counts =
            twin >= 0 && (source->nodes[node].is_animated || source->nodes[node].is_skin_joint ||
                          model->nodes[twin].is_skin_joint);
        transfer->pairs[node].twin = counts ? twin : -1;
        if (counts)
            transfer->twin_of_target[twin] = node;
    }
}

/* Whether a node's twin is above the model's skin joints, as an armature is. */
static bool holds_skeleton(const Transfer *transfer, int node)
{
    const Model *model = transfer->model;
    const Pair *pair = &transfer->pairs[node];
    return pair->is_top && !model->nodes[pair->twin].is_skin_joint && model->root_joint >= 0 &&
           model->nodes[model->root_joint].is_skin_joint;
}

static bool find_ancestor(const Transfer *transfer, int node, Error *err)
{
    const Model *model = transfer->model, *source = transfer->source;
    Pair *pair = &transfer->pairs[node];
    int above = source->nodes[node].parent, target = model->nodes[pair->twin].parent;
    for (; above >= 0 && transfer->pairs[above].twin < 0; above = source->nodes[above].parent) {
        if (transfer->pairs[above].moves)
            return FAIL(err, "it moves '%.100s', which the model does not have",
                        source->node_names.items[above]);
    }
    while (target >= 0 && transfer->twin_of_target[target] < 0)
        target = model->nodes[target].parent;
    if ((target < 0 ? -1 : transfer->twin_of_target[target]) != above)
        return FAIL(err, "its '%.100s' hangs from another joint", source->node_names.items[node]);
    pair->above = above;
    pair->is_top = above < 0 || holds_skeleton(transfer, above);
    return true;
}

/* The product of the rest transforms between `ancestor` and `node`, without either's own. */
static Transform rest_between(const Model *model, int ancestor, int node)
{
    return model_rest_below(model, ancestor, model->nodes[node].parent);
}

/* Exporters put their changes of unit and axis on the nodes above the joints, so those are always
 * lined up by their rests. */
static void choose_frames(const Transfer *transfer, int node, bool own_axes)
{
    const Model *model = transfer->model;
    Pair *pair = &transfer->pairs[node];
    const Pair *above = pair->above < 0 ? NULL : &transfer->pairs[pair->above];
    Transform inherited = above ? above->after : TRANSFORM_IDENTITY;
    Transform outer = rest_between(model, above ? above->twin : -1, pair->twin);
    pair->before = transform_mul(inverse_of(transform_mul(inherited, outer)),
                                 rest_between(transfer->source, pair->above, node));
    Transform placed = transform_mul(pair->before, transfer->source->nodes[node].rest);
    const ModelNode *twin = &model->nodes[pair->twin];
    float size = pair->is_top ? size_of(twin->rest.scale) / size_of(placed.scale)
                              : 1 / size_of(pair->before.scale);
    pair->after = (Transform){VEC3(0, 0, 0), QUAT_IDENTITY, VEC3(size, size, size)};
    if (own_axes || holds_skeleton(transfer, node))
        pair->after.rotation = quat_mul(quat_inverse(placed.rotation), twin->rest.rotation);
}

/* Returns how far the source's joints then rest from the model's, as a part of their offsets. */
static float line_up(const Transfer *transfer, bool own_axes)
{
    float gaps = 0, lengths = 0;
    for (int i = 0; i < transfer->source->node_names.count; i++) {
        int node = transfer->source->depth_first[i];
        const Pair *pair = &transfer->pairs[node];
        if (pair->twin < 0)
            continue;
        choose_frames(transfer, node, own_axes);
        if (pair->is_top || pair->shifts)
            continue;
        Vec3 own = transfer->model->nodes[pair->twin].rest.position;
        Transform placed = transform_mul(pair->before, transfer->source->nodes[node].rest);
        gaps += glms_vec3_distance(own, placed.position);
        lengths += glms_vec3_norm(own);
    }
    return gaps > 0 ? gaps / MAX(lengths, 1e-12f) : 0;
}

static void add_joint_channel(Transfer *transfer, Arena *arena, Channel channel)
{
    const Pair *pair = &transfer->pairs[channel.target];
    if (pair->twin < 0)
        return;
    if (!changes_nothing(pair->before) || !changes_nothing(pair->after))
        channel = channel_reframe(arena, &channel, pair->before, pair->after);
    channel.target = pair->twin;
    LIST_PUSH(transfer->channels, channel);
}

/* What the clip does not animate is as its own file has it at rest. */
static void add_rests(Transfer *transfer, Arena *arena, int node, bool same_lengths)
{
    static const float start = 0;
    const Pair *pair = &transfer->pairs[node];
    Transform own = transfer->model->nodes[pair->twin].rest;
    Transform rest =
        transform_reframe(transfer->source->nodes[node].rest, pair->before, pair->after);
    bool differs[] = {(same_lengths || pair->is_top) && !vectors_match(own.position, rest.position),
                      !rotations_match(own.rotation, rest.rotation),
                      !vectors_match(own.scale, rest.scale)};
    for (int kind = 0; kind < CHANNEL_SCALARS; kind++) {
        int width = kind == CHANNEL_ROTATION ? 4 : 3;
        if (differs[kind] && !pair->has_channel[kind])
            LIST_PUSH(transfer->channels,
                      (Channel){(ChannelKind)kind, pair->twin, width, INTERPOLATE_LINEAR, 1, &start,
                                arena_copy(arena, transform_part(&rest, (ChannelKind)kind),
                                           sizeof(float) * width)});
    }
}

static void add_morph_channels(Transfer *transfer, Arena *arena, const Channel *channel)
{
    size_t count =
        (size_t)channel->key_count * (channel->interpolation == INTERPOLATE_CUBIC ? 3 : 1);
    for (int i = 0; i < channel->width; i++) {
        Channel one = *channel;
        one.width = 1;
        one.target = names_find(&transfer->model->morph_names,
                                transfer->source->morph_names.items[channel->target + i]);
        if (one.target < 0)
            continue;
        float *values = ARENA_TAKE(arena, float, count);
        for (size_t key = 0; key < count; key++)
            values[key] = channel->values[key * channel->width + i];
        one.values = values;
        LIST_PUSH(transfer->channels, one);
    }
}

static SkeletonLikeness transfer_clip(Transfer *transfer, Arena *arena, const ModelAnimation *clip,
                                      Error *err)
{
    int count = transfer->source->node_names.count;
    for (int i = 0; i < clip->channel_count; i++) {
        if (clip->channels[i].kind == CHANNEL_SCALARS)
            add_morph_channels(transfer, arena, &clip->channels[i]);
    }
    pair_nodes(transfer, clip);
    for (int i = 0; i < count; i++) {
        int node = transfer->source->depth_first[i];
        if (transfer->pairs[node].twin >= 0 && !find_ancestor(transfer, node, err))
            return SKELETONS_DIFFER;
    }
    bool same_axes = line_up(transfer, false) <= SAME_PROPORTIONS;
    bool same = same_axes || line_up(transfer, true) <= SAME_PROPORTIONS;
    if (!same)
        line_up(transfer, false);
    for (int i = 0; i < clip->channel_count; i++) {
        if (clip->channels[i].kind != CHANNEL_SCALARS)
            add_joint_channel(transfer, arena, clip->channels[i]);
    }
    if (clip->channel_count && !transfer->channels.count) {
        error_format(err, "the model has none of the joints or morphs that it moves");
        return SKELETONS_DIFFER;
    }
    for (int node = 0; node < count; node++) {
        if (transfer->pairs[node].twin >= 0)
            add_rests(transfer, arena, node, same);
    }
    return same_axes ? SKELETONS_SAME : same ? SKELETONS_SAME_AT_REST : SKELETONS_ALIKE;
}

SkeletonLikeness clip_transfer(Arena *arena, const Model *model, const Model *source,
                               const ModelAnimation *clip, ModelAnimation *result, Error *err)
{
    Arena scratch = {0};
    Transfer transfer = {model, source, ARENA_NEW(&scratch, Pair, source->node_names.count),
                         .twin_of_target = ARENA_TAKE(&scratch, int, model->node_names.count)};
    SkeletonLikeness likeness = transfer_clip(&transfer, arena, clip, err);
    size_t size = sizeof(Channel) * (size_t)transfer.channels.count;
    *result = (ModelAnimation){.name = clip->name,
                               .duration = clip->duration,
                               .channels = arena_copy(arena, transfer.channels.items, size),
                               .channel_count = transfer.channels.count};
    free(transfer.channels.items);
    arena_free(&scratch);
    return likeness;
}
