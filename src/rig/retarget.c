#include "rig/retarget.h"

#include <string.h>

#include "base/memory.h"
#include "math/turns.h"
#include "rig/footing.h"
#include "rig/hierarchy.h"

enum { LEVELLING_STEPS = 6 };

Retarget retarget_plan(Arena *arena, RetargetSpec spec, const Clip *clip)
{
    const Avatar *source = spec.source, *target = spec.target;
    Retarget plan = {
        .source = source,
        .target = target,
        .links = links_build(arena, source, target),
        .carriage = carriage_measure(arena, source, target, spec.hulls, clip),
        .source_placed = ARENA_NEW(arena, Transform, source->skeleton->joint_count),
        .placed = ARENA_NEW(arena, Transform, target->skeleton->joint_count),
    };
    plan.grounds = spec.grounds && plan.carriage.on_feet;
    int hips = plan.carriage.target.hips, root = spec.root;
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

static void turn_joints(const Retarget *plan, Quat root_yaw, Row *result)
{
    for (int joint = 0; joint < plan->target->skeleton->joint_count; joint++) {
        const Link *link = &plan->links[joint];
        Quat turn = link->from < 0 ? root_yaw : link_turn(link, plan->source, plan->source_placed);
        place_joint(plan, joint, link->from >= 0 || joint == plan->root ? &turn : NULL, result);
    }
}

/* Turns a foot that much of the way to flat, and returns how low it then reaches. */
static float flatten_foot(const Retarget *plan, int side, float amount, Row *result)
{
    int foot = plan->target->bones[bone_on(side, BONE_FOOT)];
    int end = hierarchy_subtree_end(plan->target->skeleton, foot);
    Quat flat =
        quat_twist(link_turn(&plan->links[foot], plan->source, plan->source_placed), VEC3(0, 1, 0));
    for (int joint = foot; joint < end; joint++) {
        const Link *link = &plan->links[joint];
        Quat turn = link->from < 0 ? flat : link_turn(link, plan->source, plan->source_placed);
        turn = quat_nlerp(turn, flat, amount);
        place_joint(plan, joint, link->from < 0 ? NULL : &turn, result);
    }
    return sole_lowest(&plan->carriage.target.soles, side, plan->placed);
}

/* A fixed number of steps along the chord to flat keeps the result continuous. */
static void level_foot(const Retarget *plan, int side, Row *result)
{
    const Carriage *carriage = &plan->carriage;
    float excess = footing_excess(carriage, side, plan->source_placed, plan->placed);
    if (!(excess > 0))
        return;
    float best = flatten_foot(plan, side, 1, result), now = flatten_foot(plan, side, 0, result);
    float most = footing_freedom(carriage, side, plan->placed, best - now);
    float wanted = now + excess, amount = 0;
    for (int step = 0; step < LEVELLING_STEPS && now < wanted && now < best; step++) {
        amount += (most - amount) * MIN((wanted - now) / (best - now), 1);
        now = flatten_foot(plan, side, amount, result);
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

static void move_body(const Retarget *plan, Vec3 by, Row *result)
{
    shift(plan, result, plan->carriage.target.hips, by);
    attach(plan, result);
}

static void carry(const Retarget *plan, Row *result)
{
    const Carriage *carriage = &plan->carriage;
    const Transform *source = plan->source_placed, *target = plan->placed;
    move_body(plan,
              glms_vec3_sub(carriage_target_pelvis(carriage, source),
                            carriage_pelvis(&carriage->target, target)),
              result);
    if (!plan->grounds)
        return;
    move_body(plan, VEC3(0, footing_settle(carriage, source, target), 0), result);
    for (int side = 0; side < 2; side++)
        level_foot(plan, side, result);
    move_body(plan, VEC3(0, footing_clear(carriage, source, target), 0), result);
}

void retarget_pose(const Retarget *plan, const Row *pose, Row *result)
{
    memcpy(result, plan->target->standing_pose, pose_size(plan->target->skeleton));
    avatar_place(plan->source, pose, plan->source_placed);
    Placement travel = carriage_travel(&plan->carriage, plan->source_placed);
    turn_joints(plan, travel.rotation, result);
    if (plan->root >= 0)
        shift(plan, result, plan->root, travel.position);
    attach(plan, result);
    if (plan->carriage.target.hips >= 0)
        carry(plan, result);
}
