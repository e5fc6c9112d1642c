#include "derive/clip_gaze.h"

#include <string.h>

#include "base/memory.h"
#include "math/rotations.h"
#include "retarget/body_pose.h"

/* Ranges bend the line between two keys, so keys that are further apart get more between them. */
static const float MAX_KEY_GAP = 0.05f;
enum { KEY_SPLITS = 16 };

/* For a model that is no VRM, as with a look-at. */
static const VrmLookAt PLAIN_EYES = {VRM_LOOK_BONES, .inner = {30, 30}, .outer = {30, 30},
                                     .down = {30, 30}, .up = {30, 30}};

typedef struct {
    Arena *arena;
    Channel keys; /* of pairs: degrees to the left, and up */
    LIST(Channel) channels;
} Gaze;

static Channel sample_angles(Arena *arena, const Channel *gaze)
{
    bool steps = gaze->interpolation == INTERPOLATE_STEP;
    LIST(float) times = {0};
    for (int key = 0; key < gaze->key_count; key++) {
        float gap = key + 1 < gaze->key_count ? gaze->times[key + 1] - gaze->times[key] : 0;
        for (int split = 0; split < (gap > MAX_KEY_GAP && !steps ? KEY_SPLITS : 1); split++) {
            float time = gaze->times[key] + gap * (float)split / KEY_SPLITS;
            if (times.count == 0 || time > times.items[times.count - 1])
                LIST_PUSH(times, time);
        }
    }
    float *angles = ARENA_TAKE(arena, float, 2 * (size_t)times.count);
    for (int key = 0; key < times.count; key++) {
        Quat rotation;
        channel_evaluate(gaze, times.items[key], rotation.raw);
        Vec3 ahead = quat_rotate(rotation, BODY_FORWARD);
        angles[2 * key] = (float)(exact_atan2(ahead.x, ahead.z) * 180 / PI);
        angles[2 * key + 1] = (float)(90 - vec3_angle_between(ahead, BODY_UP) * 180 / PI);
    }
    Channel keys = {.interpolation = steps ? INTERPOLATE_STEP : INTERPOLATE_LINEAR,
                    .key_count = times.count,
                    .times = arena_copy(arena, times.items, sizeof(float) * (size_t)times.count),
                    .values = angles};
    free(times.items);
    return keys;
}

static float through_range(VrmRange range, float degrees)
{
    return degrees <= 0             ? 0
           : degrees >= range.input ? range.output
                                    : range.output * degrees / range.input;
}

/* Returns the zeroed values of a new channel on the gaze's times. */
static float *add_channel(Gaze *gaze, ChannelKind kind, int target, int width)
{
    float *values = ARENA_NEW(gaze->arena, float, (size_t)gaze->keys.key_count *width);
    LIST_PUSH(gaze->channels, (Channel){kind, target, width, gaze->keys.interpolation,
                                        gaze->keys.key_count, gaze->keys.times, values});
    return values;
}

static void turn_eye(Gaze *gaze, const Avatar *avatar, const VrmLookAt *look, int side)
{
    int joint = avatar->bones[bone_on(side, BONE_EYE)];
    if (joint < 0)
        return;
    VrmRange left = side == SIDE_LEFT ? look->outer : look->inner;
    VrmRange right = side == SIDE_LEFT ? look->inner : look->outer;
    Quat frame = avatar_parent(avatar, avatar->t_pose, joint).rotation;
    Quat *turns = (Quat *)add_channel(gaze, CHANNEL_ROTATION, avatar->skeleton->nodes[joint], 4);
    for (int key = 0; key < gaze->keys.key_count; key++) {
        float yaw = gaze->keys.values[2 * key], pitch = gaze->keys.values[2 * key + 1];
        yaw = through_range(left, yaw) - through_range(right, -yaw);
        pitch = through_range(look->up, pitch) - through_range(look->down, -pitch);
        Quat turn = quat_mul(quat_from_yaw(DEGREES(yaw)), quat_about(BODY_LEFT, DEGREES(-pitch)));
        turns[key] =
            quat_mul(quat_in_frame(frame, turn), pose_rotation(avatar->standing_pose, joint));
    }
}

static void weigh_expressions(Gaze *gaze, const Model *model)
{
    static const char *const names[] = {"lookLeft", "lookRight", "lookUp", "lookDown"};
    const Vrm *vrm = model->vrm;
    const VrmRange ranges[] = {vrm->look_at.outer, vrm->look_at.outer, vrm->look_at.up,
                               vrm->look_at.down};
    float **weights = ARENA_NEW(gaze->arena, float *, model->morph_names.count);
    for (int i = 0; i < COUNT_OF(names) * vrm->expression_count; i++) {
        const VrmExpression *expression = &vrm->expressions[i / COUNT_OF(names)];
        int way = i % COUNT_OF(names);
        if (strcmp(expression->name, names[way]) != 0)
            continue;
        for (const VrmBind *bind = expression->binds;
             bind < expression->binds + expression->bind_count; bind++) {
            if (!weights[bind->morph])
                weights[bind->morph] = add_channel(gaze, CHANNEL_SCALARS, bind->morph, 1);
            for (int key = 0; key < gaze->keys.key_count; key++) {
                float angle = gaze->keys.values[2 * key + way / 2];
                weights[bind->morph][key] +=
                    bind->weight * through_range(ranges[way], way % 2 ? -angle : angle);
            }
        }
    }
}

static const Channel *find_channel(const Channel *channels, int count, ChannelKind kind, int target)
{
    for (int i = 0; i < count; i++) {
        if (channels[i].kind == kind && channels[i].target == target)
            return &channels[i];
    }
    return NULL;
}

void clip_add_gaze(Arena *arena, const Model *model, const Avatar *avatar, const Model *source,
                   const ModelAnimation *original, ModelAnimation *clip)
{
    const Channel *rotation =
        find_channel(original->channels, original->channel_count, CHANNEL_ROTATION,
                     source->vrm ? source->vrm->look_at.node : -1);
    if (!rotation)
        return;
    Gaze gaze = {.arena = arena, .keys = sample_angles(arena, rotation)};
    const VrmLookAt *look = model->vrm && model->vrm->look_at.kind != VRM_LOOK_NONE
                                ? &model->vrm->look_at
                                : &PLAIN_EYES;
    if (look->kind == VRM_LOOK_EXPRESSIONS)
        weigh_expressions(&gaze, model);
    for (int side = 0; side < 2 && look->kind == VRM_LOOK_BONES; side++)
        turn_eye(&gaze, avatar, look, side);
    int added = gaze.channels.count;
    for (const Channel *old = clip->channels; old < clip->channels + clip->channel_count; old++) {
        if (!find_channel(gaze.channels.items, added, old->kind, old->target))
            LIST_PUSH(gaze.channels, *old);
    }
    clip->channel_count = gaze.channels.count;
    clip->channels =
        arena_copy(arena, gaze.channels.items, sizeof(Channel) * (size_t)clip->channel_count);
    free(gaze.channels.items);
}
