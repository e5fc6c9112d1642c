/* The pool slots that a graph's state holds. Their numbers depend on what other actors have stored,
 * so no result may depend on them. */
#pragma once
#include "graph/run.h"

/* For a state and its recipe that are copies, and whose slots are still those of `from`. Copies the
 * poses into the run's own pool, and renumbers both. */
void graph_adopt_poses(const GraphRun *run, Op *ops, int op_count, const PosePool *from);

/* Folds the state into `hash`, with its poses in place of their slots. */
uint64_t graph_hash(const GraphRun *run, uint64_t hash);
