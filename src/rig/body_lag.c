/* The stage that holds a body above or below its mover, while it follows that over a step. */
#include "rig/affine.h"

typedef struct {
    float height;
} LagState;

static const StateField FIELDS[] = {STATE_FIELD("height", LagState, height), {0}};

static void latch(const PoseStage *stage, void *state, const LatchContext *latching)
{
    (void)stage;
    ((LagState *)state)->height = (float)CLAMP(latching->inputs[0], -1e3, 1e3);
}

static void apply(const PoseStage *stage, const void *state, const PoseContext *context)
{
    float height = ((const LagState *)state)->height;
    if (height != 0)
        model_space_translate(context, *(const int *)stage->part, VEC3(0, height, 0));
}

static BoundsGrowth bounds_growth(const PoseStage *stage, const void *state)
{
    (void)stage;
    return (BoundsGrowth){fabsf(((const LagState *)state)->height), 1};
}

static void read_lag(const SettingsReader *reader, PoseStage *stage)
{
    int root = reader->joint(reader, "root");
    reader->require(reader, root >= 0 && stage->input_count == 1, "root");
    stage->part = arena_copy(reader->arena, &root, sizeof root);
    stage->state_size = sizeof(LagState);
    stage_write_joint(reader->skeleton, stage, root);
}

const StageKind body_lag_stage = {
    "body_lag", latch, apply, .bounds_growth = bounds_growth, .fields = FIELDS, .read = read_lag};
