#include "rig/leg.h"

void leg_prepare(Leg *leg, const PoseContext *rest, PoseStage *stage)
{
    Affine frame = joint_affine(rest, leg->chain.joints[leg->chain.count - 1]);
    Vec3 ankle = frame.origin;
    leg->heel = affine_local_point(&frame, VEC3(ankle.x, 0, ankle.z));
    leg->ankle_height = ankle.y;
    leg->toe_height = joint_affine(rest, leg->toe).origin.y;
    leg->length = glms_vec3_distance(ankle, joint_affine(rest, leg->chain.joints[0]).origin);
    ik_chain_claim(&leg->chain, rest->skeleton, stage);
    stage_read_joint(rest->skeleton, stage, leg->toe);
}

PosedFoot leg_find_sole(const Leg *leg, const PoseContext *context)
{
    Affine foot = joint_affine(context, leg->chain.joints[leg->chain.count - 1]);
    Vec3 toe = joint_affine(context, leg->toe).origin;
    return (PosedFoot){foot.origin, affine_point(&foot, leg->heel), toe,
                       foot.origin.y - leg->ankle_height, toe.y - leg->toe_height};
}
