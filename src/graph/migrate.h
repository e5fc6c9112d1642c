/* Carrying an actor's graph state over a reload, by the names of params, layers and states. */
#pragma once
#include "graph/run.h"

/* First, under the old script: leaves the active states that `next` no longer has. */
void graph_migrate_leave(const GraphRun *old, const Graph *next);

/* Then: fills a block that graph_init has prepared. Runs no script. */
void graph_migrate_copy(const GraphRun *old, const GraphRun *next);

/* Last, under the new script: enters the states that have become active, and computes the trees'
 * weights. */
void graph_migrate_enter(const GraphRun *old, const GraphRun *next);

/* Eases from `shown`, the pose before the reload, to what the new graph makes. */
void graph_smooth_reload(const GraphRun *run, const Row *shown, const Row *made, Arena *scratch);
