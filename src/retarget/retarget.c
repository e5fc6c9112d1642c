#include "retarget/retarget.h"

#include <string.h>

#include "base/memory.h"
#include "math/rotations.h"
#include "retarget/hierarchy.h"

/* The rate, in radians a second, at which an ankle's rotation to clear the floor fades in and
 * out. */
static const float MAX_ANKLE_SPEED = 7;

static Transform parent_of(const Retarget *plan, int joint)
{
    return avatar_parent(plan->target, plan->placed, joint);
}

/* With all below it. */
static void shift(const Retarget *plan, Row *result, int joint, Vec3 by)
{
    for (int below = hierarchy_subtree_end(plan->target->skeleton, joint) - 1; below >= joint;
         below--)
        plan->placed[below].position = glms_vec3_add(plan->placed[below].position, by);
    Transform local = pose_joint(result, joint);
    local.position = hierarchy_local_point(parent_of(plan, joint), plan->placed[joint].position);
    pose_set_joint(result, joint, local);
}

/* Places a joint under its parent, after giving it `turn` unless that is NULL. */
static void place_joint(const Retarget *plan, int joint, const Quat *turn, Row *result)
{
    Transform parent = parent_of(plan, joint);
    if (turn) {
        Quat wanted = quat_mul(*turn, plan->target->t_pose[joint].rotation);
        pose_set_rotation(result, joint,
                          quat_normalize(quat_mul(quat_inverse(parent.rotation), wanted)));
    }
    plan->placed[joint] = transform_mul(parent, pose_joint(result, joint));
}

/* The joint of the source that a mapping is nearest to, or -1. */
static int source_of(const JointMapping *mapping)
{
    return mapping->share > 0.5f && glms_vec3_norm2(mapping->along) == 0 ? mapping->toward
                                                                         : mapping->from;
}

/* A joint is scaled as its source is, and by all that the source has between that and the source of
 * the joint above. */
static void scale_joints(const Retarget *plan, const Row *pose, Row *result)
{
    const Avatar *source = plan->source, *target = plan->target;
    for (int joint = 0; joint < target->skeleton->joint_count; joint++) {
        int from = source_of(&plan->mappings[joint]), above = target->skeleton->parents[joint];
        if (from < 0)
            continue;
        while (above >= 0 && plan->mappings[above].from < 0)
            above = target->skeleton->parents[above];
        int shared = hierarchy_common_ancestor(source->skeleton, from,
                                               above < 0 ? -1 : source_of(&plan->mappings[above]));
        Transform local = pose_joint(result, joint);
        for (; from != shared; from = source->skeleton->parents[from]) {
            Quat frame = quat_mul(quat_inverse(source->t_pose[from].rotation),
                                  target->t_pose[joint].rotation);
            local.scale = glms_vec3_mul(local.scale, avatar_stretch(source, pose, from, frame));
        }
        pose_set_joint(result, joint, local);
    }
}

static void turn_joints(const Retarget *plan, Quat root_yaw, Row *result)
{
    for (int joint = 0; joint < plan->target->skeleton->joint_count; joint++) {
        const JointMapping *mapping = &plan->mappings[joint];
        Quat turn =
            mapping->from < 0 ? root_yaw : mapping_turn(mapping, plan->source, plan->source_placed);
        place_joint(plan, joint, mapping->from >= 0 || joint == plan->root ? &turn : NULL, result);
    }
}

/* Puts each detached bone where it would be if it hung from the bone above. */
static void attach(const Retarget *plan, Row *result)
{
    const Avatar *target = plan->target;
    for (int i = 0; i < plan->detached_count; i++) {
        int joint = target->bones[plan->detached[i]];
        int above = target->bones[avatar_bone_above(target, plan->detached[i])];
        Placement anchor = {plan->placed[above].position,
                            avatar_rotation(target, plan->placed, above)};
        Vec3 offset = glms_vec3_sub(target->t_pose[joint].position, target->t_pose[above].position);
        shift(plan, result, joint,
              glms_vec3_sub(placement_apply(anchor, offset), plan->placed[joint].position));
    }
}

/* Copies what grounding_apply may have changed from `placed` to the local pose. */
static void store_bones(const Retarget *plan, Row *result)
{
    const Avatar *target = plan->target;
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        int joint = target->bones[bone];
        if (joint < 0 ||
            (plan->mappings[joint].from < 0 && joint != plan->pelvis_retarget.target.hips))
            continue;
        Transform own = pose_joint(result, joint);
        Transform local = hierarchy_local(parent_of(plan, joint), plan->placed[joint], own.scale);
        own.rotation = local.rotation;
        bool shifts =
            joint == plan->pelvis_retarget.target.hips || avatar_is_detached(target, bone);
        pose_set_joint(result, joint, shifts ? local : own);
    }
}

static void carry(const Retarget *plan, float ankle_angles[ANKLE_ANGLES], Row *result)
{
    const PelvisRetarget *pelvis_retarget = &plan->pelvis_retarget;
    shift(plan, result, pelvis_retarget->target.hips,
          glms_vec3_sub(pelvis_retarget_target_pelvis(pelvis_retarget, plan->source_placed),
                        pelvis_retarget_pelvis(&pelvis_retarget->target, plan->placed)));
    attach(plan, result);
    if (!plan->grounds)
        return;
    grounding_apply(pelvis_retarget, plan->source_placed, (BodyPose){plan->target, plan->placed},
                    plan->spare, ankle_angles);
    store_bones(plan, result);
}

static void make_pose(const Retarget *plan, const Row *pose, float ankle_angles[ANKLE_ANGLES],
                      Row *result)
{
    memcpy(result, plan->target->standing_pose, pose_size(plan->target->skeleton));
    avatar_place(plan->source, pose, plan->source_placed);
    Placement travel = pelvis_retarget_travel(&plan->pelvis_retarget, plan->source_placed);
    if (plan->scales)
        scale_joints(plan, pose, result);
    turn_joints(plan, travel.rotation, result);
    if (plan->root >= 0)
        shift(plan, result, plan->root, travel.position);
    attach(plan, result);
    if (plan->pelvis_retarget.target.hips >= 0)
        carry(plan, ankle_angles, result);
}

/* A long foot on a short leg must rotate far to clear the floor, and would flick if it did so only
 * for the frames that need it. */
static void plan_ankles(Arena *arena, Retarget *plan, const Clip *clip)
{
    Row *pose = arena_take(arena, pose_size(plan->source->skeleton));
    Row *result = arena_take(arena, pose_size(plan->target->skeleton));
    for (int i = 0; i < ANKLE_ANGLES; i++)
        plan->ankles[i] =
            (Envelope){clip, ARENA_NEW(arena, float, clip->frame_count), MAX_ANKLE_SPEED};
    for (int frame = 0; frame < clip->frame_count && plan->grounds; frame++) {
        float angles[ANKLE_ANGLES] = {[ANKLE_DROP] = -INFINITY, -INFINITY};
        clip_unpack_frame(clip, plan->source->skeleton, frame, pose);
        make_pose(plan, pose, angles, result);
        for (int i = 0; i < ANKLE_ANGLES; i++)
            plan->ankles[i].values[frame] = angles[i];
    }
    for (int i = 0; i < ANKLE_ANGLES; i++)
        envelope_spread(plan->ankles[i]);
}

Retarget retarget_plan(Arena *arena, RetargetSpec spec, const Clip *clip)
{
    const Avatar *source = spec.source, *target = spec.target;
    Retarget plan = {
        .source = source,
        .target = target,
        .scales = clip->scales,
        .mappings = joint_map_build(arena, source, target),
        .pelvis_retarget = pelvis_retarget_measure(arena, source, target, spec.hulls, clip),
        .source_placed = ARENA_NEW(arena, Transform, source->skeleton->joint_count),
        .placed = ARENA_NEW(arena, Transform, target->skeleton->joint_count),
        .spare = ARENA_NEW(arena, Transform, target->skeleton->joint_count),
    };
    plan.grounds = spec.grounds && plan.pelvis_retarget.on_feet && target->bones[BONE_HIPS] >= 0;
    int hips = plan.pelvis_retarget.target.hips, root = spec.root;
    bool carries = root >= 0 && root != hips && hierarchy_is_within(target->skeleton, hips, root);
    plan.root = carries && plan.mappings[root].from < 0 ? root : -1;
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (avatar_is_detached(target, bone))
            plan.detached[plan.detached_count++] = bone;
    }
    plan_ankles(arena, &plan, clip);
    return plan;
}

void retarget_pose(const Retarget *plan, float time, const Row *pose, Row *result)
{
    float angles[ANKLE_ANGLES];
    for (int i = 0; i < ANKLE_ANGLES; i++)
        angles[i] = envelope_at(plan->ankles[i], time);
    make_pose(plan, pose, angles, result);
}
