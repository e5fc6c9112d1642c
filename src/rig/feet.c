/* Memory is kept in world space, so that it holds while the actor moves, and is turned into a
 * change in model space on each tick. */
#include "rig/feet.h"

#include <string.h>

#include "math/exact.h"
#include "rig/angles.h"

#define UP VEC3(0, 1, 0)

/* As parts of a leg's length: the lifts between which a sole stops following the slope, and the
 * most that a leg is straightened before the pelvis comes down to help it. */
static const float ALIGNED_BELOW = 0.1f, LEVEL_ABOVE = 0.4f, STRAIGHTEST = 0.995f;

/* The seconds that a lifted foot takes to return to its animated path. */
static const float RELEASE = 0.25f;

typedef struct {
    Vec3 heel, toe; /* where the animation last had them */
    Vec3 slip;      /* from there to where the lock holds the foot */
    float lifted;   /* seconds since it was planted, up to RELEASE */
    Ground ground;  /* smoothed */
    /* The result. */
    Vec3 shift;
    Quat tilt;
} Foot;

static const StateField FOOT_FIELDS[] = {
    STATE_FIELD("heel", Foot, heel),
    STATE_FIELD("toe", Foot, toe),
    STATE_FIELD("slip", Foot, slip),
    STATE_FIELD("lifted", Foot, lifted),
    STATE_FIELD("ground", Foot, ground.height),
    STATE_FIELD("normal", Foot, ground.normal),
    STATE_FIELD("shift", Foot, shift),
    STATE_FIELD("tilt", Foot, tilt),
    {0},
};

typedef struct {
    float weight;
    float pelvis_floor; /* the height of the floor that the pelvis stands as if on */
    Vec3 pelvis_shift;
    Foot feet[];
} FeetState;

static const StateField FIELDS[] = {
    STATE_FIELD("weight", FeetState, weight),
    STATE_FIELD("pelvis_floor", FeetState, pelvis_floor),
    STATE_FIELD("pelvis_shift", FeetState, pelvis_shift),
    {0},
};

/* One leg on one tick. */
typedef struct {
    const Feet *feet;
    const Leg *leg;
    const double *inputs; /* the leg's */
    const Latching *latching;
    bool afresh;           /* nothing is remembered */
    Vec3 ankle, heel, toe; /* in model space */
    float ankle_lift, toe_lift, lift;
} Stride;

static float kept_over(double seconds, double time_constant)
{
    return time_constant > 0 ? (float)exact_exp(-seconds / time_constant) : 0;
}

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

/* Takes back the motion of whichever end of the foot is down, so it can still roll onto its toes.
 */
static void lock_foot(const Stride *stride, Foot *foot)
{
    const Latching *latching = stride->latching;
    Vec3 heel = placement_apply(latching->placement, stride->heel);
    Vec3 toe = placement_apply(latching->placement, stride->toe);
    Vec3 moved = stride->toe_lift < stride->ankle_lift - stride->feet->lock_height / 4
                     ? glms_vec3_sub(toe, foot->toe)
                     : glms_vec3_sub(heel, foot->heel);
    moved.y = 0;
    float lifted = is_planted(stride) ? 0 : MIN(foot->lifted + latching->seconds, RELEASE);
    if (stride->afresh || lifted == RELEASE || glms_vec3_norm(moved) > stride->leg->length)
        foot->slip = VEC3(0, 0, 0);
    else if (lifted > 0)
        foot->slip = glms_vec3_scale(foot->slip, slip_left(lifted) / slip_left(foot->lifted));
    else if (foot->lifted == 0)
        foot->slip = glms_vec3_sub(foot->slip, moved);
    float distance = glms_vec3_norm(foot->slip);
    if (distance > stride->feet->lock_distance)
        foot->slip = glms_vec3_scale(foot->slip, stride->feet->lock_distance / distance);
    foot->heel = heel;
    foot->toe = toe;
    foot->lifted = lifted;
}

static bool ask_for_ground(const Stride *stride, int function, Vec3 point, Ground *found)
{
    return function &&
           stride->latching->find_ground(stride->latching->owner, function, point, found);
}

/* Ground under the toes that is higher than the slope under the ankle, as a step is, bears the
 * whole foot. */
static float bearing_height(const Stride *stride, Ground under_ankle, Vec3 ankle, Vec3 toe)
{
    Ground under_toe;
    Vec3 way = glms_vec3_sub(toe, ankle), normal = under_ankle.normal;
    if (glms_vec3_norm2(way) < 1e-8f ||
        !ask_for_ground(stride, stride->feet->height_function, toe, &under_toe))
        return under_ankle.height;
    float height = under_toe.height + (normal.x * way.x + normal.z * way.z) / normal.y;
    bool is_a_wall = height > under_ankle.height + stride->feet->max_step;
    return is_a_wall ? under_ankle.height : MAX(height, under_ankle.height);
}

/* Where there is none, it is level with the actor. */
static Ground ground_under(const Stride *stride, const Foot *foot)
{
    Placement placement = stride->latching->placement;
    Vec3 ankle = glms_vec3_add(placement_apply(placement, stride->ankle), foot->slip);
    Ground ground = {(float)stride->inputs[LEG_GROUND], inputs_vector(stride->inputs + LEG_NORMAL)};
    bool is_given = stride->leg->has_ground;
    if (!is_given && !ask_for_ground(stride, stride->feet->ground_function, ankle, &ground))
        return (Ground){placement.position.y, UP};
    Vec3 axis = vec3_unit(glms_vec3_cross(UP, ground.normal));
    double slope = glms_vec3_norm2(axis) > 0 ? quick_angle(UP, ground.normal) : 0;
    ground.normal = quat_rotate(quick_turn(axis, MIN(slope, stride->feet->max_tilt)), UP);
    if (!is_given)
        ground.height = bearing_height(stride, ground, ankle, glms_vec3_add(foot->toe, foot->slip));
    return ground;
}

/* A foot in the air eases over a change of height, but never so slowly as to go under it. */
static void follow_ground(const Stride *stride, Foot *foot)
{
    Ground ground = ground_under(stride, foot);
    float kept = stride->afresh ? 0 : kept_over(stride->latching->seconds, stride->feet->smooth);
    float height = ground.height + kept * (foot->ground.height - ground.height);
    float level = stride->latching->placement.position.y, step = stride->feet->max_step;
    height = MAX(height, ground.height - stride->lift);
    foot->ground.height = CLAMP(height, level - step, level + step);
    Vec3 behind = glms_vec3_scale(glms_vec3_sub(foot->ground.normal, ground.normal), kept);
    foot->ground.normal = vec3_unit(glms_vec3_add(ground.normal, behind));
}

static void place_foot(const Stride *stride, Foot *foot)
{
    const Latching *latching = stride->latching;
    float lift = stride->lift / stride->leg->length;
    float follows = (LEVEL_ABOVE - lift) / (LEVEL_ABOVE - ALIGNED_BELOW);
    follows = CLAMP(follows, 0, 1) * (float)CLAMP(latching->inputs[FEET_ALIGN], 0, 1);
    Quat to_model = quat_inverse(latching->placement.rotation);
    Vec3 normal = quat_rotate(to_model, foot->ground.normal);
    foot->tilt = quat_nlerp(QUAT_IDENTITY, quat_arc(UP, normal), follows);
    /* The ankle stays as far from the slope as it was from the floor. */
    float cosine = 1 + follows * (foot->ground.normal.y - 1);
    float height = foot->ground.height + stride->ankle.y / cosine;
    float rise = height - placement_apply(latching->placement, stride->ankle).y;
    foot->shift = quat_rotate(to_model, VEC3(foot->slip.x, rise, foot->slip.z));
}

/* The highest that the pelvis can be, from its animated place, for the leg to reach its foot. */
static float pelvis_for(const Leg *leg, const Limb *limb, const Foot *foot, float level)
{
    Vec3 span = affine_vector(&limb->base, limb_span(limb, 0, limb->count - 1));
    float animated = glms_vec3_norm(span);
    float bent = glms_vec3_norm(limb_span(limb, 0, limb->count - 1));
    float straight = bent > 0 ? animated * two_bone_length(&leg->chain, limb) / bent : 0;
    float most = MAX(animated, STRAIGHTEST * straight);
    span = glms_vec3_add(span, foot->shift);
    float rise = most * most - span.x * span.x - span.z * span.z;
    return MIN(foot->ground.height - level, span.y + sqrtf(MAX(rise, 0)));
}

static float latch_leg(Stride stride, Foot *foot, const Posing *posing)
{
    const Leg *leg = stride.leg;
    Limb limb = limb_take(posing, leg->chain.joints, leg->chain.count);
    stride.ankle = affine_point(&limb.base, limb_position(&limb, limb.count - 1));
    stride.heel = affine_point(&limb.base, affine_point(&limb.above[limb.count], leg->heel));
    stride.toe = posing_frame(posing, leg->toe).origin;
    stride.ankle_lift = stride.ankle.y - leg->ankle_height;
    stride.toe_lift = stride.toe.y - leg->toe_height;
    stride.lift = MAX(MIN(stride.ankle_lift, stride.toe_lift), 0);
    lock_foot(&stride, foot);
    follow_ground(&stride, foot);
    place_foot(&stride, foot);
    return pelvis_for(leg, &limb, foot, stride.latching->placement.position.y);
}

static void latch(const PoseStage *stage, void *memory, const Latching *latching)
{
    const Feet *feet = stage->part;
    FeetState *state = memory;
    bool afresh = state->weight == 0 || latching->jumped;
    state->weight = (float)CLAMP(latching->inputs[FEET_WEIGHT], 0, 1);
    if (state->weight == 0) {
        memset(state, 0, stage->state_size);
        return;
    }
    Posing posing = latching->pose_before(latching->owner, stage);
    float pelvis = feet->max_step;
    for (int i = 0; i < feet->leg_count; i++) {
        Stride stride = {feet, &feet->legs[i], latching->inputs + FEET_INPUTS + i * LEG_INPUTS,
                         latching, .afresh = afresh};
        float most = latch_leg(stride, &state->feet[i], &posing);
        pelvis = MIN(pelvis, most);
    }
    /* It may rise late, which only bends the knees, but must sink in time. */
    float level = latching->placement.position.y, below = state->pelvis_floor - level - pelvis;
    if (!afresh && below < 0)
        pelvis += below * kept_over(latching->seconds, feet->smooth);
    pelvis = MAX(pelvis, -feet->max_step);
    state->pelvis_floor = level + pelvis;
    state->pelvis_shift = VEC3(0, state->weight * pelvis, 0);
}

static void apply(const PoseStage *stage, const void *memory, const Posing *posing)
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

static Stretch stretch(const PoseStage *stage, const void *state)
{
    (void)stage;
    return (Stretch){fabsf(((const FeetState *)state)->pelvis_shift.y), 1};
}

static bool has_jumped(const void *last, const void *state, float limit)
{
    const FeetState *was = last, *is = state;
    return fabsf(is->weight - was->weight) > limit ||
           fabsf(is->pelvis_shift.y - was->pelvis_shift.y) > limit;
}

void feet_make_stage(Feet *feet, const Posing *rest, PoseStage *stage)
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
    stage->looks_outside = feet->ground_function != 0;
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
