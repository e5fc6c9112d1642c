/* Running one actor's graph. The steps are those of a tick, in order. */
#pragma once
#include "graph/state.h"
#include "pose/recipe.h"

typedef enum { CALLBACK_ENTER, CALLBACK_STAY, CALLBACK_LEAVE } StateCallback;

typedef struct {
    const char *state, *layer;
    const char *from, *to; /* NULL at a spawn or despawn */
    double time, phase;
} StateInfo;

/* What a layer keeps in step with. */
typedef struct {
    const SyncGroup *group;
    const Clock *clock;
} SyncSource;

/* How the graph reaches its owner. Each takes the run's `owner`. Callbacks may write params and ask
 * for a `go`, and nothing else that changes this state. */
typedef struct {
    /* Leaves `number` alone if the function fails. */
    void (*read_number)(void *owner, FunctionId function, double *number);
    bool (*read_condition)(void *owner, FunctionId function);
    void (*call)(void *owner, StateCallback which, FunctionId function, const StateInfo *info);
    void (*state_changed)(void *owner, const StateInfo *info);
    void (*fire)(void *owner, const char *event);
    /* Brings the leader up to this tick. Returns false if it has gone. */
    bool (*find_sync_source)(void *owner, uint32_t leader, int layer, SyncSource *found);
    Arena *(*scratch)(void *owner);
} GraphHooks;

typedef struct {
    const Graph *graph;
    GraphState *state;
    const GraphHooks *hooks;
    void *owner;
    const Evaluator *evaluator;
    PosePool *pool; /* the evaluator's */
} GraphRun;

/* Gives a zeroed block its params' defaults. It then takes param writes and `go` requests. */
void graph_init(const Graph *graph, GraphState *state, uint64_t seed);

/* Enters the start states, and leaves all states. */
void graph_start(const GraphRun *run);
void graph_stop(const GraphRun *run);

/* Reads every value and sets the weights, without moving a clock. */
void graph_compute_weights(const GraphRun *run);

/* A quick look, which on most ticks shows that no transition can be taken. */
bool graph_is_quiet(const Graph *graph, const GraphState *state);

/* How far one actor has got with a tick's transitions. Choosing is apart from taking, so that all
 * actors can choose before any callback runs. */
typedef struct {
    bool *asked;    /* for each layer: it had a `go` when the choices began or were renewed */
    uint8_t *taken; /* for each layer, how many it has made */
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

/* Goes on to the next layer that has a move to make. Returns false if there is none. */
bool graph_choose(const GraphRun *run, Choices *choices);
void graph_take_choice(const GraphRun *run, const Choices *choices, int64_t tick);

/* Uses up or ages the triggers. */
void graph_end_choices(const GraphRun *run, const Choices *choices, int64_t tick);

void graph_stay(const GraphRun *run);

static inline void graph_smooth_params(const GraphRun *run)
{
    for (int i = 0; i < run->graph->smoothed_count; i++)
        param_approach(&run->graph->params[run->graph->smoothed[i]], run->state->cells);
}

void graph_advance(const GraphRun *run);

/* Adds this tick's root motion to the total, and returns it. */
RootDelta graph_travel(const GraphRun *run);

/* Writes at most `graph->max_ops` ops, and returns how many. */
int graph_write_recipe(const Graph *graph, const GraphState *state, Op *ops);

/* The same with the clocks one tick back: see pose/look_back.h. */
int graph_write_earlier_recipe(const Graph *graph, const GraphState *state, Op *ops);

/* Calls the value's function, if it has one, and returns the value. */
static inline double graph_read(const GraphRun *run, const Value *value)
{
    if (value->function)
        run->hooks->read_number(run->owner, value->function, &run->state->cells[value->cell]);
    return value_get(value, run->state->cells);
}

/* The time and phase of an active state of layer `index`, or for NO_STATE the innermost. */
StateInfo graph_describe(const Graph *graph, const GraphState *state, int index, int active);

/* The clock that gives a layer its phase. Its members are NULL if it plays nothing. */
SyncSource graph_sync_source(const Graph *graph, const GraphState *state, int index);

/* Frees what the state holds in the pool, without running anything. */
void graph_release(const GraphRun *run);

/* Folds the state, and the poses it holds in the pool, into `hash`. */
uint64_t graph_hash(const GraphRun *run, uint64_t hash);
