#include "rig/visibility.h"

static void latch_visibility(const PoseStage *stage, void *state, const LatchContext *latching)
{
    float *hidden = state;
    for (int i = 0; i < stage->input_count; i++)
        hidden[i] = latching->inputs[i] == 0;
}

/* Its curves are consecutive, and its part is the scalar of the first. */
static void apply_visibility(const PoseStage *stage, const void *state, const PoseContext *context)
{
    const float *hidden = state;
    for (int i = 0; i < stage->input_count; i++)
        pose_set_scalar(context->skeleton, context->pose, *(const int *)stage->part + i, hidden[i]);
}

static void read_visibility(const SettingsReader *reader, PoseStage *stage)
{
    const Skeleton *skeleton = reader->skeleton;
    double curve = reader->number(reader, "first_curve");
    reader->require(reader, curve >= 0 && curve + stage->input_count <= skeleton->curves.count,
                    "first_curve");
    int first = skeleton->morphs.count + (int)curve;
    stage->part = arena_copy(reader->arena, &first, sizeof first);
    stage->state_size = sizeof(float) * (size_t)stage->input_count;
    stage_write_scalars(skeleton, stage);
}

static const StateField FIELDS[] = {{"hidden", 0, 0, ROLE_SWITCH}, {0}};

const StageKind visibility_stage = {"visibility",           latch_visibility,      apply_visibility,
                                    .after_physics = true,  .keeps_lengths = true, .fields = FIELDS,
                                    .read = read_visibility};
