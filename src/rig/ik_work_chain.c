#include "rig/ik_work_chain.h"

#include "rig/angles.h"

IkWorkChain work_chain_load(const PoseContext *context, const int *joints, int count)
{
    IkWorkChain limb = {joints, count, ARENA_TAKE(context->scratch, Transform, count),
                        ARENA_TAKE(context->scratch, Affine, count + 1),
                        joint_affine(context, context->skeleton->parents[joints[0]])};
    for (int i = 0; i < count; i++)
        limb.local[i] = pose_joint(context->pose, joints[i]);
    limb.above[0] = AFFINE_IDENTITY;
    work_chain_refresh(&limb, 0, count);
    return limb;
}

void work_chain_store(const IkWorkChain *limb, const PoseContext *context, float weight)
{
    for (int i = 0; i < limb->count; i++) {
        if (!isfinite(quat_dot(limb->local[i].rotation, limb->local[i].rotation)))
            return;
    }
    for (int i = 0; i < limb->count; i++) {
        Quat animated = pose_rotation(context->pose, limb->joints[i]);
        Quat solved = quat_align(limb->local[i].rotation, animated);
        pose_set_rotation(context->pose, limb->joints[i],
                          weight < 1 ? quat_slerp(animated, solved, weight) : solved);
    }
}

static void rotate_locally(IkWorkChain *limb, int at, Quat turn)
{
    limb->local[at].rotation = quat_normalize(quat_mul(turn, limb->local[at].rotation));
}

void work_chain_rotate(IkWorkChain *limb, int at, Quat turn)
{
    rotate_locally(limb, at, at ? affine_local_rotation(&limb->above[at], turn) : turn);
}

void work_chain_aim(IkWorkChain *limb, int at, Vec3 from, Vec3 to, Vec3 spare_axis)
{
    const Affine *parent = &limb->above[at];
    rotate_locally(limb, at,
                   turn_between(affine_local_vector(parent, from), affine_local_vector(parent, to),
                                affine_local_vector(parent, spare_axis)));
}

void work_chain_refresh(IkWorkChain *limb, int first, int end)
{
    for (int i = first; i < end; i++)
        affine_descend(&limb->above[i], &limb->local[i], &limb->above[i + 1]);
}
