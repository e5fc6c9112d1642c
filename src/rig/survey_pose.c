/* Which way a body faces, and its T-pose: what any two humanoids have in common, however they rest
 * and wherever their bones' axes point. */
#include <string.h>

#include "base/memory.h"
#include "math/exact.h"
#include "math/turns.h"
#include "rig/survey.h"

/* Less than this is taken as the shape of the body, and more as a pose that it was left in. */
static const double POSED_ANGLE = 25 * PI / 180;
/* An elbow or knee that is bent this far shows which way it hinges. */
static const double TELLING_BEND = 20 * PI / 180;
/* Feet do not stand flat under legs that are spread further than this. */
static const double WIDEST_STANCE = 15 * PI / 180;

typedef struct {
    const Avatar *avatar;
    Transform *placed;
} Straightening;

/* The vector between two bones at rest, or zero if either is missing. */
static Vec3 rest_span(const Survey *survey, int from, int to)
{
    int a = survey->bones[from], b = survey->bones[to];
    if (a < 0 || b < 0)
        return VEC3(0, 0, 0);
    return glms_vec3_sub(survey->rest[b].position, survey->rest[a].position);
}

static Vec3 nearest_axis(Vec3 v)
{
    int best = 1;
    for (int axis = 0; axis < 3; axis++)
        best = fabsf(v.raw[axis]) > fabsf(v.raw[best]) ? axis : best;
    Vec3 unit = VEC3(0, 0, 0);
    unit.raw[best] = v.raw[best] < 0 ? -1 : 1;
    return unit;
}

static Quat find_facing(const Survey *survey)
{
    Vec3 rise = VEC3(0, 0, 0);
    for (int side = 0; side < 2; side++) {
        int thigh = bone_on(side, BONE_UPPER_LEG);
        rise = glms_vec3_add(rise, rest_span(survey, thigh + 1, thigh));
        rise = glms_vec3_add(rise, rest_span(survey, thigh, bone_on(side, BONE_UPPER_ARM)));
    }
    Vec3 width =
        glms_vec3_add(rest_span(survey, bone_on(SIDE_RIGHT, BONE_UPPER_LEG), BONE_UPPER_LEG),
                      rest_span(survey, bone_on(SIDE_RIGHT, BONE_UPPER_ARM), BONE_UPPER_ARM));
    Vec3 up = nearest_axis(rise), left = vec3_unit(vec3_across(width, up));
    if (glms_vec3_norm2(left) == 0)
        return QUAT_IDENTITY;
    Vec3 square = nearest_axis(left);
    return quat_from_axes(vec3_angle_between(left, square) < POSED_ANGLE ? square : left, up);
}

static Vec3 span(const Straightening *work, int from, int to)
{
    int a = work->avatar->bones[from], b = work->avatar->bones[to];
    if (a < 0 || b < 0)
        return VEC3(0, 0, 0);
    return glms_vec3_sub(work->placed[b].position, work->placed[a].position);
}

static void turn_subtree(const Straightening *work, int top, Vec3 pivot, Quat turn)
{
    int end = hierarchy_subtree_end(work->avatar->skeleton, top);
    for (Transform *at = work->placed + top; at < work->placed + end; at++) {
        at->position = glms_vec3_add(pivot, quat_rotate(turn, glms_vec3_sub(at->position, pivot)));
        at->rotation = quat_normalize(quat_mul(turn, at->rotation));
    }
}

/* Turns a bone of a limb with all beyond it, attached or not. */
static void turn_bone(const Straightening *work, int bone, Quat turn)
{
    const Avatar *avatar = work->avatar;
    if (avatar->bones[bone] < 0)
        return;
    Vec3 pivot = work->placed[avatar->bones[bone]].position;
    turn_subtree(work, avatar->bones[bone], pivot, turn);
    for (int next = bone + 1; next < HUMAN_BONE_COUNT && human_bone_parent(next) == next - 1;
         next++) {
        if (avatar_is_detached(avatar, next))
            turn_subtree(work, avatar->bones[next], pivot, turn);
    }
}

/* The turn about `axis` that takes what `from` has across it toward `to`. */
static Quat roll_toward(Vec3 axis, Vec3 from, Vec3 to)
{
    return quat_about(axis, exact_atan2(glms_vec3_dot(glms_vec3_cross(from, to), axis),
                                        glms_vec3_dot(vec3_across(from, axis), to)));
}

/* Where the lower bone points: to the hand or foot, or to the fingers where there is no hand. */
static Vec3 lower_span(const Straightening *work, int lower)
{
    if (work->avatar->bones[lower + 1] >= 0 || work->avatar->bones[lower] < 0)
        return span(work, lower, lower + 1);
    const Skeleton *skeleton = work->avatar->skeleton;
    int joint = work->avatar->bones[lower], end = hierarchy_subtree_end(skeleton, joint);
    Vec3 sum = VEC3(0, 0, 0);
    for (int child = joint + 1; child < end; child++) {
        if (skeleton->parents[child] == joint)
            sum = glms_vec3_add(
                sum, glms_vec3_sub(work->placed[child].position, work->placed[joint].position));
    }
    return sum;
}

static void straighten_limb(const Straightening *work, int upper, Vec3 along, Vec3 bends_to)
{
    turn_bone(work, upper, quat_arc(span(work, upper, upper + 1), along));
    Vec3 lower = lower_span(work, upper + 1);
    if (vec3_angle_between(lower, along) > TELLING_BEND && glms_vec3_dot(lower, bends_to) > 0)
        turn_bone(work, upper, roll_toward(along, lower, bends_to));
    turn_bone(work, upper + 1, quat_arc(lower_span(work, upper + 1), along));
}

static void straighten_if_posed(const Straightening *work, int bone, Vec3 now, Vec3 along)
{
    if (vec3_angle_between(now, along) > POSED_ANGLE)
        turn_bone(work, bone, quat_arc(now, along));
}

static void straighten_hand(const Straightening *work, int side, Vec3 along)
{
    int hand = bone_on(side, BONE_HAND);
    straighten_if_posed(work, hand, span(work, hand, finger_bone(side, 2, 0)), along);
    Vec3 knuckles =
        vec3_across(span(work, finger_bone(side, 4, 0), finger_bone(side, 1, 0)), along);
    if (vec3_angle_between(knuckles, VEC3(0, 0, 1)) > POSED_ANGLE)
        turn_bone(work, hand, roll_toward(along, knuckles, VEC3(0, 0, 1)));
    for (int finger = 1; finger < FINGERS; finger++) {
        for (int segment = 0; segment + 1 < FINGER_BONES; segment++) {
            int bone = finger_bone(side, finger, segment);
            straighten_if_posed(work, bone, span(work, bone, bone + 1), along);
        }
    }
}

/* A foot rests flat on the ground however the leg bends, and is kept so. */
static void straighten_leg(const Straightening *work, int side)
{
    int upper = bone_on(side, BONE_UPPER_LEG), foot = work->avatar->bones[upper + 2];
    Vec3 down = VEC3(0, -1, 0), spread = vec3_across(span(work, upper, upper + 2), VEC3(0, 0, 1));
    straighten_limb(work, upper, down, VEC3(0, 0, -1));
    if (foot < 0)
        return;
    Quat flat = work->avatar->rest[foot].rotation;
    if (vec3_angle_between(spread, down) > WIDEST_STANCE)
        flat = quat_mul(quat_arc(spread, down), flat);
    turn_bone(work, upper + 2, quat_mul(flat, quat_inverse(work->placed[foot].rotation)));
}

void survey_pose(const Survey *survey, Avatar *avatar)
{
    const Skeleton *skeleton = avatar->skeleton;
    avatar->facing = find_facing(survey);
    Transform *rest = ARENA_NEW(survey->arena, Transform, skeleton->joint_count);
    hierarchy_place(skeleton, skeleton->rest, quat_inverse(avatar->facing), rest);
    avatar->rest = rest;
    Straightening work = {
        avatar, arena_copy(survey->arena, rest, sizeof *rest * (size_t)skeleton->joint_count)};
    for (int side = 0; side < 2; side++) {
        Vec3 outward = VEC3(side == SIDE_LEFT ? 1 : -1, 0, 0);
        straighten_limb(&work, bone_on(side, BONE_UPPER_ARM), outward, VEC3(0, 0, 1));
        straighten_hand(&work, side, outward);
        straighten_leg(&work, side);
    }
    avatar->t_pose = work.placed;
}
