/* Recipes for part of a graph, which fades use to capture a pose. */
#pragma once
#include "graph/run.h"

typedef struct {
    int source_count; /* the oldest sources to take, beside the stored pose */
    bool tick_ago;    /* with the clocks where they were one tick before */
    bool with_inertia;
} Excerpt;

/* A layer's own pose, for every joint, before its mask and weight apply. It lives in `scratch`. */
Row *compose_layer(const GraphRun *run, int layer, Excerpt excerpt, Arena *scratch);
