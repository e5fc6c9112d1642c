/* Plays the blend tree of one state instance (a source): its weights and clocks. */
#pragma once
#include "graph/run_context.h"

/* Reads the tree's values, and sets its node weights and its clocks' rates. `dt` is the time that
 * has passed for its nodes. Returns false if some weight is still changing with time. */
bool tree_compute_weights(const GraphRun *run, const Layer *layer, StateInstance *source,
                          double dt);

/* The clock that gives the source its phase. */
SyncSource tree_sync_source(const Layer *layer, const StateInstance *source);

/* Puts a source that has its weights `seconds` from its start. */
void tree_seek(const Layer *layer, StateInstance *source, double seconds, double tick_rate);

/* The same, at the phase that matches `leader`. */
void tree_seek_sync(const Layer *layer, StateInstance *source, SyncSource leader, double tick_rate);

/* One tick. If `leader` is given, the heaviest sync group, if it loops, follows it as clock_chase
 * does. */
void tree_advance(const GraphRun *run, const Layer *layer, StateInstance *source,
                  const SyncSource *leader, double catch_up);
