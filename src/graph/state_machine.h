/* The state machine: which transition holds, and the callbacks of taking it. */
#pragma once
#include "graph/run.h"

/* Why a transition is not taken. */
typedef enum {
    BLOCK_ACTIVE = 1, /* its target is active, and it does not restart */
    BLOCK_LOCKED = 2, /* the running fade is not interruptible */
    BLOCK_TRIGGER = 4,
    BLOCK_CONDITIONS = 8,
    BLOCK_END = 16,
    BLOCK_WINDOW = 32,
} BlockReason;

/* The Blocks that hold `transition` back, its `when` function aside. `from_any` is for a layer's
 * own. */
unsigned machine_blocks(const Graph *graph, const GraphState *state, const Layer *layer,
                        const Transition *transition, bool from_any);
bool condition_holds(const Condition *condition, const double *cells);

/* Leaves the active states of layer `index` from the innermost out to `depth`, on the way to `to`.
 */
void machine_leave(const GraphRun *run, int index, int depth, const char *to);

/* Runs on_enter of the active states from `depth` in. */
void machine_enter(const GraphRun *run, int index, int depth);

/* Gives a layer without sources its first, and enters it from `depth` in. */
void machine_start(const GraphRun *run, int index, int target, int depth);
