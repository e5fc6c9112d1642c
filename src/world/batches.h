/* Runs a task over a world's actors in batches of one character, with an actor in each SIMD
 * lane. */
#pragma once
#include "world/poses.h"

enum { MAX_BATCHED = 2 * LANES };

/* Some actors of one character. */
typedef struct {
    const Character *character;
    Actor *actors[MAX_BATCHED];
    int count;
    int first; /* how many actors the batches before this one hold */
} ActorBatch;

typedef void BatchTask(void *argument, const ActorBatch *batch, Arena *scratch);

typedef bool ActorFilter(const Actor *actor);

/* Runs `task` over the workers for the started actors that pass `filter`, which may be NULL, in
 * batches of up to `size`. */
void world_for_batches(World *world, int size, ActorFilter *filter, BatchTask *task,
                       void *argument);

/* The batch's poses in model space, an actor in each lane, in `scratch`. They have the first
 * `sets` of physics. */
PoseBatch batch_model_poses(const ActorBatch *batch, int sets, const bool *groups, Arena *scratch);
