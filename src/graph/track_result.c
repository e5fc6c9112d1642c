/* Flip detection (graph/tracking.h) for the blend of one layer over those below it. It mirrors
 * pose/recipe.c. */
#include "graph/tracking.h"

#include "graph/write_recipe.h"
#include "math/rotations.h"
#include "pose/model_space.h"

/* What a layer combines at one instant: a rotation for each joint, in the layer's space. */
typedef struct {
    const Quat *below, *own;
    const Row *below_pose;
    float weight;
} LayerInputs;

static const Quat *rotations_of(const Skeleton *skeleton, const Row *pose, const bool *groups,
                                bool model_space, Arena *scratch)
{
    if (model_space)
        return model_space_rotations(skeleton, groups, pose, scratch);
    Quat *rotations = ARENA_TAKE(scratch, Quat, skeleton->joint_count);
    FOR_EACH_JOINT (joint, skeleton, groups)
        rotations[joint] = pose_rotation(pose, joint);
    return rotations;
}

static LayerInputs inputs_at(const GraphRun *run, int index, const GraphState *state,
                             const bool *groups, Arena *scratch)
{
    const Skeleton *skeleton = run->evaluator->library->skeleton;
    const PoseLayer *layer = &run->evaluator->library->layers[index];
    const LayerState *runtime = layer_state(state, &run->graph->layers[index]);
    CaptureOptions options = capture_as_shown(state, runtime);
    options.groups = groups;
    const Row *below = capture_layers(run, index, options, scratch);
    const Row *own = capture_layer(run, index, options, scratch);
    return (LayerInputs){
        rotations_of(skeleton, below, groups, layer->model_space, scratch),
        rotations_of(skeleton, own, groups, layer->model_space && !layer->additive, scratch), below,
        runtime->weight};
}

/* What the layer's own rotation goes by the shortest arc from. */
static Quat start_of(const PoseLayer *layer, const LayerInputs *inputs, int joint)
{
    return layer->additive ? QUAT_IDENTITY : inputs->below[joint];
}

bool layer_result_is_near_flip(const GraphRun *run, int index, const bool *joints, Arena *scratch)
{
    /* 120 degrees. What comes from 180 to there in one tick has jumped anyway. */
    const float safe_dot = 0.5f;
    const Skeleton *skeleton = run->evaluator->library->skeleton;
    const PoseLayer *layer = &run->evaluator->library->layers[index];
    const bool *groups = skeleton_groups_of(scratch, skeleton, joints);
    LayerInputs inputs = inputs_at(run, index, run->state, groups, scratch);
    FOR_EACH_JOINT (joint, skeleton, groups) {
        if (joints[joint] &&
            fabsf(quat_dot(inputs.own[joint], start_of(layer, &inputs, joint))) < safe_dot)
            return true;
    }
    return false;
}

/* Goes the way round that the signs of `below` and `own` give. */
static Quat combine(const PoseLayer *layer, Quat below, Quat own, float amount)
{
    if (layer->additive)
        return layer->model_space ? quat_mul(quat_power(own, amount), below)
                                  : quat_mul(below, quat_power(own, amount));
    return quat_normalize(quat_add_scaled(below, quat_add_scaled(own, below, -1), amount));
}

/* Local rotations. Each joint goes the way round that is short in `guide`. */
static const Quat *lay_over(const GraphRun *run, int index, const LayerInputs *inputs,
                            const LayerInputs *guide, Arena *scratch)
{
    const Skeleton *skeleton = run->evaluator->library->skeleton;
    const PoseLayer *layer = &run->evaluator->library->layers[index];
    Quat *local = ARENA_TAKE(scratch, Quat, skeleton->joint_count);
    Quat *model = ARENA_TAKE(scratch, Quat, skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        float amount = inputs->weight * pose_layer_mask(layer, joint);
        Quat side = quat_align(guide->own[joint], start_of(layer, guide, joint));
        Quat combined = combine(layer, quat_align(inputs->below[joint], guide->below[joint]),
                                quat_align(inputs->own[joint], side), amount);
        int parent = skeleton->parents[joint];
        Quat space = layer->model_space && parent >= 0 ? model[parent] : QUAT_IDENTITY;
        local[joint] = amount == 0 ? pose_rotation(inputs->below_pose, joint)
                                   : quat_normalize(quat_mul(quat_inverse(space), combined));
        model[joint] = quat_mul(space, local[joint]);
    }
    return local;
}

TrackedRotation *track_layer_result(const GraphRun *run, int index, const GraphState *before,
                                    Arena *scratch)
{
    LayerInputs was = inputs_at(run, index, before, NULL, scratch);
    LayerInputs is = inputs_at(run, index, run->state, NULL, scratch);
    const Quat *earlier = lay_over(run, index, &was, &was, scratch);
    const Quat *later = lay_over(run, index, &is, &is, scratch);
    const Quat *carried = lay_over(run, index, &is, &was, scratch);
    int count = run->evaluator->library->skeleton->joint_count;
    TrackedRotation *tracked = ARENA_TAKE(scratch, TrackedRotation, count);
    for (int joint = 0; joint < count; joint++)
        tracked[joint] =
            (TrackedRotation){earlier[joint], later[joint], carried[joint], earlier[joint]};
    return tracked;
}
