/* Skinning palettes: for each joint of a skin, its matrix times its inverse bind matrix. */
#pragma once
#include "pose/skeleton.h"

/* An affine 4 x 4 matrix, column after column, as glTF and shaders have it. */
typedef struct {
    float raw[16];
} SkinMatrix;

typedef struct {
    const char *name;
    int joint_count;
    const int *joints; /* of a skeleton, or -1 for the root of all; in a Model, its nodes */
    const SkinMatrix *inverse_binds;
} Skin;

SkinMatrix skin_matrix_of(Transform transform);
SkinMatrix skin_matrix_mul(const SkinMatrix *parent, const SkinMatrix *child);

/* The matrix of each joint of a whole pose under `root`, in `arena`. Index -1 holds `root`. */
const SkinMatrix *skin_joint_matrices(Arena *arena, const Skeleton *skeleton, const Row *pose,
                                      Transform root);

/* Writes a matrix for each of the skin's joints, from the result of skin_joint_matrices. */
void skin_palette(const Skin *skin, const SkinMatrix *joint_matrices, SkinMatrix *palette);
