/* Animations, from assimp's ticks and keys to channels. */
#include <string.h>

#include "derive/clip_edit.h"
#include "import/fbx_left_out.h"
#include "import/scene.h"

/* What assimp's own tools assume of a file that gives no rate. */
enum { USUAL_TICK_RATE = 25 };

/* Keys a second, where pieces are folded. A node swings round its pivot between the file's keys. */
enum { FOLDED_RATE = 120 };

typedef struct {
    Scene *scene;
    double rate;
    LIST(Channel) channels;
    LIST(const char *) left_out;
} Take;

typedef struct {
    float *times, *values;
} Keys;

static Keys add_channel(Take *take, ChannelKind kind, int target, int width, unsigned count)
{
    Arena *arena = &take->scene->model.arena;
    Keys keys = {ARENA_NEW(arena, float, count), ARENA_NEW(arena, float, (size_t)count *width)};
    if (count)
        LIST_PUSH(take->channels, (Channel){kind, target, width, INTERPOLATE_LINEAR, (int)count,
                                            keys.times, keys.values});
    return keys;
}

static float seconds(const Take *take, double ticks)
{
    return (float)MAX(ticks / take->rate, 0);
}

static void add_vectors(Take *take, ChannelKind kind, int node, const struct aiVectorKey *source,
                        unsigned count)
{
    Keys keys = add_channel(take, kind, node, 3, count);
    for (size_t i = 0; i < count; i++) {
        const struct aiVector3D *v = &source[i].mValue;
        keys.times[i] = seconds(take, source[i].mTime);
        memcpy(keys.values + 3 * i, (float[]){v->x, v->y, v->z}, sizeof(Vec3));
    }
}

static void add_node_channels(Take *take, const struct aiNodeAnim *source, int node)
{
    add_vectors(take, CHANNEL_POSITION, node, source->mPositionKeys, source->mNumPositionKeys);
    Keys keys = add_channel(take, CHANNEL_ROTATION, node, 4, source->mNumRotationKeys);
    for (size_t i = 0; i < source->mNumRotationKeys; i++) {
        const struct aiQuaternion *q = &source->mRotationKeys[i].mValue;
        keys.times[i] = seconds(take, source->mRotationKeys[i].mTime);
        memcpy(keys.values + 4 * i, (float[]){q->x, q->y, q->z, q->w}, sizeof(Quat));
    }
    add_vectors(take, CHANNEL_SCALE, node, source->mScalingKeys, source->mNumScalingKeys);
}

static const struct aiNodeAnim *find_keys(const struct aiAnimation *source, const char *name)
{
    for (unsigned i = 0; i < source->mNumChannels; i++) {
        if (strcmp(source->mChannels[i]->mNodeName.data, name) == 0)
            return source->mChannels[i];
    }
    return NULL;
}

/* Returns whether the piece is animated. */
static bool animate_piece(Take *take, const struct aiAnimation *source, Piece *piece)
{
    const struct aiNodeAnim *keys = find_keys(source, piece->name);
    int first = take->channels.count;
    if (keys)
        add_node_channels(take, keys, 0);
    while (take->channels.count > first)
        piece->channels[piece->channel_count++] = take->channels.items[--take->channels.count];
    return piece->channel_count > 0;
}

/* Keys under the node's own name are the whole transform, with the post-rotation inverted. */
static bool animate_pivots(Take *take, const struct aiAnimation *source, int node, Pivots *pivots)
{
    Piece whole = {.name = take->scene->nodes.items[node].file_name, .rest = TRANSFORM_IDENTITY};
    if (animate_piece(take, source, &whole)) {
        pivots->pieces[0] = (Piece){.rest = TRANSFORM_IDENTITY};
        pivots->pieces[0].rest.rotation = quat_mul(pivots->post_rotation, pivots->post_rotation);
        pivots->pieces[1] = whole;
        pivots->count = 2;
        return true;
    }
    bool is_animated = false;
    for (int i = 0; i < pivots->count; i++)
        is_animated |= animate_piece(take, source, &pivots->pieces[i]);
    return is_animated;
}

static void add_folded_channels(Take *take, const Pivots *pivots, int node, float duration)
{
    unsigned count = (unsigned)MIN(ceil(duration * FOLDED_RATE - 1e-3), 1e8) + 1;
    Keys positions = add_channel(take, CHANNEL_POSITION, node, 3, count);
    Keys rotations = add_channel(take, CHANNEL_ROTATION, node, 4, count);
    Keys scales = add_channel(take, CHANNEL_SCALE, node, 3, count);
    for (size_t i = 0; i < count; i++) {
        float time = i + 1 < count ? (float)i / FOLDED_RATE : duration;
        Transform local = pivots_fold(pivots, time);
        positions.times[i] = rotations.times[i] = scales.times[i] = time;
        memcpy(positions.values + 3 * i, &local.position, sizeof(Vec3));
        memcpy(rotations.values + 4 * i, &local.rotation, sizeof(Quat));
        memcpy(scales.values + 3 * i, &local.scale, sizeof(Vec3));
    }
}

/* Changes the channels from `first` on as the node's rest was changed. Scale comes last. */
static void convert_channels(Take *take, int first, int node)
{
    Scene *scene = take->scene;
    float inner = scene->origins.items[node].unit;
    float outer = scene->origins.items[scene->nodes.items[node].parent].unit;
    Transform before = TRANSFORM_IDENTITY, after = TRANSFORM_IDENTITY;
    for (int i = take->channels.count - 1; i >= first; i--) {
        Channel *channel = &take->channels.items[i];
        if (channel->kind == CHANNEL_SCALE)
            after =
                scene_mirror_fix(VEC3(channel->values[0], channel->values[1], channel->values[2]));
        before.scale = VEC3(outer, outer, outer);
        after.scale = glms_vec3_divs(glms_vec3_sign(after.scale), inner);
        *channel = channel_reframe(&scene->model.arena, channel, before, after);
    }
}

static bool stays_at_rest(const Take *take, int first, Transform rest)
{
    for (int i = first; i < take->channels.count; i++) {
        Channel with_rest = take->channels.items[i];
        size_t width = (size_t)with_rest.width;
        float values[2 * 4];
        memcpy(values, with_rest.values, sizeof *values * width);
        memcpy(values + width, transform_part(&rest, with_rest.kind), sizeof *values * width);
        with_rest.values = values;
        if (!channel_is_constant(&take->channels.items[i]) || channel_keys_differ(&with_rest, 0, 1))
            return false;
    }
    return true;
}

/* Exporters key everything in the scene, which would make it all part of the skeleton. */
static void add_node(Take *take, unsigned index, int node)
{
    const Scene *scene = take->scene;
    const struct aiAnimation *source = scene->source->mAnimations[index];
    const char *name = scene->model.node_names.items[node];
    Pivots pivots = pivots_of(scene, name);
    int first = take->channels.count;
    if (pivots.needed && index < scene->unfolded->mNumAnimations) {
        if (animate_pivots(take, scene->unfolded->mAnimations[index], node, &pivots))
            add_folded_channels(take, &pivots, node, seconds(take, source->mDuration));
    } else if (find_keys(source, name)) {
        add_node_channels(take, find_keys(source, name), node);
    }
    convert_channels(take, first, node);
    const ModelNode *own = &scene->nodes.items[node];
    bool is_still = !own->is_skin_joint && stays_at_rest(take, first, own->rest);
    bool is_kept_still = scene->origins.items[node].is_kept_still;
    if (is_kept_still && !is_still)
        LIST_PUSH(take->left_out, name);
    if (is_kept_still || is_still)
        take->channels.count = first;
}

/* A key lists only the morphs that have one at that time. */
static void add_morph_channel(Take *take, const struct aiMeshMorphAnim *source, unsigned morph,
                              int target)
{
    Keys keys = add_channel(take, CHANNEL_SCALARS, target, 1, source->mNumKeys);
    int count = 0;
    for (unsigned key = 0; key < source->mNumKeys; key++) {
        const struct aiMeshMorphKey *at = &source->mKeys[key];
        unsigned place = 0;
        while (place < at->mNumValuesAndWeights && at->mValues[place] != morph)
            place++;
        if (place == at->mNumValuesAndWeights)
            continue;
        keys.times[count] = seconds(take, at->mTime);
        keys.values[count++] = (float)at->mWeights[place];
    }
    if (count)
        take->channels.items[take->channels.count - 1].key_count = count;
    else if (source->mNumKeys)
        take->channels.count--;
}

/* They are named "NODE*MESH". */
static void add_morph_channels(Take *take, const struct aiMeshMorphAnim *source)
{
    const char *name = source->mName.data, *star = strrchr(name, '*');
    size_t length = star ? (size_t)(star - name) : strlen(name);
    for (int index = 0; index < take->scene->nodes.count; index++) {
        const ModelNode *node = &take->scene->nodes.items[index];
        if (strlen(node->file_name) != length || memcmp(node->file_name, name, length) != 0)
            continue;
        for (int morph = 0; morph < node->morph_count; morph++)
            add_morph_channel(take, source, (unsigned)morph, node->first_morph + morph);
    }
}

static bool add_blend_shape_channels(Take *take, const char *name, Error *err)
{
    Scene *scene = take->scene;
    if (!fbx_shapes_animate(&scene->model.arena, &scene->fbx, name, err))
        return FAIL_IN(err, "take '%.200s': ", name);
    for (int index = 0; index < scene->nodes.count; index++) {
        const ModelNode *node = &scene->nodes.items[index];
        for (int morph = 0; morph < node->morph_count; morph++) {
            Channel channel = scene->origins.items[index].shapes[morph].weight;
            channel.target = node->first_morph + morph;
            if (channel.key_count)
                LIST_PUSH(take->channels, channel);
        }
    }
    return true;
}

/* assimp says nothing of the channels that it does not read. */
static void add_left_out(Take *take, unsigned index)
{
    Scene *scene = take->scene;
    const char *name = scene->source->mAnimations[index]->mName.data;
    Names found = fbx_left_out(&scene->model.arena, &scene->fbx.file, scene->fbx.objects, name);
    for (int i = 0; i < scene->collada.count; i++) {
        if (scene->collada.items[i].group == (int)index)
            found = scene->collada.items[i].left_out;
    }
    for (int i = 0; i < found.count; i++) {
        if (names_find(&found, found.items[i]) == i)
            LIST_PUSH(take->left_out, found.items[i]);
    }
}

static bool read_take(Scene *scene, unsigned index, ModelAnimation *animation, Error *err)
{
    const struct aiAnimation *source = scene->source->mAnimations[index];
    Take take = {scene,
                 .rate = source->mTicksPerSecond > 0 ? source->mTicksPerSecond : USUAL_TICK_RATE};
    for (int node = 0; node < scene->nodes.count; node++) {
        if (scene->nodes.items[node].parent >= 0)
            add_node(&take, index, node);
    }
    if (scene->fbx.of_object && !add_blend_shape_channels(&take, source->mName.data, err))
        return false;
    add_left_out(&take, index);
    for (unsigned i = 0; !scene->fbx.of_object && i < source->mNumMorphMeshChannels; i++)
        add_morph_channels(&take, source->mMorphMeshChannels[i]);
    *animation = (ModelAnimation){.name = source->mName.length ? source->mName.data : NULL,
                                  .duration = seconds(&take, source->mDuration),
                                  .channels = take.channels.items,
                                  .channel_count = take.channels.count,
                                  .left_out = take.left_out.items,
                                  .left_out_count = take.left_out.count};
    for (int i = 0; i < take.channels.count; i++) {
        const Channel *channel = &take.channels.items[i];
        for (int key = 1; key < channel->key_count; key++) {
            if (channel->times[key] < channel->times[key - 1])
                return FAIL(err, "take '%.200s': a key at %g s comes after one at %g s",
                            source->mName.data, channel->times[key], channel->times[key - 1]);
        }
    }
    return true;
}

/* A GLB's animation ends with its last key, so one channel is held until the clip's end. */
static void hold_to_end(Arena *arena, ModelAnimation *clip)
{
    Channel *channel = (Channel *)clip->channels;
    if (!clip->channel_count || channel->times[channel->key_count - 1] >= clip->duration)
        return;
    size_t count = (size_t)channel->key_count++, width = (size_t)channel->width;
    float *times = ARENA_TAKE(arena, float, count + 1);
    float *values = ARENA_TAKE(arena, float, (count + 1) * width);
    channel->times = memcpy(times, channel->times, sizeof *times * count);
    channel->values = memcpy(values, channel->values, sizeof *values * count * width);
    times[count] = clip->duration;
    memcpy(values + count * width, values + (count - 1) * width, sizeof *values * width);
}

/* Each is a range of one of assimp's animations. */
static void cut_collada_takes(Scene *scene)
{
    Model *model = &scene->model;
    ModelAnimation *takes = ARENA_TAKE(&model->arena, ModelAnimation, scene->collada.count);
    int count = 0;
    for (int i = 0; i < scene->collada.count; i++) {
        const ColladaTake *take = &scene->collada.items[i];
        if (take->group >= model->animation_count)
            continue;
        ModelAnimation clip = model->animations[take->group];
        float end = isfinite(take->end) ? take->end : MAX(clip.duration, take->start);
        if (take->start > 0 || end != clip.duration) {
            clip = clip_trim(&model->arena, &clip, take->start, end);
            hold_to_end(&model->arena, &clip);
        }
        clip.name = take->name && *take->name ? take->name : NULL;
        clip.left_out = model->animations[take->group].left_out;
        clip.left_out_count = model->animations[take->group].left_out_count;
        takes[count++] = clip;
    }
    model->animations = takes;
    model->animation_count = count;
}

bool scene_read_takes(Scene *scene, Error *err)
{
    unsigned count = scene->source->mNumAnimations;
    ModelAnimation *animations = ARENA_NEW(&scene->model.arena, ModelAnimation, count);
    scene->model.animations = animations;
    scene->model.animation_count = (int)count;
    for (unsigned i = 0; i < count; i++) {
        if (!read_take(scene, i, &animations[i], err))
            return false;
    }
    if (scene->collada.count)
        cut_collada_takes(scene);
    return true;
}
