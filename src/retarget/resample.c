#include "retarget/resample.h"

#include <string.h>

#include "base/memory.h"
#include "retarget/hierarchy.h"

/* Keys closer than this are never split. */
static const float SHORTEST_GAP = 0.01f;
/* How far a line between keys may stray in model space: 0.25 degrees as a chord between unit
 * quaternions, and a part of the skeleton's height. */
static const float TURN_TOLERANCE = 0.0022f, PLACE_TOLERANCE = 3e-4f;
static const float ROUNDING = 2e-6f;

enum { MAX_HALVINGS = 6, MAX_RESULT_MIB = 512 };

typedef struct {
    float time;
    const Row *pose, *result;
} Key;

typedef struct {
    const Resampling *how;
    Arena kept, scratch;
    LIST(Key) keys;
    float place_tolerance;
    int key_limit;
} Resampler;

static Row *pose_between(Arena *arena, const Skeleton *skeleton, const Row *a, const Row *b,
                         float t)
{
    Row *pose = pose_copy(arena, skeleton, a);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Transform from = pose_joint(a, joint), to = pose_joint(b, joint);
        Quat turned = t == 0.5f ? quat_nlerp(from.rotation, to.rotation, t)
                                : quat_slerp(from.rotation, to.rotation, t);
        pose_set_joint(pose, joint,
                       (Transform){glms_vec3_lerp(from.position, to.position, t), turned,
                                   glms_vec3_lerp(from.scale, to.scale, t)});
    }
    return pose;
}

static Transform *place(Arena *arena, const Skeleton *skeleton, const Row *pose)
{
    Transform *placed = ARENA_TAKE(arena, Transform, skeleton->joint_count);
    hierarchy_place(skeleton, pose, QUAT_IDENTITY, placed);
    return placed;
}

static float rest_extent(Arena *arena, const Skeleton *skeleton)
{
    const Transform *placed = place(arena, skeleton, skeleton->rest);
    float extent = 0;
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        extent = MAX(extent, glms_vec3_distance(placed[joint].position, placed[0].position));
    return extent;
}

static float chord(Quat a, Quat b)
{
    b = quat_align(b, a);
    Quat gap = {{a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w}};
    return sqrtf(quat_dot(gap, gap));
}

static bool strays(Resampler *work, Key from, Key middle, Key to)
{
    const Skeleton *skeleton = work->how->to;
    const Row *line = pose_between(&work->scratch, skeleton, from.result, to.result, 0.5f);
    const Transform *a = place(&work->scratch, skeleton, line);
    const Transform *b = place(&work->scratch, skeleton, middle.result);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (chord(a[joint].rotation, b[joint].rotation) > TURN_TOLERANCE ||
            glms_vec3_distance(a[joint].position, b[joint].position) > work->place_tolerance)
            return true;
    }
    return false;
}

static Key make_key(Resampler *work, float time, const Row *pose)
{
    const Resampling *how = work->how;
    Row *result = pose_copy(&work->scratch, how->to, how->to->rest);
    how->map(how->context, time, pose, result);
    return (Key){time, pose, result};
}

/* Adds the keys after `from`, up to and with `to`. */
static void follow(Resampler *work, Key from, Key to, int halvings)
{
    if (to.time - from.time > SHORTEST_GAP && halvings < MAX_HALVINGS) {
        Key middle =
            make_key(work, from.time + (to.time - from.time) / 2,
                     pose_between(&work->scratch, work->how->from, from.pose, to.pose, 0.5f));
        if (middle.time > from.time && middle.time < to.time && strays(work, from, middle, to)) {
            follow(work, from, middle, halvings + 1);
            follow(work, middle, to, halvings + 1);
            return;
        }
    }
    to.result = pose_copy(&work->kept, work->how->to, to.result);
    LIST_PUSH(work->keys, to);
}

/* `pose` must outlive the next call. */
static void advance(Resampler *work, float time, const Row *pose)
{
    ArenaMark mark = arena_mark(&work->scratch);
    Key key = make_key(work, time, pose);
    if (work->keys.count == 0)
        follow(work, key, key, 0);
    else if (time > work->keys.items[work->keys.count - 1].time)
        follow(work, work->keys.items[work->keys.count - 1], key, 0);
    arena_rewind(&work->scratch, mark);
}

static void make_keys(Resampler *work, const Clip *clip)
{
    const Resampling *how = work->how;
    const Row *pose = clip_unpack(&work->kept, clip, how->from);
    int extra = 0, rows = how->from->row_count;
    for (int frame = 0; frame < clip->frame_count && work->keys.count <= work->key_limit;
         frame++, pose += rows) {
        float time = clip->times[frame], before = clip->times[MAX(frame - 1, 0)];
        for (; extra < how->time_count && how->times[extra] < time; extra++) {
            if (how->times[extra] > before)
                advance(work, how->times[extra],
                        pose_between(&work->kept, how->from, pose - rows, pose,
                                     (how->times[extra] - before) / (time - before)));
        }
        bool before_jump = frame + 1 < clip->frame_count && clip->times[frame + 1] == time;
        advance(work, before_jump && time > 0 ? nextafterf(time, 0) : time, pose);
    }
}

static const float *component(const Transform *transform, ChannelKind kind)
{
    if (kind == CHANNEL_ROTATION)
        return transform->rotation.raw;
    return kind == CHANNEL_POSITION ? transform->position.raw : transform->scale.raw;
}

static bool is_near(Transform a, Transform b, ChannelKind kind)
{
    if (kind == CHANNEL_ROTATION)
        return chord(a.rotation, b.rotation) <= ROUNDING;
    Vec3 u = kind == CHANNEL_POSITION ? a.position : a.scale;
    Vec3 v = kind == CHANNEL_POSITION ? b.position : b.scale;
    return glms_vec3_distance(u, v) <= ROUNDING * glms_vec3_norm(u);
}

static bool stays_at(const Resampler *work, int joint, ChannelKind kind, const Row *pose)
{
    for (int key = 0; key < work->keys.count; key++) {
        if (!is_near(pose_joint(pose, joint), pose_joint(work->keys.items[key].result, joint),
                     kind))
            return false;
    }
    return true;
}

/* A constant one has a key at each end, so that it still says how long the clip is. */
static Channel make_channel(Arena *arena, const Resampler *work, int joint, ChannelKind kind,
                            const float *times)
{
    const Key *keys = work->keys.items;
    int count = work->keys.count, width = kind == CHANNEL_ROTATION ? 4 : 3;
    bool constant = count > 1 && stays_at(work, joint, kind, keys[0].result);
    if (constant) {
        times = arena_copy(arena, (float[]){0, times[count - 1]}, 2 * sizeof(float));
        count = 2;
    }
    float *values = ARENA_TAKE(arena, float, count *width);
    Quat side = pose_rotation(work->how->to->rest, joint);
    for (size_t key = 0; key < (size_t)count; key++) {
        Transform local = pose_joint(keys[constant ? 0 : key].result, joint);
        side = local.rotation = quat_align(local.rotation, side);
        memcpy(values + key * width, component(&local, kind), sizeof(float) * (size_t)width);
    }
    return (Channel){kind, joint, width, INTERPOLATE_LINEAR, count, times, values};
}

static Channel *make_channels(Arena *arena, const Resampler *work, int *count)
{
    const Skeleton *skeleton = work->how->to;
    float *times = ARENA_TAKE(arena, float, work->keys.count);
    for (int key = 0; key < work->keys.count; key++)
        times[key] = work->keys.items[key].time;
    Channel *channels = ARENA_TAKE(arena, Channel, skeleton->joint_count * CHANNEL_SCALARS);
    *count = 0;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        for (int kind = 0; kind < CHANNEL_SCALARS; kind++) {
            if (!stays_at(work, joint, kind, skeleton->rest))
                channels[(*count)++] = make_channel(arena, work, joint, kind, times);
        }
    }
    if (*count == 0 && skeleton->joint_count > 0)
        channels[(*count)++] = make_channel(arena, work, 0, CHANNEL_ROTATION, times);
    return channels;
}

static bool check_keys(const Resampler *work, Error *err)
{
    const Skeleton *skeleton = work->how->to;
    if (work->keys.count > work->key_limit)
        return FAIL(err, "it needs more than %d keys of %d joints, which is over %d MiB; trim it",
                    work->key_limit, skeleton->joint_count, MAX_RESULT_MIB);
    for (const Key *key = work->keys.items; key < work->keys.items + work->keys.count; key++) {
        for (int joint = 0; joint < skeleton->joint_count; joint++) {
            Transform local = pose_joint(key->result, joint);
            if (!isfinite(glms_vec3_dot(local.position, local.scale) +
                          quat_dot(local.rotation, local.rotation)))
                return FAIL(err, "the numbers are too large to place '%.200s' at %g s",
                            skeleton->joints.items[joint], key->time);
        }
    }
    return true;
}

Channel *clip_resample(Arena *arena, const Clip *clip, const Resampling *how, int *channel_count,
                       Error *err)
{
    Resampler work = {.how = how};
    work.key_limit = (int)(((size_t)MAX_RESULT_MIB << 20) / (pose_size(how->to) + sizeof(Key)));
    work.place_tolerance = PLACE_TOLERANCE * rest_extent(&work.kept, how->to);
    make_keys(&work, clip);
    Channel *channels = check_keys(&work, err) ? make_channels(arena, &work, channel_count) : NULL;
    free(work.keys.items);
    arena_free(&work.kept);
    arena_free(&work.scratch);
    return channels;
}
