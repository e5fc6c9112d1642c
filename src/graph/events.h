/* The events in the clips of a layer's current state. */
#pragma once
#include "graph/run_context.h"

/* The bits of layer_marks. */
enum { MARK_LOW_PASSED = 1, MARK_HIGH_PASSED = 2, MARK_OPEN = 4 };

/* Fires what the last tick crossed. */
void events_fire(const GraphRun *run, const Layer *layer, LayerState *runtime);

/* Ends the ranged events that are open, and forgets the rest. */
void events_close(const GraphRun *run, const Layer *layer, LayerState *runtime);

/* The data of a slot's event in `leaf`; or if that is NULL or lacks it, in the first that has it.
 */
Bytes events_slot_data(const Tree *tree, const ClipNode *leaf, int slot);

/* Whether a ranged event with one of these names is open, in any layer. */
bool events_has_open(const Graph *graph, const GraphState *state, const Names *names);
