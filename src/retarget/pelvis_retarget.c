#include "retarget/pelvis_retarget.h"

#include "base/memory.h"
#include "math/exact.h"
#include "math/rotations.h"
#include "retarget/hierarchy.h"
#include "retarget/joint_map.h"

/* These are parts of the source's height. A clip stands on its floor if its feet are this near. */
static const float NEAR_FLOOR = 0.15f;
/* A clip whose hips end this far from their start, or turned this much, goes somewhere. */
static const float SOME_WAY = 0.2f;
static const double SOME_TURN = 30 * PI / 180;

static const Vec3 UP = {{0, 1, 0}};

static int find_hips(const Avatar *avatar)
{
    if (avatar->bones[BONE_HIPS] >= 0 || avatar->chain_count == HUMAN_PART_COUNT)
        return avatar->bones[BONE_HIPS];
    int fork = avatar->chains[HUMAN_PART_COUNT].joints[0];
    for (int i = HUMAN_PART_COUNT; i < avatar->chain_count; i++)
        fork = hierarchy_common_ancestor(avatar->skeleton, fork, avatar->chains[i].joints[0]);
    return fork;
}

Vec3 pelvis_retarget_pelvis(const RetargetBody *body, const Transform *placed)
{
    const int *bones = body->avatar->bones;
    if (body->soles.height == 0)
        return placed[body->hips].position;
    return glms_vec3_center(placed[bones[BONE_UPPER_LEG]].position,
                            placed[bones[bone_on(SIDE_RIGHT, BONE_UPPER_LEG)]].position);
}

/* For bodies without legs to compare. */
static float ratio_of_chains(const Avatar *source, const Avatar *target)
{
    float from = 0, to = 0;
    for (int i = 0; i < target->chain_count; i++) {
        int twin = avatar_find_chain(source, target->chains[i].name);
        if (twin >= 0 && target->chains[i].count > 0) {
            from += joint_map_chain_length(source, source->chains[twin]);
            to += joint_map_chain_length(target, target->chains[i]);
        }
    }
    return from > 0 && to > 0 ? to / from : 1;
}

static void compare_sizes(PelvisRetarget *pelvis_retarget)
{
    RetargetBody *source = &pelvis_retarget->source, *target = &pelvis_retarget->target;
    pelvis_retarget->on_feet = source->soles.height > 0 && target->soles.height > 0;
    if (!pelvis_retarget->on_feet)
        source->soles = target->soles = (Soles){0};
    source->origin = pelvis_retarget_pelvis(source, source->avatar->standing);
    target->origin = pelvis_retarget_pelvis(target, target->avatar->standing);
    if (!pelvis_retarget->on_feet) {
        pelvis_retarget->stride = pelvis_retarget->stature =
            ratio_of_chains(source->avatar, target->avatar);
        return;
    }
    pelvis_retarget->stride = target->soles.leg_length / source->soles.leg_length;
    pelvis_retarget->stature = target->soles.height / source->soles.height;
    /* A file may rest wherever its first clip begins. */
    if (glms_vec3_norm(vec3_across(source->origin, UP)) > SOME_WAY * source->soles.height)
        source->origin = VEC3(0, 0, 0);
    source->origin.y = target->origin.y = 0;
}

/* The nearest joint above the hips that is not a part of the body, or -1. */
static int find_root(const RetargetBody *body)
{
    const Avatar *avatar = body->avatar;
    int root = avatar->skeleton->parents[body->hips];
    while (root >= 0 && glms_vec3_distance(avatar->standing[root].position,
                                           avatar->standing[body->hips].position) <
                            SOME_WAY * body->soles.height)
        root = avatar->skeleton->parents[root];
    return root;
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* A skeleton that does not rest on the floor does not say where its soles are. Its clip does. */
static float find_floor(const RetargetBody *body, float *lows, int count)
{
    if (body->soles.rests_on_zero)
        return 0;
    qsort(lows, (size_t)count, sizeof *lows, compare_floats);
    float usual = lows[count / 4], at_rest = soles_lowest(&body->soles, body->avatar->standing);
    float likely = fabsf(usual - at_rest) < fabsf(usual) ? at_rest : 0;
    return fabsf(usual - likely) < NEAR_FLOOR * body->soles.height ? usual : likely;
}

static bool differ(Transform a, Transform b, float distance, double angle)
{
    return glms_vec3_norm(vec3_across(glms_vec3_sub(a.position, b.position), UP)) > distance ||
           quat_angle_between(quat_twist(quat_mul(a.rotation, quat_inverse(b.rotation)), UP),
                              QUAT_IDENTITY) > angle;
}

/* Yaw means nothing for a body that is upside down. */
static bool is_upended(Quat turn)
{
    return quat_rotate(turn, UP).y < -0.7f;
}

/* A capture begins wherever the performer stood in the studio, which is not where an actor should.
 */
static void start_at_origin(RetargetBody *body, const Transform *placed)
{
    Vec3 start = vec3_across(pelvis_retarget_pelvis(body, placed), UP);
    bool is_capture = body->soles.height > 0 && !body->soles.rests_on_zero;
    if (is_capture && glms_vec3_distance(start, body->origin) > SOME_WAY * body->soles.height)
        body->origin = start;
}

static void study_clip(PelvisRetarget *pelvis_retarget, const Clip *clip, Arena *scratch)
{
    const RetargetBody *body = &pelvis_retarget->source;
    const Avatar *avatar = body->avatar;
    Row *pose = arena_take(scratch, pose_size(avatar->skeleton));
    Transform *placed = ARENA_TAKE(scratch, Transform, avatar->skeleton->joint_count);
    float *lows = ARENA_TAKE(scratch, float, clip->frame_count);
    int root = find_root(body), joints[] = {MAX(root, 0), body->hips};
    Transform starts[2] = {0};
    bool root_moves = false, upended[2] = {false};
    float size = pelvis_retarget->on_feet ? body->soles.height : glms_vec3_norm(body->origin);
    for (int frame = 0; frame < clip->frame_count; frame++) {
        clip_unpack_frame(clip, avatar->skeleton, frame, pose);
        avatar_place(avatar, pose, placed);
        if (frame == 0)
            start_at_origin(&pelvis_retarget->source, placed);
        lows[frame] = soles_lowest(&body->soles, placed);
        for (int i = 0; i < 2; i++) {
            starts[i] = frame == 0 ? placed[joints[i]] : starts[i];
            upended[i] |= is_upended(avatar_rotation(avatar, placed, joints[i]));
        }
        root_moves |= root >= 0 && differ(placed[root], starts[0], 1e-4f * size, 1e-3);
    }
    if (root_moves || differ(placed[body->hips], starts[1], SOME_WAY * size, SOME_TURN))
        pelvis_retarget->traveller = joints[!root_moves];
    pelvis_retarget->steers = !upended[!root_moves];
    pelvis_retarget->floor =
        pelvis_retarget->on_feet ? find_floor(body, lows, clip->frame_count) : 0;
}

PelvisRetarget pelvis_retarget_measure(Arena *arena, const Avatar *source, const Avatar *target,
                                       const Hull *hulls, const Clip *clip)
{
    PelvisRetarget pelvis_retarget = {
        .source = {source, soles_find(arena, source, NULL), .hips = find_hips(source)},
        .target = {target, soles_find(arena, target, hulls), .hips = find_hips(target)},
        .traveller = -1};
    if (pelvis_retarget.source.hips < 0 || pelvis_retarget.target.hips < 0) {
        pelvis_retarget.target.hips = -1;
        return pelvis_retarget;
    }
    compare_sizes(&pelvis_retarget);
    study_clip(&pelvis_retarget, clip, arena);
    return pelvis_retarget;
}

Vec3 pelvis_retarget_target_pelvis(const PelvisRetarget *pelvis_retarget,
                                   const Transform *source_placed)
{
    Vec3 moved = glms_vec3_sub(pelvis_retarget_pelvis(&pelvis_retarget->source, source_placed),
                               pelvis_retarget->source.origin);
    moved.y -= pelvis_retarget->floor;
    Vec3 scale = VEC3(pelvis_retarget->stride, pelvis_retarget->stature, pelvis_retarget->stride);
    return glms_vec3_add(pelvis_retarget->target.origin, glms_vec3_mul(moved, scale));
}

Placement pelvis_retarget_travel(const PelvisRetarget *pelvis_retarget,
                                 const Transform *source_placed)
{
    const RetargetBody *body = &pelvis_retarget->source;
    int joint = pelvis_retarget->traveller;
    if (joint < 0)
        return (Placement){VEC3(0, 0, 0), QUAT_IDENTITY};
    Vec3 moved =
        joint == body->hips
            ? glms_vec3_sub(pelvis_retarget_pelvis(body, source_placed), body->origin)
            : glms_vec3_sub(source_placed[joint].position, body->avatar->standing[joint].position);
    Quat yaw = quat_twist(avatar_rotation(body->avatar, source_placed, joint), UP);
    return (Placement){glms_vec3_scale(vec3_across(moved, UP), pelvis_retarget->stride),
                       pelvis_retarget->steers ? yaw : QUAT_IDENTITY};
}
