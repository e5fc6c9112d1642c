#include "pose/model_space.h"

Quat *model_space_rotations(const Skeleton *skeleton, const bool *groups, const Row *pose,
                            Arena *arena)
{
    const int *parents = skeleton->parents;
    Quat *model = ARENA_TAKE(arena, Quat, skeleton->joint_count);
    FOR_EACH_JOINT (joint, skeleton, groups) {
        Quat local = pose_rotation(pose, joint);
        model[joint] = parents[joint] < 0 ? local : quat_mul(model[parents[joint]], local);
    }
    return model;
}

const Quat *model_space_blend(const Skeleton *skeleton, const bool *groups, const Row *base,
                              const Row *over, const PoseLayer *layer, float weight, Arena *scratch)
{
    const int *parents = skeleton->parents;
    const Quat *below = model_space_rotations(skeleton, groups, base, scratch);
    /* An additive pose for such a layer holds model-space rotations already. */
    const Quat *above =
        layer->additive ? NULL : model_space_rotations(skeleton, groups, over, scratch);
    Quat *blended = ARENA_TAKE(scratch, Quat, skeleton->joint_count + 1) + 1;
    Quat *local = ARENA_TAKE(scratch, Quat, skeleton->joint_count);
    blended[-1] = QUAT_IDENTITY;
    FOR_EACH_JOINT (joint, skeleton, groups) {
        Quat frame = blended[parents[joint]];
        float amount = weight * pose_layer_mask(layer, joint);
        if (amount == 0) {
            local[joint] = pose_rotation(base, joint);
            blended[joint] = quat_mul(frame, local[joint]);
            continue;
        }
        blended[joint] =
            above ? quat_nlerp(below[joint], above[joint], amount)
                  : quat_mul(quat_slerp(QUAT_IDENTITY, pose_rotation(over, joint), amount),
                             below[joint]);
        local[joint] = quat_normalize(quat_mul(quat_inverse(frame), blended[joint]));
    }
    return local;
}
