#include "graph/fade.h"

#include <assert.h>
#include <string.h>

#include "graph/flips.h"
#include "graph/tree.h"
#include "graph/write_recipe.h"
#include "pose/additive.h"

static double bezier_at(double first, double second, double t)
{
    double u = 1 - t;
    return 3 * u * t * (u * first + t * second) + t * t * t;
}

/* The height of a CSS-style cubic Bezier {x1, y1, x2, y2} at `x`, held within 0 to 1. */
static double bezier_ease(const double control[4], double x)
{
    double low = 0, high = 1;
    for (int i = 0; i < 30; i++) {
        double middle = (low + high) / 2;
        *(bezier_at(control[0], control[2], middle) < x ? &low : &high) = middle;
    }
    double y = bezier_at(control[1], control[3], (low + high) / 2);
    return CLAMP(y, 0, 1);
}

static void remove_source(const Layer *layer, LayerState *runtime, int index)
{
    assert(index >= 0 && index < runtime->source_count);
    runtime->source_count--;
    memmove(layer_source(layer, runtime, index), layer_source(layer, runtime, index + 1),
            layer->source_size * (size_t)(runtime->source_count - index));
    memset(layer_source(layer, runtime, runtime->source_count), 0, layer->source_size);
}

static void keep_only_current(const GraphRun *run, const Layer *layer, LayerState *runtime)
{
    while (runtime->source_count > 1)
        remove_source(layer, runtime, 0);
    pool_release(run->pool, &runtime->stored);
    runtime->stored_weight = runtime->stored_start_weight = 0;
    StateInstance *current = layer_current(layer, runtime);
    current->weight = current->fade_start_weight = 1;
}

static int store(const GraphRun *run, const Row *pose)
{
    return pool_store(run->pool, run->evaluator->library->skeleton, pose);
}

/* Freezes the oldest source into the stored pose, to make room. That shifts the blend of rotations
 * a little, so the pose as it was becomes the layer's correction. */
static void merge_oldest(const GraphRun *run, int index, Arena *scratch)
{
    const Layer *layer = &run->graph->layers[index];
    LayerState *runtime = layer_state(run->state, layer);
    CaptureOptions all = {run->state, runtime->source_count,
                          .correction = runtime->pose_correction};
    int shown = store(run, capture_layer(run, index, all, scratch));
    pool_release(run->pool, &runtime->pose_correction);
    runtime->pose_correction = shown;
    CaptureOptions oldest = {run->state, .source_count = 1};
    int merged = store(run, capture_layer(run, index, oldest, scratch));
    pool_release(run->pool, &runtime->stored);
    runtime->stored = merged;
    runtime->stored_weight += layer_source(layer, runtime, 0)->weight;
    remove_source(layer, runtime, 0);
}

/* The layer's pose as it is shown, now or as it was a tick ago. */
static Row *shown_pose(const GraphRun *run, int index, bool tick_ago, Arena *scratch)
{
    CaptureOptions options =
        capture_as_shown(run->state, layer_state(run->state, &run->graph->layers[index]));
    if (!tick_ago)
        return capture_layer(run, index, options, scratch);
    options.tick_ago = true;
    options.correction = flips_correct_tick_ago(run, index, scratch);
    Row *pose = capture_layer(run, index, options, scratch);
    pool_release(run->pool, &options.correction);
    return pose;
}

void inertia_release(const GraphRun *run, Inertialization *inertia)
{
    pool_release(run->pool, &inertia->offset);
    pool_release(run->pool, &inertia->velocity);
    *inertia = (Inertialization){0};
}

static int32_t key_of(const GraphRun *run, int slot)
{
    return pose_key(run->evaluator->library->skeleton, pool_pose(run->pool, slot));
}

/* Until the offset is measured, the old side is kept under the key of the old pose. */
static void note_old_side(const GraphRun *run, int index, int slot, Arena *scratch)
{
    OffsetOrigin origin = {.key = key_of(run, slot)};
    origin.sides[ORIGIN_OLD] = capture_layer_recipe(run, index, scratch);
    offset_origins_add(run->pool->origins, origin);
}

static void note_origin(const GraphRun *run, const Row *old, MovingRecipe next,
                        const Inertialization *inertia)
{
    OffsetOrigins *origins = run->pool->origins;
    int32_t key = pose_key(run->evaluator->library->skeleton, old);
    for (int is_velocity = 0; is_velocity < 2; is_velocity++) {
        const OffsetOrigin *known = offset_origins_find(origins, key);
        if (!known)
            return;
        key = key_of(run, is_velocity ? inertia->velocity : inertia->offset);
        offset_origins_add(
            origins, (OffsetOrigin){key, is_velocity, .sides = {known->sides[ORIGIN_OLD], next}});
    }
}

static void capture_inertia(const GraphRun *run, int index, double seconds, Arena *scratch)
{
    Inertialization *inertia = &layer_state(run->state, &run->graph->layers[index])->inertia;
    int now = store(run, shown_pose(run, index, false, scratch));
    int before = store(run, shown_pose(run, index, true, scratch));
    if (run->pool->origins)
        note_old_side(run, index, now, scratch);
    inertia_release(run, inertia);
    *inertia =
        (Inertialization){.offset = now, .velocity = before, .pending = true, .seconds = seconds};
}

void fade_inertialize(const GraphRun *run, int layer, double seconds)
{
    Inertialization *inertia = &layer_state(run->state, &run->graph->layers[layer])->inertia;
    if (inertia->pending) {
        inertia->seconds = MAX(inertia->seconds, seconds);
        return;
    }
    Arena *scratch = run->hooks->scratch(run->owner);
    ArenaMark mark = arena_mark(scratch);
    capture_inertia(run, layer, seconds, scratch);
    arena_rewind(scratch, mark);
}

/* The new state has now moved one tick, so its pose and velocity can be set against the old. */
static void measure_inertia(const GraphRun *run, int index, Inertialization *inertia,
                            Arena *scratch)
{
    const Skeleton *skeleton = run->evaluator->library->skeleton;
    const Row *old_now = pool_pose(run->pool, inertia->offset);
    const Row *old_before = pool_pose(run->pool, inertia->velocity);
    double seconds = inertia->seconds;
    inertia_release(run, inertia);
    const Row *entry = shown_pose(run, index, true, scratch);
    const Row *next = shown_pose(run, index, false, scratch);
    MovingRecipe played =
        run->pool->origins ? capture_layer_recipe(run, index, scratch) : (MovingRecipe){0};

    Row *velocity = pose_measure_offset(scratch, skeleton, old_before, old_now);
    Row *next_velocity = pose_measure_offset(scratch, skeleton, entry, next);
    pose_scale_offset(skeleton, velocity, (float)(1 / run->earlier_time_scale));
    pose_scale_offset(skeleton, next_velocity, (float)(1 / run->state->time_scale));
    pose_subtract_rows(skeleton, velocity, next_velocity);
    inertia->offset = store(run, pose_measure_offset(scratch, skeleton, entry, old_now));
    inertia->velocity = store(run, velocity);
    inertia->seconds = seconds;
    if (run->pool->origins)
        note_origin(run, old_now, played, inertia);
}

void inertia_advance(const GraphRun *run, Inertialization *inertia)
{
    inertia->ticks += run->state->time_scale;
    if (inertia->ticks / run->graph->tick_rate >= inertia->seconds - TIME_TOLERANCE)
        inertia_release(run, inertia);
}

void fade_advance_inertialization(const GraphRun *run, int layer)
{
    Inertialization *inertia = &layer_state(run->state, &run->graph->layers[layer])->inertia;
    if (inertia->pending) {
        Arena *scratch = run->hooks->scratch(run->owner);
        ArenaMark mark = arena_mark(scratch);
        measure_inertia(run, layer, inertia, scratch);
        arena_rewind(scratch, mark);
    }
    inertia_advance(run, inertia);
}

/* A looping state that is still fading out picks up where it is. Returns its index, or -1. */
static int find_resumable(const Layer *layer, const LayerState *runtime, int state,
                          const TransitionSpec *spec)
{
    for (int i = runtime->source_count - 1; i >= 0 && !spec->restart && !spec->seek; i--) {
        const StateInstance *source = layer_source(layer, runtime, i);
        if (source->state != state)
            continue;
        const SyncGroup *group = tree_sync_source(layer, source).group;
        return !group || group->loop ? i : -1;
    }
    return -1;
}

/* The values that pose a frozen blend have moved on, so it fades out beside an unfrozen copy. */
static bool would_jump_on_unfreezing(const Layer *layer, const StateInstance *source)
{
    return source->frozen && source_tree(layer, source)->node_count > 1;
}

static void add_current(const GraphRun *run, int index, int state, int resumed, Arena *scratch)
{
    const Layer *layer = &run->graph->layers[index];
    LayerState *runtime = layer_state(run->state, layer);
    StateInstance *current = arena_zeroed(scratch, layer->source_size);
    current->state = state;
    if (resumed >= 0) {
        memcpy(current, layer_source(layer, runtime, resumed), layer->source_size);
        if (would_jump_on_unfreezing(layer, current))
            current->weight = 0;
        else
            remove_source(layer, runtime, resumed);
        current->frozen = current->follows = false;
    }
    for (int i = runtime->source_count - 1; i >= 0; i--) {
        if (layer_source(layer, runtime, i)->weight == 0)
            remove_source(layer, runtime, i);
    }
    if (runtime->source_count == MAX_SOURCES)
        merge_oldest(run, index, scratch);
    memcpy(layer_source(layer, runtime, runtime->source_count++), current, layer->source_size);
}

static void freeze(const Layer *layer, StateInstance *source)
{
    source->frozen = true;
    for (int i = 0; i < source_tree(layer, source)->sync_group_count; i++)
        source->clocks[i].step = source->clocks[i].wraps = 0;
}

bool fade_begin(const GraphRun *run, int index, int state, const TransitionSpec *spec)
{
    assert(run->graph->layers[index].states[state].first_child == NO_STATE);
    const Layer *layer = &run->graph->layers[index];
    LayerState *runtime = layer_state(run->state, layer);
    Arena *scratch = run->hooks->scratch(run->owner);
    ArenaMark mark = arena_mark(scratch);
    bool cuts = spec->fade.seconds <= TIME_TOLERANCE;
    if (cuts)
        inertia_release(run, &runtime->inertia);
    else if (spec->fade.curve == CURVE_INERTIAL)
        capture_inertia(run, index, spec->fade.seconds, scratch);

    for (int i = 0; i < runtime->source_count; i++) {
        StateInstance *source = layer_source(layer, runtime, i);
        source->follows = spec->sync;
        /* An earlier copy of the state would jump to the values that are about to be read. */
        if (spec->freeze || (source->state == state && layer->states[state].entry_value_count))
            freeze(layer, source);
    }
    int resumed = find_resumable(layer, runtime, state, spec);
    add_current(run, index, state, resumed, scratch);
    layer_current(layer, runtime)->paired = spec->paired;
    arena_rewind(scratch, mark);

    for (int i = 0; i < runtime->source_count; i++)
        layer_source(layer, runtime, i)->fade_start_weight =
            layer_source(layer, runtime, i)->weight;
    runtime->stored_start_weight = runtime->stored_weight;
    runtime->fade = cuts ? (Fade){0} : spec->fade;
    runtime->fading = !cuts;
    runtime->fade_ticks = 0;
    if (cuts || spec->fade.curve == CURVE_INERTIAL) {
        keep_only_current(run, layer, runtime);
        pool_release(run->pool, &runtime->pose_correction);
    }
    if (cuts)
        flips_forget(run, index);
    return resumed < 0;
}

void fade_start_source(const GraphRun *run, const Layer *layer, StateInstance *source,
                       double seconds)
{
    assert(!source->started);
    tree_compute_weights(run, layer, source, 0);
    tree_seek(layer, source, seconds, run->graph->tick_rate);
    source->started = true;
}

void fade_advance(const GraphRun *run, const Layer *layer, LayerState *runtime)
{
    runtime->fade_ticks += run->state->time_scale;
    double elapsed = runtime->fade_ticks / run->graph->tick_rate;
    if (elapsed >= runtime->fade.seconds - TIME_TOLERANCE) {
        keep_only_current(run, layer, runtime);
        runtime->fade = (Fade){0};
        runtime->fading = false;
        runtime->fade_ticks = 0;
        return;
    }
    double part = elapsed / runtime->fade.seconds;
    if (runtime->fade.curve == CURVE_BEZIER)
        part = bezier_ease(runtime->fade.bezier, part);
    for (int i = 0; i < runtime->source_count; i++) {
        StateInstance *source = layer_source(layer, runtime, i);
        source->weight = (float)(source->fade_start_weight * (1 - part) +
                                 (i == runtime->source_count - 1) * part);
    }
    runtime->stored_weight = (float)(runtime->stored_start_weight * (1 - part));
}

void fade_rebalance(const Layer *layer, LayerState *runtime)
{
    float weight = 0, held = 0;
    for (int i = 0; i < runtime->source_count - 1; i++) {
        weight += layer_source(layer, runtime, i)->weight;
        held += layer_source(layer, runtime, i)->fade_start_weight;
    }
    layer_current(layer, runtime)->weight = MAX(1 - weight, 0);
    layer_current(layer, runtime)->fade_start_weight = MAX(1 - held, 0);
}
