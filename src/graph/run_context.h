/* What every step of an actor's graph is given: the graph, its state, and hooks to its owner. */
#pragma once
#include "graph/state.h"
#include "pose/recipe.h"

typedef enum { CALLBACK_ENTER, CALLBACK_STAY, CALLBACK_LEAVE } StateCallback;

typedef struct {
    const char *state, *layer;
    const char *from, *to; /* NULL at a spawn or despawn */
    double time, phase;
} StateInfo;

/* A clock that another is synchronised with. */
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
    void (*fire)(void *owner, const char *event, Bytes data);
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
    PosePool *pool;            /* the evaluator's */
    double earlier_time_scale; /* what the state's was before this tick; for graph_advance alone */
} GraphRun;

/* How much of the actor's time a tick is. */
static inline double graph_seconds(const GraphRun *run)
{
    return run->state->time_scale / run->graph->tick_rate;
}

/* Calls the value's function, if it has one, and returns the value. */
static inline double graph_read(const GraphRun *run, const Value *value)
{
    if (value->function)
        run->hooks->read_number(run->owner, value->function, &run->state->cells[value->cell]);
    return value_get(value, run->state->cells);
}
