/* Rotations are a yaw and a pitch about the body's own axes, so the head does not roll and never
 * goes round by the back. */
#include "rig/look_at.h"

#include <string.h>

#include "math/exact.h"
#include "rig/affine.h"
#include "rig/angles.h"
#include "rig/rate_limit.h"

/* A limited yaw eases back to the middle within these angles of straight behind, and of straight up
 * or down, where it would otherwise jump from side to side. */
static const double BEHIND = PI / 6, OVERHEAD = PI / 18;

/* An unlimited yaw goes on this far past straight behind before it changes sides, so that a target
 * that lingers there does not swing it to and fro. */
static const double HYSTERESIS = PI / 9;

/* Rotating moves the tip, and so changes where it must look. */
enum { MAX_CORRECTIONS = 8 };

typedef struct {
    IkGoal goal;
    float max_yaw, max_pitch;
    float yaw; /* of the target, when last solved */
    RateLimit limit;
    JointDelta deltas[];
} LookState;

static const StateField FIELDS[] = {
    STATE_FIELD("goal", LookState, goal.point),
    STATE_FIELD_AS(ROLE_WEIGHT, "weight", LookState, goal.weight),
    STATE_FIELD("max_yaw", LookState, max_yaw),
    STATE_FIELD("max_pitch", LookState, max_pitch),
    STATE_MEMORY("yaw", LookState, yaw),
    RATE_LIMIT_FIELDS(LookState),
    {0},
};

typedef struct {
    double yaw, pitch; /* to the left, and up */
} Gaze;

static Gaze gaze_along(Quat facing, Vec3 direction)
{
    Vec3 v = quat_rotate(quat_inverse(facing), direction);
    return (Gaze){quick_atan2(v.x, v.z), quick_atan2(v.y, sqrtf(v.x * v.x + v.z * v.z))};
}

static Quat gaze_rotation(Gaze gaze)
{
    return quat_mul(quick_rotation(VEC3(0, 1, 0), gaze.yaw),
                    quick_rotation(VEC3(-1, 0, 0), gaze.pitch));
}

/* The angle to the half circle from straight up, by straight behind, to straight down. The yaw is
 * discontinuous there. */
static double margin_of(Vec3 unit)
{
    float across = unit.z > 0 ? sqrtf(unit.x * unit.x + unit.z * unit.z) : fabsf(unit.x);
    return quick_atan2(across, sqrtf(MAX(1 - across * across, 0)));
}

static Gaze on_side_of(Gaze gaze, double last_yaw)
{
    if (fabs(last_yaw) > PI / 2 && last_yaw * gaze.yaw < 0 && fabs(gaze.yaw) > PI - HYSTERESIS)
        gaze.yaw += copysign(2 * PI, last_yaw);
    return gaze;
}

static Gaze within_limits(Gaze gaze, const LookState *state)
{
    if (state->max_yaw < (float)PI) {
        double behind = (PI - fabs(gaze.yaw)) / MIN(BEHIND, PI - state->max_yaw);
        double overhead = (PI / 2 - fabs(gaze.pitch)) / OVERHEAD;
        gaze.yaw =
            CLAMP(gaze.yaw, -state->max_yaw, state->max_yaw) * MIN(behind, 1) * MIN(overhead, 1);
    }
    gaze.pitch = CLAMP(gaze.pitch, -state->max_pitch, state->max_pitch);
    return gaze;
}

typedef struct {
    const LookAt *look;
    const PoseContext *context;
    Quat body;      /* its facing, in model space */
    Gaze animated;  /* the tip's */
    Quat *was, *is; /* in model space: the root's parent, and then each joint */
} Turning;

static void rotate_joints(const Turning *turning, int first, Gaze wanted, double weight)
{
    Gaze from = turning->animated;
    Quat to_ahead = quat_inverse(quat_mul(turning->body, gaze_rotation(from)));
    for (int i = first; i < turning->look->count; i++) {
        double part = weight * turning->look->turned[i];
        Gaze gaze = {from.yaw + part * (wanted.yaw - from.yaw),
                     from.pitch + part * (wanted.pitch - from.pitch)};
        Quat turn = quat_mul(quat_mul(turning->body, gaze_rotation(gaze)), to_ahead);
        turning->is[i + 1] = quat_mul(turn, turning->was[i + 1]);
        Quat local = quat_mul(quat_inverse(turning->is[i]), turning->is[i + 1]);
        pose_set_rotation(turning->context->pose, turning->look->joints[i], quat_normalize(local));
    }
}

typedef struct {
    Vec3 animated, wanted; /* along the body's axes */
    double yaw;
} Directions;

static Directions rotate_chain(const LookAt *look, const LookState *state, double last_yaw,
                               const PoseContext *context)
{
    int count = look->count, last_to_turn = 0;
    Turning turning = {look, context, .was = ARENA_TAKE(context->scratch, Quat, count + 1),
                       .is = ARENA_TAKE(context->scratch, Quat, count + 1)};
    turning.was[0] = model_space_rotation(context, context->skeleton->parents[look->joints[0]]);
    turning.is[0] = turning.was[0];
    for (int i = 0; i < count; i++) {
        turning.was[i + 1] =
            quat_mul(turning.was[i], pose_rotation(context->pose, look->joints[i]));
        last_to_turn += look->turned[i] < 1;
    }
    turning.body = quat_mul(turning.was[0], look->body_facing);
    Vec3 ahead = quat_rotate(quat_mul(turning.was[count], look->tip_facing), VEC3(0, 0, 1));
    turning.animated = gaze_along(turning.body, ahead);

    int above = context->skeleton->parents[look->joints[0]];
    Affine base = joint_affine(context, above);
    Vec3 last_way = VEC3(0, 0, 0);
    Gaze wanted = {0, 0};
    for (int pass = 0; pass <= MAX_CORRECTIONS; pass++) {
        Affine tip = base;
        joint_affine_descend(context, above, look->joints[count - 1], &tip);
        Vec3 direction = vec3_unit(glms_vec3_sub(state->goal.point, tip.origin));
        if (glms_vec3_norm2(direction) == 0 || glms_vec3_distance(direction, last_way) < 1e-5f)
            break;
        wanted = on_side_of(gaze_along(turning.body, direction), last_yaw);
        rotate_joints(&turning, pass ? last_to_turn : 0, within_limits(wanted, state),
                      state->goal.weight);
        last_way = direction;
        if (pass && last_to_turn == count - 1) /* rotating the tip does not move it */
            break;
    }
    Quat to_body = quat_inverse(turning.body);
    return (Directions){quat_rotate(to_body, ahead), quat_rotate(to_body, last_way), wanted.yaw};
}

static IkSolution solve(const PoseStage *stage, void *memory, const PoseContext *context)
{
    LookState *state = memory;
    bool keeps_side = state->max_yaw >= (float)PI && deltas_are_solved(state->deltas);
    Directions found = rotate_chain(stage->part, state, keeps_side ? state->yaw : 0, context);
    state->yaw = (float)found.yaw;
    return (IkSolution){.margin = MIN(margin_of(found.animated), margin_of(found.wanted))};
}

static bool rotates_chain(const LookAt *look)
{
    return look->turned[look->count - 1] > 0;
}

static double through_range(const GazeRange *range, double angle)
{
    return angle <= 0 ? 0 : range->output * (angle < range->input ? angle / range->input : 1);
}

static void rotate_eye(const Eye *eye, const Affine *head, Quat facing, const IkGoal *goal,
                       const PoseContext *context)
{
    Vec3 origin = eye->from_joint ? joint_affine(context, eye->joint).origin
                                  : affine_point(head, eye->origin);
    Gaze gaze = gaze_along(facing, glms_vec3_sub(goal->point, origin));
    double weight = goal->weight * MIN((PI - fabs(gaze.yaw)) / BEHIND, 1);
    double ways[GAZE_DIRECTIONS] = {gaze.yaw, -gaze.yaw, gaze.pitch, -gaze.pitch};
    for (int direction = 0; direction < GAZE_DIRECTIONS; direction++) {
        ways[direction] = weight * through_range(&eye->ranges[direction], ways[direction]);
        int scalar = eye->scalars[direction];
        if (scalar >= 0)
            pose_set_scalar(context->skeleton, context->pose, scalar,
                            pose_scalar(context->skeleton, context->pose, scalar) +
                                (float)ways[direction]);
    }
    if (eye->joint < 0)
        return;
    Quat turn =
        gaze_rotation((Gaze){ways[GAZE_LEFT] - ways[GAZE_RIGHT], ways[GAZE_UP] - ways[GAZE_DOWN]});
    Quat parent = model_space_rotation(context, context->skeleton->parents[eye->joint]);
    Quat to_local = quat_mul(quat_inverse(parent), facing);
    turn = quat_mul(quat_mul(to_local, turn), quat_inverse(to_local));
    /* The look takes the place of what a clip does with the eye. */
    Quat start = quat_nlerp(pose_rotation(context->pose, eye->joint),
                            pose_rotation(context->skeleton->rest, eye->joint), goal->weight);
    pose_set_rotation(context->pose, eye->joint, quat_normalize(quat_mul(turn, start)));
}

static void apply(const PoseStage *stage, const void *memory, const PoseContext *context)
{
    const LookAt *look = stage->part;
    const LookState *state = memory;
    if (state->goal.weight == 0)
        return;
    if (deltas_are_solved(state->deltas))
        deltas_apply(state->deltas, look->joints, look->count, context);
    else if (rotates_chain(look))
        rotate_chain(look, state, 0, context);
    if (!look->eye_count)
        return;
    Affine head = joint_affine(context, look->head);
    Quat facing = quat_mul(model_space_rotation(context, look->head), look->head_facing);
    for (int i = 0; i < look->eye_count; i++)
        rotate_eye(&look->eyes[i], &head, facing, &state->goal, context);
}

static void latch(const PoseStage *stage, void *memory, const LatchContext *latching)
{
    const LookAt *look = stage->part;
    LookState *state = memory, last = *state;
    state->goal = goal_latch(&look->target, stage, latching, NULL);
    state->max_yaw = (float)(CLAMP(latching->inputs[LOOK_MAX_YAW], 0, 180) / 180 * PI);
    state->max_pitch = (float)(CLAMP(latching->inputs[LOOK_MAX_PITCH], 0, 90) / 180 * PI);
    if (!rotates_chain(look))
        return;
    LimitedSolver solver = {look->joints,           look->count,
                            .never_wraps = true,    .solve = solve,
                            .limit = &state->limit, .deltas = state->deltas};
    rate_limit_latch(
        &solver, stage, state, last.goal,
        fabsf(state->max_yaw - last.max_yaw) + fabsf(state->max_pitch - last.max_pitch), latching);
}

static void reduce(const PoseStage *stage, void *memory)
{
    LookState *state = memory;
    if (state->limit.is_lagging == 0 && fabsf(state->yaw) < PI - HYSTERESIS)
        memset(state->deltas, 0, sizeof(JointDelta) * (size_t)((const LookAt *)stage->part)->count);
}

static Quat facing_of(const PoseContext *rest, int joint, Vec3 forward)
{
    Quat facing = gaze_rotation(gaze_along(QUAT_IDENTITY, forward));
    return quat_normalize(quat_mul(quat_inverse(model_space_rotation(rest, joint)), facing));
}

void look_at_make_stage(LookAt *look, const PoseContext *rest, Vec3 forward, PoseStage *stage)
{
    static const StageKind kind = {
        "look_at",
        latch,
        apply,
        .starts_with_goal = true,
        .keeps_lengths = true,
        .fields = FIELDS,
        .items = {JOINT_DELTA_FIELDS, offsetof(LookState, deltas), sizeof(JointDelta)},
        .has_jumped = goal_has_jumped,
        .reduce = reduce};
    const Skeleton *skeleton = rest->skeleton;
    look->body_facing = facing_of(rest, skeleton->parents[look->joints[0]], forward);
    look->tip_facing = facing_of(rest, look->joints[look->count - 1], forward);
    look->head_facing = facing_of(rest, look->head, forward);
    stage->kind = &kind;
    stage->part = look;
    stage->state_size = sizeof(LookState) + sizeof(JointDelta) * (size_t)look->count;
    stage->reads_world = look->target.joint.name != NULL;
    for (int i = 0; i < look->count; i++)
        stage_write_joint(skeleton, stage, look->joints[i]);
    stage_read_joint(skeleton, stage, look->head);
    for (int i = 0; i < look->eye_count; i++) {
        if (look->eyes[i].joint >= 0)
            stage_write_joint(skeleton, stage, look->eyes[i].joint);
        else
            stage_write_scalars(skeleton, stage);
    }
}
