#include "world/poses.h"

#include "physics/state.h"

PoseInputs actor_pose_inputs(const Actor *actor, int sets)
{
    PoseInputs inputs = {actor->character,
                         actor->run.evaluator,
                         {actor->ops, actor->op_count},
                         actor->rig->latched,
                         {NULL},
                         .placement = actor->posed_at};
    for (int set = 0; set < MIN(sets, actor->sets_running); set++) {
        const Physics *physics = &actor->character->physics[set];
        if (physics->result_count)
            inputs.results[set] = physics_results(physics, actor->physics[set]);
    }
    return inputs;
}

Row *actor_animated_pose(const Actor *actor, const bool *groups, Arena *scratch)
{
    return recipe_evaluate(actor->run.evaluator, (Recipe){actor->ops, actor->op_count}, groups,
                           scratch);
}

Row *actor_pose_with(const Actor *actor, int sets, const bool *groups, Arena *scratch)
{
    PoseInputs inputs = actor_pose_inputs(actor, sets);
    return pose_evaluate(&inputs, groups, scratch);
}

Row *actor_local_pose(const Actor *actor, const bool *groups, Arena *scratch)
{
    return actor_pose_with(actor, PHYSICS_SETS, groups, scratch);
}

Transform *actor_transforms(const Actor *actor, const Row *pose, const bool *groups, Space space,
                            Placement placement, Arena *scratch)
{
    PoseInputs inputs = {actor->character, actor->run.evaluator, .placement = placement};
    return pose_transforms(&inputs, pose, groups, space, scratch);
}

Transform actor_joint(const Actor *actor, int joint)
{
    PoseInputs inputs = actor_pose_inputs(actor, PHYSICS_COSMETIC);
    return pose_find_joint(&inputs, joint, world_scratch(actor->world));
}

float actor_scalar(const Actor *actor, int scalar)
{
    const Skeleton *skeleton = actor->character->skeleton;
    Arena *scratch = world_scratch(actor->world);
    ArenaMark mark = arena_mark(scratch);
    bool *groups = ARENA_NEW(scratch, bool, skeleton->group_count + 1);
    groups[skeleton->group_count] = true;
    const Row *pose = actor_pose_with(actor, PHYSICS_COSMETIC, groups, scratch);
    float value = pose_scalar(skeleton, pose, scalar);
    arena_rewind(scratch, mark);
    return value;
}
