/* Evaluates a character's pose from its recipe, latched stage inputs and physics results. It needs
 * no World. `groups` selects joints, as in pose/skeleton.h. */
#pragma once
#include "character/definition.h"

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
    const bool *joints; /* if given, no others of the groups will be read; see stage_list_plan */
} PoseInputs;

/* The local pose, in `scratch`: the recipe, the rigging's stages, then physics. */
Row *pose_evaluate(const PoseInputs *inputs, const bool *groups, Arena *scratch);

/* The same, as it reaches one of the stages, for the groups that the stage reads. */
PoseContext pose_before_stage(const PoseInputs *inputs, const PoseStage *stage, Arena *scratch);

/* A transform for each joint of `groups`, in `scratch`. */
Transform *pose_transforms(const PoseInputs *inputs, const Row *pose, const bool *groups,
                           Space space, Arena *scratch);

/* Both steps, for model space. */
static inline Transform *pose_model_joints(const PoseInputs *inputs, const bool *groups,
                                           Arena *scratch)
{
    return pose_transforms(inputs, pose_evaluate(inputs, groups, scratch), groups, SPACE_MODEL,
                           scratch);
}

/* One joint in world space. */
Transform pose_find_joint(const PoseInputs *inputs, int joint, Arena *scratch);

/* One joint in model space, or the origin for -1. With `stages` of 0 or more the pose is taken
 * after just that many, and without physics. */
Placement pose_find_placement(const PoseInputs *inputs, int stages, int joint, Arena *scratch);
