#include "character/pose_jumps.h"

void pose_skip_jump(const Physics *physics, Row *state, PoseInputs last, PoseInputs before,
                    PoseJump jump, Arena *scratch)
{
    if (!physics->hair_names.count)
        last.joints = before.joints = physics->joints;
    jump.from = pose_model_joints(&last, physics->groups, scratch);
    jump.to = pose_model_joints(&before, physics->groups, scratch);
    physics_set_skip_jump(physics, state, &jump, scratch);
}
