#include "character/pose.h"

#include "physics/state.h"
#include "pose/batch.h"
#include "rig/affine.h"

static void lay_on_physics(const PoseInputs *inputs, const bool *groups, Row *pose)
{
    for (int set = 0; set < PHYSICS_SETS; set++) {
        if (inputs->results[set])
            physics_apply(&inputs->character->physics[set], inputs->results[set], groups, pose);
    }
}

static PoseContext pose_up_to_physics(const PoseInputs *inputs, StagePlan plan, Arena *scratch)
{
    const Character *character = inputs->character;
    PoseContext posing = {character->skeleton, character->scale,
                          recipe_evaluate(inputs->evaluator, inputs->recipe, plan.groups, scratch),
                          .scratch = scratch};
    stage_list_apply(&character->rigging, plan, false, inputs->latched, &posing);
    return posing;
}

Row *pose_evaluate(const PoseInputs *inputs, const bool *groups, Arena *scratch)
{
    const StageList *rigging = &inputs->character->rigging;
    if (!rigging->stage_count) {
        Row *pose = recipe_evaluate(inputs->evaluator, inputs->recipe, groups, scratch);
        lay_on_physics(inputs, groups, pose);
        return pose;
    }
    StagePlan plan = stage_list_plan(rigging, rigging->stage_count, inputs->character->skeleton,
                                     groups, inputs->joints, scratch);
    PoseContext posing = pose_up_to_physics(inputs, plan, scratch);
    lay_on_physics(inputs, plan.groups, posing.pose);
    stage_list_apply(rigging, plan, true, inputs->latched, &posing);
    return posing.pose;
}

PoseContext pose_before_stage(const PoseInputs *inputs, const PoseStage *stage, Arena *scratch)
{
    const StageList *rigging = &inputs->character->rigging;
    StagePlan plan = stage_list_plan(rigging, (int)(stage - rigging->stages),
                                     inputs->character->skeleton, stage->reads, NULL, scratch);
    return pose_up_to_physics(inputs, plan, scratch);
}

Transform *pose_transforms(const PoseInputs *inputs, const Row *pose, const bool *groups,
                           Space space, Arena *scratch)
{
    const Skeleton *skeleton = inputs->character->skeleton;
    Transform *transforms = ARENA_NEW(scratch, Transform, skeleton->joint_count);
    if (space != SPACE_LOCAL)
        pose_to_model(inputs->evaluator->kernels, skeleton, groups, pose, inputs->character->scale,
                      transforms, scratch);
    Transform root = {inputs->placement.position, inputs->placement.rotation, VEC3(1, 1, 1)};
    FOR_EACH_JOINT (joint, skeleton, groups) {
        if (space == SPACE_LOCAL)
            transforms[joint] = pose_joint(pose, joint);
        else if (space == SPACE_WORLD)
            transforms[joint] = transform_mul(root, transforms[joint]);
    }
    return transforms;
}

Transform pose_find_joint(const PoseInputs *inputs, int joint, Arena *scratch)
{
    const Skeleton *skeleton = inputs->character->skeleton;
    ArenaMark mark = arena_mark(scratch);
    bool *groups = ARENA_NEW(scratch, bool, skeleton->group_count + 1);
    skeleton_want_joint(skeleton, groups, joint);
    const Row *pose = pose_evaluate(inputs, groups, scratch);
    Transform transform = pose_transforms(inputs, pose, groups, SPACE_WORLD, scratch)[joint];
    arena_rewind(scratch, mark);
    return transform;
}

Placement pose_find_placement(const PoseInputs *inputs, int stages, int joint, Arena *scratch)
{
    if (joint < 0)
        return (Placement){.rotation = QUAT_IDENTITY};
    const Character *character = inputs->character;
    const Skeleton *skeleton = character->skeleton;
    ArenaMark mark = arena_mark(scratch);
    bool *groups = ARENA_NEW(scratch, bool, skeleton->group_count + 1);
    skeleton_want_joint(skeleton, groups, joint);
    PoseContext posing = {skeleton, character->scale, .scratch = scratch};
    if (stages < 0)
        posing.pose = pose_evaluate(inputs, groups, scratch);
    else
        posing = pose_up_to_physics(
            inputs, stage_list_plan(&character->rigging, stages, skeleton, groups, NULL, scratch),
            scratch);
    Placement found = {joint_affine(&posing, joint).origin,
                       quat_normalize(model_space_rotation(&posing, joint))};
    arena_rewind(scratch, mark);
    return found;
}
