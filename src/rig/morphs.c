#include "rig/morphs.h"

#include "base/memory.h"
#include "math/exact.h"

static float scalar(const PoseContext *context, int index)
{
    return pose_scalar(context->skeleton, context->pose, index);
}

static void set_scalar(const PoseContext *context, int index, float value)
{
    pose_set_scalar(context->skeleton, context->pose, index, value);
}

/* From rest: 0 to pi in all, or -pi to pi about the driver's axis. */
static double joint_angle(const MorphDriver *driver, const PoseContext *context)
{
    Quat rest = pose_rotation(context->skeleton->rest, driver->joint);
    Quat turn = quat_mul(quat_inverse(rest), pose_rotation(context->pose, driver->joint));
    turn = quat_align(turn, QUAT_IDENTITY);
    Vec3 about = VEC3(turn.x, turn.y, turn.z);
    float sine =
        glms_vec3_eq(driver->axis, 0) ? glms_vec3_norm(about) : glms_vec3_dot(about, driver->axis);
    return 2 * exact_atan2(sine, fabsf(turn.w));
}

static void drive(const MorphDriver *driver, float weight, const PoseContext *context)
{
    if (driver->curve >= 0)
        weight *= scalar(context, driver->curve);
    if (driver->joint >= 0) {
        double part = (joint_angle(driver, context) - driver->from) / (driver->to - driver->from);
        weight *= (float)CLAMP(part, 0, 1);
    }
    for (int i = 0; i < driver->morph_count; i++) {
        int morph = driver->morphs[i];
        set_scalar(context, morph, driver->additive ? scalar(context, morph) + weight : weight);
    }
}

static void limit(const MorphDriver *driver, const PoseContext *context)
{
    for (int i = 0; i < driver->morph_count; i++) {
        float weight = scalar(context, driver->morphs[i]);
        set_scalar(context, driver->morphs[i], CLAMP(weight, driver->min, driver->max));
    }
}

static float strength(const Expression *expression, const PoseContext *context)
{
    float weight = scalar(context, expression->curve);
    return expression->binary ? (float)(weight > 0.5f) : weight;
}

/* Adds to how much of each group is silenced. An expression does not override its own. */
static void add_overrides(const Expression *expression, float weight, float *silenced)
{
    for (FaceGroup group = 0; weight > 0 && group < FACE_GROUPS; group++) {
        if (group != expression->group && expression->overrides[group] != OVERRIDE_NONE)
            silenced[group] += expression->overrides[group] == OVERRIDE_BLOCK ? 1 : weight;
    }
}

static void express(const Expression *expression, float silenced, const PoseContext *context)
{
    float left = expression->binary && silenced > 0 ? 0 : 1 - MIN(silenced, 1);
    float weight = left * strength(expression, context);
    for (int i = 0; weight > 0 && i < expression->bind_count; i++) {
        ExpressionBind bind = expression->binds[i];
        set_scalar(context, bind.morph, scalar(context, bind.morph) + weight * bind.weight);
    }
}

static void apply_morphs(const PoseStage *stage, const void *state, const PoseContext *context)
{
    const Morphing *part = stage->part;
    const float *driver_weights = state, *expression_weights = driver_weights + part->driver_count;
    float silenced[FACE_GROUPS + 1] = {0};
    for (int i = 0; i < part->expression_count; i++) {
        const Expression *expression = &part->expressions[i];
        float weight = scalar(context, expression->curve) + expression_weights[i];
        set_scalar(context, expression->curve, CLAMP(weight, 0, 1));
        add_overrides(expression, strength(expression, context), silenced);
    }
    for (int i = 0; i < part->driver_count; i++) {
        if (part->drivers[i].writes)
            drive(&part->drivers[i], driver_weights[i], context);
    }
    for (int i = 0; i < part->expression_count; i++)
        express(&part->expressions[i], silenced[part->expressions[i].group], context);
    for (int i = 0; i < part->driver_count; i++)
        limit(&part->drivers[i], context);
}

const StageKind morphs_stage = {
    .name = "morphs", .apply = apply_morphs, .after_physics = true, .keeps_lengths = true};

typedef struct {
    float weight;
    float shares[]; /* silence's, then each viseme's; they add up to 1, or to 0 before a latch */
} VisemesState;

static const StateField VISEMES_FIELDS[] = {
    STATE_FIELD("weight", VisemesState, weight),
    {"shares", offsetof(VisemesState, shares), 0, ROLE_NUMBERS},
    {0},
};

size_t visemes_state_size(const Visemes *visemes)
{
    return sizeof(VisemesState) + sizeof(float) * (size_t)(visemes->count + 1);
}

/* The picked one gains at a steady rate, and the others lose in proportion, so that a change in
 * mid-fade neither jumps nor opens the mouth by more than one viseme's worth. */
static void latch_visemes(const PoseStage *stage, void *state, const LatchContext *latching)
{
    const Visemes *visemes = stage->part;
    VisemesState *mouth = state;
    double number = floor(latching->inputs[VISEMES_PICK] + 0.5);
    double fade = latching->inputs[VISEMES_FADE];
    int pick = number >= 1 && number <= visemes->count ? (int)number : 0;
    float others = 0;
    for (int i = 0; i <= visemes->count; i++)
        others += i == pick ? 0 : mouth->shares[i];
    float left = fade > 0 ? (float)MAX(others - latching->seconds / fade, 0) : 0;
    left = left < 1e-5f ? 0 : left;
    for (int i = 0; i <= visemes->count; i++)
        mouth->shares[i] = left > 0 ? mouth->shares[i] * (left / others) : 0;
    mouth->shares[pick] = 1 - left;
    mouth->weight = (float)latching->inputs[VISEMES_WEIGHT];
}

static void apply_visemes(const PoseStage *stage, const void *state, const PoseContext *context)
{
    const Visemes *visemes = stage->part;
    const VisemesState *mouth = state;
    for (int i = 0; i < visemes->count; i++) {
        int curve = visemes->curves[i];
        set_scalar(context, curve, scalar(context, curve) + mouth->weight * mouth->shares[i + 1]);
    }
}

const StageKind visemes_stage = {"visemes",
                                 latch_visemes,
                                 apply_visemes,
                                 .after_physics = true,
                                 .keeps_lengths = true,
                                 .fields = VISEMES_FIELDS};
