/* Poses of part of a graph, which fades and corrections capture. They live in `scratch`. */
#pragma once
#include "graph/run.h"

typedef struct {
    const GraphState *state;
    int source_count; /* the oldest sources to take, beside the stored pose */
    int correction;   /* of their blend: a pool slot, or 0 */
    bool with_inertia;
    bool tick_ago;      /* with the clocks where they were one tick before */
    const bool *groups; /* those wanted, as in pose/skeleton.h */
} CaptureOptions;

/* All of a layer, as it is shown. */
static inline CaptureOptions excerpt_shown(const GraphState *state, const LayerState *live)
{
    return (CaptureOptions){state, live->source_count, live->pose_correction, .with_inertia = true};
}

/* A layer's own pose, before its mask and weight apply. */
Row *compose_layer(const GraphRun *run, int layer, CaptureOptions excerpt, Arena *scratch);

/* What the first `count` layers make. Each is taken whole. */
Row *compose_layers(const GraphRun *run, int count, CaptureOptions excerpt, Arena *scratch);
