/* VRM's node constraints (VRMC_node_constraint 1.0), each of which sets one joint's rotation from
 * another joint. They have no state. */
#pragma once
#include "rig/stage_list.h"

typedef enum { CONSTRAIN_ROLL, CONSTRAIN_AIM, CONSTRAIN_ROTATION } NodeConstraintKind;

typedef struct {
    NodeConstraintKind kind;
    int target, source; /* nodes of a model, or joints of a skeleton */
    Vec3 axis;          /* the target's own, to roll about or to aim */
    float weight;       /* from the target's rest, at 0, to 1 */
} NodeConstraint;

/* Each comes after those whose results it depends on. */
typedef struct {
    const NodeConstraint *items;
    int count;
} NodeConstraints;

extern const StageKind constraints_stage;

void constraints_apply(NodeConstraints constraints, const PoseContext *context);

/* `constraints` must outlive the stage. */
void constraints_make_stage(const NodeConstraints *constraints, const Skeleton *skeleton,
                            bool after_physics, PoseStage *stage);
