#include "graph/flips.h"

#include <string.h>

#include "graph/tracking.h"
#include "graph/write_recipe.h"
#include "math/exact.h"
#include "math/rotations.h"

/* Radians a second at which a jump is taken out, unless a fade needs it faster. */
static const double CATCH_UP_SPEED = 2 * PI;

/* A joint set, which stays NULL while it is empty. */
typedef struct {
    bool *joints;
    int count;
    Arena *scratch;
} JointSet;

static JointSet no_joints(const GraphRun *run, Arena *scratch)
{
    return (JointSet){NULL, run->evaluator->library->skeleton->joint_count, scratch};
}

static void add_joint(JointSet *set, int joint)
{
    if (!set->joints)
        set->joints = ARENA_NEW(set->scratch, bool, set->count);
    set->joints[joint] = true;
}

static void add_joints(JointSet *set, const bool *joints)
{
    for (int joint = 0; joints && joint < set->count; joint++) {
        if (joints[joint])
            add_joint(set, joint);
    }
}

static void add_all_joints(JointSet *set)
{
    set->joints = memset(ARENA_TAKE(set->scratch, bool, set->count), true, (size_t)set->count);
}

/* Zero where the slot has none. */
static Quat corrected_rotation(const GraphRun *run, int slot, int joint)
{
    return slot ? pose_rotation(pool_pose(run->pool, slot), joint) : (Quat){0};
}

static bool plays_anything(const Layer *layer, const LayerState *runtime)
{
    return runtime->source_count > 1 || runtime->inertia.offset ||
           source_tree(layer, layer_current(layer, runtime))->node_count;
}

/* Those at which the layer's sources may lie outside the cone that the other states share. */
static void add_outlying_sources(JointSet *set, const Layer *layer, const LayerState *runtime)
{
    if (runtime->stored)
        add_all_joints(set);
    for (int i = 0; i < runtime->source_count; i++)
        add_joints(set, layer->dependencies[layer_source(layer, runtime, i)->state].outlying);
}

/* The same for all that the first `count` layers make. */
static void add_outlying_layers(JointSet *set, const GraphRun *run, int count)
{
    for (int index = 0; index < count; index++) {
        const Layer *layer = &run->graph->layers[index];
        const LayerState *runtime = layer_state(run->state, layer);
        bool shows = runtime->weight > 0 && plays_anything(layer, runtime);
        if (layer_is_corrected(runtime) ||
            (shows && (layer->additive || runtime->inertia.offset ||
                       run->evaluator->library->layers[index].model_space)))
            add_all_joints(set);
        else if (shows)
            add_outlying_sources(set, layer, runtime);
    }
}

/* The joints at which the layer's own pose can flip, or has a correction. NULL if none. */
static const bool *joints_of_pose(const GraphRun *run, int index, const GraphState *before,
                                  Arena *scratch)
{
    const Layer *layer = &run->graph->layers[index];
    const LayerState *runtime = layer_state(before, layer);
    JointSet set = no_joints(run, scratch);
    bool fades = runtime->source_count > 1;
    if (fades)
        add_outlying_sources(&set, layer, runtime);
    for (int i = 0; i < runtime->source_count; i++) {
        const StateInstance *source = layer_source(layer, runtime, i);
        add_joints(&set, layer->dependencies[source->state].wide);
        if (fades && !layer->additive && !source_tree(layer, source)->node_count)
            add_outlying_layers(&set, run, index);
    }
    for (int joint = 0; runtime->pose_correction && joint < set.count; joint++) {
        if (!quat_is_zero(corrected_rotation(run, runtime->pose_correction, joint)))
            add_joint(&set, joint);
    }
    return set.joints;
}

/* Those at which the layer is laid on in part, and could be 180 degrees from what is below. */
static const bool *joints_of_result(const GraphRun *run, int index, Arena *scratch)
{
    const Layer *layer = &run->graph->layers[index];
    const LayerState *runtime = layer_state(run->state, layer);
    const PoseLayer *laid = &run->evaluator->library->layers[index];
    if (runtime->weight == 0 || (runtime->weight == 1 && !layer->has_soft_mask) ||
        !plays_anything(layer, runtime))
        return NULL;
    JointSet outlying = no_joints(run, scratch), set = outlying;
    if (layer->additive && !runtime->inertia.offset && !runtime->pose_correction)
        add_outlying_sources(&outlying, layer, runtime);
    else
        add_outlying_layers(&outlying, run, index + 1);
    if (!outlying.joints)
        return NULL;
    FOR_EACH_JOINT (joint, run->evaluator->library->skeleton, laid->groups) {
        float amount = runtime->weight * pose_layer_mask(laid, joint);
        if (outlying.joints[joint] && amount > 0 && amount < 1)
            add_joint(&set, joint);
    }
    return set.joints;
}

static bool is_same(Quat a, Quat b)
{
    Quat chord = quat_add_scaled(a, quat_align(b, a), -1);
    return quat_dot(chord, chord) < 1e-10f;
}

/* Where a rotation that was shown has moved to. `shown` is zero if it had no correction. */
static Quat carry(Quat shown, const TrackedRotation *tracked)
{
    if (quat_is_zero(shown))
        return tracked->carried;
    return quat_normalize(
        quat_mul(quat_mul(shown, quat_inverse(tracked->before)), tracked->carried));
}

/* In a tick, a gap closes by `part` of itself, but by `min` to `max` radians. */
typedef struct {
    double part, min, max;
} CatchUp;

static CatchUp steady_catch_up(const GraphRun *run)
{
    return (CatchUp){0, CATCH_UP_SPEED * run->state->time_scale / run->graph->tick_rate, INFINITY};
}

/* Gone when the fade ends. A flip opens a gap of at most a whole turn over the fade's length. */
static CatchUp fade_catch_up(const GraphRun *run, const LayerState *before)
{
    CatchUp steady = steady_catch_up(run);
    if (!before->fading)
        return steady;
    double ticks = ceil((before->fade.seconds - TIME_TOLERANCE) * run->graph->tick_rate);
    double step = run->state->time_scale;
    return (CatchUp){step / MAX(ticks - before->fade_ticks, step), 0,
                     steady.min + 2 * PI * step / ticks};
}

static Vec3 turn_from(Quat from, Quat to)
{
    return quat_to_rotation_vector(quat_align(quat_mul(to, quat_inverse(from)), QUAT_IDENTITY));
}

/* The gap is measured from the destination. So what has flipped in a fade heads straight for the
 * new state, and does not first go on round to meet the blend. Zero once the gap has closed. */
static Quat catch_up(Quat shown, const TrackedRotation *tracked, CatchUp pace)
{
    if (quat_is_zero(shown) || is_same(shown, tracked->before))
        return (Quat){0};
    Vec3 blended = turn_from(tracked->destination, tracked->before);
    Vec3 gap = glms_vec3_sub(turn_from(tracked->destination, shown), blended);
    double size = glms_vec3_norm(gap), step = CLAMP(size * pace.part, pace.min, pace.max);
    if (size <= step)
        return (Quat){0};
    Vec3 rotation = glms_vec3_add(blended, glms_vec3_scale(gap, (float)(1 - step / size)));
    return quat_mul(quat_from_rotation_vector(rotation), tracked->destination);
}

/* `made` is what the kernels give. `joints` may be NULL for all. */
static void renew(const GraphRun *run, int *slot, const bool *joints,
                  const TrackedRotation *tracked, const Row *made, CatchUp pace, Arena *scratch)
{
    const Skeleton *skeleton = run->evaluator->library->skeleton;
    Row *correction = arena_zeroed(scratch, pose_size(skeleton));
    bool any = false;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (joints && !joints[joint])
            continue;
        Quat shown = catch_up(corrected_rotation(run, *slot, joint), &tracked[joint], pace);
        shown = carry(shown, &tracked[joint]);
        if (!is_same(shown, tracked[joint].after) || !is_same(shown, pose_rotation(made, joint))) {
            pose_set_rotation(correction, joint, shown);
            any = true;
        }
    }
    /* History keeps one copy of a slot for as long as it lasts. */
    if (*slot && memcmp(correction, pool_pose(run->pool, *slot), pose_size(skeleton)) == 0)
        return;
    pool_release(run->pool, slot);
    *slot = any ? pool_store(run->pool, skeleton, correction) : 0;
}

void flips_correct_pose(const GraphRun *run, int index, const GraphState *before)
{
    const Layer *layer = &run->graph->layers[index];
    LayerState *runtime = layer_state(run->state, layer);
    Arena *scratch = run->hooks->scratch(run->owner);
    ArenaMark mark = arena_mark(scratch);
    const bool *joints = runtime->weight > 0 || runtime->result_correction
                             ? joints_of_pose(run, index, before, scratch)
                             : NULL;
    if (joints) {
        const TrackedRotation *tracked = track_layer_pose(
            run, index, (Instant){before, false}, (Instant){run->state, false}, joints, scratch);
        CaptureOptions plain = {
            run->state, runtime->source_count,
            .groups = skeleton_groups_of(scratch, run->evaluator->library->skeleton, joints)};
        renew(run, &runtime->pose_correction, joints, tracked,
              capture_layer(run, index, plain, scratch),
              fade_catch_up(run, layer_state(before, layer)), scratch);
    } else {
        pool_release(run->pool, &runtime->pose_correction);
    }
    arena_rewind(scratch, mark);
}

void flips_correct_result(const GraphRun *run, int index, const GraphState *before)
{
    LayerState *runtime = layer_state(run->state, &run->graph->layers[index]);
    Arena *scratch = run->hooks->scratch(run->owner);
    ArenaMark mark = arena_mark(scratch);
    int slot = runtime->result_correction;
    const bool *joints = joints_of_result(run, index, scratch);
    if (slot || (joints && layer_result_is_near_flip(run, index, joints, scratch))) {
        runtime->result_correction = 0;
        const Row *made =
            capture_layers(run, index + 1, (CaptureOptions){.state = run->state}, scratch);
        renew(run, &slot, NULL, track_layer_result(run, index, before, scratch), made,
              steady_catch_up(run), scratch);
        runtime->result_correction = slot;
    }
    arena_rewind(scratch, mark);
}

int flips_correct_tick_ago(const GraphRun *run, int index, Arena *scratch)
{
    const bool *joints = joints_of_pose(run, index, run->state, scratch);
    if (!joints)
        return 0;
    const Skeleton *skeleton = run->evaluator->library->skeleton;
    int slot = layer_state(run->state, &run->graph->layers[index])->pose_correction;
    const TrackedRotation *tracked = track_layer_pose(run, index, (Instant){run->state, false},
                                                      (Instant){run->state, true}, joints, scratch);
    Row *correction = arena_zeroed(scratch, pose_size(skeleton));
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (joints[joint])
            pose_set_rotation(correction, joint,
                              carry(corrected_rotation(run, slot, joint), &tracked[joint]));
    }
    return pool_store(run->pool, skeleton, correction);
}

void flips_forget(const GraphRun *run, int first)
{
    for (int index = first; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        LayerState *runtime = layer_state(run->state, layer);
        pool_release(run->pool, &runtime->result_correction);
        for (int i = 0; i < runtime->source_count && !layer->additive; i++) {
            if (!source_tree(layer, layer_source(layer, runtime, i))->node_count)
                pool_release(run->pool, &runtime->pose_correction);
        }
    }
}
