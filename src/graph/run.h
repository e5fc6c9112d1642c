/* Running one actor's graph. The steps are those of a tick, in order. */
#pragma once
#include "graph/state_machine.h"
#include "graph/write_recipe.h"

/* Gives a zeroed block its params' defaults. It then takes param writes and `go` requests. */
void graph_init(const Graph *graph, GraphState *state, uint64_t seed);

/* Enters the start states, and leaves all states. */
void graph_start(const GraphRun *run);
void graph_stop(const GraphRun *run);

/* Reads every value and sets the weights, without moving a clock. */
void graph_compute_weights(const GraphRun *run);

static inline void graph_smooth_params(const GraphRun *run)
{
    for (int i = 0; i < run->graph->smoothed_count; i++)
        param_approach(&run->graph->params[run->graph->smoothed[i]], run->state->cells,
                       run->state->time_scale);
}

void graph_advance(const GraphRun *run);

/* In place of graph_advance while time is stopped: starts a state that has just been entered. */
void graph_hold(const GraphRun *run);

/* The clock that gives a layer its phase. Its members are NULL if it plays nothing. */
SyncSource graph_sync_source(const Graph *graph, const GraphState *state, int index);

/* Frees what the state holds in the pool, without running anything. */
void graph_release(const GraphRun *run);
