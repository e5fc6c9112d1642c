#include "rig/ik_stage.h"

#include <string.h>

#include "math/exact.h"
#include "rig/angles.h"

/* The side that a pole points to reverses as the limb's line passes through it. So an elbow goes
 * round at most this many times as fast as the line and the pole move, plus this many radians a
 * second. More than 15 degrees from the line, that never holds it back. */
static const double SWIVEL_RATIO = 4, SWIVEL_RATE = PI;

typedef struct {
    IkGoal goal;
    float softness;
    Quat rotation;
    Vec3 bend;
    Vec3 to_target, to_pole; /* from the root */
    RateLimit limit;
    JointDelta deltas[];
} ReachState;

static const StateField FIELDS[] = {
    STATE_FIELD("goal", ReachState, goal.point),
    STATE_FIELD_AS(ROLE_WEIGHT, "weight", ReachState, goal.weight),
    STATE_FIELD("softness", ReachState, softness),
    STATE_FIELD_AS(ROLE_OPTIONAL, "rotation", ReachState, rotation),
    STATE_FIELD_AS(ROLE_OPTIONAL, "bend", ReachState, bend),
    STATE_MEMORY("to_target", ReachState, to_target),
    STATE_MEMORY("to_pole", ReachState, to_pole),
    RATE_LIMIT_FIELDS(ReachState),
    {0},
};

static Vec3 follow_pole(const ReachState *was, Vec3 to_target, Vec3 to_pole,
                        const LatchContext *latching)
{
    Vec3 wanted = vec3_across(to_pole, to_target);
    wanted = glms_vec3_norm2(wanted) > 1e-10f ? vec3_unit(wanted) : VEC3(0, 0, 0);
    if (latching->teleported || glms_vec3_norm2(was->bend) == 0)
        return wanted;
    Vec3 carried = quat_rotate(turn_between(was->to_target, to_target, was->bend), was->bend);
    double moved = quick_angle(was->to_target, to_target) + quick_angle(was->to_pole, to_pole);
    double most = SWIVEL_RATIO * moved + SWIVEL_RATE * latching->seconds;
    double angle = angle_about(carried, wanted, to_target);
    if (fabs(angle) <= most && glms_vec3_norm2(wanted) > 0)
        return wanted;
    return vec3_unit(quat_rotate(quick_rotation(to_target, CLAMP(angle, -most, most)), carried));
}

static void latch_pole(const PoseStage *stage, ReachState *state, const ReachState *was,
                       const LatchContext *latching)
{
    const IkStage *ik = stage->part;
    Placement pole;
    if (!ik_target_find(&ik->pole, stage, latching, &pole))
        return;
    PoseContext context = latching->pose_before(latching->owner, stage);
    Vec3 root = joint_affine(&context, ik->chain.joints[0]).origin;
    state->to_target = vec3_unit(glms_vec3_sub(state->goal.point, root));
    state->to_pole = vec3_unit(glms_vec3_sub(pole.position, root));
    state->bend = follow_pole(was, state->to_target, state->to_pole, latching);
}

static IkRequest request_of(const IkStage *ik, const ReachState *state, const PoseContext *context)
{
    const IkChain *chain = &ik->chain;
    IkRequest request = {state->goal.point, state->goal.weight, state->softness, state->rotation,
                         state->bend};
    if (ik->tip_rule == TIP_ANIMATED && request.weight > 0)
        request.rotation = model_space_rotation(context, chain->joints[chain->count - 1]);
    return request;
}

static IkSolution solve(const PoseStage *stage, void *state, const PoseContext *context)
{
    const IkStage *ik = stage->part;
    IkRequest request = request_of(ik, state, context);
    return ik_chain_solve(&ik->chain, &request, context);
}

static void latch(const PoseStage *stage, void *memory, const LatchContext *latching)
{
    const IkStage *ik = stage->part;
    const IkChain *chain = &ik->chain;
    ReachState *state = memory, was = *state;
    Quat frame = QUAT_IDENTITY;
    *state =
        (ReachState){.goal = goal_latch(&ik->target, stage, latching, &frame), .limit = was.limit};
    double change = 0;
    if (state->goal.weight > 0) {
        state->softness = (float)CLAMP(latching->inputs[IK_SOFTNESS], 0, 1);
        if (ik->tip_rule == TIP_GIVEN) {
            state->rotation = quat_mul(frame, inputs_rotation(latching->inputs + IK_ROTATION));
            change += quick_angle_apart(state->rotation, was.rotation);
        }
        if (ik->has_pole) {
            latch_pole(stage, state, &was, latching);
            change += glms_vec3_distance(state->bend, was.bend);
        }
    }
    LimitedSolver solver = {chain->joints,
                            chain->count,
                            .never_wraps = chain->limits != NULL,
                            .is_redundant = !chain->elbow_count,
                            .solve = solve,
                            .limit = &state->limit,
                            .deltas = state->deltas};
    rate_limit_latch(&solver, stage, state, was.goal, change, latching);
}

static void apply(const PoseStage *stage, const void *memory, const PoseContext *context)
{
    const IkStage *ik = stage->part;
    const ReachState *state = memory;
    IkRequest request = request_of(ik, state, context);
    if (deltas_are_solved(state->deltas))
        ik_chain_apply_deltas(&ik->chain, &request, state->deltas, context);
    else
        ik_chain_apply(&ik->chain, &request, context);
}

/* CCD and FABRIK are always sent solved, since a tiny change can end them an iteration sooner. */
static void reduce(const PoseStage *stage, void *memory)
{
    const IkChain *chain = &((const IkStage *)stage->part)->chain;
    ReachState *state = memory;
    if (chain->elbow_count && state->limit.is_lagging == 0)
        memset(state->deltas, 0, sizeof(JointDelta) * (size_t)chain->count);
}

void ik_make_stage(const IkStage *ik, const Skeleton *skeleton, PoseStage *stage)
{
    static const StageKind kind = {
        "reach",
        latch,
        apply,
        .starts_with_goal = true,
        .keeps_lengths = true,
        .fields = FIELDS,
        .items = {JOINT_DELTA_FIELDS, offsetof(ReachState, deltas), sizeof(JointDelta)},
        .has_jumped = goal_has_jumped,
        .reduce = reduce};
    stage->kind = &kind;
    stage->part = ik;
    stage->state_size = sizeof(ReachState) + sizeof(JointDelta) * (size_t)ik->chain.count;
    stage->reads_world = ik->target.joint.name || ik->pole.joint.name;
    ik_chain_claim(&ik->chain, skeleton, stage);
}
