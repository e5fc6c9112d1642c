/* The animations of a GLB. glTF is stricter than a Channel: times must rise, rotations must be unit
 * length, and one channel holds all the weights of a node. */
#include <assert.h>
#include <string.h>

#include "base/json_write.h"
#include "base/memory.h"
#include "gltf/glb_write.h"

typedef struct {
    GlbBuilder *glb;
    const Model *model;
    Arena scratch;
    Buffer channels, samplers;
    int sampler_count;
    Channel last_timed; /* channels in a row mostly share their times */
    int last_times;
} Writer;

static int add_times(Writer *writer, const Channel *channel)
{
    size_t count = (size_t)channel->key_count;
    if (writer->last_timed.key_count == channel->key_count &&
        memcmp(writer->last_timed.times, channel->times, sizeof(float) * count) == 0)
        return writer->last_times;
    float *times = arena_copy(&writer->scratch, channel->times, sizeof(float) * count);
    /* Two keys at one time are a jump, which is now made in the least time there is. */
    for (size_t key = 1; key < count; key++) {
        if (times[key] <= times[key - 1])
            times[key] = MAX(nextafterf(times[key - 1], INFINITY), 1e-6f);
    }
    writer->last_timed = *channel;
    return writer->last_times =
               glb_add_accessor(writer->glb, GLB_TIMES, GLB_FLOAT, 1, count, times);
}

static int add_values(Writer *writer, const Channel *channel)
{
    size_t per_key = channel->interpolation == INTERPOLATE_CUBIC ? 3 : 1;
    size_t count = (size_t)channel->key_count * per_key;
    if (channel->kind == CHANNEL_SCALARS)
        return glb_add_accessor(writer->glb, GLB_PLAIN, GLB_FLOAT, 1, count * channel->width,
                                channel->values);
    if (channel->kind != CHANNEL_ROTATION)
        return glb_add_accessor(writer->glb, GLB_PLAIN, GLB_FLOAT, 3, count, channel->values);
    Quat *keys = arena_copy(&writer->scratch, channel->values, sizeof *keys * count);
    for (size_t i = per_key / 2; i < count; i += per_key) {
        keys[i] = quat_normalize(keys[i]);
        if (per_key == 1 && i > 0)
            keys[i] = quat_align(keys[i], keys[i - 1]);
    }
    return glb_add_accessor(writer->glb, GLB_PLAIN, GLB_FLOAT, 4, count, keys);
}

static void write_channel(Writer *writer, Channel channel, int node)
{
    static const char *const paths[] = {"translation", "rotation", "scale", "weights"};
    static const char *const interpolations[] = {"STEP", "LINEAR", "CUBICSPLINE"};
    if (channel.key_count == 1) {
        channel.values = channel_key(&channel, 0);
        channel.interpolation = INTERPOLATE_LINEAR;
    }
    Buffer *out = &writer->samplers;
    json_open_object(out, NULL);
    json_integer(out, "input", add_times(writer, &channel));
    json_integer(out, "output", add_values(writer, &channel));
    json_text(out, "interpolation", interpolations[channel.interpolation]);
    json_close_object(out);

    out = &writer->channels;
    json_open_object(out, NULL);
    json_integer(out, "sampler", writer->sampler_count++);
    json_open_object(out, "target");
    json_integer(out, "node", node);
    json_text(out, "path", paths[channel.kind]);
    json_close_object(out);
    json_close_object(out);
}

static bool weighs(const Channel *channel, const ModelNode *node)
{
    return channel->kind == CHANNEL_SCALARS &&
           channel->target < node->first_morph + node->morph_count &&
           channel->target + channel->width > node->first_morph;
}

static int compare_times(const void *first, const void *second)
{
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* The channels of some of a node's weights, which are to be merged. */
typedef struct {
    const Channel *parts;
    int part_count;
    Channel whole;
    float *all; /* scratch, for every morph of the model */
} Merger;

/* Whether a part's value changes at once on reaching `key`. */
static bool jumps_at(const Channel *part, int key)
{
    return key && part->times[key] > 0 &&
           (part->interpolation == INTERPOLATE_STEP || part->times[key] == part->times[key - 1]);
}

/* Every part's keys, and unless all are steps, the last time before each jump. */
static void list_times(Arena *arena, Merger *merger)
{
    LIST(float) all = {0};
    for (const Channel *part = merger->parts; part < merger->parts + merger->part_count; part++) {
        for (int key = 0; key < part->key_count; key++) {
            LIST_PUSH(all, part->times[key]);
            if (merger->whole.interpolation != INTERPOLATE_STEP && jumps_at(part, key))
                LIST_PUSH(all, nextafterf(part->times[key], 0));
        }
    }
    assert(all.count > 0);
    qsort(all.items, (size_t)all.count, sizeof *all.items, compare_times);
    int kept = 1;
    for (int i = 1; i < all.count; i++) {
        if (all.items[i] > all.items[kept - 1])
            all.items[kept++] = all.items[i];
    }
    merger->whole.times = arena_copy(arena, all.items, sizeof *all.items * (size_t)kept);
    merger->whole.key_count = kept;
    free(all.items);
}

/* The result lasts until the next call. */
static const float *weights_at(const Merger *merger, float time)
{
    for (int i = 0; i < merger->part_count; i++)
        channel_evaluate(&merger->parts[i], time, merger->all + merger->parts[i].target);
    return merger->all + merger->whole.target;
}

/* Adds the slopes at `from` of the cubics that go on to `to`, from four evenly spaced values. */
static void add_slopes(const Merger *merger, float from, float to, float *slopes)
{
    static const double FACTORS[] = {-5.5, 9, -4.5, 1}, SHORTEST_CURVE = 1e-4;
    double span = (double)to - from;
    for (int step = 0; fabs(span) > SHORTEST_CURVE && step < COUNT_OF(FACTORS); step++) {
        const float *weights = weights_at(merger, (float)(from + span * step / 3));
        for (int i = 0; i < merger->whole.width; i++)
            slopes[i] += (float)(FACTORS[step] * weights[i] / span);
    }
}

/* It has the highest of the parts' interpolations, which can follow the lower ones exactly. */
static Channel merge_weights(Writer *writer, const Channel *parts, int count, const ModelNode *node)
{
    Merger merger = {parts,
                     count,
                     {CHANNEL_SCALARS, node->first_morph, .width = node->morph_count},
                     ARENA_NEW(&writer->scratch, float, MAX_SCALARS)};
    Channel *whole = &merger.whole;
    for (int i = 0; i < count; i++)
        whole->interpolation = MAX(whole->interpolation, parts[i].interpolation);
    list_times(&writer->scratch, &merger);
    bool is_cubic = whole->interpolation == INTERPOLATE_CUBIC;
    size_t width = (size_t)whole->width, size = sizeof(float) * width;
    memcpy(merger.all + whole->target, writer->model->morph_weights + whole->target, size);
    whole->values = arena_zeroed(&writer->scratch, size * (is_cubic ? 3 : 1) * whole->key_count);
    const float *times = whole->times;
    for (int key = 0, last = whole->key_count - 1; key <= last; key++) {
        float *value = (float *)channel_key(whole, key);
        memcpy(value, weights_at(&merger, times[key]), size);
        if (is_cubic) {
            add_slopes(&merger, times[key], times[MAX(key - 1, 0)], value - width);
            add_slopes(&merger, times[key], times[MIN(key + 1, last)], value + width);
        }
    }
    return *whole;
}

static void write_weights(Writer *writer, const ModelAnimation *animation, int index)
{
    const ModelNode *node = &writer->model->nodes[index];
    Channel *parts = ARENA_TAKE(&writer->scratch, Channel, animation->channel_count);
    int count = 0;
    for (int i = 0; i < animation->channel_count; i++) {
        if (weighs(&animation->channels[i], node))
            parts[count++] = animation->channels[i];
    }
    if (count == 1 && parts->target == node->first_morph && parts->width == node->morph_count)
        write_channel(writer, *parts, index);
    else if (count)
        write_channel(writer, merge_weights(writer, parts, count, node), index);
}

/* An animation must have a channel, so one that moves nothing holds a node at rest. */
static void write_rest_channel(Writer *writer, const ModelAnimation *animation)
{
    int node = MAX(writer->model->root_joint, 0);
    Channel still = {CHANNEL_POSITION,
                     node,
                     3,
                     INTERPOLATE_LINEAR,
                     1,
                     &animation->duration,
                     writer->model->nodes[node].rest.position.raw};
    write_channel(writer, still, node);
}

static void write_animation(Writer *writer, const ModelAnimation *animation, Buffer *out)
{
    for (int i = 0; i < animation->channel_count; i++) {
        if (animation->channels[i].kind != CHANNEL_SCALARS)
            write_channel(writer, animation->channels[i], animation->channels[i].target);
    }
    for (int node = 0; node < writer->model->node_names.count; node++) {
        if (writer->model->nodes[node].morph_count)
            write_weights(writer, animation, node);
    }
    if (!writer->sampler_count)
        write_rest_channel(writer, animation);
    json_open_object(out, NULL);
    if (animation->name)
        json_text(out, "name", animation->name);
    glb_write_list(out, "channels", &writer->channels);
    glb_write_list(out, "samplers", &writer->samplers);
    if (animation->left_out_count) {
        json_open_object(out, "extras");
        json_texts_if_any(out, GLB_LEFT_OUT, animation->left_out, animation->left_out_count);
        json_close_object(out);
    }
    json_close_object(out);
}

void glb_write_animations(GlbBuilder *glb, const Model *model, const ModelAnimation *animations,
                          int count)
{
    Buffer all = {0};
    for (int i = 0; i < count && model->node_names.count; i++) {
        Writer writer = {.glb = glb, .model = model};
        write_animation(&writer, &animations[i], &all);
        buffer_free(&writer.channels);
        buffer_free(&writer.samplers);
        arena_free(&writer.scratch);
    }
    glb_write_list(&glb->json, "animations", &all);
    buffer_free(&all);
}
