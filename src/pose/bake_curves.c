/* Halves the spans between frames until straight lines follow the cubic channels. Error is measured
 * in model space, where it is seen, so a long chain gets as many frames as its tip needs. */
#include "pose/bake.h"

#include "math/exact.h"

static const double TURN_TOLERANCE = 0.02 * PI / 180;
static const float POSITION_TOLERANCE = 1e-4f; /* of the size of what moves */
static const float VALUE_TOLERANCE = 2e-4f;    /* of a scale or a scalar */
static const float FLOAT_NOISE = 4e-6f;        /* of a position, which no halving can remove */

/* Enough for any smooth curve. A rotation that passes through zero would take for ever. */
enum { MAX_HALVINGS = 12 };

typedef struct {
    const Bake *bake;
    float distance_tolerance;
    Row *probe;
    Transform *on_curve, *on_line; /* each joint in model space */
    BakeTimes timeline;
} Follower;

typedef struct {
    float time;
    const Row *pose;
} Frame;

static void place_joint(const Skeleton *skeleton, Transform *model, int joint, Transform local)
{
    int parent = skeleton->parents[joint];
    model[joint] = parent < 0 ? local : transform_mul(model[parent], local);
}

/* The diagonal of the box around the moving joints at rest, or 1 if they are at one point. */
static float moving_size(const Bake *bake, Transform *model)
{
    for (int joint = 0; joint < bake->skeleton->joint_count; joint++)
        place_joint(bake->skeleton, model, joint, pose_joint(bake->skeleton->rest, joint));
    Vec3 low = VEC3(INFINITY, INFINITY, INFINITY), high = glms_vec3_negate(low);
    for (int i = 0; i < bake->moving_count; i++) {
        if (bake->moving[i].kind == CHANNEL_SCALARS)
            continue;
        low = glms_vec3_minv(low, model[bake->moving[i].target].position);
        high = glms_vec3_maxv(high, model[bake->moving[i].target].position);
    }
    float size = glms_vec3_distance(low, high);
    return isfinite(size) && size > 1e-6f ? size : 1;
}

static bool value_deviates(float wanted, float got)
{
    return fabsf(wanted - got) > VALUE_TOLERANCE * MAX(1, fabsf(wanted));
}

static bool joint_deviates(const Follower *follower, Transform wanted, Transform got)
{
    float allowed =
        MAX(follower->distance_tolerance, FLOAT_NOISE * glms_vec3_norm(wanted.position));
    return glms_vec3_distance(wanted.position, got.position) > allowed ||
           quat_angle_between(quat_normalize(wanted.rotation), quat_normalize(got.rotation)) >
               TURN_TOLERANCE ||
           value_deviates(wanted.scale.x, got.scale.x) ||
           value_deviates(wanted.scale.y, got.scale.y) ||
           value_deviates(wanted.scale.z, got.scale.z);
}

static bool joints_deviate(const Follower *follower, const Row *from, const Row *to, float t)
{
    const Skeleton *skeleton = follower->bake->skeleton;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Transform a = pose_joint(from, joint), b = pose_joint(to, joint);
        Transform between = {glms_vec3_lerp(a.position, b.position, t),
                             quat_slerp(a.rotation, b.rotation, t),
                             glms_vec3_lerp(a.scale, b.scale, t)};
        place_joint(skeleton, follower->on_line, joint, between);
        place_joint(skeleton, follower->on_curve, joint, pose_joint(follower->probe, joint));
        if (joint_deviates(follower, follower->on_curve[joint], follower->on_line[joint]) ||
            quat_angle_between(a.rotation, b.rotation) > CLIP_MAX_ROTATION_DEGREES * PI / 180)
            return true;
    }
    return false;
}

static bool scalars_deviate(const Follower *follower, const Row *from, const Row *to, float t)
{
    const Skeleton *skeleton = follower->bake->skeleton;
    for (int scalar = 0; scalar < skeleton->morphs.count + skeleton->curves.count; scalar++) {
        float a = pose_scalar(skeleton, from, scalar), b = pose_scalar(skeleton, to, scalar);
        if (value_deviates(pose_scalar(skeleton, follower->probe, scalar), a + (b - a) * t))
            return true;
    }
    return false;
}

/* An S-curve crosses its chord in the middle, so the quarters are tried too. */
static bool line_deviates(const Follower *follower, Frame from, Frame to)
{
    static const float parts[] = {0.5f, 0.25f, 0.75f};
    float span = to.time - from.time;
    for (int i = 0; i < COUNT_OF(parts); i++) {
        float time = from.time + span * parts[i], t = (time - from.time) / span;
        bake_pose(follower->bake, (BakeTime){time, time == to.time}, follower->probe);
        if (joints_deviate(follower, from.pose, to.pose, t) ||
            scalars_deviate(follower, from.pose, to.pose, t))
            return true;
    }
    return false;
}

static Frame new_frame(const Bake *bake, BakeTime moment)
{
    Row *pose = arena_take(bake->scratch, pose_size(bake->skeleton));
    bake_pose(bake, moment, pose);
    return (Frame){moment.time, pose};
}

static bool has_room(const Follower *follower)
{
    return follower->timeline.count <= follower->bake->frame_limit;
}

static void add_moments_between(Follower *follower, Frame from, Frame to, int halvings)
{
    BakeTime moment = {.time = from.time + (to.time - from.time) / 2};
    bool divisible = halvings < MAX_HALVINGS && from.time < moment.time && moment.time < to.time;
    if (!divisible || !has_room(follower) || !line_deviates(follower, from, to))
        return;
    ArenaMark mark = arena_mark(follower->bake->scratch);
    Frame middle = new_frame(follower->bake, moment);
    add_moments_between(follower, from, middle, halvings + 1);
    LIST_PUSH(follower->timeline, moment);
    add_moments_between(follower, middle, to, halvings + 1);
    arena_rewind(follower->bake->scratch, mark);
}

static bool has_curves(const Bake *bake)
{
    for (int i = 0; i < bake->moving_count; i++) {
        if (bake->moving[i].interpolation == INTERPOLATE_CUBIC)
            return true;
    }
    return false;
}

bool bake_follow_curves(const Bake *bake, BakeTimes *timeline)
{
    if (!has_curves(bake))
        return true;
    Follower follower = {
        .bake = bake,
        .probe = arena_take(bake->scratch, pose_size(bake->skeleton)),
        .on_curve = ARENA_TAKE(bake->scratch, Transform, bake->skeleton->joint_count),
        .on_line = ARENA_TAKE(bake->scratch, Transform, bake->skeleton->joint_count),
    };
    follower.distance_tolerance = POSITION_TOLERANCE * moving_size(bake, follower.on_curve);
    LIST_PUSH(follower.timeline, timeline->items[0]);
    ArenaMark mark = arena_mark(bake->scratch);
    for (int i = 1; i < timeline->count && has_room(&follower); i++) {
        add_moments_between(&follower, new_frame(bake, timeline->items[i - 1]),
                            new_frame(bake, timeline->items[i]), 0);
        LIST_PUSH(follower.timeline, timeline->items[i]);
        arena_rewind(bake->scratch, mark);
    }
    free(timeline->items);
    *timeline = follower.timeline;
    return has_room(&follower);
}
