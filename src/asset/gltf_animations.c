/* Animations: channels, and the samplers that hold their keys. */
#include "asset/gltf.h"

#include <string.h>

/* In the order of ChannelKind and of Interpolation. */
static const char *const PATHS[] = {"translation", "rotation", "scale", "weights"};
static const char *const INTERPOLATIONS[] = {"STEP", "LINEAR", "CUBICSPLINE"};

/* A time nearer to 0 than this is rounding noise, whichever its sign. */
static const float ZERO_TIME = 1e-7f;

/* How many times over the channels may share their keys. */
enum { FREE_USES = 1 << 24, USES_PER_BYTE = 64 };

typedef struct {
    Gltf *gltf;
    ObjectList samplers;
    int number;       /* of the animation being read, from 1 */
    int *animated_in; /* for each path of each node, the last animation that had it */
} Reader;

static bool decode_as(Gltf *gltf, int index, const char *type, Error *err)
{
    const GltfAccessor *accessor = &gltf->accessors[index];
    if (strcmp(accessor->type, type) != 0)
        return FAIL(err, "accessors[%d].type: must be %s here, not %s", index, type,
                    accessor->type);
    if (!gltf_decode_accessor(gltf, index, err))
        return false;
    gltf->floats_used += accessor->dense.count * accessor->width;
    if (gltf->floats_used > FREE_USES + USES_PER_BYTE * gltf->bytes_read + gltf->bytes_expanded)
        return FAIL(
            err,
            "accessors[%d].count: the channels have far more keys than %zu bytes of file can hold",
            index, gltf->bytes_read);
    return true;
}

static bool read_times(Gltf *gltf, int index, Channel *channel, Error *err)
{
    if (!decode_as(gltf, index, "SCALAR", err))
        return false;
    float *times = gltf->accessors[index].floats;
    channel->times = times;
    channel->key_count = (int)gltf->accessors[index].dense.count;
    for (int key = 0; key < channel->key_count; key++) {
        if (fabsf(times[key]) < ZERO_TIME)
            times[key] = 0;
        if (times[key] < 0)
            return FAIL(err, "accessors[%d]: key %d is at %g s, and times must not be negative",
                        index, key, times[key]);
        if (key && times[key] < times[key - 1])
            return FAIL(err, "accessors[%d]: key %d is at %g s, earlier than the key before it",
                        index, key, times[key]);
    }
    return true;
}

static bool check_rotations(const Channel *channel, int index, Error *err)
{
    for (int key = 0; key < channel->key_count; key++) {
        const float *q = channel_key(channel, key);
        if (q[0] == 0 && q[1] == 0 && q[2] == 0 && q[3] == 0)
            return FAIL(err, "accessors[%d]: the rotation of key %d has length 0", index, key);
    }
    return true;
}

static bool read_values(Gltf *gltf, int index, Channel *channel, Error *err)
{
    static const char *const types[] = {"VEC3", "VEC4", "VEC3", "SCALAR"};
    if (!decode_as(gltf, index, types[channel->kind], err))
        return false;
    const GltfAccessor *accessor = &gltf->accessors[index];
    size_t per_key = (size_t)(channel->width / accessor->width) *
                     (channel->interpolation == INTERPOLATE_CUBIC ? 3 : 1);
    if (accessor->dense.count != per_key * channel->key_count)
        return FAIL(err, "accessors[%d].count: is %zu, but %d keys need %zu", index,
                    accessor->dense.count, channel->key_count, per_key * channel->key_count);
    channel->values = accessor->floats;
    return channel->kind != CHANNEL_ROTATION || check_rotations(channel, index, err);
}

static bool read_sampler(Gltf *gltf, const cJSON *object, Channel *channel, Error *err)
{
    int input = 0, output = 0, interpolation = INTERPOLATE_LINEAR;
    if (!gltf_check_extensions(gltf, object, err) ||
        !field_index(object, "input", REQUIRED, &gltf->json.accessors, &input, err) ||
        !field_index(object, "output", REQUIRED, &gltf->json.accessors, &output, err) ||
        !field_choice(object, "interpolation", OPTIONAL, INTERPOLATIONS, COUNT_OF(INTERPOLATIONS),
                      &interpolation, err))
        return false;
    channel->interpolation = (Interpolation)interpolation;
    if (!read_times(gltf, input, channel, err))
        return FAIL_IN(err, "input: ");
    return read_values(gltf, output, channel, err) || FAIL_IN(err, "output: ");
}

static bool aim_channel(const Reader *reader, int index, ChannelKind kind, Channel *channel,
                        Error *err)
{
    ModelNode *node = &reader->gltf->nodes[index];
    int *animated_in = &reader->animated_in[index * COUNT_OF(PATHS) + kind];
    if (*animated_in == reader->number)
        return FAIL(err, "node: an earlier channel already animates the %s of nodes[%d]",
                    PATHS[kind], index);
    *animated_in = reader->number;
    if (kind == CHANNEL_SCALARS) {
        *channel = (Channel){.kind = kind, .target = node->first_morph, .width = node->morph_count};
        return node->morph_count ||
               FAIL(err, "path: is weights, but nodes[%d] has no morph targets", index);
    }
    *channel = (Channel){.kind = kind, .target = index, .width = kind == CHANNEL_ROTATION ? 4 : 3};
    node->is_animated = true;
    return true;
}

/* Extensions animate materials, lights and cameras too, and none of those is part of a pose. */
static bool points_outside_nodes(const cJSON *target)
{
    const cJSON *extension =
        json_member(json_member(target, "extensions"), "KHR_animation_pointer");
    const char *pointer = cJSON_GetStringValue(json_member(extension, "pointer"));
    return pointer && strncmp(pointer, "/nodes/", 7) != 0;
}

/* Leaves the width at 0 for a target without a node, which glTF says to ignore. */
static bool read_target(const Reader *reader, const cJSON *target, Channel *channel, Error *err)
{
    int node = -1, kind = 0;
    if (points_outside_nodes(target))
        return true;
    if (!gltf_check_extensions(reader->gltf, target, err) ||
        !field_index(target, "node", OPTIONAL, &reader->gltf->json.nodes, &node, err))
        return false;
    return node < 0 ||
           (field_choice(target, "path", REQUIRED, PATHS, COUNT_OF(PATHS), &kind, err) &&
            aim_channel(reader, node, (ChannelKind)kind, channel, err));
}

static bool read_channel(const Reader *reader, const cJSON *object, int index, Channel *channel,
                         Error *err)
{
    const cJSON *target;
    int sampler = 0;
    if (!field_index(object, "sampler", REQUIRED, &reader->samplers, &sampler, err) ||
        !field_object(object, "target", REQUIRED, &target, err))
        return FAIL_IN(err, "channels[%d].", index);
    if (!read_target(reader, target, channel, err))
        return FAIL_IN(err, "channels[%d].target.", index);
    return !channel->width ||
           read_sampler(reader->gltf, reader->samplers.items[sampler], channel, err) ||
           FAIL_IN(err, "samplers[%d].", sampler);
}

static bool read_animation(Reader *reader, const cJSON *object, ModelAnimation *animation,
                           Error *err)
{
    Arena *scratch = &reader->gltf->scratch, *arena = &reader->gltf->model->arena;
    const char *name = "";
    ObjectList list;
    if (!field_text(object, "name", OPTIONAL, &name, err) ||
        !field_list(scratch, object, "samplers", REQUIRED, &reader->samplers, err) ||
        !field_list(scratch, object, "channels", REQUIRED, &list, err))
        return false;
    Channel *channels = ARENA_NEW(arena, Channel, list.count);
    *animation =
        (ModelAnimation){.name = *name ? arena_text(arena, name) : NULL, .channels = channels};
    for (int i = 0; i < list.count; i++) {
        Channel channel = {0};
        if (!read_channel(reader, list.items[i], i, &channel, err))
            return false;
        if (!channel.key_count)
            continue;
        animation->duration = MAX(animation->duration, channel.times[channel.key_count - 1]);
        channels[animation->channel_count++] = channel;
    }
    return true;
}

bool gltf_read_animations(Gltf *gltf, Error *err)
{
    const ObjectList *list = &gltf->json.animations;
    ModelAnimation *animations = ARENA_NEW(&gltf->model->arena, ModelAnimation, list->count);
    Reader reader = {gltf, .animated_in = ARENA_NEW(&gltf->scratch, int,
                                                    gltf->json.nodes.count *COUNT_OF(PATHS))};
    for (int i = 0; i < list->count; i++) {
        reader.number = i + 1;
        if (!read_animation(&reader, list->items[i], &animations[i], err))
            return FAIL_IN(err, "animations[%d].", i);
    }
    gltf->model->animations = animations;
    gltf->model->animation_count = list->count;
    return true;
}
