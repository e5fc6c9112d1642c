/* Model-space transforms of the joints of a pose that a stage is changing. They are full matrices,
 * so positions agree with the final pose's under uneven and negative scales too. */
#pragma once
#include "rig/stage_list.h"

typedef struct {
    Vec3 x, y, z, origin;
} Affine;

#define AFFINE_IDENTITY ((Affine){VEC3(1, 0, 0), VEC3(0, 1, 0), VEC3(0, 0, 1), VEC3(0, 0, 0)})

void affine_descend(const Affine *parent, const Transform *local, Affine *child);

/* From the matrix's space to its parent's, and back. Through a singular matrix, the inverse gives
 * zero. */
Vec3 affine_vector(const Affine *frame, Vec3 local);
Vec3 affine_point(const Affine *frame, Vec3 local);
Vec3 affine_local_vector(const Affine *frame, Vec3 vector);
Vec3 affine_local_point(const Affine *frame, Vec3 point);

/* The unit axis of a rotation, which a mirror reverses. */
Vec3 affine_axis(const Affine *frame, Vec3 local);
Vec3 affine_local_axis(const Affine *frame, Vec3 axis);
Quat affine_local_rotation(const Affine *frame, Quat turn);

/* In model space, for which joint -1 stands. The rotation is the product of the local ones. */
Affine joint_affine(const PoseContext *context, int joint);
Quat model_space_rotation(const PoseContext *context, int joint);

/* Advances the matrix of the joint `from` into that of one at or below it. */
void joint_affine_descend(const PoseContext *context, int from, int joint, Affine *frame);

/* Moves a joint, and all below it, by a vector in model space. */
void model_space_translate(const PoseContext *context, int joint, Vec3 shift);

/* The rest pose, for measuring. It must not be written to. */
PoseContext pose_context_at_rest(const Skeleton *skeleton, float scale, Arena *arena);
