/* The events in the clips of a layer's current state. */
#pragma once
#include "graph/run_context.h"

/* The bits of layer_marks. */
enum { MARK_LOW_PASSED = 1, MARK_HIGH_PASSED = 2, MARK_OPEN = 4 };

/* Fires what the last tick crossed. */
void events_fire(const GraphRun *run, const Layer *layer, LayerState *runtime);

/* Ends the ranged events that are open, and forgets the rest. */
void events_close(const GraphRun *run, const Layer *layer, LayerState *runtime);
