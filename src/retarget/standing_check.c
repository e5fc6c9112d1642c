/* Whether a pose is that of a standing body. */
#include "base/memory.h"
#include "math/rotations.h"
#include "retarget/hierarchy.h"
#include "retarget/standing.h"

static const double MAX_KNEE_BEND = DEGREES(30), MAX_FOOT_PITCH = DEGREES(55);
static const double MAX_HEAD_TILT = DEGREES(35), MAX_ELBOW_BEND = DEGREES(35);
static const double MIN_ARM_SPREAD = DEGREES(30);
/* In leg lengths: where the lowest joint of a foot on the floor may be. */
static const float MIN_TOE_HEIGHT = -0.03f, MAX_TOE_HEIGHT = 0.08f;
/* Of the hips over the ankles, in leg lengths. */
static const float MIN_HIP_HEIGHT = 0.4f;

static Vec3 top_of(BodyPose body)
{
    return body.placed[body.avatar->bones[body_top(body.avatar)]].position;
}

Quat standing_axes(BodyPose body)
{
    Vec3 up = vec3_unit(glms_vec3_sub(top_of(body), body_middle(body, body_leg_end(body.avatar))));
    return quat_from_axes(vec3_unit(vec3_across(body_width(body, BONE_UPPER_LEG), up)), up);
}

static bool is_upright(BodyPose body, double max_lean)
{
    Vec3 thighs = body_middle(body, BONE_UPPER_LEG);
    Vec3 legs = glms_vec3_sub(thighs, body_middle(body, body_leg_end(body.avatar)));
    Vec3 trunk = glms_vec3_sub(top_of(body), thighs);
    /* Rigs put the hips' joint before or behind the thighs, and the spine rises from either. */
    Vec3 spine = body_span(body, BONE_HIPS, body_top(body.avatar));
    return glms_vec3_norm(legs) > MIN_HIP_HEIGHT * body_leg_length(body) &&
           glms_vec3_norm2(trunk) > 0 &&
           fmin(vec3_angle_between(legs, trunk), vec3_angle_between(legs, spine)) <= max_lean;
}

static bool is_symmetric(BodyPose body, int left_bone, Vec3 left, double limit)
{
    Vec3 right = body_direction(body, bone_on(SIDE_RIGHT, left_bone));
    Vec3 image = glms_vec3_muladds(left, -2 * glms_vec3_dot(right, left), right);
    return vec3_angle_between(body_direction(body, left_bone), image) <= limit;
}

static double bend_of(BodyPose body, int upper)
{
    return vec3_angle_between(body_direction(body, upper), body_direction(body, upper + 1));
}

double standing_foot_pitch(BodyPose body, int side, Vec3 up)
{
    Vec3 foot = body_direction(body, bone_on(side, BONE_FOOT));
    return glms_vec3_norm2(foot) > 0 ? vec3_angle_between(foot, up) - PI / 2 : NAN;
}

float standing_foot_height(BodyPose body, Vec3 up)
{
    float lowest = INFINITY;
    for (int side = 0; side < 2; side++) {
        int foot = body.avatar->bones[bone_on(side, body_leg_end(body.avatar))];
        for (int joint = hierarchy_subtree_end(body.avatar->skeleton, foot) - 1; joint >= foot;
             joint--)
            lowest = fminf(lowest, glms_vec3_dot(body.placed[joint].position, up));
    }
    return lowest;
}

bool standing_is_on_floor(BodyPose body, Vec3 up)
{
    bool has_toes = glms_vec3_norm2(body_direction(body, BONE_FOOT)) > 0;
    float height = standing_foot_height(body, up) / body_leg_length(body);
    return height >= MIN_TOE_HEIGHT && height <= (has_toes ? MAX_TOE_HEIGHT : MAX_ANKLE_HEIGHT);
}

/* Bent knees and steep feet are the shape of a body that stands on them, and otherwise a pose. */
static bool legs_stand(BodyPose body, Quat axes, StandingLimits limits)
{
    Vec3 up = quat_rotate(axes, BODY_UP), floor = vec3_nearest_axis(up);
    bool is_shape = !limits.is_frame && (standing_is_on_floor(body, floor) ||
                                         (limits.is_bind && standing_foot_height(body, floor) < 0));
    for (int side = 0; side < 2; side++) {
        Vec3 foot = quat_rotate(quat_inverse(axes), body_direction(body, bone_on(side, BONE_FOOT)));
        bool has_toes = body.avatar->bones[bone_on(side, BONE_TOES)] >= 0;
        if ((has_toes || !limits.is_bind) && foot.z < fabsf(foot.x) / 2)
            return false;
        if (!is_shape && (bend_of(body, bone_on(side, BONE_UPPER_LEG)) > MAX_KNEE_BEND ||
                          standing_foot_pitch(body, side, up) > MAX_FOOT_PITCH))
            return false;
    }
    return true;
}

/* Anywhere from hanging down to a little above the level. */
static bool arms_are_at_sides(BodyPose body, Quat axes)
{
    for (int side = 0; side < 2; side++) {
        Vec3 arm = vec3_unit(body_direction(body, bone_on(side, BONE_UPPER_ARM)));
        arm = quat_rotate(quat_inverse(axes), arm);
        if (arm.y > 0.5f || fabsf(arm.z) > 0.7f || glms_vec3_dot(arm, body_outward(side)) < -0.3f)
            return false;
    }
    return true;
}

bool standing_is_plausible(BodyPose body, StandingLimits limits)
{
    static const int pairs[] = {BONE_UPPER_LEG, BONE_LOWER_LEG, BONE_FOOT, BONE_UPPER_ARM,
                                BONE_LOWER_ARM};
    Quat axes = standing_axes(body);
    Vec3 left = quat_rotate(axes, BODY_LEFT), up = quat_rotate(axes, BODY_UP);
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        bool counts = pairs[i] < BONE_SHOULDER || limits.checks_arms;
        if (counts && !is_symmetric(body, pairs[i], left, limits.max_asymmetry))
            return false;
    }
    return is_upright(body, limits.max_lean) && legs_stand(body, axes, limits) &&
           vec3_angle_between(body_width(body, BONE_UPPER_LEG), left) <= limits.max_asymmetry &&
           vec3_angle_between(body_width(body, BONE_UPPER_ARM), left) <= limits.max_asymmetry &&
           (limits.is_bind || vec3_angle_between(body_head_direction(body), up) <= MAX_HEAD_TILT) &&
           (!limits.checks_arms || arms_are_at_sides(body, axes));
}

bool standing_has_arms_out(BodyPose body)
{
    Vec3 down = quat_rotate(standing_axes(body), BODY_DOWN);
    for (int side = 0; side < 2; side++) {
        int upper = bone_on(side, BONE_UPPER_ARM);
        if (vec3_angle_between(body_direction(body, upper), down) < MIN_ARM_SPREAD ||
            bend_of(body, upper) > MAX_ELBOW_BEND)
            return false;
    }
    return true;
}
