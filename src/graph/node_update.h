/* Runs the `update` of blend nodes, and carries out the fades and seeks that they ask for. */
#pragma once
#include "graph/run_context.h"

/* For every source that has started and is not frozen, before the tick changes anything else. */
void node_update_all(const GraphRun *run);

/* For a source that has started in this tick. It has not been shown, so it gets no fade. */
void node_update_new(const GraphRun *run, const Layer *layer, StateInstance *source);
