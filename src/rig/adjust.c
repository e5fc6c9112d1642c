/* The stage that offsets joints' positions, rotations and scales by live values. */
#include "math/exact.h"
#include "rig/affine.h"
#include "rig/angles.h"

enum {
    ADJUST_WEIGHT,
    ADJUST_POSITION,
    ADJUST_ROTATION = ADJUST_POSITION + 3,
    ADJUST_AXIS = ADJUST_ROTATION + 4,
    ADJUST_ANGLE = ADJUST_AXIS + 3,
    ADJUST_SCALE,
};

/* Whose axes the position and the rotation are along. */
typedef enum { AXES_OF_MODEL, AXES_OF_PARENT, AXES_OF_JOINT } AdjustAxes;

typedef struct {
    const int *joints;
    int count;
    AdjustAxes axes;
    float share; /* of the position and the rotation, that each joint takes */
} Adjustment;

/* For each joint. All zero changes nothing. */
typedef struct {
    Vec3 shift;
    Quat turn;
    Vec3 growth; /* the scale, less 1 */
} AdjustState;

static const StateField FIELDS[] = {
    STATE_FIELD("shift", AdjustState, shift),
    STATE_FIELD_AS(ROLE_ROTATION, "turn", AdjustState, turn),
    STATE_FIELD("growth", AdjustState, growth),
    {0},
};

static void latch(const PoseStage *stage, void *memory, const LatchContext *latching)
{
    const Adjustment *adjustment = stage->part;
    const double *inputs = latching->inputs;
    double weight = CLAMP(inputs[ADJUST_WEIGHT], -1e3, 1e3), share = weight * adjustment->share;
    AdjustState state = {
        .shift = glms_vec3_scale(inputs_vector(inputs + ADJUST_POSITION), (float)share)};
    Vec3 axis = vec3_unit(inputs_vector(inputs + ADJUST_AXIS));
    Quat turn = inputs_rotation(inputs + ADJUST_ROTATION);
    if (fabsf(turn.w) != 1)
        turn = quat_slerp(QUAT_IDENTITY, turn, share);
    if (inputs[ADJUST_ANGLE] != 0 && glms_vec3_norm2(axis) > 0)
        turn = quat_mul(quick_rotation(axis, inputs[ADJUST_ANGLE] * share / 180 * PI), turn);
    if (turn.x != 0 || turn.y != 0 || turn.z != 0)
        state.turn = turn;
    for (int i = 0; i < 3; i++)
        state.growth.raw[i] = inputs_scale(1 + weight * (inputs[ADJUST_SCALE + i] - 1)) - 1;
    *(AdjustState *)memory = state;
}

static void shift_joint(AdjustAxes axes, int joint, Vec3 shift, const PoseContext *context)
{
    if (axes != AXES_OF_MODEL) {
        int owner = axes == AXES_OF_JOINT ? joint : context->skeleton->parents[joint];
        shift = quat_rotate(model_space_rotation(context, owner), shift);
    }
    model_space_translate(context, joint, shift);
}

static Quat turned(AdjustAxes axes, int joint, Quat turn, const PoseContext *context)
{
    Quat local = pose_rotation(context->pose, joint);
    if (axes == AXES_OF_MODEL) {
        Affine parent = joint_affine(context, context->skeleton->parents[joint]);
        turn = affine_local_rotation(&parent, turn);
    }
    return quat_normalize(axes == AXES_OF_JOINT ? quat_mul(local, turn) : quat_mul(turn, local));
}

static void apply(const PoseStage *stage, const void *memory, const PoseContext *context)
{
    const Adjustment *adjustment = stage->part;
    const AdjustState *state = memory;
    for (int i = 0; i < adjustment->count; i++) {
        int joint = adjustment->joints[i];
        if (glms_vec3_norm2(state->shift) > 0)
            shift_joint(adjustment->axes, joint, state->shift, context);
        Transform local = pose_joint(context->pose, joint);
        if (quat_dot(state->turn, state->turn) > 0)
            local.rotation = turned(adjustment->axes, joint, state->turn, context);
        local.scale = glms_vec3_mul(local.scale, glms_vec3_adds(state->growth, 1));
        pose_set_joint(context->pose, joint, local);
    }
}

static BoundsGrowth bounds_growth(const PoseStage *stage, const void *memory)
{
    const AdjustState *state = memory;
    BoundsGrowth whole = {0, 1};
    for (int i = 0; i < ((const Adjustment *)stage->part)->count; i++) {
        whole.shift += glms_vec3_norm(state->shift);
        whole.growth *= 1 + MAX(glms_vec3_max(state->growth), 0);
    }
    return whole;
}

static void read_adjustment(const SettingsReader *reader, PoseStage *stage)
{
    static const char *const spaces[] = {"model", "local", "joint", NULL};
    Adjustment *adjustment = ARENA_NEW(reader->arena, Adjustment, 1);
    adjustment->joints = reader->joints(reader, "nodes", &adjustment->count);
    adjustment->axes = reader->choice(reader, "space", spaces);
    adjustment->share = (float)reader->number(reader, "share");
    stage->part = adjustment;
    stage->state_size = sizeof(AdjustState);
    for (int i = 0; i < adjustment->count; i++)
        stage_write_joint(reader->skeleton, stage, adjustment->joints[i]);
}

const StageKind adjust_stage = {"adjust",
                                latch,
                                apply,
                                .bounds_growth = bounds_growth,
                                .fields = FIELDS,
                                .read = read_adjustment};
