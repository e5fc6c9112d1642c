#include "pose/batch.h"

#include "pose/batch_lane.h"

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
    batch_read_lane(batch, 0, skeleton, groups, pose, scale, out);
    arena_rewind(scratch, mark);
}
