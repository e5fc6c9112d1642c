#include "rig/limb.h"

#include "rig/angles.h"

Limb limb_take(const PoseContext *posing, const int *joints, int count)
{
    Limb limb = {joints, count, ARENA_TAKE(posing->scratch, Transform, count),
                 ARENA_TAKE(posing->scratch, Affine, count + 1),
                 posing_frame(posing, posing->skeleton->parents[joints[0]])};
    for (int i = 0; i < count; i++)
        limb.local[i] = pose_joint(posing->pose, joints[i]);
    limb.above[0] = AFFINE_IDENTITY;
    limb_refresh(&limb, 0, count);
    return limb;
}

void limb_put_back(const Limb *limb, const PoseContext *posing, float weight)
{
    for (int i = 0; i < limb->count; i++) {
        if (!isfinite(quat_dot(limb->local[i].rotation, limb->local[i].rotation)))
            return;
    }
    for (int i = 0; i < limb->count; i++) {
        Quat animated = pose_rotation(posing->pose, limb->joints[i]);
        Quat solved = quat_align(limb->local[i].rotation, animated);
        pose_set_rotation(posing->pose, limb->joints[i],
                          weight < 1 ? quat_slerp(animated, solved, weight) : solved);
    }
}

static void turn_locally(Limb *limb, int at, Quat turn)
{
    limb->local[at].rotation = quat_normalize(quat_mul(turn, limb->local[at].rotation));
}

void limb_turn(Limb *limb, int at, Quat turn)
{
    turn_locally(limb, at, at ? affine_local_turn(&limb->above[at], turn) : turn);
}

void limb_aim(Limb *limb, int at, Vec3 from, Vec3 to, Vec3 spare_axis)
{
    const Affine *parent = &limb->above[at];
    turn_locally(limb, at,
                 turn_between(affine_local_vector(parent, from), affine_local_vector(parent, to),
                              affine_local_vector(parent, spare_axis)));
}

void limb_refresh(Limb *limb, int first, int end)
{
    for (int i = first; i < end; i++)
        affine_descend(&limb->above[i], &limb->local[i], &limb->above[i + 1]);
}
