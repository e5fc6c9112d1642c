/* Keeps rotations continuous where blending them by the shortest arc would flip.
 *
 * The pose kernels add each rotation on the side of those before it. That is right while all are
 * less than 180 degrees apart. Past that, the result depends on their order, and jumps when the
 * shortest arc changes sides. So for the joints that can get there, each tick also works out the
 * blend with care (graph/hemispheres.h), and takes any jump out over the next ticks. Rotations that
 * then differ from either blend are a *correction*: a pose in the pool, zero at the other joints,
 * which the recipe puts in their place. */
#pragma once
#include "graph/run_context.h"

static inline bool flips_are_possible_alone(const Layer *layer, const LayerState *runtime)
{
    return layer->dependencies[layer_source(layer, runtime, 0)->state].wide ||
           (runtime->weight > 0 && (runtime->weight < 1 || layer->has_soft_mask));
}

/* A cheap test before the clocks move, which on most ticks shows that nothing can flip. */
static inline bool flips_are_possible(const Graph *graph, const GraphState *state)
{
    for (int index = 0; index < graph->layer_names.count; index++) {
        const Layer *layer = &graph->layers[index];
        const LayerState *runtime = layer_state(state, layer);
        if ((runtime->source_count - 1) | runtime->pose_correction | runtime->result_correction ||
            (layer->can_flip_alone && flips_are_possible_alone(layer, runtime)))
            return true;
    }
    return false;
}

/* Each renews a correction of a layer: that of its own pose, and that of what it makes of the
 * layers below. `before` is the state before this tick's clocks moved, or the run's own if they
 * have not. The lower layers come first. */
void flips_correct_pose(const GraphRun *run, int index, const GraphState *before);
void flips_correct_result(const GraphRun *run, int index, const GraphState *before);

/* A correction that gives the layer's own pose as it would have been a tick ago, had nothing
 * flipped since; or 0. The caller releases it. */
int flips_correct_tick_ago(const GraphRun *run, int index, Arena *scratch);

/* Drops the corrections that a cut in the layer `first` has outdated. */
void flips_forget(const GraphRun *run, int first);
