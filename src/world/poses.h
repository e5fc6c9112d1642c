/* Actors' poses, evaluated on demand. Asking for one changes nothing. `groups` is a set as in
 * pose/skeleton.h. */
#pragma once
#include "pose/batch.h"
#include "world/world.h"

typedef enum { SPACE_LOCAL, SPACE_MODEL, SPACE_WORLD } Space;

/* All that a pose depends on. Copies of what these point to give the same pose at any later time.
 */
typedef struct {
    const Character *character;
    const Evaluator *evaluator; /* its pool holds the slots that the recipe names */
    Recipe recipe;
    const void *latched;                /* the character's rigging.latched_size bytes */
    const float *results[PHYSICS_SETS]; /* of physics; NULL leaves a set out */
    Placement placement;                /* only for world space */
} PoseInputs;

/* As the last tick left them, with the first `sets` of physics. They point into the actor. */
PoseInputs actor_pose_inputs(const Actor *actor, int sets);

/* The local pose, in `scratch`: the recipe, the rigging's stages, then physics. */
Row *pose_evaluate(const PoseInputs *inputs, const bool *groups, Arena *scratch);

/* The same, as it reaches one of the stages, for the groups that the stage reads. */
PoseContext pose_before_stage(const PoseInputs *inputs, const PoseStage *stage, Arena *scratch);

/* A transform for each joint of `groups`, in `scratch`. */
Transform *pose_transforms(const PoseInputs *inputs, const Row *pose, const bool *groups,
                           Space space, Arena *scratch);

/* One joint in world space. */
Transform pose_find_joint(const PoseInputs *inputs, int joint, Arena *scratch);

/* One joint in model space, or the origin for -1. With `stages` of 0 or more the pose is taken
 * after just that many, and without physics. */
Placement pose_find_placement(const PoseInputs *inputs, int stages, int joint, Arena *scratch);

/* The pose as the graph made it, and as physics then left it. Both live in `scratch`, and may be
 * asked for on several threads at once. */
Row *actor_animated_pose(const Actor *actor, const bool *groups, Arena *scratch);
Row *actor_local_pose(const Actor *actor, const bool *groups, Arena *scratch);

/* The same, with only the first `sets` of physics. */
Row *actor_pose_with(const Actor *actor, int sets, const bool *groups, Arena *scratch);

/* A transform for each joint of `groups`, in `scratch`. World space is that of `placement`. */
Transform *actor_transforms(const Actor *actor, const Row *pose, const bool *groups, Space space,
                            Placement placement, Arena *scratch);

/* One joint in world space, and one morph or curve, as the last tick left them. Scripts read these,
 * so cosmetic physics is left out. */
Transform actor_joint(const Actor *actor, int joint);
float actor_scalar(const Actor *actor, int scalar);
