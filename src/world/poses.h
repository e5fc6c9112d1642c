/* Actors' poses, evaluated on demand. Asking for one changes nothing. `groups` is a set as in
 * pose/skeleton.h. */
#pragma once
#include "pose/batch.h"
#include "world/world.h"

typedef enum { SPACE_LOCAL, SPACE_MODEL, SPACE_WORLD } Space;

/* The pose as the graph made it, and as physics then left it. Both live in `scratch`, and may be
 * asked for on several threads at once. */
Row *actor_animated_pose(const Actor *actor, const bool *groups, Arena *scratch);
Row *actor_local_pose(const Actor *actor, const bool *groups, Arena *scratch);

/* A transform for each joint of `groups`, in `scratch`. World space is that of `placement`. */
Transform *actor_transforms(const Actor *actor, const Row *pose, const bool *groups, Space space,
                            Placement placement, Arena *scratch);

/* One joint in world space, and one morph or curve, as the last tick left them. */
Transform actor_joint(const Actor *actor, int joint);
float actor_scalar(const Actor *actor, int scalar);

/* Up to LANES actors of one character. */
typedef struct {
    const Character *character;
    Actor *actors[LANES];
    int count;
    int first; /* how many actors the batches before this one hold */
} ActorBatch;

typedef void BatchTask(void *argument, const ActorBatch *batch, Arena *scratch);

/* Runs `task` over the workers for all started actors, or all that have physics. */
void world_for_batches(World *world, bool physics_only, BatchTask *task, void *argument);

/* The batch's poses in model space, an actor in each lane, in `scratch`. */
PoseBatch batch_model_poses(const ActorBatch *batch, bool with_physics, const bool *groups,
                            Arena *scratch);
