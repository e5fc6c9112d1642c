#include "pose/skin.h"

SkinMatrix skin_matrix_of(Transform transform)
{
    SkinMatrix matrix = {.raw[15] = 1};
    for (int column = 0; column < 3; column++) {
        Vec3 axis = {0};
        axis.raw[column] = transform.scale.raw[column];
        axis = quat_rotate(transform.rotation, axis);
        for (int row = 0; row < 3; row++)
            matrix.raw[4 * column + row] = axis.raw[row];
        matrix.raw[12 + column] = transform.position.raw[column];
    }
    return matrix;
}

SkinMatrix skin_matrix_mul(const SkinMatrix *parent, const SkinMatrix *child)
{
    SkinMatrix product;
    const float *a = parent->raw;
    for (int column = 0; column < 4; column++) {
        const float *b = child->raw + 4 * column;
        for (int row = 0; row < 4; row++)
            product.raw[4 * column + row] =
                a[row] * b[0] + a[4 + row] * b[1] + a[8 + row] * b[2] + a[12 + row] * b[3];
    }
    return product;
}

const SkinMatrix *skin_joint_matrices(Arena *arena, const Skeleton *skeleton, const Row *pose,
                                      Transform root)
{
    SkinMatrix *matrices = ARENA_TAKE(arena, SkinMatrix, skeleton->joint_count + 1) + 1;
    matrices[-1] = skin_matrix_of(root);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        SkinMatrix local = skin_matrix_of(pose_joint(pose, joint));
        matrices[joint] = skin_matrix_mul(&matrices[skeleton->parents[joint]], &local);
    }
    return matrices;
}

void skin_palette(const Skin *skin, const SkinMatrix *joint_matrices, SkinMatrix *palette)
{
    for (int i = 0; i < skin->joint_count; i++)
        palette[i] = skin_matrix_mul(&joint_matrices[skin->joints[i]], &skin->inverse_binds[i]);
}
