#include "rig/reaching.h"

#include "math/exact.h"
#include "rig/angles.h"

/* The side that a pole points to reverses as the limb's line passes through it. So an elbow goes
 * round at most this many times as fast as the line and the pole move, plus this many radians a
 * second. More than 15 degrees from the line, that never holds it back. */
static const double SWIVEL_RATIO = 4, SWIVEL_RATE = PI;

typedef struct {
    Goal goal;
    float softness;
    Quat rotation;
    Vec3 bend;
    Vec3 to_target, to_pole; /* from the root */
    RateLimit limit;
    JointTurn turns[];
} ReachState;

static const StateField FIELDS[] = {
    STATE_FIELD("goal", ReachState, goal.point),
    STATE_FIELD("weight", ReachState, goal.weight),
    STATE_FIELD("softness", ReachState, softness),
    STATE_FIELD("rotation", ReachState, rotation),
    STATE_FIELD("bend", ReachState, bend),
    STATE_FIELD("to_target", ReachState, to_target),
    STATE_FIELD("to_pole", ReachState, to_pole),
    RATE_LIMIT_FIELDS(ReachState),
    {0},
};

static Vec3 follow_pole(const ReachState *was, Vec3 to_target, Vec3 to_pole,
                        const Latching *latching)
{
    Vec3 wanted = vec3_across(to_pole, to_target);
    wanted = glms_vec3_norm2(wanted) > 1e-10f ? vec3_unit(wanted) : VEC3(0, 0, 0);
    if (latching->jumped || glms_vec3_norm2(was->bend) == 0)
        return wanted;
    Vec3 carried = quat_rotate(turn_between(was->to_target, to_target, was->bend), was->bend);
    double moved = quick_angle(was->to_target, to_target) + quick_angle(was->to_pole, to_pole);
    double most = SWIVEL_RATIO * moved + SWIVEL_RATE * latching->seconds;
    double angle = angle_about(carried, wanted, to_target);
    if (fabs(angle) <= most && glms_vec3_norm2(wanted) > 0)
        return wanted;
    return vec3_unit(quat_rotate(quick_turn(to_target, CLAMP(angle, -most, most)), carried));
}

static void latch_pole(const PoseStage *stage, ReachState *state, const ReachState *was,
                       const Latching *latching)
{
    const Reaching *reaching = stage->part;
    Placement pole;
    if (!aim_find(&reaching->pole, stage, latching, &pole))
        return;
    Posing posing = latching->pose_before(latching->owner, stage);
    Vec3 root = posing_frame(&posing, reaching->chain.joints[0]).origin;
    state->to_target = vec3_unit(glms_vec3_sub(state->goal.point, root));
    state->to_pole = vec3_unit(glms_vec3_sub(pole.position, root));
    state->bend = follow_pole(was, state->to_target, state->to_pole, latching);
}

static IkRequest request_of(const Reaching *reaching, const ReachState *state, const Posing *posing)
{
    const IkChain *chain = &reaching->chain;
    IkRequest reach = {state->goal.point, state->goal.weight, state->softness, state->rotation,
                       state->bend};
    if (reaching->tip_rule == TIP_ANIMATED && reach.weight > 0)
        reach.rotation = posing_rotation(posing, chain->joints[chain->count - 1]);
    return reach;
}

static Solution solve(const PoseStage *stage, void *state, const Posing *posing)
{
    const Reaching *reaching = stage->part;
    IkRequest reach = request_of(reaching, state, posing);
    return ik_chain_solve(&reaching->chain, &reach, posing);
}

static void latch(const PoseStage *stage, void *memory, const Latching *latching)
{
    const Reaching *reaching = stage->part;
    const IkChain *chain = &reaching->chain;
    ReachState *state = memory, was = *state;
    Quat frame = QUAT_IDENTITY;
    *state = (ReachState){.goal = goal_latch(&reaching->target, stage, latching, &frame),
                          .limit = was.limit};
    double change = 0;
    if (state->goal.weight > 0) {
        state->softness = (float)CLAMP(latching->inputs[REACH_SOFTNESS], 0, 1);
        if (reaching->tip_rule == TIP_GIVEN) {
            state->rotation = quat_mul(frame, inputs_rotation(latching->inputs + REACH_ROTATION));
            change += quick_angle_apart(state->rotation, was.rotation);
        }
        if (reaching->has_pole) {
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
                            .turns = state->turns};
    rate_limit_latch(&solver, stage, state, was.goal, change, latching);
}

static void apply(const PoseStage *stage, const void *memory, const Posing *posing)
{
    const Reaching *reaching = stage->part;
    const ReachState *state = memory;
    IkRequest reach = request_of(reaching, state, posing);
    if (turns_are_solved(state->turns))
        ik_chain_turn(&reaching->chain, &reach, state->turns, posing);
    else
        ik_chain_reach(&reaching->chain, &reach, posing);
}

void reaching_make_stage(const Reaching *reaching, const Skeleton *skeleton, PoseStage *stage)
{
    static const StageKind kind = {
        "reach",
        latch,
        apply,
        .starts_with_goal = true,
        .keeps_lengths = true,
        .fields = FIELDS,
        .items = {JOINT_TURN_FIELDS, offsetof(ReachState, turns), sizeof(JointTurn)},
        .has_jumped = goal_has_jumped};
    stage->kind = &kind;
    stage->part = reaching;
    stage->state_size = sizeof(ReachState) + sizeof(JointTurn) * (size_t)reaching->chain.count;
    stage->looks_outside = reaching->target.joint.name || reaching->pole.joint.name;
    ik_chain_claim(&reaching->chain, skeleton, stage);
}
