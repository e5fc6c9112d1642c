#include "rig/retarget.h"

#include "rig/hierarchy.h"

Retarget retarget_plan(Arena *arena, const Avatar *source, const Avatar *target, const Clip *clip,
                       int root, bool grounds)
{
    Retarget plan = {
        .source = source,
        .target = target,
        .links = links_build(arena, source, target),
        .carriage = carriage_measure(source, target, clip),
        .grounds = grounds,
        .source_placed = ARENA_NEW(arena, Transform, source->skeleton->joint_count),
        .placed = ARENA_NEW(arena, Transform, target->skeleton->joint_count),
    };
    int hips = plan.carriage.target.hips;
    bool carries = root >= 0 && root != hips && hierarchy_is_within(target->skeleton, hips, root);
    plan.root = carries && plan.links[root].from < 0 ? root : -1;
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (avatar_is_detached(target, bone))
            plan.detached[plan.detached_count++] = bone;
    }
    return plan;
}

static Transform parent_of(const Retarget *plan, int joint)
{
    int parent = plan->target->skeleton->parents[joint];
    if (parent >= 0)
        return plan->placed[parent];
    return (Transform){VEC3(0, 0, 0), quat_inverse(plan->target->facing), VEC3(1, 1, 1)};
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

static void turn_joints(const Retarget *plan, Quat root_yaw, Row *result)
{
    const Avatar *target = plan->target;
    for (int joint = 0; joint < target->skeleton->joint_count; joint++) {
        const Link *link = &plan->links[joint];
        Transform parent = parent_of(plan, joint);
        if (link->from >= 0 || joint == plan->root) {
            Quat turn =
                link->from < 0 ? root_yaw : link_turn(link, plan->source, plan->source_placed);
            Quat wanted = quat_mul(turn, target->t_pose[joint].rotation);
            pose_set_rotation(result, joint,
                              quat_normalize(quat_mul(quat_inverse(parent.rotation), wanted)));
        }
        plan->placed[joint] = transform_mul(parent, pose_joint(result, joint));
    }
}

/* Puts each detached bone where it would be if it hung from the bone above. */
static void attach(const Retarget *plan, Row *result)
{
    const Avatar *target = plan->target;
    for (int i = 0; i < plan->detached_count; i++) {
        int joint = target->bones[plan->detached[i]];
        int above = target->bones[avatar_bone_above(target, plan->detached[i])];
        Placement anchor = {plan->placed[above].position, avatar_turn(target, plan->placed, above)};
        Vec3 offset = glms_vec3_sub(target->t_pose[joint].position, target->t_pose[above].position);
        shift(plan, result, joint,
              glms_vec3_sub(placement_apply(anchor, offset), plan->placed[joint].position));
    }
}

static void carry(const Retarget *plan, Row *result)
{
    const Carriage *carriage = &plan->carriage;
    shift(plan, result, carriage->target.hips,
          glms_vec3_sub(carriage_target_pelvis(carriage, plan->source_placed),
                        carriage_pelvis(&carriage->target, plan->placed)));
    attach(plan, result);
    if (!plan->grounds)
        return;
    float lift = carriage_lift(carriage, plan->source_placed, plan->placed);
    shift(plan, result, carriage->target.hips, VEC3(0, lift, 0));
    attach(plan, result);
}

void retarget_pose(const Retarget *plan, const Row *pose, Row *result)
{
    avatar_place(plan->source, pose, plan->source_placed);
    Placement travel = carriage_travel(&plan->carriage, plan->source_placed);
    turn_joints(plan, travel.rotation, result);
    if (plan->root >= 0)
        shift(plan, result, plan->root, travel.position);
    attach(plan, result);
    if (plan->carriage.target.hips >= 0)
        carry(plan, result);
}
