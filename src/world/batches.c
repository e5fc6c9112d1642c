#include "world/batches.h"

#include <assert.h>

#include "world/prefetch.h"

typedef struct {
    const ActorBatch *batches;
    BatchTask *task;
    void *argument;
    int count, size;
} BatchJob;

static void run_batch(void *argument, int index, Arena *scratch)
{
    const BatchJob *job = argument;
    if (job->count * job->size >= MIN_ACTORS_TO_PREFETCH && index + 2 < job->count) {
        const ActorBatch *next = &job->batches[index + 1];
        for (int i = 0; i < next[1].count; i++)
            prefetch_record(next[1].actors[i]);
        for (int i = 0; i < next->count; i++)
            prefetch_state(next->actors[i], NEED_RECIPE);
    }
    job->task(job->argument, &job->batches[index], scratch);
}

void world_for_batches(World *world, int size, ActorFilter *filter, BatchTask *task, void *argument)
{
    assert(size >= 1 && size <= MAX_BATCHED);
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    int characters = world->definition->character_names.count, count = 0;
    ActorBatch *batches = ARENA_TAKE(scratch, ActorBatch, world->actors.count / size + characters);
    ActorBatch **filling = ARENA_NEW(scratch, ActorBatch *, characters);
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, 0);
        if (!actor->started || (filter && !filter(actor)))
            continue;
        ActorBatch **batch = &filling[actor->character - world->definition->characters];
        if (!*batch || (*batch)->count == size) {
            *batch = &batches[count++];
            **batch = (ActorBatch){.character = actor->character};
        }
        (*batch)->actors[(*batch)->count++] = actor;
    }
    for (int i = 1; i < count; i++)
        batches[i].first = batches[i - 1].first + batches[i - 1].count;
    world->workers.parallel_for(world->workers.context, count, run_batch,
                                &(BatchJob){batches, task, argument, count, size});
    arena_rewind(scratch, mark);
}

PoseBatch batch_model_poses(const ActorBatch *batch, int sets, const bool *groups, Arena *scratch)
{
    assert(batch->count >= 1 && batch->count <= LANES);
    const Character *character = batch->character;
    bool only_animated = !character->rigging.stage_count;
    for (int set = 0; set < sets; set++)
        only_animated &= !character->physics[set].state_rows;
    const Row *poses[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++) {
        if (lane >= batch->count)
            poses[lane] = poses[0];
        else if (only_animated)
            poses[lane] = actor_animated_pose(batch->actors[lane], groups, scratch);
        else
            poses[lane] = actor_pose_with(batch->actors[lane], sets, groups, scratch);
    }
    PoseBatch result = batch_new(scratch, character->skeleton);
    batch->actors[0]->run.evaluator->kernels->to_model(character->skeleton, groups, poses,
                                                       character->scale, result);
    return result;
}
