/* An IK chain, and the solvers that put its tip on a point: two-bone, CCD and FABRIK. */
#pragma once
#include "rig/ik_work_chain.h"
#include "rig/joint_limit.h"
#include "rig/rate_limit.h"

/* A joint that takes some of the roll of the upper bone, or of the tip. */
typedef struct {
    int joint;
    int held; /* its child in the chain, which must not move, or -1 */
    bool is_upper;
    float share; /* of that roll, beyond what it inherits */
} TwistBone;

typedef struct IkChain IkChain;

/* What a chain is asked to do, in model space. No pointers, no padding. */
typedef struct {
    Vec3 point;
    float weight, softness;
    Quat rotation; /* of the tip; all zero leaves it to follow its parent */
    Vec3 bend;     /* the side that an elbow goes to; zero for the nearest to the animated one */
} IkRequest;

/* `request` is in the limb's space here. */
typedef void IkSolver(const IkChain *chain, IkWorkChain *limb, const IkRequest *request,
                      Arena *scratch);

IkSolver solve_two_bone, solve_ccd, solve_fabrik;

struct IkChain {
    IkSolver *solve;
    const int *joints; /* from the root to the tip */
    int count;
    bool
        ends_in_socket; /* then it is the joint before that rotates, to give the tip its rotation */
    /* For each joint, the axis that it folds about when the pose does not show it, in its parent's
     * space. */
    const Vec3 *folds;
    /* For two bones. */
    const int *elbows; /* places in `joints` */
    int elbow_count;
    const TwistBone *twists;
    int twist_count;
    /* For CCD and FABRIK. */
    const JointLimit *limits; /* one for each joint, or NULL */
    int iterations;
};

/* Works out `folds` from the rest pose. A straight limb that hangs is taken for a leg, whose knee
 * goes to `forward`, and any other for an arm. */
void ik_chain_prepare(IkChain *chain, const PoseContext *rest, Vec3 forward);

/* Adds the joints that the chain turns to a stage's sets. */
void ik_chain_claim(const IkChain *chain, const Skeleton *skeleton, PoseStage *stage);

/* Whether it rotates any of those joints. */
bool ik_chain_is_wanted(const IkChain *chain, WantedJoints wanted);

void ik_chain_apply(const IkChain *chain, const IkRequest *request, const PoseContext *context);

/* The same in two steps, between which the rotations of the chain's own joints can be limited. The
 * second starts from the animated pose again. */
IkSolution ik_chain_solve(const IkChain *chain, const IkRequest *request,
                          const PoseContext *context);
void ik_chain_apply_deltas(const IkChain *chain, const IkRequest *request, const JointDelta *deltas,
                           const PoseContext *context);

/* The length of a two-bone limb when its elbows are straight. */
float two_bone_length(const IkChain *chain, const IkWorkChain *limb);
