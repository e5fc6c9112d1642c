#include "pose/batch.h"

PoseBatch batch_new(Arena *arena, const Skeleton *skeleton)
{
    return (PoseBatch){ARENA_TAKE(arena, Row, skeleton->group_count * (LANES * GROUP_ROWS)),
                       ARENA_TAKE(arena, Row, skeleton->joint_count * (MATRIX_ROWS))};
}

void pose_to_model(const PoseKernels *kernels, const Skeleton *skeleton, const bool *groups,
                   const Row *pose, float scale, Transform *out, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    const Row *poses[LANES];
    for (int lane = 0; lane < LANES; lane++)
        poses[lane] = pose;
    PoseBatch batch = batch_new(scratch, skeleton);
    kernels->to_model(skeleton, groups, poses, scale, batch);

    Transform root = {.rotation = QUAT_IDENTITY, .scale = VEC3(scale, scale, scale)};
    FOR_EACH_JOINT (joint, skeleton, groups) {
        int parent = skeleton->parents[joint];
        const Row *origin = batch.model + (joint + 1) * MATRIX_ROWS - 3;
        out[joint] = transform_mul(parent < 0 ? root : out[parent], pose_joint(pose, joint));
        out[joint].rotation = quat_normalize(out[joint].rotation);
        out[joint].position = VEC3(origin[0].lane[0], origin[1].lane[0], origin[2].lane[0]);
    }
    arena_rewind(scratch, mark);
}
