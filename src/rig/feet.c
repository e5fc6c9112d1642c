#include "rig/feet.h"

#include <string.h>

#include "rig/angles.h"
#include "rig/foot.h"

#define UP VEC3(0, 1, 0)

/* As parts of a leg's length: the lifts between which a sole stops following the slope, and the
 * most that a leg is straightened before the pelvis comes down to help it. */
static const float ALIGNED_BELOW = 0.1f, LEVEL_ABOVE = 0.4f, STRAIGHTEST = 0.995f;

/* The seconds that a lifted foot takes to regain its animated speed, and its animated path. */
static const float LET_GO = 0.06f, RELEASE = 0.25f;

/* The pelvis starts to sink these seconds ahead of a foot, since it must accelerate. */
static const float PELVIS_LEAD = 0.04f;

static const StateField FOOT_FIELDS[] = {
    STATE_FIELD("ankle", Foot, ankle),
    STATE_FIELD("heel", Foot, heel),
    STATE_FIELD("toe", Foot, toe),
    STATE_FIELD("slip", Foot, slip),
    STATE_FIELD("slip_velocity", Foot, slip_velocity),
    STATE_FIELD("held", Foot, held),
    STATE_FIELD("braking", Foot, braking),
    STATE_FIELD("recent_speed", Foot, recent_speed),
    STATE_FIELD("lifted", Foot, lifted),
    STATE_FIELD("lag", Foot, lag),
    STATE_FIELD("speed", Foot, speed),
    STATE_FIELD("depth", Foot, depth),
    STATE_FIELD("unsupported", Foot, unsupported),
    STATE_FIELD("ground", Foot, ground.height),
    STATE_FIELD("normal", Foot, ground.normal),
    STATE_FIELD("shift", Foot, shift),
    STATE_FIELD("tilt", Foot, tilt),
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
    STATE_FIELD("weight", FeetState, weight),
    STATE_FIELD("level", FeetState, level),
    STATE_FIELD("climb", FeetState, climb),
    STATE_FIELD("pelvis_floor", FeetState, pelvis_floor),
    STATE_FIELD("pelvis_speed", FeetState, pelvis_speed),
    STATE_FIELD("pelvis_shift", FeetState, pelvis_shift),
    {0},
};

/* From 1 to 0, starting and ending gently. */
static float slip_left(float lifted)
{
    float part = lifted / RELEASE;
    return (1 - part) * (1 - part) * (1 + 2 * part);
}

static bool is_planted(const Stride *stride)
{
    if (stride->latching->inputs[FEET_LOCK] < 0.5)
        return false;
    return stride->leg->has_planted ? stride->inputs[LEG_PLANTED] >= 0.5
                                    : stride->lift <= stride->feet->lock_height;
}

static Vec3 horizontal_move(Vec3 from, Vec3 to)
{
    return VEC3(to.x - from.x, 0, to.z - from.z);
}

/* Takes back the motion of whichever end of the foot is down, so it can still roll onto its toes.
 */
static void lock_foot(Stride *stride, Foot *foot)
{
    Vec3 toe_moved = horizontal_move(foot->toe, stride->toe), last_slip = foot->slip;
    Vec3 moved = stride->toe_lift < stride->ankle_lift - stride->feet->lock_height / 4
                     ? toe_moved
                     : horizontal_move(foot->heel, stride->heel);
    float seconds = stride->latching->seconds;
    float since = stride->afresh ? RELEASE : foot->lifted + seconds;
    float lifted = is_planted(stride) ? 0 : MIN(since, RELEASE);
    if (stride->afresh || lifted == RELEASE) {
        foot->slip = foot->slip_velocity = VEC3(0, 0, 0);
    } else if (lifted > 0) {
        float coasted = seconds * MAX(1 - foot->lifted / LET_GO, 0);
        foot->slip = glms_vec3_scale(glms_vec3_muladds(foot->slip_velocity, coasted, foot->slip),
                                     slip_left(lifted) / slip_left(foot->lifted));
    } else if (foot->lifted == 0) {
        foot->slip = glms_vec3_sub(foot->slip, moved);
    }
    float distance = glms_vec3_norm(foot->slip);
    if (distance > stride->feet->lock_distance)
        foot->slip = glms_vec3_scale(foot->slip, stride->feet->lock_distance / distance);
    Vec3 slipped = glms_vec3_sub(foot->slip, last_slip);
    if (lifted == 0 && seconds > 0 && !stride->afresh)
        foot->slip_velocity = glms_vec3_divs(slipped, seconds);
    stride->ankle_move = glms_vec3_add(horizontal_move(foot->ankle, stride->ankle), slipped);
    stride->toe_move = glms_vec3_add(toe_moved, slipped);
    stride->sole_move = glms_vec3_add(moved, slipped);
    foot->ankle = stride->ankle;
    foot->heel = stride->heel;
    foot->toe = stride->toe;
    foot->lifted = lifted;
}

static void place_foot(const Stride *stride, Foot *foot)
{
    const LatchContext *latching = stride->latching;
    float lift = stride->lift / stride->leg->length;
    float follows = (LEVEL_ABOVE - lift) / (LEVEL_ABOVE - ALIGNED_BELOW);
    follows = CLAMP(follows, 0, 1) * (float)CLAMP(latching->inputs[FEET_ALIGN], 0, 1);
    Quat to_model = quat_inverse(latching->placement.rotation);
    Vec3 normal = quat_rotate(to_model, foot->ground.normal);
    foot->tilt = quat_nlerp(QUAT_IDENTITY, quat_arc(UP, normal), follows);
    /* The ankle stays as far from the slope as it was from the floor. */
    float cosine = 1 + follows * (foot->ground.normal.y - 1);
    float ankle_height = stride->leg->ankle_height + stride->ankle_lift;
    Vec3 shift = glms_vec3_add(foot->slip, foot->held);
    shift.y = foot_floor(foot) + ankle_height / cosine - stride->ankle.y;
    foot->shift = quat_rotate(to_model, shift);
}

/* The highest that the pelvis can be, from its animated place, for the leg to reach its foot. */
static float pelvis_for(const Leg *leg, const Limb *limb, const Foot *foot)
{
    Vec3 span = affine_vector(&limb->base, limb_span(limb, 0, limb->count - 1));
    float animated = glms_vec3_norm(span);
    float bent = glms_vec3_norm(limb_span(limb, 0, limb->count - 1));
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

static PelvisNeed latch_leg(Stride *stride, Foot *foot, const PoseContext *posing)
{
    const Leg *leg = stride->leg;
    Placement placement = stride->latching->placement;
    Limb limb = limb_take(posing, leg->chain.joints, leg->chain.count);
    Vec3 ankle = affine_point(&limb.base, limb_position(&limb, limb.count - 1));
    Vec3 heel = affine_point(&limb.base, affine_point(&limb.above[limb.count], leg->heel));
    Vec3 toe = posing_frame(posing, leg->toe).origin;
    stride->ankle = placement_apply(placement, ankle);
    stride->heel = placement_apply(placement, heel);
    stride->toe = placement_apply(placement, toe);
    stride->ankle_lift = ankle.y - leg->ankle_height;
    stride->toe_lift = toe.y - leg->toe_height;
    stride->lift = MAX(MIN(stride->ankle_lift, stride->toe_lift), 0);
    /* A teleport that was not called one. */
    stride->afresh |= glms_vec3_distance(stride->heel, foot->heel) > leg->length;
    lock_foot(stride, foot);
    float ground = foot_follow_ground(stride, foot), floor = foot_floor(foot);
    place_foot(stride, foot);
    float highest = placement.position.y + pelvis_for(leg, &limb, foot);
    float soon = MAX(floor + foot->speed * PELVIS_LEAD, ground);
    return (PelvisNeed){MIN(MIN(floor, soon), highest), highest};
}

/* It may rise late, which only bends the knees, but sinks as soon as it can. */
static float follow_feet(const Stride *body, FeetState *state, float goal)
{
    float seconds = body->latching->seconds, fastest = 0;
    bool unsupported = true;
    for (int i = 0; i < body->feet->leg_count; i++) {
        fastest = MAX(fastest, fabsf(state->feet[i].speed));
        unsupported &= state->feet[i].unsupported > 0;
    }
    float from = state->pelvis_floor + (unsupported ? body->climb : 0);
    goal += MIN(from - goal, 0) * stride_kept(body);
    goal = MAX(goal, state->level - body->feet->max_step);
    float floor =
        bounded_height(stride_bounds(body, fastest), from, state->pelvis_speed, goal, seconds);
    if (seconds > 0)
        state->pelvis_speed = (floor - from) / seconds;
    return floor;
}

static void move_pelvis(const Stride *body, FeetState *state, const PelvisNeed *needs)
{
    const Feet *feet = body->feet;
    float floor = state->level + feet->max_step;
    for (int i = 0; i < feet->leg_count; i++)
        floor = MIN(floor, needs[i].wanted);
    floor = MAX(floor, state->level - feet->max_step);
    if (stride_is_smoothed(body))
        floor = follow_feet(body, state, floor);
    else
        state->pelvis_speed = 0;
    state->pelvis_floor = floor;
    state->pelvis_shift = VEC3(0, state->weight * (floor - state->level), 0);
    /* A foot waits for a pelvis that sinks late, or its knee would snap straight. */
    for (int i = 0; i < feet->leg_count && feet->pelvis >= 0; i++)
        state->feet[i].shift.y += MAX(floor - needs[i].highest, 0);
}

static void latch(const PoseStage *stage, void *memory, const LatchContext *latching)
{
    const Feet *feet = stage->part;
    FeetState *state = memory;
    bool afresh = state->weight == 0 || latching->jumped;
    state->weight = (float)CLAMP(latching->inputs[FEET_WEIGHT], 0, 1);
    if (state->weight == 0) {
        memset(state, 0, stage->state_size);
        return;
    }
    PoseContext posing = latching->pose_before(latching->owner, stage);
    float level = latching->placement.position.y, climb = level - state->level;
    Stride body = {.feet = feet,
                   .leg = feet->legs,
                   .latching = latching,
                   .afresh = afresh,
                   .climb = climb,
                   .steady_climb = MIN(fabsf(climb), fabsf(state->climb)),
                   .pelvis_floor = state->pelvis_floor};
    state->level = level;
    if (latching->seconds > 0)
        state->climb = climb;
    PelvisNeed *needs = ARENA_TAKE(posing.scratch, PelvisNeed, feet->leg_count);
    for (int i = 0; i < feet->leg_count; i++) {
        Stride stride = body;
        stride.leg = &feet->legs[i];
        stride.inputs = latching->inputs + FEET_INPUTS + i * LEG_INPUTS;
        needs[i] = latch_leg(&stride, &state->feet[i], &posing);
        afresh |= stride.afresh;
    }
    body.afresh = afresh;
    move_pelvis(&body, state, needs);
}

static void apply(const PoseStage *stage, const void *memory, const PoseContext *posing)
{
    const Feet *feet = stage->part;
    const FeetState *state = memory;
    if (state->weight == 0)
        return;
    IkRequest *reaches = ARENA_TAKE(posing->scratch, IkRequest, feet->leg_count);
    for (int i = 0; i < feet->leg_count; i++) {
        const IkChain *chain = &feet->legs[i].chain;
        int ankle = chain->joints[chain->count - 1];
        Vec3 shift = glms_vec3_scale(state->feet[i].shift, state->weight);
        Quat tilt = quat_nlerp(QUAT_IDENTITY, state->feet[i].tilt, state->weight);
        reaches[i] =
            (IkRequest){glms_vec3_add(posing_frame(posing, ankle).origin, shift), .weight = 1,
                        .rotation = quat_mul(tilt, posing_rotation(posing, ankle))};
    }
    if (feet->pelvis >= 0)
        posing_shift(posing, feet->pelvis, state->pelvis_shift);
    for (int i = 0; i < feet->leg_count; i++)
        ik_chain_reach(&feet->legs[i].chain, &reaches[i], posing);
}

static BoundsGrowth stretch(const PoseStage *stage, const void *state)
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
                                   .stretch = stretch,
                                   .fields = FIELDS,
                                   .items = {FOOT_FIELDS, offsetof(FeetState, feet), sizeof(Foot)},
                                   .has_jumped = has_jumped};
    stage->kind = &kind;
    stage->part = feet;
    stage->state_size = sizeof(FeetState) + sizeof(Foot) * (size_t)feet->leg_count;
    stage->reads_world = feet->ground_function != 0;
    if (feet->pelvis >= 0)
        stage_write_joint(rest->skeleton, stage, feet->pelvis);
    for (Leg *leg = feet->legs; leg < feet->legs + feet->leg_count; leg++) {
        Affine frame = posing_frame(rest, leg->chain.joints[leg->chain.count - 1]);
        Vec3 ankle = frame.origin;
        leg->heel = affine_local_point(&frame, VEC3(ankle.x, 0, ankle.z));
        leg->ankle_height = ankle.y;
        leg->toe_height = posing_frame(rest, leg->toe).origin.y;
        leg->length = glms_vec3_distance(ankle, posing_frame(rest, leg->chain.joints[0]).origin);
        ik_chain_claim(&leg->chain, rest->skeleton, stage);
        stage_read_joint(rest->skeleton, stage, leg->toe);
    }
}
