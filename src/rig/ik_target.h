/* IK targets, each a point or a joint, and the inputs and state that all IK stages share. */
#pragma once
#include "rig/stage_list.h"

/* The inputs of one target. They are a point, or else an offset from a joint. */
enum { TARGET_POINT = 0, TARGET_ACTOR = 3, TARGET_INPUTS };

typedef struct {
    JointTarget joint;
    int first_input;
    bool in_model_space; /* for a point; otherwise it is in the world */
} IkTarget;

/* Where the target is in model space. False if it is on an actor that is not there. */
bool ik_target_find(const IkTarget *aim, const PoseStage *stage, const LatchContext *latching,
                    Placement *found);

/* The inputs of every IK stage start with these. */
enum { IK_WEIGHT, IK_TARGET, IK_COMMON_INPUTS = IK_TARGET + TARGET_INPUTS };

/* And so does its state. In model space. */
typedef struct {
    Vec3 point;
    float weight;
} IkGoal;

/* A goal without weight is all zero. `rotation`, which may be NULL, gets the target's. */
IkGoal goal_latch(const IkTarget *aim, const PoseStage *stage, const LatchContext *latching,
                  Quat *rotation);

/* For StageKind.has_jumped. */
bool goal_has_jumped(const void *last, const void *state, float limit);
