/* Builds a body's T-pose, which any two humanoids have in common, however they stand and wherever
 * their bones' axes point. */
#include "math/rotations.h"
#include "retarget/body_pose.h"
#include "retarget/detection.h"

/* Less than this is taken as the shape of the body, and more as a pose that it was left in. */
static const double POSED_ANGLE = DEGREES(25);
/* An elbow or knee that is bent this far shows which way it hinges. */
static const double TELLING_BEND = DEGREES(20);
/* Feet do not stand flat under legs that are spread further than this. */
static const double WIDEST_STANCE = DEGREES(15);

static void straighten_limb(BodyPose body, int upper, Vec3 along, Vec3 bends_to)
{
    const int *joints = &body.avatar->bones[upper];
    body_rotate(body, joints[0], quat_arc(body_span(body, upper, upper + 1), along));
    Vec3 lower = body_direction(body, upper + 1);
    if (vec3_angle_between(lower, along) > TELLING_BEND && glms_vec3_dot(lower, bends_to) > 0)
        body_roll(body, joints[0], along, lower, bends_to);
    body_rotate(body, joints[1], quat_arc(body_direction(body, upper + 1), along));
}

static void straighten_if_posed(BodyPose body, int bone, Vec3 now, Vec3 along)
{
    if (vec3_angle_between(now, along) > POSED_ANGLE)
        body_rotate(body, body.avatar->bones[bone], quat_arc(now, along));
}

static void straighten_hand(BodyPose body, int side, Vec3 along)
{
    int hand = bone_on(side, BONE_HAND);
    straighten_if_posed(body, hand, body_span(body, hand, finger_bone(side, 2, 0)), along);
    Vec3 knuckles = vec3_across(body_knuckles(body, side), along);
    /* Fingers may grow from the forearm. */
    int palm = body.avatar->bones[body.avatar->bones[hand] >= 0 ? hand : hand - 1];
    if (vec3_angle_between(knuckles, BODY_FORWARD) > POSED_ANGLE)
        body_roll(body, palm, along, knuckles, BODY_FORWARD);
    for (int finger = 1; finger < FINGERS; finger++) {
        for (int segment = 0; segment + 1 < FINGER_BONES; segment++) {
            int bone = finger_bone(side, finger, segment);
            straighten_if_posed(body, bone, body_span(body, bone, bone + 1), along);
        }
    }
}

/* A foot stands flat on the ground however the leg bends, and is kept so. */
static void straighten_leg(BodyPose body, int side)
{
    int upper = bone_on(side, BONE_UPPER_LEG), foot = body.avatar->bones[upper + 2];
    Vec3 spread = vec3_across(body_span(body, upper, upper + 2), BODY_FORWARD);
    straighten_limb(body, upper, BODY_DOWN, VEC3(0, 0, -1));
    if (foot < 0)
        return;
    Quat flat = body.avatar->standing[foot].rotation;
    if (vec3_angle_between(spread, BODY_DOWN) > WIDEST_STANCE)
        flat = quat_mul(quat_arc(spread, BODY_DOWN), flat);
    body_rotate(body, foot, quat_mul(flat, quat_inverse(body.placed[foot].rotation)));
}

void detection_pose(const AvatarDetection *detection, Avatar *avatar)
{
    Quat to_body = quat_inverse(avatar->facing);
    avatar->standing = body_pose(detection->arena, avatar, avatar->standing_pose, to_body).placed;
    BodyPose body = body_pose(detection->arena, avatar, avatar->standing_pose, to_body);
    for (int side = 0; side < 2; side++) {
        straighten_limb(body, bone_on(side, BONE_UPPER_ARM), body_outward(side), BODY_FORWARD);
        straighten_hand(body, side, body_outward(side));
        straighten_leg(body, side);
    }
    avatar->t_pose = body.placed;
}
