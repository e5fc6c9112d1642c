/* Detects a body's up and forward axes, and the pose in which it stands on the floor. */
#include "base/memory.h"
#include "math/rotations.h"
#include "retarget/standing.h"

/* A heading that is nearer than this to an axis is meant to be along it. */
static const double MAX_HEADING_ERROR = DEGREES(25);
/* A body that tilts more in a frame of a clip is leaning. */
static const double MAX_FRAME_TILT = DEGREES(5);
/* A foot that is planted more steeply is on its toes, unless a skin was bound so. */
static const double MAX_PLANTED_PITCH = DEGREES(50);
/* A foot this level is one whose bone lies along an axis, and this far off is not flat. */
static const double MIN_FOOT_PITCH = DEGREES(5), MAX_FOOT_ERROR = DEGREES(12);
/* In leg lengths: the lowest joint of a body on the floor, and the pelvis of one lying there. */
static const float MIN_CLEARANCE = -0.05f, MAX_CLEARANCE = 0.2f, MIN_PELVIS_HEIGHT = 0.05f;
/* In leg lengths: an ankle over the foot's lowest joint, if it has one, and that over the floor. */
static const float USUAL_ANKLE_HEIGHT = 0.1f, MAX_SOLE_THICKNESS = 0.1f;
/* In leg lengths: an ankle that is this much higher than when planted is in the air. */
static const float MIN_FLIGHT = 0.05f;

/* From the knees to the shoulders. */
static Vec3 rise_of(BodyPose body)
{
    Vec3 rise = VEC3(0, 0, 0);
    for (int side = 0; side < 2; side++) {
        int thigh = bone_on(side, BONE_UPPER_LEG);
        rise = glms_vec3_add(rise, body_span(body, thigh + 1, thigh));
        rise = glms_vec3_add(rise, body_span(body, thigh, bone_on(side, BONE_UPPER_ARM)));
    }
    return rise;
}

static Quat facing_of(BodyPose body, Vec3 up)
{
    Vec3 width = glms_vec3_add(body_width(body, BONE_UPPER_LEG), body_width(body, BONE_UPPER_ARM));
    Vec3 left = vec3_unit(vec3_across(width, up)), square = vec3_nearest_axis(left);
    if (glms_vec3_norm2(left) == 0)
        return QUAT_IDENTITY;
    return quat_from_axes(vec3_angle_between(left, square) < MAX_HEADING_ERROR ? square : left, up);
}

/* The clips' frames, or `fallback` if there are none. */
static PoseSamples take_samples(AvatarDetection *detection, const Avatar *avatar,
                                const Row *fallback, bool from_clips, Quat origin)
{
    PoseSamples samples = {arena_copy(detection->arena, &fallback, sizeof fallback), .count = 1};
    if (from_clips && detection_frames(detection) > 0)
        samples = (PoseSamples){detection->frames, .count = detection->frame_count};
    BodyPose *bodies = ARENA_TAKE(detection->arena, BodyPose, samples.count);
    for (int i = 0; i < samples.count; i++)
        bodies[i] = body_pose(detection->arena, avatar, samples.local[i], origin);
    samples.bodies = bodies;
    return samples;
}

/* A frame gives 1 for touching the floor that faces `up`, and up to 0.4 for being upright on it. */
static float score_up_axis(PoseSamples samples, Vec3 up)
{
    float score = 0;
    for (const BodyPose *body = samples.bodies; body < samples.bodies + samples.count; body++) {
        float lowest = INFINITY, leg = body_leg_length(*body);
        for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
            int joint = body->avatar->bones[bone];
            if (joint >= 0)
                lowest = fminf(lowest, glms_vec3_dot(body->placed[joint].position, up));
        }
        bool touches =
            lowest >= MIN_CLEARANCE * leg && lowest <= MAX_CLEARANCE * leg &&
            glms_vec3_dot(body_middle(*body, BONE_UPPER_LEG), up) > MIN_PELVIS_HEIGHT * leg;
        score += (float)touches + 0.4f * fmaxf(glms_vec3_dot(vec3_unit(rise_of(*body)), up), 0);
    }
    return score / (float)samples.count;
}

/* A body that lies in a file with Y up looks like one that stands in a file with Z up. The clips
 * tell them apart by where the floor is. */
static Vec3 find_up(AvatarDetection *detection, ReferencePose reference, BodyPose body)
{
    Vec3 own = vec3_nearest_axis(quat_rotate(standing_axes(body), BODY_UP));
    bool is_neutral = reference.stands && !reference.is_frame;
    bool is_rest = reference.pose == detection->skeleton->rest;
    if (is_neutral && (is_rest || own.y == 1) &&
        (reference.is_bind || standing_is_on_floor(body, own)))
        return own;
    PoseSamples samples =
        take_samples(detection, body.avatar, detection->skeleton->rest, true, detection->to_y_up);
    const struct {
        Vec3 axis;
        float prior;
    } choices[] = {{BODY_UP, detection->spec->z_up ? 1.5f : 0.5f},
                   {VEC3(0, 0, 1), 0},
                   {own, is_neutral && (is_rest || own.y == 1) ? 1 : 0}};
    Vec3 up = BODY_UP;
    float best = 0;
    for (int i = 0; i < COUNT_OF(choices) - !reference.stands; i++) {
        float score = choices[i].prior + score_up_axis(samples, choices[i].axis);
        up = score > best ? choices[i].axis : up;
        best = fmaxf(score, best);
    }
    return up;
}

/* Bare offsets face nowhere, and a clip may start in any direction. Forward is then the format's
 * own: +Z, or -Y where Z is up. */
static Quat find_facing(AvatarDetection *detection, ReferencePose reference, BodyPose body, Vec3 up)
{
    const Row *rest = detection->skeleton->rest;
    bool is_later_frame = reference.is_frame && reference.pose != rest;
    Vec3 own = vec3_nearest_axis(quat_rotate(standing_axes(body), BODY_UP));
    if ((reference.stands || (reference.is_bind && !reference.is_frame)) && !is_later_frame &&
        glms_vec3_eqv(own, up))
        return facing_of(body, up);
    if ((reference.is_offsets && detection->spec->clips.count > 0) ||
        (reference.rest_is_frame && detection->spec->is_source))
        return quat_arc(BODY_UP, up);
    return facing_of(body_pose(detection->arena, body.avatar, rest, detection->to_y_up), up);
}

/* Rotates a body that stands in some other direction upright and forward. Returns whether it
 * did. */
static bool set_upright(BodyPose body, ReferencePose reference)
{
    bool is_later_frame = reference.is_frame && reference.pose != body.avatar->skeleton->rest;
    Quat axes = standing_axes(body);
    Vec3 up = quat_rotate(axes, BODY_UP), left = quat_rotate(axes, BODY_LEFT);
    bool is_level = vec3_angle_between(up, vec3_nearest_axis(up)) <=
                    (reference.is_frame && !reference.is_bind ? MAX_FRAME_TILT : MAX_BODY_TILT);
    if (is_level && up.y > 0.5f &&
        vec3_angle_between(left, BODY_LEFT) < (is_later_frame ? DEGREES(1) : MAX_HEADING_ERROR))
        return false;
    up = is_level ? vec3_nearest_axis(up) : up;
    axes = quat_from_axes(vec3_unit(vec3_across(left, up)), up);
    body_rotate(body, body.avatar->bones[BONE_HIPS], quat_inverse(axes));
    return true;
}

/* Flattens the feet as the samples plant them, if that is both a change and a more usual foot.
 * Returns whether it did. */
static bool correct_feet(BodyPose body, PlantedFeet feet, double min_change)
{
    for (int side = 0; side < 2; side++) {
        int foot = body.avatar->bones[bone_on(side, BONE_FOOT)];
        Vec3 up = foot < 0 ? VEC3(0, 0, 0) : quat_rotate(body.placed[foot].rotation, feet.up[side]);
        if (vec3_angle_between(up, BODY_UP) <= min_change ||
            fabs(standing_foot_pitch(body, side, up) - USUAL_FOOT_PITCH) >=
                fabs(standing_foot_pitch(body, side, BODY_UP) - USUAL_FOOT_PITCH))
            return false;
    }
    standing_flatten_feet(body, feet);
    return true;
}

/* Over the joint above the hips, with the ankles as high as they are when planted. */
static void put_on_floor(BodyPose body, float planted_height)
{
    const Avatar *avatar = body.avatar;
    int hips = avatar->bones[BONE_HIPS], parent = avatar->skeleton->parents[hips];
    float leg = body_leg_length(body), ankle = body_middle(body, body_leg_end(avatar)).y;
    float depth = ankle - standing_foot_height(body, BODY_UP);
    depth = glms_vec3_norm2(body_direction(body, BONE_FOOT)) > 0 ? depth : USUAL_ANKLE_HEIGHT * leg;
    float height = planted_height <= depth + MAX_SOLE_THICKNESS * leg ? planted_height : depth;
    Vec3 shift = glms_vec3_sub(parent < 0 ? VEC3(0, 0, 0) : body.placed[parent].position,
                               body_middle(body, BONE_UPPER_LEG));
    shift.y = height - ankle;
    body_move(body, hips, glms_vec3_add(body.placed[hips].position, shift), QUAT_IDENTITY);
}

/* A file may rest in its clip's first frame, in the air. Returns whether the body was lowered. */
static bool land(BodyPose body, float planted_height)
{
    float leg = body_leg_length(body), ankle = body_middle(body, body_leg_end(body.avatar)).y;
    if (!(planted_height > 0 && ankle > planted_height + MIN_FLIGHT * leg &&
          ankle <= MAX_ANKLE_HEIGHT * leg))
        return false;
    int hips = body.avatar->bones[BONE_HIPS];
    body_move(body, hips,
              glms_vec3_muladds(BODY_UP, planted_height - ankle, body.placed[hips].position),
              QUAT_IDENTITY);
    return true;
}

/* What has not moved keeps the rest's own numbers, so that clips get no keys for rounding. */
static const Row *local_pose(Arena *arena, BodyPose body)
{
    const Avatar *avatar = body.avatar;
    const Skeleton *skeleton = avatar->skeleton;
    Row *pose = pose_copy(arena, skeleton, skeleton->rest);
    float rounding = 1e-4f * body_leg_length(body);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Transform parent = avatar_parent(avatar, body.placed, joint), own = pose_joint(pose, joint);
        Transform local = hierarchy_local(parent, body.placed[joint], own.scale);
        if (glms_vec3_distance(transform_mul(parent, own).position, body.placed[joint].position) >
            rounding)
            own.position = local.position;
        if (quat_angle_between(own.rotation, local.rotation) > 1e-5)
            own.rotation = local.rotation;
        pose_set_joint(pose, joint, own);
    }
    return pose;
}

static void stand_up(AvatarDetection *detection, Avatar *avatar, ReferencePose reference)
{
    const Row *rest = detection->skeleton->rest;
    Quat to_body = quat_inverse(avatar->facing);
    BodyPose body = body_pose(detection->arena, avatar, reference.pose, to_body);
    /* A skin that was bound on the floor shows its feet and hands better than any clip does. */
    bool is_bound = reference.is_bind && !reference.is_frame && standing_is_on_floor(body, BODY_UP);
    bool moved = !reference.stands || set_upright(body, reference);
    bool doubts_feet =
        (moved && reference.pose == rest) ||
        (!reference.is_bind &&
         (reference.is_frame || standing_foot_pitch(body, SIDE_LEFT, BODY_UP) < MIN_FOOT_PITCH));
    bool doubts_height = !reference.is_bind && !standing_is_on_floor(body, BODY_UP);
    if (!moved && !doubts_feet && !doubts_height && reference.pose == rest)
        return;
    PoseSamples samples = take_samples(detection, avatar, reference.stands ? rest : reference.pose,
                                       !is_bound, to_body);
    PlantedFeet feet =
        standing_planted_feet(detection->arena, samples, is_bound ? PI : MAX_PLANTED_PITCH);
    if (!reference.stands)
        avatar->sides_swapped = !standing_estimate(detection->arena, body, samples, feet);
    else if (doubts_feet)
        moved |= correct_feet(body, feet, moved ? 0 : MAX_FOOT_ERROR);
    bool changed = moved || reference.pose != rest;
    /* The offset of a capture's root is its own, and says that the floor is still to be found. */
    int hips = avatar->bones[BONE_HIPS];
    if (reference.is_offsets)
        body_move(body, hips,
                  body_pose(detection->arena, avatar, rest, to_body).placed[hips].position,
                  QUAT_IDENTITY);
    else if (moved || (changed && !is_bound))
        put_on_floor(body, feet.ankle_height);
    if (!reference.is_bind)
        changed |= land(body, feet.ankle_height);
    if (changed)
        avatar->standing_pose = local_pose(detection->arena, body);
}

void detection_standing(AvatarDetection *detection, Avatar *avatar)
{
    Quat from_y_up = quat_inverse(detection->to_y_up);
    avatar->standing_pose = detection->skeleton->rest;
    if (!avatar_is_biped(avatar)) {
        BodyPose rest =
            body_pose(detection->arena, avatar, avatar->standing_pose, detection->to_y_up);
        avatar->facing = quat_mul(from_y_up, facing_of(rest, vec3_nearest_axis(rise_of(rest))));
        return;
    }
    ReferencePose reference = standing_find_reference(detection, avatar);
    BodyPose body = body_pose(detection->arena, avatar, reference.pose, detection->to_y_up);
    Vec3 up = find_up(detection, reference, body);
    avatar->facing = quat_mul(from_y_up, find_facing(detection, reference, body, up));
    stand_up(detection, avatar, reference);
}
