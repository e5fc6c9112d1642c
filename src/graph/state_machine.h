/* The state machine: which transition holds, and the callbacks of taking it. */
#pragma once
#include "graph/run_context.h"

/* Why a transition is not taken. */
typedef enum {
    BLOCK_ACTIVE = 1, /* its target is active, and it does not restart */
    BLOCK_LOCKED = 2, /* the running fade is not interruptible */
    BLOCK_TRIGGER = 4,
    BLOCK_CONDITIONS = 8,
    BLOCK_END = 16,
    BLOCK_WINDOW = 32,
} BlockReason;

/* The BlockReasons that hold `transition` back, its `when` function aside. `from_any` is for a
 * layer's own. */
unsigned machine_blocks(const Graph *graph, const GraphState *state, const Layer *layer,
                        const Transition *transition, bool from_any);
bool condition_holds(const Condition *condition, const double *cells);

/* Leaves the active states of layer `index` from the innermost out to `depth`, on the way to `to`.
 */
void machine_leave(const GraphRun *run, int index, int depth, const char *to);

void machine_read_entry_values(const GraphRun *run, const State *state);

/* Runs on_enter of the active states from `depth` in. */
void machine_enter(const GraphRun *run, int index, int depth);

/* Gives a layer without sources its first, and enters it from `depth` in. */
void machine_start(const GraphRun *run, int index, int target, int depth);

/* A cheap test, which on most ticks shows that no transition can be taken. */
bool graph_is_quiet(const Graph *graph, const GraphState *state);

/* How far one actor has got with a tick's transitions. Choosing is apart from taking, so that all
 * actors can choose before any callback runs. */
typedef struct {
    bool *asked;    /* for each layer: it had a `go` when the choices began or were renewed */
    uint8_t *taken; /* for each layer, how many transitions it has taken */
    bool *consumed; /* for each trigger */
    int next_layer;
    bool is_renewed;
    TransitionSpec spec; /* chosen for the layer before the next */
    bool by_go;
} Choices;

/* Without `shows_triggers`, graph_renew_choices must follow. */
Choices graph_begin_choices(const GraphRun *run, bool shows_triggers, Arena *scratch);

/* Starts again from the first layer, after another actor has written a param or asked for a `go`.
 */
void graph_renew_choices(const GraphRun *run, Choices *choices);

/* Goes on to the next layer that has a transition to take. Returns false if there is none. */
bool graph_choose(const GraphRun *run, Choices *choices);
void graph_take_choice(const GraphRun *run, const Choices *choices, int64_t tick);

/* Consumes or ages the triggers. */
void graph_end_choices(const GraphRun *run, const Choices *choices, int64_t tick,
                       double time_scale);

void graph_stay(const GraphRun *run);

/* The time and phase of an active state of layer `index`, or for NO_STATE the innermost. */
StateInfo graph_describe(const Graph *graph, const GraphState *state, int index, int active);

/* Of its innermost active state and those around it. NULL if it has not started. */
const Names *machine_tags(const Layer *layer, const GraphState *state);
