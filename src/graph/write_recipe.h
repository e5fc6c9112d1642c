/* Writes an actor's graph state as a recipe (pose/recipe.h), and captures poses of part of a graph
 * for fades and corrections. Those live in `scratch`. */
#pragma once
#include "graph/run_context.h"
#include "pose/offset_origins.h"

typedef struct {
    const GraphState *state;
    int source_count; /* the oldest sources to take, beside the stored pose */
    int correction;   /* of their blend: a pool slot, or 0 */
    bool with_inertia;
    bool tick_ago;      /* with the clocks where they were one tick before */
    const bool *groups; /* those wanted, as in pose/skeleton.h */
} CaptureOptions;

/* All of a layer, as it is shown. */
static inline CaptureOptions capture_as_shown(const GraphState *state, const LayerState *runtime)
{
    return (CaptureOptions){state, runtime->source_count, runtime->pose_correction,
                            .with_inertia = true};
}

/* A layer's own pose, before its mask and weight apply. */
Row *capture_layer(const GraphRun *run, int layer, CaptureOptions options, Arena *scratch);

/* All of that as it is shown, as a recipe, for pose/offset_origins.h. */
MovingRecipe capture_layer_recipe(const GraphRun *run, int layer, Arena *scratch);

/* What the first `count` layers make. Each is taken whole. */
Row *capture_layers(const GraphRun *run, int count, CaptureOptions options, Arena *scratch);

/* Writes at most `graph->max_ops` ops, and returns how many. */
int graph_write_recipe(const Graph *graph, const GraphState *state, Op *ops);

/* The same with the clocks one tick back: see pose/look_back.h. */
int graph_write_earlier_recipe(const Graph *graph, const GraphState *state, Op *ops);
