/* Carries chains and cloth over a jump in the pose, so that they gain no velocity from it. */
#pragma once
#include "physics/state.h"

typedef struct {
    /* The joints in model space, without physics, on either side of the jump. */
    const Transform *from, *to;
    const double *cells;
    Vec3 gravity;
    Vec3 position; /* of the actor, at the end of the tick */
    double tick_rate, physics_rate;
} PoseJump;

/* What the jump does to all that is fixed to `frame`, for an actor with the rotation `facing`. */
Placement pose_jump_motion(const PoseJump *jump, Quat facing, int frame);

void physics_skip_jump(const Physics *physics, Row *state, const PoseJump *jump, Arena *scratch);
