/* Cross-fades and inertialization between the states that a layer plays, which are its sources. */
#pragma once
#include "graph/run_context.h"

/* Makes `state`, which has no children, the layer's current source, and starts the transition's
 * fade. Returns whether it is a new source, which must then be started with fade_start_source. */
bool fade_begin(const GraphRun *run, int layer, int state, const TransitionSpec *spec);

/* Computes a new source's weights, and puts it at its start. */
void fade_start_source(const GraphRun *run, const Layer *layer, StateInstance *source,
                       double seconds);

/* One tick of the fade: sets the sources' weights, and drops those that are done. */
void fade_advance(const GraphRun *run, const Layer *layer, LayerState *runtime);

/* Makes the weights add up to 1 again, after sources have been left out. */
void fade_rebalance(const Layer *layer, LayerState *runtime);

/* Captures the layer's pose, and fades out over `seconds` whatever jump this tick then makes. */
void fade_inertialize(const GraphRun *run, int layer, double seconds);

/* One tick of a layer's inertialization offset, after its clocks have moved. */
void fade_advance_inertialization(const GraphRun *run, int layer);

void inertia_advance(const GraphRun *run, Inertialization *inertia);
void inertia_release(const GraphRun *run, Inertialization *inertia);
