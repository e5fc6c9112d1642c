/* The root motion of a graph, blended from that of its clips. It is along the actor's own axes. */
#pragma once
#include "graph/run_context.h"

/* Follows tree_prepare. Finds the blends that mix directions of travel. */
void travel_prepare(Arena *arena, Tree *tree);

/* A source's travel between two moments, in ticks from now, at its present weights and speeds. The
 * last tick is from -1 to 0. */
RootDelta source_travel(const GraphRun *run, const Layer *layer, const StateInstance *source,
                        double from, double to);

/* That of all the layers in the last tick. */
RootDelta graph_travel(const GraphRun *run);

/* What a layer's current state has left, until its clips end or next loop. Calls no function. */
RootDelta graph_remaining_travel(const GraphRun *run, int index);

/* Whether a clip that climbs has moved in the last tick. */
bool graph_climbs(const GraphRun *run);
