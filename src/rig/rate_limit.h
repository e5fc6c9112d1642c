/* Limits the angular speed of IK, to keep it from snapping. Every solver has singularities, where a
 * small move of the target gives quite another pose: behind or above a head, opposite to a limb,
 * against a joint's limit. When the solution moves by more than its inputs explain, the joints
 * follow it at a limited speed.
 *
 * That takes a solution on every tick, asked for or not. Far from a singularity it is enough to
 * solve now and then, to find how far. */
#pragma once
#include "rig/ik_target.h"

/* No pointers or padding. All zero is due. */
typedef struct {
    float margin; /* radians that the target or the body may rotate by until it is due again */
    float is_lagging;
    Vec3 target;    /* from the root, along its parent's axes, when last solved */
    float distance; /* to it, but at least half that to the tip */
    float fold;
} RateLimit;

/* All zero in a tick that has not been solved. */
typedef struct {
    Quat animated, turn; /* local; `turn` comes after the animated rotation */
} JointDelta;

extern const StateField JOINT_DELTA_FIELDS[];

#define RATE_LIMIT_FIELDS(Type)                                                                    \
    STATE_MEMORY("margin", Type, limit.margin), STATE_MEMORY("lagging", Type, limit.is_lagging),   \
        STATE_MEMORY("solved_target", Type, limit.target),                                         \
        STATE_MEMORY("distance", Type, limit.distance), STATE_MEMORY("fold", Type, limit.fold)

typedef struct {
    double margin; /* radians from a singularity */
    /* How far a limb is folded to reach. Near full stretch that rightly outruns the target. */
    double fold;
} IkSolution;

typedef struct {
    const int *joints; /* from the root to the tip */
    int count;
    bool never_wraps;  /* a joint goes back by its animated rotation, and not on round */
    bool is_redundant; /* any pose that reaches the target will do */
    IkSolution (*solve)(const PoseStage *stage, void *state, const PoseContext *context);
    RateLimit *limit;
    JointDelta *deltas; /* one for each joint */
} LimitedSolver;

/* Ends the latch of a stage whose state starts with its new goal. `change` is how far, in radians,
 * its other inputs have moved. */
void rate_limit_latch(const LimitedSolver *solver, const PoseStage *stage, void *state, IkGoal last,
                      double change, const LatchContext *latching);

static inline bool deltas_are_solved(const JointDelta *deltas)
{
    return quat_dot(deltas->turn, deltas->turn) > 0;
}

void deltas_apply(const JointDelta *deltas, const int *joints, int count,
                  const PoseContext *context);
