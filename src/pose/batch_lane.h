/* Reads one pose of a batch as transforms. */
#pragma once
#include "pose/kernels.h"

/* As pose_to_model, for a `pose` that is in `lane` of `batch` already. */
static inline void batch_read_lane(PoseBatch batch, int lane, const Skeleton *skeleton,
                                   const bool *groups, const Row *pose, float scale, Transform *out)
{
    Transform root = {.rotation = QUAT_IDENTITY, .scale = VEC3(scale, scale, scale)};
    FOR_EACH_JOINT (joint, skeleton, groups) {
        const Transform *above =
            skeleton->parents[joint] < 0 ? &root : &out[skeleton->parents[joint]];
        const Row *origin = batch.model + (joint + 1) * MATRIX_ROWS - 3;
        const float *size = pose_lane(pose, joint, ROW_SCALE);
        out[joint].position =
            VEC3(origin[0].lane[lane], origin[1].lane[lane], origin[2].lane[lane]);
        out[joint].rotation = quat_normalize(quat_mul(above->rotation, pose_rotation(pose, joint)));
        out[joint].scale = glms_vec3_mul(above->scale, VEC3(size[0], size[LANES], size[2 * LANES]));
    }
}
