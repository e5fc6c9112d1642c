/* Trimming, units and the up axis. */
#include "derive/clip_edit.h"

#include <string.h>

#include "base/memory.h"

/* A cut this near a key is on it. */
static const float KEY_SLACK = 1e-6f;

static size_t floats_in_key(const Channel *channel)
{
    return (size_t)channel->width * (channel->interpolation == INTERPOLATE_CUBIC ? 3 : 1);
}

/* A cubic key at `time` that leaves the curve as it is on both sides. */
static void cut_curve(const Channel *channel, float time, float *key)
{
    int width = channel->width, next = 0;
    while (next < channel->key_count && channel->times[next] <= time)
        next++;
    const float *from = channel_key(channel, MAX(next - 1, 0));
    if (next == 0 || next == channel->key_count) {
        memcpy(key + width, from, sizeof *key * (size_t)width);
        return;
    }
    const float *to = channel_key(channel, next);
    double span = channel->times[next] - channel->times[next - 1];
    double t = (time - channel->times[next - 1]) / span;
    for (int i = 0; i < width; i++) {
        double rise = (double)to[i] - from[i], leaving = from[i + width], arriving = to[i - width];
        key[width + i] = (float)(from[i] + rise * t * t * (3 - 2 * t) +
                                 span * t * (1 - t) * ((1 - t) * leaving - t * arriving));
        key[i] = key[2 * width + i] =
            (float)(rise * 6 * t * (1 - t) / span + leaving * (1 - t) * (1 - 3 * t) +
                    arriving * t * (3 * t - 2));
    }
}

static void cut(const Channel *channel, float time, float *key)
{
    if (channel->interpolation == INTERPOLATE_CUBIC)
        cut_curve(channel, time, key);
    else
        channel_evaluate(channel, time, key);
}

/* A cut outside the keys holds a value, so only those inside need a key of their own. */
static Channel trim_channel(Arena *arena, const Channel *channel, float start, float end)
{
    const float *old = channel->times;
    int first = 0, last = channel->key_count;
    while (first < last && old[first] < start - KEY_SLACK)
        first++;
    while (last > first && old[last - 1] > end + KEY_SLACK)
        last--;
    size_t size = floats_in_key(channel), count = 0;
    float *times = ARENA_NEW(arena, float, last - first + 2);
    float *values = ARENA_NEW(arena, float, size *(size_t)(last - first + 2));
    if (first == last || (first > 0 && old[first] > start + KEY_SLACK))
        cut(channel, start, values + size * count++);
    for (int key = first; key < last; key++, count++) {
        times[count] = CLAMP(old[key] - start, 0, end - start);
        memcpy(values + size * count, channel->values + size * key, sizeof *values * size);
    }
    if (last < channel->key_count && times[count - 1] < end - start - KEY_SLACK) {
        times[count] = end - start;
        cut(channel, end, values + size * count++);
    }
    Channel trimmed = *channel;
    trimmed.key_count = (int)count;
    trimmed.times = times;
    trimmed.values = values;
    return trimmed;
}

ModelAnimation clip_trim(Arena *arena, const ModelAnimation *clip, float start, float end)
{
    Channel *channels = ARENA_TAKE(arena, Channel, clip->channel_count);
    for (int i = 0; i < clip->channel_count; i++)
        channels[i] = trim_channel(arena, &clip->channels[i], start, end);
    return (ModelAnimation){.name = clip->name,
                            .duration = end - start,
                            .channels = channels,
                            .channel_count = clip->channel_count};
}

float *transform_part(Transform *transform, ChannelKind kind)
{
    return kind == CHANNEL_POSITION   ? transform->position.raw
           : kind == CHANNEL_ROTATION ? transform->rotation.raw
                                      : transform->scale.raw;
}

Transform transform_reframe(Transform transform, Transform before, Transform after)
{
    return transform_mul(transform_mul(before, transform), after);
}

Channel channel_reframe(Arena *arena, const Channel *channel, Transform before, Transform after)
{
    bool cubic = channel->interpolation == INTERPOLATE_CUBIC;
    size_t width = (size_t)channel->width, count = (size_t)channel->key_count * (cubic ? 3 : 1);
    float *values = arena_copy(arena, channel->values, sizeof *values * width * count);
    for (size_t i = 0; i < count; i++) {
        Transform key = TRANSFORM_IDENTITY, outside = before;
        bool is_tangent = cubic && i % 3 != 1;
        if (is_tangent)
            outside.position = VEC3(0, 0, 0);
        memcpy(transform_part(&key, channel->kind), values + width * i, sizeof *values * width);
        key = transform_reframe(key, outside, after);
        memcpy(values + width * i, transform_part(&key, channel->kind), sizeof *values * width);
    }
    Channel reframed = *channel;
    reframed.values = values;
    return reframed;
}

const Model *clip_convert(Arena *arena, const Model *model, const ModelAnimation *clip, float unit,
                          bool z_up)
{
    /* Scaling outside each node and back inside it changes only its position. */
    Transform outside = TRANSFORM_IDENTITY, inside = TRANSFORM_IDENTITY;
    outside.scale = VEC3(unit, unit, unit);
    inside.scale = VEC3(1 / unit, 1 / unit, 1 / unit);
    Transform above_root = outside;
    if (z_up)
        above_root.rotation = quat_normalize((Quat){{-1, 0, 0, 1}});

    size_t node_count = (size_t)model->node_names.count;
    ModelNode *nodes = arena_copy(arena, model->nodes, sizeof *nodes * node_count);
    for (ModelNode *node = nodes; node < nodes + node_count; node++) {
        node->rest = transform_reframe(node->rest, node->parent < 0 ? above_root : outside, inside);
        node->rest.scale = model->nodes[node - nodes].rest.scale;
    }
    Channel *channels = arena_copy(arena, clip->channels, sizeof *channels * clip->channel_count);
    for (Channel *channel = channels; channel < channels + clip->channel_count; channel++) {
        if (channel->kind != CHANNEL_POSITION && channel->kind != CHANNEL_ROTATION)
            continue;
        bool is_root = nodes[channel->target].parent < 0;
        if ((is_root && z_up) || (channel->kind == CHANNEL_POSITION && unit != 1))
            *channel = channel_reframe(arena, channel, is_root ? above_root : outside, inside);
    }
    ModelAnimation converted = {.name = clip->name,
                                .duration = clip->duration,
                                .channels = channels,
                                .channel_count = clip->channel_count};
    Model *copy = arena_copy(arena, model, sizeof *model);
    copy->arena = (Arena){0};
    copy->nodes = nodes;
    copy->animations = arena_copy(arena, &converted, sizeof converted);
    copy->animation_count = 1;
    copy->added_count = 0;
    return copy;
}
