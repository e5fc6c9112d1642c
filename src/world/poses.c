#include "world/poses.h"

#include "physics/state.h"

Row *actor_animated_pose(const Actor *actor, const bool *groups, Arena *scratch)
{
    return recipe_evaluate(actor->run.evaluator, (Recipe){actor->ops, actor->op_count}, groups,
                           scratch);
}

static Row *pose_with_physics(const Actor *actor, int sets, const bool *groups, Arena *scratch)
{
    Row *pose = actor_animated_pose(actor, groups, scratch);
    for (int set = 0; set < MIN(sets, actor->sets_running); set++) {
        if (actor->character->physics[set].state_rows)
            physics_apply(&actor->character->physics[set], actor->physics[set], groups, pose);
    }
    return pose;
}

Row *actor_local_pose(const Actor *actor, const bool *groups, Arena *scratch)
{
    return pose_with_physics(actor, PHYSICS_SETS, groups, scratch);
}

Transform *actor_transforms(const Actor *actor, const Row *pose, const bool *groups, Space space,
                            Placement placement, Arena *scratch)
{
    const Skeleton *skeleton = actor->character->skeleton;
    Transform *transforms = ARENA_NEW(scratch, Transform, skeleton->joint_count);
    if (space != SPACE_LOCAL)
        pose_to_model(actor->run.evaluator->kernels, skeleton, groups, pose,
                      actor->character->scale, transforms, scratch);
    Transform root = {placement.position, placement.rotation, VEC3(1, 1, 1)};
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (groups && !groups[joint / LANES])
            continue;
        if (space == SPACE_LOCAL)
            transforms[joint] = pose_joint(pose, joint);
        else if (space == SPACE_WORLD)
            transforms[joint] = transform_mul(root, transforms[joint]);
    }
    return transforms;
}

Transform actor_joint(const Actor *actor, int joint)
{
    const Skeleton *skeleton = actor->character->skeleton;
    Arena *scratch = world_scratch(actor->world);
    ArenaMark mark = arena_mark(scratch);
    bool *groups = ARENA_NEW(scratch, bool, skeleton->group_count + 1);
    skeleton_want_joint(skeleton, groups, joint);
    const Row *pose = pose_with_physics(actor, PHYSICS_COSMETIC, groups, scratch);
    Transform transform =
        actor_transforms(actor, pose, groups, SPACE_WORLD, actor->posed_at, scratch)[joint];
    arena_rewind(scratch, mark);
    return transform;
}

float actor_scalar(const Actor *actor, int scalar)
{
    const Skeleton *skeleton = actor->character->skeleton;
    Arena *scratch = world_scratch(actor->world);
    ArenaMark mark = arena_mark(scratch);
    bool *groups = ARENA_NEW(scratch, bool, skeleton->group_count + 1);
    groups[skeleton->group_count] = true;
    float value = pose_scalar(skeleton, actor_animated_pose(actor, groups, scratch), scalar);
    arena_rewind(scratch, mark);
    return value;
}

typedef struct {
    const ActorBatch *batches;
    BatchTask *task;
    void *argument;
} BatchJob;

static void run_batch(void *argument, int index, Arena *scratch)
{
    const BatchJob *job = argument;
    job->task(job->argument, &job->batches[index], scratch);
}

void world_for_batches(World *world, ActorFilter *filter, BatchTask *task, void *argument)
{
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    int characters = world->definition->character_names.count, count = 0;
    ActorBatch *batches = ARENA_TAKE(scratch, ActorBatch, world->actors.count / LANES + characters);
    ActorBatch **filling = ARENA_NEW(scratch, ActorBatch *, characters);
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world->actors.items[i];
        if (!actor->started || (filter && !filter(actor)))
            continue;
        ActorBatch **batch = &filling[actor->character - world->definition->characters];
        if (!*batch || (*batch)->count == LANES) {
            *batch = &batches[count++];
            **batch = (ActorBatch){.character = actor->character};
        }
        (*batch)->actors[(*batch)->count++] = actor;
    }
    for (int i = 1; i < count; i++)
        batches[i].first = batches[i - 1].first + batches[i - 1].count;
    world->workers.parallel_for(world->workers.context, count, run_batch,
                                &(BatchJob){batches, task, argument});
    arena_rewind(scratch, mark);
}

PoseBatch batch_model_poses(const ActorBatch *batch, int sets, const bool *groups, Arena *scratch)
{
    const Row *poses[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++) {
        if (lane >= batch->count)
            poses[lane] = poses[0];
        else
            poses[lane] = pose_with_physics(batch->actors[lane], sets, groups, scratch);
    }
    const Character *character = batch->character;
    PoseBatch result = batch_new(scratch, character->skeleton);
    batch->actors[0]->run.evaluator->kernels->to_model(character->skeleton, groups, poses,
                                                       character->scale, result);
    return result;
}
