/* Makes a clip end as it starts. */
#include <string.h>

#include "base/memory.h"
#include "derive/clip_edit.h"

/* Cubic curves become this many straight pieces between two keys. */
enum { CURVE_PIECES = 32 };

typedef struct {
    float start, end; /* of the span that takes up the difference */
    Vec3 up;          /* for a traveller, in its parent's space; otherwise zero */
    bool keep_yaw, keep_height;
} Closing;

static int list_times(const Channel *channel, const Closing *closing, float *times)
{
    int pieces = channel->interpolation == INTERPOLATE_CUBIC ? CURVE_PIECES : 1, count = 0;
    for (int key = 0; key < channel->key_count; key++) {
        float before = key ? channel->times[key - 1] : 0, span = channel->times[key] - before;
        for (int piece = pieces - 1; piece >= 0; piece--) {
            float time = MAX(channel->times[key] - span * (float)piece / (float)pieces, before);
            if (time > closing->start && (!count || times[count - 1] < closing->start))
                times[count++] = closing->start;
            times[count++] = time;
        }
    }
    if (times[count - 1] < closing->start)
        times[count++] = closing->start;
    if (times[count - 1] < closing->end)
        times[count++] = closing->end;
    return count;
}

static float share_at(const Closing *closing, float time)
{
    return CLAMP((time - closing->start) / (closing->end - closing->start), 0, 1);
}

/* The part of a rotation that is about `axis`. */
static Quat twist_of(Quat q, Vec3 axis)
{
    Vec3 along = glms_vec3_scale(axis, glms_vec3_dot(VEC3(q.x, q.y, q.z), axis));
    return quat_normalize((Quat){{along.x, along.y, along.z, q.w}});
}

static void close_rotations(const Closing *closing, const float *times, Quat *keys, int count)
{
    Quat wanted = keys[0], last = keys[count - 1];
    if (closing->keep_yaw)
        wanted = quat_mul(twist_of(quat_mul(last, quat_inverse(wanted)), closing->up), wanted);
    Quat gap = quat_mul(quat_inverse(last), wanted);
    for (int key = 0; key < count; key++)
        keys[key] =
            quat_mul(keys[key], quat_slerp(QUAT_IDENTITY, gap, share_at(closing, times[key])));
}

static void close_numbers(const Closing *closing, const Channel *channel, float *values, float *gap)
{
    size_t width = (size_t)channel->width, count = (size_t)channel->key_count;
    for (size_t i = 0; i < width; i++)
        gap[i] = values[i] - values[width * (count - 1) + i];
    if (channel->kind == CHANNEL_POSITION && !glms_vec3_eq(closing->up, 0)) {
        float height =
            closing->keep_height ? 0 : glms_vec3_dot(VEC3(gap[0], gap[1], gap[2]), closing->up);
        memcpy(gap, glms_vec3_scale(closing->up, height).raw, sizeof(Vec3));
    }
    for (size_t key = 0; key < count; key++) {
        for (size_t i = 0; i < width; i++)
            values[width * key + i] += gap[i] * share_at(closing, channel->times[key]);
    }
}

static Channel close_channel(Arena *arena, const Channel *channel, const Closing *closing)
{
    bool cubic = channel->interpolation == INTERPOLATE_CUBIC;
    float *times =
        ARENA_TAKE(arena, float, (size_t)channel->key_count *(cubic ? CURVE_PIECES : 1) + 2);
    int count = list_times(channel, closing, times);
    float *values = ARENA_TAKE(arena, float, (size_t)channel->width *(count + 1));
    for (int key = 0; key < count; key++) {
        bool before_jump = key + 1 < count && times[key + 1] == times[key];
        (before_jump ? channel_evaluate_before : channel_evaluate)(
            channel, times[key], values + (size_t)channel->width * key);
    }
    Channel closed = *channel;
    closed.interpolation = cubic ? INTERPOLATE_LINEAR : channel->interpolation;
    closed.key_count = count;
    closed.times = times;
    closed.values = values;
    if (channel->kind == CHANNEL_ROTATION)
        close_rotations(closing, times, (Quat *)values, count);
    else
        close_numbers(closing, &closed, values, values + (size_t)channel->width * count);
    return closed;
}

static bool carries(const Model *model, int node, int root_node)
{
    while (root_node >= 0 && root_node != node)
        root_node = model->nodes[root_node].parent;
    return root_node >= 0;
}

ModelAnimation clip_close_loop(Arena *arena, const Model *model, const ModelAnimation *clip,
                               float seconds, int root_node, bool keep_yaw, bool keep_height)
{
    Channel *channels = arena_copy(arena, clip->channels, sizeof *channels * clip->channel_count);
    for (Channel *channel = channels; channel < channels + clip->channel_count; channel++) {
        Closing closing = {.start = MAX(clip->duration - seconds, 0), .end = clip->duration};
        if (channel_is_constant(channel) || closing.start >= closing.end)
            continue;
        if (channel->kind != CHANNEL_SCALARS && carries(model, channel->target, root_node)) {
            Transform parent = model_rest_below(model, -1, model->nodes[channel->target].parent);
            closing.up = quat_rotate(quat_inverse(parent.rotation), VEC3(0, 1, 0));
            closing.keep_yaw = keep_yaw;
            closing.keep_height = keep_height;
        }
        *channel = close_channel(arena, channel, &closing);
    }
    return (ModelAnimation){.name = clip->name,
                            .duration = clip->duration,
                            .channels = channels,
                            .channel_count = clip->channel_count};
}
