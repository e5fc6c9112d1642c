/* A level linear map takes the velocity that the clips were made for onto the actual one, and moves
 * each foot. What a planted foot would still slide, as the map lags or a clip is uneven, is taken
 * back and given up again in the air. The pelvis sinks until the legs reach. */
#include "rig/stride.h"

#include <string.h>

#include "math/exact.h"
#include "rig/angles.h"

#define UP VEC3(0, 1, 0)

/* In leg lengths. A foot is planted below the first lift, and needs no help to reach above the
 * second. The third is the most that it is held away from its path, and the last the pelvis. */
static const float PLANTED = 0.03f, IN_THE_AIR = 0.25f, MAX_SLIP = 0.6f, MAX_DROP = 0.35f;

/* In leg lengths a second. A slower gait is left more and more as it is, as standing is. */
static const float SLOW_GAIT = 0.3f;

/* A foot keeps pace above the first part of the ground's speed. Below the second, it has not landed
 * while it skids by more than the last, in leg lengths a second: no leg reaches so long a step. */
static const float IN_PACE = 0.75f, LANDED = 0.5f, SKID = 2;

/* A trailing foot has left once it is above this part of PLANTED, and rises at this slope. */
static const float LIFT_OFF = 0.2f, LIFT_OFF_SLOPE = 0.2f;

/* The part of its length that a leg is straightened to. Beyond that its knee snaps. */
static const float STRAIGHTEST = 0.985f;

/* The part of the legs' turn that the pelvis takes. */
static const float PELVIS_TURN = 0.5f;

/* The most that the pelvis sinks further, in leg lengths, for a foot that is held off its path. */
static const float HELD_DROP = 0.16f;

/* Seconds in which a lifted foot regains its path, and the pelvis its height: with no stretch, and
 * more for each unit of it. */
static const float RELEASE = 0.12f, RISE = 0.2f, RISE_PER_STRETCH = 3;

/* A larger change of the map is made at a steady rate, or a reversal would fling the feet. */
static const float MAX_MAP_GAP = 0.5f;

/* What the map adds to +X, to +Z and to every point; the legs' yaw; and how much longer steps are.
 */
enum { MAP_XX, MAP_XZ, MAP_ZX, MAP_ZZ, MAP_X, MAP_Z, MAP_TURN, MAP_STRETCH, MAP_NUMBERS };

enum { POINT_ANKLE, POINT_HEEL, POINT_TOE, FOOT_POINTS };

typedef struct {
    Vec3 points[FOOT_POINTS]; /* where they were last put */
    Vec3 slip, slip_velocity;
    Vec3 ankle, toe; /* as last animated */
    float is_planted;
    Vec3 shift;
} StrideFoot;

typedef struct {
    float weight, turn, drop;
    float map[MAP_NUMBERS], map_velocity[MAP_NUMBERS];
    float drop_velocity;
    float in_gait, has_ticked;
    Placement placement;
    StrideFoot feet[];
} StrideState;

static const StateField FOOT_FIELDS[] = {
    STATE_MEMORY("points", StrideFoot, points),
    STATE_MEMORY("slip", StrideFoot, slip),
    STATE_MEMORY("slip_velocity", StrideFoot, slip_velocity),
    STATE_MEMORY("ankle", StrideFoot, ankle),
    STATE_MEMORY("toe", StrideFoot, toe),
    STATE_MEMORY("planted", StrideFoot, is_planted),
    STATE_FIELD("shift", StrideFoot, shift),
    {0},
};

static const StateField FIELDS[] = {
    STATE_FIELD_AS(ROLE_WEIGHT, "weight", StrideState, weight),
    STATE_FIELD("turn", StrideState, turn),
    STATE_FIELD("drop", StrideState, drop),
    STATE_MEMORY("map", StrideState, map),
    STATE_MEMORY("map_velocity", StrideState, map_velocity),
    STATE_MEMORY("drop_velocity", StrideState, drop_velocity),
    STATE_MEMORY("in_gait", StrideState, in_gait),
    STATE_MEMORY("ticked", StrideState, has_ticked),
    STATE_MEMORY("position", StrideState, placement.position),
    STATE_MEMORY("rotation", StrideState, placement.rotation),
    {0},
};

/* One latch, in model space. */
typedef struct {
    const Stride *stride;
    PoseContext context;
    Locomotion locomotion;
    float seconds;
    bool restarts, in_gait;
    float engaged;    /* from 0 while it stands to 1 in a gait */
    Placement before; /* the last latch's model space */
    Quat turn;
} StrideTick;

/* A critically damped spring. */
typedef struct {
    float rate, seconds, decay;
} Spring;

static Spring spring_of(float settles_in, float seconds)
{
    float rate = 2 / MAX(settles_in, 1e-4f);
    return (Spring){rate, seconds, (float)exact_exp(-(double)rate * seconds)};
}

static void spring_step(Spring spring, float *value, float *velocity, float goal)
{
    float gap = *value - goal, pull = (*velocity + spring.rate * gap) * spring.seconds;
    gap = (gap + pull) * spring.decay;
    *velocity = (*velocity - spring.rate * pull) * spring.decay;
    if (fabsf(gap) < 1e-7f && fabsf(*velocity) < 1e-6f)
        gap = *velocity = 0;
    *value = goal + gap;
}

static float ease(float part)
{
    part = CLAMP(part, 0, 1);
    return part * part * (3 - 2 * part);
}

static Vec3 level(Vec3 v)
{
    return VEC3(v.x, 0, v.z);
}

static Vec3 at_most(Vec3 v, float length)
{
    float own = glms_vec3_norm(v);
    return own > length ? glms_vec3_scale(v, length / own) : v;
}

/* Past a right angle the legs turn back, and the steps are taken in reverse. */
static float turn_for(const Stride *stride, Vec3 ahead, Vec3 step)
{
    float angle = (float)angle_about(ahead, step, UP), size = fabsf(angle);
    size = MIN(MIN(size, stride->max_angle), (float)PI - size);
    return (angle < 0 ? -size : size) * ease(2 * glms_vec3_norm(step));
}

static void find_map(const StrideTick *tick, Vec3 velocity, float map[MAP_NUMBERS])
{
    memset(map, 0, sizeof(float) * MAP_NUMBERS);
    if (tick->engaged == 0)
        return;
    float speed = glms_vec3_norm(tick->locomotion.animated);
    Vec3 ahead = glms_vec3_divs(tick->locomotion.animated, speed),
         aside = glms_vec3_cross(UP, ahead);
    Vec3 step = at_most(glms_vec3_divs(velocity, speed), tick->stride->max_stretch);
    float turn = turn_for(tick->stride, ahead, step);
    Vec3 along = glms_vec3_sub(step, ahead);
    Vec3 across = glms_vec3_sub(quat_rotate(quick_rotation(UP, turn), aside), aside);
    /* A step grows at both ends, which lowers the pelvis least. */
    float stretch = MAX(glms_vec3_norm(step) - 1, 0);
    Vec3 offset = glms_vec3_scale(step, -stretch / (1 + stretch) *
                                            glms_vec3_dot(tick->locomotion.middle, ahead));
    const float whole[] = {along.x * ahead.x + across.x * aside.x,
                           along.z * ahead.x + across.z * aside.x,
                           along.x * ahead.z + across.x * aside.z,
                           along.z * ahead.z + across.z * aside.z,
                           offset.x,
                           offset.z,
                           turn,
                           stretch};
    for (int i = 0; i < MAP_NUMBERS; i++)
        map[i] = whole[i] * tick->engaged;
}

static void follow_map(const StrideTick *tick, StrideState *state, Vec3 velocity)
{
    float goal[MAP_NUMBERS];
    find_map(tick, velocity, goal);
    Spring spring = spring_of(tick->stride->smooth, tick->seconds);
    float gap = 0;
    for (int i = MAP_XX; i <= MAP_ZZ; i++)
        gap = MAX(gap, fabsf(goal[i] - state->map[i]));
    float part = MAX_MAP_GAP / MAX(gap, MAX_MAP_GAP);
    for (int i = 0; i < MAP_NUMBERS; i++) {
        if (tick->restarts)
            state->map[i] = goal[i];
        else
            spring_step(spring, &state->map[i], &state->map_velocity[i],
                        state->map[i] + (goal[i] - state->map[i]) * part);
    }
    state->turn = state->map[MAP_TURN];
}

/* Each step is stretched about its own hip, and measured at the toe, which moves least as a foot
 * rolls. Only two legs can circle each other. */
static Vec3 mapped_shift(const StrideTick *tick, const float *map, int leg, Vec3 toe)
{
    Vec3 hip = tick->stride->hips[leg], side = level(glms_vec3_sub(hip, tick->stride->centre));
    Vec3 out = glms_vec3_sub(glms_vec3_sub(toe, tick->stride->toes[leg]), hip);
    Vec3 shift = VEC3(map[MAP_XX] * out.x + map[MAP_ZX] * out.z + map[MAP_X], 0,
                      map[MAP_XZ] * out.x + map[MAP_ZZ] * out.z + map[MAP_Z]);
    if (tick->stride->leg_count > 2)
        return shift;
    return glms_vec3_add(shift, glms_vec3_sub(quat_rotate(tick->turn, side), side));
}

typedef enum { CONTACT_NONE, CONTACT_SLIDES, CONTACT_KEEPS_PACE } Contact;

/* A foot that swings low is told from a planted one by the way that it goes. One that is not quite
 * down must keep pace with the ground as well, as when its heel has struck. */
static Contact find_contact(const StrideTick *tick, int leg, const StrideFoot *foot,
                            const PosedFoot *sole)
{
    const Stride *stride = tick->stride;
    float lift = (sole_lift(sole) - tick->locomotion.floor) / (PLANTED * stride->length);
    if (!tick->in_gait || lift > 1)
        return CONTACT_NONE;
    Vec3 ground = glms_vec3_scale(tick->locomotion.animated, -tick->seconds);
    Vec3 moved = sole->toe_lift < sole->ankle_lift ? glms_vec3_sub(sole->toe, foot->toe)
                                                   : glms_vec3_sub(sole->ankle, foot->ankle);
    float pace = glms_vec3_dot(moved, ground) / glms_vec3_norm2(ground);
    if (pace > IN_PACE)
        return CONTACT_KEEPS_PACE;
    float slide = (1 - pace) * glms_vec3_norm(ground);
    bool trails = glms_vec3_dot(glms_vec3_sub(sole->ankle, stride->hips[leg]), ground) > 0;
    bool leaves = trails && lift > LIFT_OFF && moved.y > LIFT_OFF_SLOPE * slide;
    bool skids =
        foot->is_planted == 0 && pace < LANDED && slide > SKID * stride->length * tick->seconds;
    return pace > 0 && lift <= 0.5f && !leaves && !skids ? CONTACT_SLIDES : CONTACT_NONE;
}

/* What the foot stands on. An ankle that does not rise as the foot rolls was animated as its pivot.
 */
static int pivot_of(const StrideTick *tick, const PosedFoot *sole)
{
    float planted = PLANTED * tick->stride->length;
    if (sole->toe_lift < sole->ankle_lift + planted / 50)
        return POINT_TOE;
    return sole->ankle_lift > tick->locomotion.floor + planted / 4 ? POINT_HEEL : POINT_ANKLE;
}

static void hold_foot(const StrideTick *tick, int leg, StrideFoot *foot, const PosedFoot *sole,
                      const Vec3 *points)
{
    Contact contact = find_contact(tick, leg, foot, sole);
    if (contact != CONTACT_NONE) {
        int pivot = pivot_of(tick, sole);
        Vec3 held = placement_apply(tick->before, foot->points[pivot]);
        Vec3 slip =
            at_most(level(glms_vec3_sub(held, points[pivot])), MAX_SLIP * tick->stride->length);
        /* The slide with which a clip starts to lift a foot is not carried on into the air. */
        if (contact == CONTACT_KEEPS_PACE)
            foot->slip_velocity = glms_vec3_divs(glms_vec3_sub(slip, foot->slip), tick->seconds);
        foot->slip = slip;
    } else {
        Spring spring = spring_of(RELEASE, tick->seconds);
        spring_step(spring, &foot->slip.x, &foot->slip_velocity.x, 0);
        spring_step(spring, &foot->slip.z, &foot->slip_velocity.z, 0);
    }
    foot->is_planted = contact != CONTACT_NONE;
}

/* From the hip to where the ankle is wanted, and the longest that may be. */
typedef struct {
    Vec3 span;
    float most, lift;
} Reach;

static Quat pelvis_turn(const Stride *stride, float turn)
{
    return quick_rotation(UP, stride->trunk_count ? PELVIS_TURN * turn : 0);
}

static Reach latch_foot(const StrideTick *tick, StrideState *state, int index)
{
    const Stride *stride = tick->stride;
    const Leg *leg = &stride->legs[index];
    StrideFoot *foot = &state->feet[index];
    PosedFoot sole = leg_find_sole(leg, &tick->context);
    Vec3 shift = mapped_shift(tick, state->map, index, sole.toe);
    Vec3 points[FOOT_POINTS] = {sole.ankle, sole.heel, sole.toe};
    for (int i = 0; i < FOOT_POINTS; i++)
        points[i] = glms_vec3_add(glms_vec3_add(sole.ankle, shift),
                                  quat_rotate(tick->turn, glms_vec3_sub(points[i], sole.ankle)));
    if (!tick->restarts && tick->seconds > 0)
        hold_foot(tick, index, foot, &sole, points);
    foot->ankle = sole.ankle;
    foot->toe = sole.toe;
    for (int i = 0; i < FOOT_POINTS; i++)
        foot->points[i] = glms_vec3_add(points[i], foot->slip);
    foot->shift = glms_vec3_add(shift, foot->slip);

    IkWorkChain limb = work_chain_load(&tick->context, leg->chain.joints, leg->chain.count);
    Vec3 hip = affine_point(&limb.base, work_chain_position(&limb, 0));
    float animated = glms_vec3_distance(hip, sole.ankle);
    float bent = glms_vec3_norm(work_chain_span(&limb, 0, limb.count - 1));
    float straight = bent > 0 ? animated * two_bone_length(&leg->chain, &limb) / bent : 0;
    Vec3 pelvis = joint_affine(&tick->context, stride->pelvis).origin;
    hip = glms_vec3_add(pelvis,
                        quat_rotate(pelvis_turn(stride, state->turn), glms_vec3_sub(hip, pelvis)));
    return (Reach){glms_vec3_sub(glms_vec3_add(sole.ankle, foot->shift), hip),
                   MAX(animated, STRAIGHTEST * straight),
                   sole_lift(&sole) - tick->locomotion.floor};
}

static float drop_for(Vec3 span, float most)
{
    float rise = most * most - glms_vec3_norm2(level(span));
    return MAX(-span.y - sqrtf(MAX(rise, 0)), 0);
}

/* The pelvis is where the legs need it at once, and rises slowly. So between long steps it stays
 * low, and does not plunge as each begins. */
static void lower_pelvis(const StrideTick *tick, StrideState *state, const Reach *reaches)
{
    const Stride *stride = tick->stride;
    float needed = 0;
    for (int i = 0; i < stride->leg_count; i++) {
        const Reach *reach = &reaches[i];
        float unheld = drop_for(glms_vec3_sub(reach->span, state->feet[i].slip), reach->most);
        float drop = MIN(drop_for(reach->span, reach->most), unheld + HELD_DROP * stride->length);
        float lift = (reach->lift / stride->length - PLANTED) / (IN_THE_AIR - PLANTED);
        needed = MAX(needed, MIN(drop, MAX_DROP * stride->length) * (1 - ease(lift)));
    }
    float stretch = CLAMP(state->map[MAP_STRETCH], 0, 0.5f);
    spring_step(spring_of(RISE + RISE_PER_STRETCH * stretch, tick->seconds), &state->drop,
                &state->drop_velocity, 0);
    if (needed > state->drop + 1e-6f) {
        state->drop = needed;
        state->drop_velocity = 0;
    }
    for (int i = 0; i < stride->leg_count; i++) {
        Vec3 span = glms_vec3_add(reaches[i].span, VEC3(0, state->drop, 0));
        Vec3 short_by = glms_vec3_sub(at_most(span, reaches[i].most), span);
        state->feet[i].shift = glms_vec3_add(state->feet[i].shift, short_by);
    }
}

/* In model space. Sets `before` too. */
static Vec3 find_velocity(StrideTick *tick, const StrideState *state, const LatchContext *latching)
{
    Placement now = latching->placement;
    Vec3 velocity;
    if (tick->locomotion.has_mover)
        velocity = tick->locomotion.actual;
    else if (tick->stride->has_velocity)
        velocity = inputs_vector(latching->inputs + STRIDE_VELOCITY);
    else if (tick->restarts || tick->seconds == 0)
        return tick->locomotion.animated;
    else
        velocity =
            glms_vec3_divs(glms_vec3_sub(now.position, state->placement.position), tick->seconds);
    Quat to_model = quat_inverse(now.rotation);
    velocity = level(quat_rotate(to_model, velocity));
    tick->before = (Placement){glms_vec3_scale(velocity, -tick->seconds),
                               quat_normalize(quat_mul(to_model, state->placement.rotation))};
    return velocity;
}

static void latch(const PoseStage *stage, void *memory, const LatchContext *latching)
{
    const Stride *stride = stage->part;
    StrideState *state = memory;
    float weight = (float)CLAMP(latching->inputs[STRIDE_WEIGHT], 0, 1);
    /* An actor is often given its velocity between its spawn and its first tick. */
    bool restarts = state->has_ticked == 0 || latching->teleported;
    if (restarts || weight == 0)
        memset(state, 0, stage->state_size);
    if (weight == 0)
        return;
    state->weight = weight;
    state->has_ticked = !restarts || latching->seconds > 0;
    StrideTick tick = {.stride = stride,
                       .context = latching->pose_before(latching->owner, stage),
                       .locomotion = latching->find_locomotion(latching->owner),
                       .seconds = latching->seconds,
                       .restarts = restarts};
    tick.engaged = ease(glms_vec3_norm(tick.locomotion.animated) / (SLOW_GAIT * stride->length));
    tick.in_gait = tick.engaged > 0.5f;
    state->in_gait = tick.in_gait;
    follow_map(&tick, state, find_velocity(&tick, state, latching));
    state->placement = latching->placement;
    tick.turn = quick_rotation(UP, state->turn);
    Reach *reaches = ARENA_TAKE(tick.context.scratch, Reach, stride->leg_count);
    for (int i = 0; i < stride->leg_count; i++)
        reaches[i] = latch_foot(&tick, state, i);
    lower_pelvis(&tick, state, reaches);
}

static void turn_joint(const PoseContext *context, int joint, float angle)
{
    Affine parent = joint_affine(context, context->skeleton->parents[joint]);
    Quat turn = affine_local_rotation(&parent, quick_rotation(UP, angle));
    pose_set_rotation(context->pose, joint,
                      quat_normalize(quat_mul(turn, pose_rotation(context->pose, joint))));
}

static void apply(const PoseStage *stage, const void *memory, const PoseContext *context)
{
    const Stride *stride = stage->part;
    const StrideState *state = memory;
    if (state->weight == 0)
        return;
    float turn = state->weight * state->turn;
    turn = CLAMP(turn, -(float)PI, (float)PI);
    float of_pelvis = stride->trunk_count ? PELVIS_TURN * turn : 0;
    IkRequest *reaches = ARENA_NEW(context->scratch, IkRequest, stride->leg_count);
    for (int i = 0; i < stride->leg_count; i++) {
        const IkChain *chain = &stride->legs[i].chain;
        if (!ik_chain_is_wanted(chain, context->wanted))
            continue;
        int ankle = chain->joints[chain->count - 1];
        Vec3 shift = glms_vec3_scale(state->feet[i].shift, state->weight);
        reaches[i] = (IkRequest){
            glms_vec3_add(joint_affine(context, ankle).origin, shift), .weight = 1,
            .rotation = quat_mul(quick_rotation(UP, turn), model_space_rotation(context, ankle))};
    }
    model_space_translate(context, stride->pelvis, VEC3(0, -state->weight * state->drop, 0));
    if (of_pelvis != 0)
        turn_joint(context, stride->pelvis, of_pelvis);
    for (int i = 0; of_pelvis != 0 && i < stride->trunk_count; i++)
        turn_joint(context, stride->trunk[i], -of_pelvis / (float)stride->trunk_count);
    for (int i = 0; i < stride->leg_count; i++) {
        if (reaches[i].weight > 0 && turn != 0)
            turn_joint(context, stride->legs[i].chain.joints[0], turn - of_pelvis);
        ik_chain_apply(&stride->legs[i].chain, &reaches[i], context);
    }
}

static BoundsGrowth bounds_growth(const PoseStage *stage, const void *state)
{
    (void)stage;
    return (BoundsGrowth){fabsf(((const StrideState *)state)->drop), 1};
}

static bool has_jumped(const void *last, const void *state, float limit)
{
    const StrideState *was = last, *is = state;
    return fabsf(is->weight - was->weight) > limit || fabsf(is->turn - was->turn) > 2 * limit;
}

static const StageKind KIND = {
    "stride",
    latch,
    apply,
    .bounds_growth = bounds_growth,
    .fields = FIELDS,
    .items = {FOOT_FIELDS, offsetof(StrideState, feet), sizeof(StrideFoot)},
    .has_jumped = has_jumped};

void stride_make_stage(Stride *stride, const PoseContext *rest, PoseStage *stage)
{
    stage->kind = &KIND;
    stage->part = stride;
    stage->state_size = sizeof(StrideState) + sizeof(StrideFoot) * (size_t)stride->leg_count;
    stage_write_joint(rest->skeleton, stage, stride->pelvis);
    for (int i = 0; i < stride->trunk_count; i++)
        stage_write_joint(rest->skeleton, stage, stride->trunk[i]);
    Vec3 *hips = ARENA_NEW(rest->scratch, Vec3, stride->leg_count);
    Vec3 *toes = ARENA_NEW(rest->scratch, Vec3, stride->leg_count);
    stride->hips = hips;
    stride->toes = toes;
    stride->length = INFINITY;
    for (int i = 0; i < stride->leg_count; i++) {
        leg_prepare(&stride->legs[i], rest, stage);
        hips[i] = joint_affine(rest, stride->legs[i].chain.joints[0]).origin;
        PosedFoot sole = leg_find_sole(&stride->legs[i], rest);
        toes[i] = glms_vec3_sub(sole.toe, sole.ankle);
        stride->centre = glms_vec3_muladds(hips[i], 1 / (float)stride->leg_count, stride->centre);
        stride->length = MIN(stride->length, stride->legs[i].length);
    }
}

const PoseStage *stride_stage_of(const StageList *list)
{
    for (int i = 0; i < list->stage_count; i++) {
        if (list->stages[i].kind == &KIND)
            return &list->stages[i];
    }
    return NULL;
}

StepPhase stride_step_phase(const void *memory, int leg)
{
    const StrideState *state = memory;
    if (state->weight < 1 || state->in_gait == 0)
        return STEP_NONE;
    return state->feet[leg].is_planted > 0 ? STEP_HELD : STEP_SWINGS;
}
