/* Animations: channels, and the samplers that hold their keys. */
#include "gltf/gltf.h"

#include <string.h>

#include "gltf/glb_write.h"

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
    int number; /* of the animation being read, from 1 */
    /* The last animation that had each part of each node's transform, and each morph. */
    int *transform_in, *morph_in;
} Reader;

typedef struct {
    int node; /* -1 if the channel is left out */
    ChannelKind kind;
    int morph;           /* one of the node's, or -1 for all */
    const char *pointer; /* KHR_animation_pointer's, or NULL */
} Target;

static bool decode_as(Gltf *gltf, int index, const char *type, Error *err)
{
    const GltfAccessor *accessor = &gltf->accessors[index];
    if (strcmp(accessor->type, type) != 0)
        return FAIL(err, "accessors[%d].type: must be %s here, not %s", index, type,
                    accessor->type);
    if (!gltf_decode_accessor(gltf, index, err))
        return false;
    gltf->floats_used += accessor->dense.count * accessor->width;
    if (gltf->floats_used >
        FREE_USES + USES_PER_BYTE * (uint64_t)gltf->bytes_read + gltf->bytes_expanded)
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

static bool aim_channel(const Reader *reader, Target target, Channel *channel, Error *err)
{
    ModelNode *node = &reader->gltf->nodes[target.node];
    int *last = &reader->transform_in[target.node * CHANNEL_SCALARS], count = 1;
    if (target.kind != CHANNEL_SCALARS) {
        *channel =
            (Channel){target.kind, target.node, .width = target.kind == CHANNEL_ROTATION ? 4 : 3};
        last += target.kind;
        node->is_animated = true;
    } else if (MAX(target.morph, 0) < node->morph_count) {
        count = target.morph < 0 ? node->morph_count : 1;
        *channel = (Channel){target.kind, node->first_morph + MAX(target.morph, 0), .width = count};
        last = &reader->morph_in[channel->target];
    } else if (target.pointer) {
        return FAIL(err, "is %.100s, but nodes[%d] has %d morph targets", target.pointer,
                    target.node, node->morph_count);
    } else {
        return FAIL(err, "path: is weights, but nodes[%d] has no morph targets", target.node);
    }
    for (int i = 0; i < count; i++) {
        if (last[i] == reader->number)
            return FAIL(err, "%san earlier channel already animates the %s of nodes[%d]",
                        target.pointer ? "" : "node: ", PATHS[target.kind], target.node);
        last[i] = reader->number;
    }
    return true;
}

/* Moves `text` past `prefix` and a whole number, which it returns; or returns -1. */
static int take_index(const char **text, const char *prefix)
{
    enum { MAX_DIGITS = 9 };
    if (strncmp(*text, prefix, strlen(prefix)) != 0)
        return -1;
    const char *number = *text + strlen(prefix);
    size_t digits = strspn(number, "0123456789");
    if (!digits || digits > MAX_DIGITS)
        return -1;
    *text = number + digits;
    return (int)strtol(number, NULL, 10);
}

/* Only /nodes/N/PATH and /nodes/N/weights/M are part of a pose. */
static Target parse_pointer(const char *pointer)
{
    const char *rest = pointer;
    int node = take_index(&rest, "/nodes/");
    for (int kind = 0; kind < COUNT_OF(PATHS); kind++) {
        if (*rest == '/' && strcmp(rest + 1, PATHS[kind]) == 0)
            return (Target){node, (ChannelKind)kind, -1, pointer};
    }
    int morph = take_index(&rest, "/weights/");
    return (Target){morph >= 0 && !*rest ? node : -1, CHANNEL_SCALARS, morph, pointer};
}

static bool read_pointer(const Reader *reader, const cJSON *extension, Target *target,
                         Channel *channel, Error *err)
{
    const char *pointer = "";
    if (!field_text(extension, "pointer", REQUIRED, &pointer, err))
        return false;
    *target = parse_pointer(pointer);
    if (target->node >= reader->gltf->json.nodes.count)
        return FAIL(err, "pointer: there is no nodes[%d]; that array has %d", target->node,
                    reader->gltf->json.nodes.count);
    return target->node < 0 || aim_channel(reader, *target, channel, err) ||
           FAIL_IN(err, "pointer: ");
}

/* glTF says to ignore a target without a node. */
static bool read_target(const Reader *reader, const cJSON *object, Target *target, Channel *channel,
                        Error *err)
{
    const cJSON *extension =
        json_member(json_member(object, "extensions"), "KHR_animation_pointer");
    if (extension)
        return read_pointer(reader, extension, target, channel, err) ||
               FAIL_IN(err, "extensions.KHR_animation_pointer.");
    int kind = 0;
    if (!gltf_check_extensions(reader->gltf, object, err) ||
        !field_index(object, "node", OPTIONAL, &reader->gltf->json.nodes, &target->node, err))
        return false;
    if (target->node < 0)
        return true;
    if (!field_choice(object, "path", REQUIRED, PATHS, COUNT_OF(PATHS), &kind, err))
        return false;
    target->kind = (ChannelKind)kind;
    return aim_channel(reader, *target, channel, err);
}

static bool read_channel(const Reader *reader, const cJSON *object, int index, Target *target,
                         Channel *channel, Error *err)
{
    const cJSON *member;
    int sampler = 0;
    if (!field_index(object, "sampler", REQUIRED, &reader->samplers, &sampler, err) ||
        !field_object(object, "target", REQUIRED, &member, err))
        return FAIL_IN(err, "channels[%d].", index);
    if (!read_target(reader, member, target, channel, err))
        return FAIL_IN(err, "channels[%d].target.", index);
    return target->node < 0 ||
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
    const cJSON *item, *converted = json_member(json_member(object, "extras"), GLB_LEFT_OUT);
    const char **left_out =
        ARENA_TAKE(arena, const char *, list.count + cJSON_GetArraySize(converted));
    *animation = (ModelAnimation){
        .name = *name ? arena_text(arena, name) : NULL, .channels = channels, .left_out = left_out};
    cJSON_ArrayForEach (item, converted) {
        if (cJSON_IsString(item))
            left_out[animation->left_out_count++] = arena_text(arena, item->valuestring);
    }
    for (int i = 0; i < list.count; i++) {
        Target target = {.node = -1, .morph = -1};
        Channel channel = {0};
        if (!read_channel(reader, list.items[i], i, &target, &channel, err))
            return false;
        if (target.node < 0) {
            left_out[animation->left_out_count++] =
                target.pointer ? arena_text(arena, target.pointer)
                               : arena_format(arena, "channels[%d] (no node)", i);
            continue;
        }
        animation->duration = MAX(animation->duration, channel.times[channel.key_count - 1]);
        channels[animation->channel_count++] = channel;
    }
    return true;
}

bool gltf_read_animations(Gltf *gltf, Error *err)
{
    const ObjectList *list = &gltf->json.animations;
    ModelAnimation *animations = ARENA_NEW(&gltf->model->arena, ModelAnimation, list->count);
    Reader reader = {gltf,
                     .transform_in =
                         ARENA_NEW(&gltf->scratch, int, CHANNEL_SCALARS * gltf->json.nodes.count),
                     .morph_in = ARENA_NEW(&gltf->scratch, int, gltf->model->morph_names.count)};
    for (int i = 0; i < list->count; i++) {
        reader.number = i + 1;
        if (!read_animation(&reader, list->items[i], &animations[i], err))
            return FAIL_IN(err, "animations[%d].", i);
    }
    gltf->model->animations = animations;
    gltf->model->animation_count = list->count;
    return true;
}
