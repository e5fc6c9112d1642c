#include "retarget/vmc_skeleton.h"

static Transform place(const CarriedFrame *frame, const Transform *joints, float scale)
{
    Transform model_space = {.rotation = QUAT_IDENTITY, .scale = glms_vec3_broadcast(scale)};
    return transform_mul(frame->joint < 0 ? model_space : joints[frame->joint], frame->offset);
}

Placement vmc_skeleton_bone(const VmcBone *bone, const Transform *joints, float scale)
{
    Transform own = place(&bone->frame, joints, scale), above = place(&bone->parent, joints, scale);
    Quat back = quat_inverse(above.rotation);
    Vec3 metres = quat_rotate(back, glms_vec3_sub(own.position, above.position));
    return (Placement){glms_vec3_div(metres, bone->unit), quat_mul(back, own.rotation)};
}

Placement vmc_skeleton_root(const VmcSkeleton *vmc_skeleton, Placement actor)
{
    return (Placement){actor.position, quat_mul(actor.rotation, vmc_skeleton->facing)};
}
