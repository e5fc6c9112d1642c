/* The stage that changes the lengths and sizes of bones. */
#include "rig/affine.h"

enum { SHAPE_LENGTH, SHAPE_SCALE };

typedef struct {
    const int *joints;
    int count;
    bool is_inherited; /* otherwise the scale is even, and the joints below keep size and place */
    /* `lifted` rises or sinks so that the lowest of these stays as high as it was. */
    const int *soles;
    int sole_count, lifted;
    /* Derived. */
    const int *children;
    int child_count;
    float sole_distance; /* the longest path down the bones to a sole, at rest */
} BodyShape;

/* How many times its size at rest a body may already be, and still be lifted in full. */
static const float LIFT_ALLOWANCE = 4;

typedef struct {
    float length; /* 0 before the first latch */
    Vec3 scale;
} ShapeState;

static const StateField FIELDS[] = {
    STATE_FIELD("length", ShapeState, length),
    STATE_FIELD("scale", ShapeState, scale),
    {0},
};

static void latch(const PoseStage *stage, void *memory, const LatchContext *latching)
{
    const BodyShape *shape = stage->part;
    ShapeState *state = memory;
    state->length = inputs_scale(latching->inputs[SHAPE_LENGTH]);
    for (int axis = 0; axis < 3; axis++)
        state->scale.raw[axis] =
            inputs_scale(latching->inputs[SHAPE_SCALE + (shape->is_inherited ? axis : 0)]);
}

/* Each bone on the way to a joint may bring in the factor again. */
static BoundsGrowth bounds_growth(const PoseStage *stage, const void *memory)
{
    const BodyShape *shape = stage->part;
    const ShapeState *state = memory;
    if (state->length == 0)
        return (BoundsGrowth){0, 1};
    float most = MAX(state->length, 1), least = MIN(state->length, 1);
    for (int i = 0; i < (shape->is_inherited ? shape->count : 1); i++) {
        most *= MAX(glms_vec3_max(state->scale), 1);
        least *= MIN(glms_vec3_min(state->scale), 1);
    }
    /* Half way between two ticks, a scale and the children's undoing of it do not cancel. */
    if (!shape->is_inherited)
        most *= MAX(1 / state->scale.x, 1);
    return (BoundsGrowth){LIFT_ALLOWANCE * shape->sole_distance * (most - least), most};
}

static float lowest_sole(const BodyShape *shape, const PoseContext *context)
{
    float lowest = INFINITY;
    for (int i = 0; i < shape->sole_count; i++) {
        float height = joint_affine(context, shape->soles[i]).origin.y;
        lowest = MIN(lowest, height);
    }
    return lowest;
}

static void reshape(const BodyShape *shape, const ShapeState *state, const PoseContext *context)
{
    for (int i = 0; i < shape->count; i++) {
        Transform local = pose_joint(context->pose, shape->joints[i]);
        local.scale = glms_vec3_mul(local.scale, state->scale);
        pose_set_joint(context->pose, shape->joints[i], local);
    }
    for (int i = 0; i < shape->child_count; i++) {
        int child = shape->children[i];
        /* A socket is on the surface around the bone, and so grows with it. */
        bool follows = shape->is_inherited || context->skeleton->nodes[child] < 0;
        float undo = follows ? 1 : 1 / state->scale.x;
        Transform local = pose_joint(context->pose, child);
        local.position = glms_vec3_scale(local.position, state->length * undo);
        local.scale = glms_vec3_scale(local.scale, undo);
        pose_set_joint(context->pose, child, local);
    }
}

static void apply(const PoseStage *stage, const void *memory, const PoseContext *context)
{
    const BodyShape *shape = stage->part;
    const ShapeState *state = memory;
    if (state->length == 0 || (state->length == 1 && glms_vec3_eq(state->scale, 1)))
        return;
    float before = lowest_sole(shape, context);
    reshape(shape, state, context);
    if (!shape->sole_count)
        return;
    float lift = before - lowest_sole(shape, context), most = bounds_growth(stage, state).shift;
    model_space_translate(context, shape->lifted, VEC3(0, CLAMP(lift, -most, most), 0));
}

static float distance_down_to(const PoseContext *rest, int joint)
{
    if (joint < 0)
        return 0;
    int parent = rest->skeleton->parents[joint];
    return distance_down_to(rest, parent) +
           glms_vec3_distance(joint_affine(rest, joint).origin, joint_affine(rest, parent).origin);
}

static void prepare(BodyShape *shape, const PoseContext *rest, PoseStage *stage)
{
    const Skeleton *skeleton = rest->skeleton;
    stage->part = shape;
    stage->state_size = sizeof(ShapeState);
    bool *shaped = ARENA_NEW(rest->scratch, bool, skeleton->joint_count);
    for (int i = 0; i < shape->count; i++) {
        shaped[shape->joints[i]] = true;
        stage_write_joint(skeleton, stage, shape->joints[i]);
    }
    int *children = ARENA_NEW(rest->scratch, int, skeleton->joint_count);
    shape->children = children;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (skeleton->parents[joint] < 0 || !shaped[skeleton->parents[joint]])
            continue;
        children[shape->child_count++] = joint;
        stage_write_joint(skeleton, stage, joint);
    }
    for (int i = 0; i < shape->sole_count; i++) {
        float distance = distance_down_to(rest, shape->soles[i]);
        shape->sole_distance = MAX(shape->sole_distance, distance);
        stage_read_joint(skeleton, stage, shape->soles[i]);
        stage_write_joint(skeleton, stage, shape->lifted);
    }
}

static void read_shape(const SettingsReader *reader, PoseStage *stage)
{
    BodyShape *shape = ARENA_NEW(reader->arena, BodyShape, 1);
    shape->joints = reader->joints(reader, "nodes", &shape->count);
    shape->is_inherited = reader->flag(reader, "inherit");
    shape->soles = reader->joints(reader, "soles", &shape->sole_count);
    shape->lifted = reader->joint(reader, "lifted");
    reader->require(reader, shape->lifted >= 0 || !shape->sole_count, "lifted");
    PoseContext rest = pose_context_at_rest(reader->skeleton, reader->scale, reader->arena);
    prepare(shape, &rest, stage);
}

const StageKind shape_stage = {
    "shape", latch, apply, .bounds_growth = bounds_growth, .fields = FIELDS, .read = read_shape};
