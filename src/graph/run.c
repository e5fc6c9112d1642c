/* An actor's graph from spawn to despawn, and the step of a tick that moves it on. */
#include "graph/run.h"

#include <string.h>

#include "graph/events.h"
#include "graph/fade.h"
#include "graph/flips.h"
#include "graph/node_update.h"
#include "graph/tree.h"

void graph_init(const Graph *graph, GraphState *state, uint64_t seed)
{
    state->random = seed;
    state->time_scale = 1;
    memcpy(state->cells, graph->initial_cells, sizeof(double) * (size_t)graph->cell_count);
    for (int param = 0; param < graph->param_names.count; param++)
        param_reset(&graph->params[param], state->cells);
    for (int layer = 0; layer < graph->layer_names.count; layer++) {
        LayerState *runtime = layer_state(state, &graph->layers[layer]);
        runtime->from = runtime->request.target = NO_STATE;
    }
}

static inline void read_weight(const GraphRun *run, const Layer *layer, LayerState *runtime)
{
    double weight = graph_read(run, &layer->weight);
    runtime->weight = (float)CLAMP(weight, 0, 1);
}

void graph_compute_weights(const GraphRun *run)
{
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        LayerState *runtime = layer_state(run->state, layer);
        read_weight(run, layer, runtime);
        layer_weight_cache(run->state, layer)->is_valid = false;
        for (int i = 0; i < runtime->source_count; i++) {
            StateInstance *source = layer_source(layer, runtime, i);
            if (!source->started)
                fade_start_source(run, layer, source, 0);
            else if (!source->frozen)
                tree_compute_weights(run, layer, source, 0);
        }
        flips_correct_pose(run, index, run->state);
    }
}

void graph_start(const GraphRun *run)
{
    for (int index = 0; index < run->graph->layer_names.count; index++)
        machine_start(run, index, 0, 0);
    graph_compute_weights(run);
}

void graph_release(const GraphRun *run)
{
    inertia_release(run, &run->state->reload);
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        LayerState *runtime = layer_state(run->state, &run->graph->layers[index]);
        inertia_release(run, &runtime->inertia);
        pool_release(run->pool, &runtime->stored);
        pool_release(run->pool, &runtime->pose_correction);
        pool_release(run->pool, &runtime->result_correction);
    }
}

void graph_stop(const GraphRun *run)
{
    for (int index = 0; index < run->graph->layer_names.count; index++)
        machine_leave(run, index, 0, NULL);
    graph_release(run);
}

/* A state entered under a metronome starts in sync, since its fade hides the jump. */
static void start_in_sync(const GraphRun *run, const Layer *layer, StateInstance *source,
                          SyncSource leader)
{
    const SyncGroup *own = tree_sync_source(layer, source).group;
    if (!leader.clock || !leader.group->loop || !own || !own->loop)
        return;
    Clock before = *leader.clock;
    before.phase -= before.step;
    before.phase -= floor(before.phase);
    tree_seek_sync(layer, source, (SyncSource){leader.group, &before}, run->graph->tick_rate);
}

/* Most actors, on most ticks, have the params that they had on the last. */
static void compute_weights_if_changed(const GraphRun *run, const Layer *layer,
                                       StateInstance *source)
{
    const StateDependencies *dependencies = &layer->dependencies[source->state];
    WeightCache *cache = layer_weight_cache(run->state, layer);
    uint64_t differences = !cache->is_valid;
    for (int i = 0; i < dependencies->input_count; i++) {
        uint64_t bits;
        memcpy(&bits, &run->state->cells[dependencies->inputs[i]], sizeof bits);
        differences |= bits ^ cache->inputs[i];
        cache->inputs[i] = bits;
    }
    if (differences)
        cache->is_valid =
            tree_compute_weights(run, layer, source, graph_seconds(run)) && !dependencies->calls;
}

static void advance_current(const GraphRun *run, const Layer *layer, LayerState *runtime)
{
    SyncSource leader = {NULL, NULL};
    if (runtime->leader &&
        !run->hooks->find_sync_source(run->owner, runtime->leader, runtime->leader_layer, &leader))
        runtime->leader = 0;
    StateInstance *source = layer_current(layer, runtime);
    if (source->started) {
        compute_weights_if_changed(run, layer, source);
    } else {
        fade_start_source(run, layer, source, 0);
        start_in_sync(run, layer, source, leader);
        node_update_new(run, layer, source);
    }
    tree_advance(run, layer, source, leader.clock ? &leader : NULL, runtime->catch_up);
}

static void advance_outgoing(const GraphRun *run, const Layer *layer, LayerState *runtime)
{
    SyncSource leader = tree_sync_source(layer, layer_current(layer, runtime));
    double dt = graph_seconds(run), catch_up = 0.5 * dt / MAX(runtime->fade.seconds, dt);
    for (int i = 0; i < runtime->source_count - 1; i++) {
        StateInstance *source = layer_source(layer, runtime, i);
        if (source->frozen)
            continue;
        tree_compute_weights(run, layer, source, dt);
        tree_advance(run, layer, source, source->follows ? &leader : NULL, catch_up);
    }
}

/* `before` is the state as the tick found it, or NULL if nothing can flip. */
static void advance_layer(const GraphRun *run, int index, const GraphState *before)
{
    const Layer *layer = &run->graph->layers[index];
    LayerState *runtime = layer_state(run->state, layer);
    read_weight(run, layer, runtime);
    if (runtime->fading)
        fade_advance(run, layer, runtime);
    advance_current(run, layer, runtime);
    if (runtime->source_count > 1)
        advance_outgoing(run, layer, runtime);
    if (before)
        flips_correct_pose(run, index, before);
    if (runtime->inertia.offset)
        fade_advance_inertialization(run, index);
    if (before)
        flips_correct_result(run, index, before);

    const State *innermost = &layer->states[layer_current(layer, runtime)->state];
    for (int depth = 0; depth < innermost->depth; depth++)
        layer_ages(layer, runtime)[depth] += run->state->time_scale;
    if (innermost->tree.slot_count)
        (runtime->weight > 0 ? events_fire : events_close)(run, layer, runtime);
}

static void advance(const GraphRun *run, const GraphState *before)
{
    if (run->state->reload.offset)
        inertia_advance(run, &run->state->reload);
    for (int index = 0; index < run->graph->layer_names.count; index++)
        advance_layer(run, index, before);
}

/* Only the time scale, the layers and their playing sources are defined, which is all that
 * graph/flips.h reads. */
static const GraphState *copy_layers(const GraphRun *run, Arena *scratch)
{
    GraphState *copy = arena_take(scratch, run->graph->hashed_size);
    copy->time_scale = run->state->time_scale;
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        const LayerState *runtime = layer_state(run->state, layer);
        memcpy(layer_state(copy, layer), runtime,
               layer->sources_offset + layer->source_size * (size_t)runtime->source_count);
    }
    return copy;
}

__attribute__((noinline)) static void advance_with_flips(const GraphRun *run)
{
    Arena *scratch = run->hooks->scratch(run->owner);
    ArenaMark mark = arena_mark(scratch);
    advance(run, copy_layers(run, scratch));
    arena_rewind(scratch, mark);
}

/* Inlining all of it drops the test for flips from the usual path. */
__attribute__((flatten)) void graph_advance(const GraphRun *run)
{
    if (run->graph->has_updates)
        node_update_all(run);
    if (flips_are_possible(run->graph, run->state))
        advance_with_flips(run);
    else
        advance(run, NULL);
}

void graph_hold(const GraphRun *run)
{
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        if (!layer_current(layer, layer_state(run->state, layer))->started)
            graph_compute_weights(run);
    }
}

SyncSource graph_sync_source(const Graph *graph, const GraphState *state, int index)
{
    const Layer *layer = &graph->layers[index];
    return tree_sync_source(layer, layer_current(layer, layer_state(state, layer)));
}
