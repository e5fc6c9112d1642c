#include "rig/feet.h"

#include <string.h>

#include "math/exact.h"
#include "rig/angles.h"
#include "rig/foot.h"
#include "rig/stride.h"

#define UP VEC3(0, 1, 0)

/* As parts of a leg's length: the lifts between which a sole stops following the slope, and the
 * most that a leg is straightened before the pelvis comes down to help it. */
static const float ALIGNED_BELOW = 0.1f, LEVEL_ABOVE = 0.4f, STRAIGHTEST = 0.995f;

/* The seconds that a lifted foot takes to regain its animated speed, and its animated path. */
static const float LET_GO = 0.06f, RELEASE = 0.25f;

/* The pelvis starts to sink these seconds ahead of a foot, since it must accelerate. */
static const float PELVIS_LEAD = 0.04f;

static const StateField FOOT_FIELDS[] = {
    STATE_MEMORY("ankle", Foot, ankle),
    STATE_MEMORY("heel", Foot, heel),
    STATE_MEMORY("toe", Foot, toe),
    STATE_MEMORY("slip", Foot, slip),
    STATE_MEMORY("slip_velocity", Foot, slip_velocity),
    STATE_MEMORY("held", Foot, held),
    STATE_MEMORY("braking", Foot, braking),
    STATE_MEMORY("recent_speed", Foot, recent_speed),
    STATE_MEMORY("lifted", Foot, lifted),
    STATE_MEMORY("lag", Foot, lag),
    STATE_MEMORY("speed", Foot, speed),
    STATE_MEMORY("depth", Foot, depth),
    STATE_MEMORY("unsupported", Foot, unsupported),
    STATE_MEMORY("ground", Foot, ground.height),
    STATE_MEMORY("normal", Foot, ground.normal),
    STATE_MEMORY("carrier", Foot, carrier),
    STATE_MEMORY("carrier_at", Foot, carrier_at),
    STATE_FIELD("shift", Foot, shift),
    STATE_FIELD_AS(ROLE_ROTATION, "tilt", Foot, tilt),
    {0},
};

typedef struct {
    float weight;
    float level, climb; /* the actor's height, and its last change */
    float pelvis_floor; /* the height of the floor that the pelvis stands as if on */
    float pelvis_speed; /* of that */
    Vec3 pelvis_shift;
    Foot feet[];
} FeetState;

static const StateField FIELDS[] = {
    STATE_FIELD_AS(ROLE_WEIGHT, "weight", FeetState, weight),
    STATE_MEMORY("level", FeetState, level),
    STATE_MEMORY("climb", FeetState, climb),
    STATE_MEMORY("pelvis_floor", FeetState, pelvis_floor),
    STATE_MEMORY("pelvis_speed", FeetState, pelvis_speed),
    STATE_FIELD("pelvis_shift", FeetState, pelvis_shift),
    {0},
};

/* From 1 to 0, starting and ending gently. */
static float slip_left(float lifted)
{
    float part = lifted / RELEASE;
    return (1 - part) * (1 - part) * (1 + 2 * part);
}

/* Of the stride, if it has this leg too. */
static StepPhase find_step_phase(const PoseStage *stage, const FeetState *state, const Leg *leg)
{
    const PoseStage *before = ((const Feet *)stage->part)->stride;
    const Stride *stride = before->part;
    for (int i = 0; i < stride->leg_count; i++) {
        if (stride->legs[i].chain.joints[0] == leg->chain.joints[0])
            return stride_step_phase((const char *)state - stage->offset + before->offset, i);
    }
    return STEP_NONE;
}

static bool is_planted(const LegTick *tick, StepPhase phase)
{
    if (tick->latching->inputs[FEET_LOCK] < 0.5)
        return false;
    if (tick->leg->has_planted)
        return tick->inputs[LEG_PLANTED] >= 0.5;
    return phase == STEP_NONE ? tick->lift <= tick->feet->lock_height : phase == STEP_HELD;
}

static Vec3 horizontal_move(Vec3 from, Vec3 to)
{
    return VEC3(to.x - from.x, 0, to.z - from.z);
}

/* Takes back the motion of whichever end of the foot is down, so it can still roll onto its toes.
 * A stride holds its own pivot, and lets go where a leg cannot reach, so its foot is left to it. */
static void lock_foot(LegTick *tick, Foot *foot, StepPhase phase)
{
    Vec3 toe_moved = horizontal_move(foot->toe, tick->toe), last_slip = foot->slip;
    Vec3 moved = tick->toe_lift < tick->ankle_lift - tick->feet->lock_height / 4
                     ? toe_moved
                     : horizontal_move(foot->heel, tick->heel);
    float seconds = tick->latching->seconds;
    float since = tick->restarts ? RELEASE : foot->lifted + seconds;
    float lifted = is_planted(tick, phase) ? 0 : MIN(since, RELEASE);
    if (tick->restarts || lifted == RELEASE) {
        foot->slip = foot->slip_velocity = VEC3(0, 0, 0);
    } else if (lifted > 0) {
        float coasted = seconds * MAX(1 - foot->lifted / LET_GO, 0);
        foot->slip = glms_vec3_scale(glms_vec3_muladds(foot->slip_velocity, coasted, foot->slip),
                                     slip_left(lifted) / slip_left(foot->lifted));
    } else if (foot->lifted == 0 && phase != STEP_HELD) {
        foot->slip = glms_vec3_sub(foot->slip, moved);
    }
    float distance = glms_vec3_norm(foot->slip);
    if (distance > tick->feet->lock_distance)
        foot->slip = glms_vec3_scale(foot->slip, tick->feet->lock_distance / distance);
    Vec3 slipped = glms_vec3_sub(foot->slip, last_slip);
    if (lifted == 0 && seconds > 0 && !tick->restarts)
        foot->slip_velocity = glms_vec3_divs(slipped, seconds);
    tick->ankle_move = glms_vec3_add(horizontal_move(foot->ankle, tick->ankle), slipped);
    tick->toe_move = glms_vec3_add(toe_moved, slipped);
    tick->sole_move = glms_vec3_add(moved, slipped);
    foot->ankle = tick->ankle;
    foot->heel = tick->heel;
    foot->toe = tick->toe;
    foot->lifted = lifted;
}

static void place_foot(const LegTick *tick, Foot *foot)
{
    const LatchContext *latching = tick->latching;
    float lift = tick->lift / tick->leg->length;
    float follows = (LEVEL_ABOVE - lift) / (LEVEL_ABOVE - ALIGNED_BELOW);
    follows = CLAMP(follows, 0, 1) * (float)CLAMP(latching->inputs[FEET_ALIGN], 0, 1);
    Quat to_model = quat_inverse(latching->placement.rotation);
    Vec3 normal = quat_rotate(to_model, foot->ground.normal);
    foot->tilt = quat_nlerp(QUAT_IDENTITY, quat_arc(UP, normal), follows);
    /* The ankle stays as far from the slope as it was from the floor. */
    float cosine = 1 + follows * (foot->ground.normal.y - 1);
    float ankle_height = tick->leg->ankle_height + tick->ankle_lift;
    Vec3 shift = glms_vec3_add(foot->slip, foot->held);
    shift.y = foot_floor(foot) + ankle_height / cosine - tick->ankle.y;
    foot->shift = quat_rotate(to_model, shift);
}

/* The highest that the pelvis can be, from its animated place, for the leg to reach its foot. */
static float pelvis_for(const Leg *leg, const IkWorkChain *limb, const Foot *foot)
{
    Vec3 span = affine_vector(&limb->base, work_chain_span(limb, 0, limb->count - 1));
    float animated = glms_vec3_norm(span);
    float bent = glms_vec3_norm(work_chain_span(limb, 0, limb->count - 1));
    float straight = bent > 0 ? animated * two_bone_length(&leg->chain, limb) / bent : 0;
    float most = MAX(animated, STRAIGHTEST * straight);
    span = glms_vec3_add(span, foot->shift);
    float rise = most * most - span.x * span.x - span.z * span.z;
    return span.y + sqrtf(MAX(rise, 0));
}

/* What a leg asks of the pelvis's floor. */
typedef struct {
    float wanted, highest;
} PelvisNeed;

static PelvisNeed latch_leg(LegTick *tick, Foot *foot, StepPhase phase, const PoseContext *context)
{
    const Leg *leg = tick->leg;
    Placement placement = tick->latching->placement;
    IkWorkChain limb = work_chain_load(context, leg->chain.joints, leg->chain.count);
    Vec3 ankle = affine_point(&limb.base, work_chain_position(&limb, limb.count - 1));
    Vec3 heel = affine_point(&limb.base, affine_point(&limb.above[limb.count], leg->heel));
    Vec3 toe = joint_affine(context, leg->toe).origin;
    tick->ankle = placement_apply(placement, ankle);
    tick->heel = placement_apply(placement, heel);
    tick->toe = placement_apply(placement, toe);
    tick->ankle_lift = ankle.y - leg->ankle_height;
    tick->toe_lift = toe.y - leg->toe_height;
    tick->lift = MAX(MIN(tick->ankle_lift, tick->toe_lift), 0);
    /* A move so large that it counts as a teleport. */
    tick->restarts |= glms_vec3_distance(tick->heel, foot->heel) > leg->length;
    lock_foot(tick, foot, phase);
    float ground = foot_follow_ground(tick, foot), floor = foot_floor(foot);
    place_foot(tick, foot);
    if (tick->feet->on_riding_levels)
        foot_find_carrier(tick, foot);
    float highest = placement.position.y + pelvis_for(leg, &limb, foot);
    float soon = MAX(floor + foot->speed * PELVIS_LEAD, ground);
    /* Running up a level's stairs, the trailing foot is over ground that is steps below. */
    float spare = tick->feet->on_levels
                      ? CLAMP(placement.position.y - MIN(floor, soon), 0, 2 * tick->lift)
                      : 0;
    return (PelvisNeed){MIN(MIN(floor, soon) + spare, highest), highest};
}

/* It may rise late, which only bends the knees, but sinks as soon as it can. */
static float follow_feet(const LegTick *body, FeetState *state, float goal)
{
    float seconds = body->latching->seconds, fastest = 0;
    bool unsupported = true;
    for (int i = 0; i < body->feet->leg_count; i++) {
        fastest = MAX(fastest, fabsf(state->feet[i].speed));
        if (body->feet->on_levels)
            fastest = MAX(fastest, state->feet[i].recent_speed);
        unsupported &= state->feet[i].unsupported > 0;
    }
    float from = state->pelvis_floor + (unsupported ? body->climb : 0);
    goal += MIN(from - goal, 0) * leg_tick_decay(body);
    goal = MAX(goal, state->level - body->feet->max_step);
    float floor =
        bounded_height(leg_tick_bounds(body, fastest), from, state->pelvis_speed, goal, seconds);
    if (seconds > 0)
        state->pelvis_speed = (floor - from) / seconds;
    return floor;
}

static void move_pelvis(const LegTick *body, FeetState *state, const PelvisNeed *needs)
{
    const Feet *feet = body->feet;
    float floor = state->level + feet->max_step;
    for (int i = 0; i < feet->leg_count; i++)
        floor = MIN(floor, needs[i].wanted);
    floor = MAX(floor, state->level - feet->max_step);
    if (leg_tick_is_smoothed(body))
        floor = flush_tiny(follow_feet(body, state, floor));
    else
        state->pelvis_speed = 0;
    state->pelvis_floor = floor;
    state->pelvis_shift = VEC3(0, state->weight * (floor - state->level), 0);
    /* A foot waits for a pelvis that sinks late, or its knee would snap straight. */
    for (int i = 0; i < feet->leg_count && feet->pelvis >= 0; i++)
        state->feet[i].shift.y += MAX(floor - needs[i].highest, 0);
}

/* A lift's rise is no step, and is not smoothed as one. */
static void follow_carriers(const LegTick *body, FeetState *state)
{
    float rise = 0;
    for (int i = 0; i < body->feet->leg_count; i++)
        rise += foot_follow_carrier(body, &state->feet[i]) / (float)body->feet->leg_count;
    state->level += rise;
    state->pelvis_floor += rise;
}

static void latch(const PoseStage *stage, void *memory, const LatchContext *latching)
{
    const Feet *feet = stage->part;
    FeetState *state = memory;
    bool restarts = state->weight == 0 || latching->teleported;
    state->weight = (float)CLAMP(latching->inputs[FEET_WEIGHT], 0, 1);
    if (state->weight == 0) {
        memset(state, 0, stage->state_size);
        return;
    }
    PoseContext context = latching->pose_before(latching->owner, stage);
    LegTick body = {.feet = feet, .leg = feet->legs, .latching = latching, .restarts = restarts};
    if (feet->on_levels)
        body.levels = latching->find_levels(latching->owner);
    if (feet->on_riding_levels)
        follow_carriers(&body, state);
    float level = latching->placement.position.y, climb = level - state->level;
    body.climb = climb;
    body.steady_climb = MIN(fabsf(climb), fabsf(state->climb));
    body.pelvis_floor = state->pelvis_floor;
    if (feet->smooth > 0)
        body.decay = (float)exact_exp(-(double)latching->seconds / feet->smooth);
    state->level = level;
    if (latching->seconds > 0)
        state->climb = climb;
    PelvisNeed *needs = ARENA_TAKE(context.scratch, PelvisNeed, feet->leg_count);
    for (int i = 0; i < feet->leg_count; i++) {
        LegTick tick = body;
        tick.leg = &feet->legs[i];
        tick.inputs = latching->inputs + FEET_INPUTS + i * LEG_INPUTS;
        StepPhase phase = feet->stride ? find_step_phase(stage, state, tick.leg) : STEP_NONE;
        needs[i] = latch_leg(&tick, &state->feet[i], phase, &context);
        restarts |= tick.restarts;
    }
    body.restarts = restarts;
    move_pelvis(&body, state, needs);
}

static void apply(const PoseStage *stage, const void *memory, const PoseContext *context)
{
    const Feet *feet = stage->part;
    const FeetState *state = memory;
    if (state->weight == 0)
        return;
    IkRequest *reaches = ARENA_NEW(context->scratch, IkRequest, feet->leg_count);
    for (int i = 0; i < feet->leg_count; i++) {
        const IkChain *chain = &feet->legs[i].chain;
        /* What is above the pelvis, as most hitboxes and capes are, needs no leg solved. */
        if (!ik_chain_is_wanted(chain, context->wanted))
            continue;
        int ankle = chain->joints[chain->count - 1];
        Vec3 shift = glms_vec3_scale(state->feet[i].shift, state->weight);
        Quat tilt = quat_nlerp(QUAT_IDENTITY, state->feet[i].tilt, state->weight);
        reaches[i] =
            (IkRequest){glms_vec3_add(joint_affine(context, ankle).origin, shift), .weight = 1,
                        .rotation = quat_mul(tilt, model_space_rotation(context, ankle))};
    }
    if (feet->pelvis >= 0)
        model_space_translate(context, feet->pelvis, state->pelvis_shift);
    for (int i = 0; i < feet->leg_count; i++)
        ik_chain_apply(&feet->legs[i].chain, &reaches[i], context);
}

static BoundsGrowth bounds_growth(const PoseStage *stage, const void *state)
{
    (void)stage;
    return (BoundsGrowth){fabsf(((const FeetState *)state)->pelvis_shift.y), 1};
}

static bool has_jumped(const void *last, const void *state, float limit)
{
    const FeetState *was = last, *is = state;
    return fabsf(is->weight - was->weight) > limit ||
           fabsf(is->pelvis_shift.y - was->pelvis_shift.y) > limit;
}

void feet_make_stage(Feet *feet, const PoseContext *rest, PoseStage *stage)
{
    static const StageKind kind = {"feet",
                                   latch,
                                   apply,
                                   .bounds_growth = bounds_growth,
                                   .fields = FIELDS,
                                   .items = {FOOT_FIELDS, offsetof(FeetState, feet), sizeof(Foot)},
                                   .has_jumped = has_jumped};
    stage->kind = &kind;
    stage->part = feet;
    stage->state_size = sizeof(FeetState) + sizeof(Foot) * (size_t)feet->leg_count;
    stage->reads_world = feet->ground_function != 0 || feet->on_riding_levels;
    if (feet->pelvis >= 0)
        stage_write_joint(rest->skeleton, stage, feet->pelvis);
    for (int i = 0; i < feet->leg_count; i++)
        leg_prepare(&feet->legs[i], rest, stage);
}

void feet_follow_stride(const StageList *list, const PoseStage *stride)
{
    for (int i = 0; i < list->stage_count; i++) {
        if (list->stages[i].kind->latch == latch)
            ((Feet *)list->stages[i].part)->stride = stride;
    }
}
