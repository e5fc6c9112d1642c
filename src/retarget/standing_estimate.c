/* Builds a T-pose for a body whose file holds none. Each joint starts at its median in the samples,
 * and is rotated, from the hips outward, by what shows its axes: where its children are, which way
 * it hinges, how it is planted. Failing those, the joint's own axes may. */
#include "base/memory.h"
#include "math/rotations.h"
#include "retarget/hierarchy.h"
#include "retarget/standing.h"

/* A vector this near to an axis of a joint was laid along it. A hinge is measured less exactly. */
static const double MAX_HIPS_ERROR = DEGREES(1), MAX_AXIS_ERROR = DEGREES(5);
static const double MAX_KNEE_ERROR = DEGREES(15), MAX_ELBOW_ERROR = DEGREES(40);
/* How far from straight the bones of a standing body may be. */
static const double MAX_CURVE = DEGREES(25), MAX_COLLAR_SWEEP = DEGREES(45);
/* A forearm or a hand that is usually twisted further has other axes than the bone above. */
static const double MAX_TWIST = DEGREES(70);
/* An elbow or a knee that bends less than this does not show its hinge. */
static const double MIN_HINGE_BEND = DEGREES(15);
/* In leg lengths. A shorter bone has no direction to go by. */
static const float MIN_BONE_LENGTH = 0.03f;

typedef struct {
    Arena *arena;
    BodyPose body;
    PoseSamples samples;
    float min_length;
    bool axes_are_square; /* the rig gives its joints axes that are square to the body */
} Estimate;

static Transform median_transform(const Estimate *work, const Transform *transforms)
{
    int count = work->samples.count;
    ArenaMark mark = arena_mark(work->arena);
    Quat *points = ARENA_TAKE(work->arena, Quat, count);
    Transform median = transforms[0];
    for (int i = 0; i < count; i++)
        points[i] = quat_align(transforms[i].rotation, transforms[0].rotation);
    median.rotation = quat_normalize(standing_median(points, count));
    for (int i = 0; i < count; i++) {
        Vec3 at = transforms[i].position;
        points[i] = (Quat){{at.x, at.y, at.z, 0}};
    }
    Quat at = standing_median(points, count);
    median.position = VEC3(at.x, at.y, at.z);
    arena_rewind(work->arena, mark);
    return median;
}

/* Joints keep the offsets of the rest, unless it has none and leaves them to position keys. */
static void start_at_median(const Estimate *work)
{
    const Avatar *avatar = work->body.avatar;
    const Skeleton *skeleton = avatar->skeleton;
    Transform *placed = work->body.placed;
    Transform *locals = ARENA_TAKE(work->arena, Transform, work->samples.count);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        if (parent < 0 || hierarchy_is_within(skeleton, avatar->bones[BONE_HIPS], joint))
            continue;
        for (int i = 0; i < work->samples.count; i++)
            locals[i] = pose_joint(work->samples.local[i], joint);
        Transform median = median_transform(work, locals), rest = pose_joint(skeleton->rest, joint);
        rest.rotation = median.rotation;
        rest.position = glms_vec3_eq(rest.position, 0) ? median.position : rest.position;
        placed[joint] = transform_mul(placed[parent], rest);
    }
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (!avatar_is_detached(avatar, bone))
            continue;
        int joint = avatar->bones[bone], above = avatar->bones[avatar_bone_above(avatar, bone)];
        for (int i = 0; i < work->samples.count; i++) {
            const Transform *sample = work->samples.bodies[i].placed;
            locals[i] = hierarchy_local(sample[above], sample[joint], sample[joint].scale);
        }
        Transform own = transform_mul(placed[above], median_transform(work, locals));
        body_move(work->body, joint, own.position,
                  quat_mul(own.rotation, quat_inverse(placed[joint].rotation)));
    }
}

static Vec3 nearest_own_axis(BodyPose body, int joint, Vec3 direction)
{
    Quat own = body.placed[joint].rotation;
    return quat_rotate(own, vec3_nearest_axis(quat_rotate(quat_inverse(own), direction)));
}

static double angle_off_axis(BodyPose body, int joint, Vec3 direction)
{
    return vec3_angle_between(nearest_own_axis(body, joint, direction), direction);
}

static void aim(BodyPose body, int joint, Vec3 from, Vec3 to)
{
    body_rotate(body, joint, quat_arc(from, to));
}

/* Lays the joint's nearest axis along `direction`, if it is within `limit`. */
static void snap_direction(BodyPose body, int joint, Vec3 direction, double limit)
{
    if (joint >= 0 && angle_off_axis(body, joint, direction) <= limit)
        aim(body, joint, nearest_own_axis(body, joint, direction), direction);
}

static void snap_roll(BodyPose body, int joint, Vec3 along, Vec3 across)
{
    if (joint >= 0)
        body_roll(body, joint, along, nearest_own_axis(body, joint, across), across);
}

/* Most rigs give the bones of a limb the same axes, so that roll is preferred to the nearest. */
static void snap_limb_roll(BodyPose body, int bone, Vec3 along, Vec3 across)
{
    const int *joint = &body.avatar->bones[bone];
    Quat turn =
        quat_mul(body.placed[joint[-1]].rotation, quat_inverse(body.placed[*joint].rotation));
    if (vec3_angle_between(quat_rotate(turn, along), along) <= MAX_AXIS_ERROR &&
        quat_angle_between(turn, QUAT_IDENTITY) <= MAX_TWIST)
        body_rotate(body, *joint, quat_twist(turn, along));
    snap_roll(body, *joint, along, across);
}

static bool has_length(const Estimate *work, Vec3 bone)
{
    return glms_vec3_norm(bone) > work->min_length;
}

/* For a bone with nothing to point at. If the one above lies along an axis, so will this. */
static void aim_end_bone(const Estimate *work, int joint, Vec3 end, Vec3 along)
{
    BodyPose body = work->body;
    int parent = body.avatar->skeleton->parents[joint];
    Vec3 before = body_offset(body, parent, joint);
    if (glms_vec3_norm2(end) > 0)
        aim(body, joint, end, along);
    else if (work->axes_are_square ||
             (parent >= 0 && angle_off_axis(body, parent, before) <= MAX_AXIS_ERROR))
        snap_direction(body, joint, along, PI);
}

static Vec3 shoulder_width(const Estimate *work)
{
    Vec3 collars = body_width(work->body, BONE_SHOULDER);
    return has_length(work, collars) ? collars : body_width(work->body, BONE_UPPER_ARM);
}

/* The vector from left to right that a joint of the trunk carries, or zero. */
static Vec3 width_at(const Estimate *work, int joint, int chest)
{
    const int *bones = work->body.avatar->bones;
    if (joint == bones[BONE_HIPS])
        return body_width(work->body, BONE_UPPER_LEG);
    if (joint == chest)
        return shoulder_width(work);
    return joint == bones[BONE_HEAD] ? body_width(work->body, BONE_EYE) : VEC3(0, 0, 0);
}

static void estimate_trunk(Estimate *work)
{
    BodyPose body = work->body;
    const Avatar *avatar = body.avatar;
    int hips = avatar->bones[BONE_HIPS],
        chest = avatar->bones[avatar_bone_above(avatar, BONE_NECK)];
    AvatarChain torso = avatar->chains[PART_TORSO], head = avatar->chains[PART_HEAD];
    JointPath path = {ARENA_TAKE(work->arena, int, torso.count + head.count), 0};
    for (; path.count < torso.count + head.count; path.count++)
        path.joints[path.count] = path.count < torso.count ? torso.joints[path.count]
                                                           : head.joints[path.count - torso.count];
    work->axes_are_square =
        angle_off_axis(body, hips, width_at(work, hips, chest)) <= MAX_HIPS_ERROR &&
        angle_off_axis(body, chest, shoulder_width(work)) <= MAX_AXIS_ERROR;
    for (int i = 0, next = 0; i < path.count; i++) {
        int joint = path.joints[i];
        next = MAX(next, i);
        while (next + 1 < path.count &&
               !has_length(work, body_offset(body, joint, path.joints[next])))
            next++;
        Vec3 up = i + 1 < path.count ? body_offset(body, joint, path.joints[next])
                                     : body_head_direction(body);
        aim_end_bone(work, joint, up, BODY_UP);
        if (work->axes_are_square) {
            snap_direction(body, joint, BODY_UP, MAX_CURVE);
            if (joint != hips && joint != chest)
                snap_roll(body, joint, BODY_UP, BODY_LEFT);
        }
        body_roll(body, joint, BODY_UP, width_at(work, joint, chest), BODY_LEFT);
    }
}

/* Collar bones point back or up by design, so they are only made alike. */
static void estimate_collars(const Estimate *work)
{
    BodyPose body = work->body;
    Vec3 bones[2], mean = VEC3(0, 0, 0);
    for (int side = 0; side < 2; side++) {
        bones[side] = vec3_unit(body_direction(body, bone_on(side, BONE_SHOULDER)));
        mean = glms_vec3_add(
            mean, VEC3(bones[side].x * body_outward(side).x, bones[side].y, bones[side].z));
    }
    if (vec3_angle_between(mean, BODY_LEFT) > MAX_COLLAR_SWEEP)
        mean = BODY_LEFT;
    for (int side = 0; side < 2; side++)
        aim(body, body.avatar->bones[bone_on(side, BONE_SHOULDER)], bones[side],
            VEC3(mean.x * body_outward(side).x, mean.y, mean.z));
}

/* The side to which the lower bone folds, in the upper one's space; zero if it hardly does. */
static Vec3 fold_side(const Estimate *work, int upper)
{
    Vec3 sum = VEC3(0, 0, 0);
    bool folds = false;
    for (int i = 0; i < work->samples.count; i++) {
        BodyPose sample = work->samples.bodies[i];
        Vec3 along = vec3_unit(body_direction(sample, upper));
        Vec3 lower = vec3_unit(body_direction(sample, upper + 1)),
             aside = vec3_across(lower, along);
        Quat own = sample.placed[sample.avatar->bones[upper]].rotation;
        sum = glms_vec3_muladds(quat_rotate(quat_inverse(own), aside), glms_vec3_norm2(aside), sum);
        folds |= vec3_angle_between(along, lower) > MIN_HINGE_BEND;
    }
    return folds ? sum : VEC3(0, 0, 0);
}

/* Returns whether the limb's axes are square to the body. */
static bool estimate_limb(const Estimate *work, int upper, Vec3 along, Vec3 folds_to)
{
    BodyPose body = work->body;
    const int *joints = &body.avatar->bones[upper];
    if (joints[0] < 0 || joints[1] < 0)
        return false;
    aim(body, joints[0], body_direction(body, upper), along);
    Vec3 side = quat_rotate(body.placed[joints[0]].rotation, fold_side(work, upper));
    /* A thigh cannot be turned half way round, so such a knee bends the other way. */
    bool is_leg = along.y < 0;
    if (is_leg && glms_vec3_dot(side, folds_to) < 0)
        side = glms_vec3_negate(side);
    body_roll(body, joints[0], along, side, folds_to);
    bool is_square = work->axes_are_square && (glms_vec3_norm2(side) == 0 ||
                                               angle_off_axis(body, joints[0], folds_to) <=
                                                   (is_leg ? MAX_KNEE_ERROR : MAX_ELBOW_ERROR));
    if (is_square)
        snap_roll(body, joints[0], along, folds_to);
    aim(body, joints[1], body_direction(body, upper + 1), along);
    if (is_square)
        snap_limb_roll(body, upper + 1, along, folds_to);
    return is_square;
}

static void estimate_hand(const Estimate *work, int side, bool is_square)
{
    BodyPose body = work->body;
    const int *bones = body.avatar->bones;
    int hand = bone_on(side, BONE_HAND), index = finger_bone(side, 1, 0);
    if (bones[hand] < 0)
        return;
    Vec3 along = body_outward(side), palm = body_span(body, hand, finger_bone(side, 2, 0));
    if (glms_vec3_norm2(palm) == 0)
        palm = body_span(body, hand, index);
    if (glms_vec3_norm2(palm) == 0)
        palm = body_direction(body, hand);
    aim_end_bone(work, bones[hand], palm, along);
    Vec3 knuckles = body_knuckles(body, side);
    body_roll(body, bones[hand], along, knuckles, BODY_FORWARD);
    if (is_square && glms_vec3_norm2(knuckles) == 0) {
        /* Its child may be a socket for props, which lies to one side. */
        snap_direction(body, bones[hand], along, PI);
        snap_limb_roll(body, hand, along, BODY_FORWARD);
    } else if (is_square && angle_off_axis(body, bones[hand], BODY_FORWARD) <= MAX_CURVE) {
        snap_direction(body, bones[hand], along, MAX_CURVE);
        snap_roll(body, bones[hand], along, BODY_FORWARD);
    }
    Vec3 thumb = body_direction(body, finger_bone(side, 0, 0));
    for (int bone = finger_bone(side, 0, 1); bone <= finger_bone(side, 4, 2); bone++) {
        if (bones[bone] >= 0)
            aim_end_bone(work, bones[bone], body_direction(body, bone),
                         bone < index ? thumb : along);
    }
}

/* Toes lie level. A foot whose toes are off its axes has those square to the floor. */
static void finish_foot(const Estimate *work, int side, bool is_square)
{
    BodyPose body = work->body;
    int bone = bone_on(side, BONE_FOOT), foot = body.avatar->bones[bone];
    if (foot < 0)
        return;
    Vec3 toes = body_direction(body, bone);
    if (is_square &&
        (glms_vec3_norm2(toes) == 0 || angle_off_axis(body, foot, toes) > MAX_AXIS_ERROR)) {
        snap_direction(body, foot, BODY_UP, MAX_CURVE);
        if (angle_off_axis(body, foot, BODY_FORWARD) <= MAX_KNEE_ERROR)
            snap_roll(body, foot, BODY_UP, BODY_FORWARD);
    }
    Vec3 tip = body_direction(body, bone + 1);
    aim(body, body.avatar->bones[bone + 1], tip, VEC3(tip.x, 0, fabsf(tip.z)));
}

/* A foot without toes may end anywhere, so its knee must point backward too. */
static bool points_backward(const Estimate *work, int leg)
{
    const int *joints = &work->body.avatar->bones[leg];
    Vec3 foot = vec3_unit(body_direction(work->body, leg + 2));
    return foot.z < -0.5f && foot.y < 0.5f &&
           (joints[3] >= 0 ||
            quat_rotate(work->body.placed[joints[0]].rotation, fold_side(work, leg)).z > 0);
}

bool standing_estimate(Arena *arena, BodyPose body, PoseSamples samples, PlantedFeet feet)
{
    Estimate work = {arena, body, samples, MIN_BONE_LENGTH * body_leg_length(samples.bodies[0]),
                     false};
    start_at_median(&work);
    estimate_trunk(&work);
    estimate_collars(&work);
    int backward = 0;
    bool is_square[2];
    for (int side = 0; side < 2; side++) {
        int arm = bone_on(side, BONE_UPPER_ARM), leg = bone_on(side, BONE_UPPER_LEG);
        estimate_hand(&work, side, estimate_limb(&work, arm, body_outward(side), BODY_FORWARD));
        is_square[side] = estimate_limb(&work, leg, BODY_DOWN, VEC3(0, 0, -1));
        backward += points_backward(&work, leg);
    }
    standing_flatten_feet(body, feet);
    for (int side = 0; side < 2; side++)
        finish_foot(&work, side, is_square[side]);
    return backward < 2;
}
