/* Looks among a file's poses for one in which the body stands. */
#include "base/memory.h"
#include "math/rotations.h"
#include "retarget/standing.h"

/* The more surely a pose was made to be the neutral one, the more of it is the body's shape. */
static const StandingLimits BIND = {DEGREES(15), DEGREES(15), .is_bind = true};
static const StandingLimits REST = {.max_lean = DEGREES(12), .max_asymmetry = DEGREES(10)};
static const StandingLimits OFFSETS = {DEGREES(15), DEGREES(12), .checks_arms = true};
static const StandingLimits FRAME = {DEGREES(8), DEGREES(3), .checks_arms = true, .is_frame = true};

/* Poses that differ by less than these were meant to be the same, and nearly the same. */
static const double MAX_ROUNDING = DEGREES(0.5), MAX_DRIFT = DEGREES(5);
/* A shoulder joint that is posed further is the arm's pivot, and would drag a collar bone along. */
static const double MAX_SHRUG = DEGREES(50);
/* Of a file's clips, only these are compared with its rest. */
enum { MAX_FIRST_FRAMES = 8 };

/* Whether the local rotations agree in the bones from `first` to `last`, on both sides. */
static bool bones_agree(const Avatar *avatar, const Row *a, const Row *b, int first, int last,
                        double limit)
{
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        int left = MIN(bone, human_bone_opposite(bone)), joint = avatar->bones[bone];
        if (joint >= 0 && left >= first && left <= last &&
            quat_angle_between(pose_rotation(a, joint), pose_rotation(b, joint)) > limit)
            return false;
    }
    return true;
}

static bool is_rest(const Avatar *avatar, const Row *pose, int first)
{
    return bones_agree(avatar, pose, avatar->skeleton->rest, first, HUMAN_BONE_COUNT, MAX_ROUNDING);
}

/* A skinned model may well have one clip that starts from its bind pose. */
static bool rest_opens_clips(const AvatarDetection *detection, const Avatar *avatar)
{
    int count = MIN(detection->spec->clips.count, MAX_FIRST_FRAMES), same = 0;
    for (int clip = 0; clip < count; clip++)
        same += is_rest(avatar, detection_first_frame(detection, clip), BONE_HIPS);
    return same > 0 && (same == count || !detection->spec->binds[0]);
}

static BodyPose body_in(const AvatarDetection *detection, const Avatar *avatar, const Row *pose)
{
    return body_pose(detection->arena, avatar, pose, detection->to_y_up);
}

static double tilt_of(BodyPose body)
{
    return vec3_angle_between(quat_rotate(standing_axes(body), BODY_UP), BODY_UP);
}

/* With the rest's bone lengths. An offset that has changed direction is no length but a pose, as
 * are those of the hips and of detached bones. */
static const Row *with_rest_offsets(const AvatarDetection *detection, const Avatar *avatar,
                                    const Row *bind)
{
    const Skeleton *skeleton = detection->skeleton;
    Row *pose = pose_copy(detection->arena, skeleton, skeleton->rest);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Transform bound = pose_joint(bind, joint);
        Vec3 offset = pose_joint(pose, joint).position;
        if (vec3_angle_between(offset, bound.position) <= MAX_ROUNDING)
            bound.position = offset;
        pose_set_joint(pose, joint, bound);
    }
    for (int joint = avatar->bones[BONE_HIPS]; joint >= 0; joint = skeleton->parents[joint])
        pose_set_joint(pose, joint, pose_joint(bind, joint));
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (avatar_is_detached(avatar, bone))
            pose_set_joint(pose, avatar->bones[bone], pose_joint(bind, avatar->bones[bone]));
    }
    if (!bones_agree(avatar, bind, skeleton->rest, BONE_SHOULDER, BONE_SHOULDER, MAX_SHRUG)) {
        for (int side = 0; side < 2; side++) {
            int collar = avatar->bones[bone_on(side, BONE_SHOULDER)];
            if (collar >= 0)
                pose_set_rotation(pose, collar, pose_rotation(skeleton->rest, collar));
        }
    }
    return pose;
}

/* Of its two readings, prefers an upright one, and then the one whose hips are as the rest's. */
static const Row *choose_bind(const AvatarDetection *detection, const Avatar *avatar, BodyPose rest)
{
    int hips = avatar->bones[BONE_HIPS];
    double costs[2];
    for (int i = 0; i < 2; i++) {
        BodyPose bind = body_in(detection, avatar, detection->spec->binds[i]);
        double angle = quat_angle_between(bind.placed[hips].rotation, rest.placed[hips].rotation);
        float distance = glms_vec3_distance(bind.placed[hips].position, rest.placed[hips].position);
        costs[i] = angle + (tilt_of(bind) < DEGREES(45) || angle < MAX_ROUNDING ? 0 : 2 * PI) +
                   0.01 * distance / body_leg_length(rest);
    }
    return with_rest_offsets(detection, avatar, detection->spec->binds[costs[1] < costs[0]]);
}

static bool has_left_floor(BodyPose rest, BodyPose bound)
{
    return standing_is_on_floor(bound, BODY_UP) && tilt_of(bound) <= MAX_BODY_TILT &&
           (!standing_is_on_floor(rest, BODY_UP) || tilt_of(rest) > tilt_of(bound) + MAX_DRIFT);
}

static double arm_droop(BodyPose body)
{
    return vec3_angle_between(body_span(body, BONE_UPPER_ARM, BONE_HAND),
                              body_width(body, BONE_UPPER_ARM));
}

/* The rest is the better of the two if it only brings the arms of an A-pose up into a T. */
static bool rest_is_posed(const AvatarDetection *detection, const Avatar *avatar, BodyPose rest,
                          const Row *bind)
{
    BodyPose bound = body_in(detection, avatar, bind);
    const Row *pose = detection->skeleton->rest;
    return has_left_floor(rest, bound) ||
           !bones_agree(avatar, pose, bind, BONE_SPINE, BONE_TOES, MAX_DRIFT) ||
           !(is_rest(avatar, bind, BONE_SHOULDER) ||
             arm_droop(rest) + 2 * MAX_DRIFT < arm_droop(bound));
}

static bool try_pose(const AvatarDetection *detection, const Avatar *avatar, const Row *pose,
                     StandingLimits limits, ReferencePose *reference)
{
    reference->stands = standing_is_plausible(body_in(detection, avatar, pose), limits);
    if (reference->stands) {
        reference->pose = pose;
        reference->is_bind = limits.is_bind;
        reference->is_frame = limits.is_frame;
    }
    return reference->stands;
}

ReferencePose standing_find_reference(const AvatarDetection *detection, const Avatar *avatar)
{
    const Row *rest = detection->skeleton->rest;
    const Row *zero = detection_zero_pose(detection, avatar->bones[BONE_HIPS]);
    ReferencePose found = {rest, .is_bind = detection->spec->binds[0] != NULL};
    /* VRM requires that its rest is a T-pose. */
    if (detection->spec->declared && standing_has_arms_out(body_in(detection, avatar, rest)) &&
        try_pose(detection, avatar, rest, BIND, &found))
        return found;
    bool is_posed = false;
    if (found.is_bind) {
        BodyPose body = body_in(detection, avatar, rest);
        const Row *bind = choose_bind(detection, avatar, body);
        is_posed = rest_is_posed(detection, avatar, body, bind);
        found.pose = is_posed ? bind : rest;
    }
    found.is_offsets = !found.is_bind && is_rest(avatar, zero, BONE_HIPS);
    found.is_frame =
        !is_posed && !is_rest(avatar, zero, BONE_HIPS) && rest_opens_clips(detection, avatar);
    found.rest_is_frame = found.is_frame;
    StandingLimits limits = found.is_frame     ? FRAME
                            : found.is_bind    ? BIND
                            : found.is_offsets ? OFFSETS
                                               : REST;
    bool zero_first = found.is_frame && !found.is_bind;
    if ((zero_first && try_pose(detection, avatar, zero, OFFSETS, &found)) ||
        try_pose(detection, avatar, found.pose, limits, &found) ||
        try_pose(detection, avatar, zero, OFFSETS, &found) || detection->spec->clips.count == 0)
        return found;
    /* Captures often open with a T-pose. */
    const Row *first = detection_first_frame(detection, 0);
    if (standing_has_arms_out(body_in(detection, avatar, first)))
        try_pose(detection, avatar, first, FRAME, &found);
    return found;
}
