/* An actor's graph state: one block without pointers, laid out by graph_prepare.
 *
 * It is hashed byte by byte, so these structs have no padding, and what falls out of use is zeroed.
 */
#pragma once
#include "graph/clock.h"
#include "graph/graph.h"

enum { MAX_SOURCES = 4, MAX_TRACE_ENTRIES = 8 };

typedef struct {
    float weight;       /* within the state's tree */
    float local_weight; /* within its parent; for what an additive node adds, the amount */
} NodeWeight;

/* A state that is playing: the current one, or one that is fading out. Each is a *source* of its
 * layer's pose. Its tree's clocks, node weights and node state follow it in memory. */
typedef struct {
    int32_t state;
    bool frozen;
    bool follows; /* it is synchronised with the current state */
    bool started; /* it has its weights and has been put at its start, which waits for on_enter */
    bool paired;  /* if its layer has a leader, it has just that phase, as a one-shot too */
    float weight;
    float fade_start_weight; /* its weight when the fade began */
    double played;           /* ticks, scaled by its speed */
    double speed;
    Clock clocks[];
} StateInstance;

/* The offset from an earlier pose, which decays to zero. */
typedef struct {
    int32_t offset, velocity; /* pool slots; velocity is per tick */
    int64_t pending;          /* the slots still hold the old pose, now and a tick ago */
    double ticks, seconds;
} Inertialization;

typedef struct {
    int32_t source_count; /* oldest first; the last is the current state */
    int32_t from;         /* the state before the current one */
    float weight;
    int32_t stored; /* the pool slot that older sources were merged into */
    float stored_weight, stored_start_weight;
    int64_t fading;
    double fade_ticks;
    int32_t pose_correction, result_correction; /* pool slots: see graph/flips.h */
    Fade fade;
    Inertialization inertia;
    TransitionSpec request; /* from `go`; its target is NO_STATE if there is none */
    /* The actor and layer that this layer is synchronised with, which scripts call its metronome.
     */
    uint32_t leader;
    int32_t leader_layer;
    double catch_up; /* cycles a tick */
} LayerState;

/* A recent transition or expired trigger, kept for actor.explain. */
typedef struct {
    int64_t tick;
    int32_t layer; /* -1 for an expired trigger, whose param is `to` */
    int32_t from, to;
    int32_t by_go;
} TraceEntry;

typedef struct {
    uint64_t random;
    RootDelta travelled;
    double unapplied[3]; /* root motion that was too small for the actor's position to take */
    Inertialization reload;
    int64_t trace_count;
    TraceEntry trace[MAX_TRACE_ENTRIES]; /* a ring */
    /* Of the last tick in which its clocks moved, so never 0. Ticks here are scaled by it. */
    double time_scale;
    double cells[];
} GraphState;

/* The warp in progress, or all zero. See graph/warp.c. */
typedef struct {
    int32_t warp; /* its id */
    Placement frame;
    double phase;             /* of its clock, after the last tick */
    double heading;           /* the yaw that the clip alone would have reached */
    double speed, turn_rate;  /* at which it was catching up, before its last moments */
    RootDelta start, at;      /* the actor's place as the window opened, and after the last tick */
    RootDelta unwarped, goal; /* where the clip alone would have ended, and where it is to */
    RootDelta planned;        /* what is left of the gap that it began with */
    RootDelta target, target_step;
} WarpState;

static inline WarpState *graph_warp_state(const Graph *graph, const GraphState *state)
{
    return (WarpState *)((char *)state + graph->warp_offset);
}

/* The inputs from which the weights of a layer's current state were last computed. While they stay
 * the same, so do its weights and rates. It changes no result, so it is neither hashed nor saved,
 * and all zeroes is always right. */
typedef struct {
    bool is_valid;
    uint64_t inputs[]; /* the bits of the cells that its StateDependencies list */
} WeightCache;

static inline WeightCache *layer_weight_cache(const GraphState *state, const Layer *layer)
{
    return (WeightCache *)((char *)state + layer->cache_offset);
}

static inline LayerState *layer_state(const GraphState *state, const Layer *layer)
{
    return (LayerState *)((char *)state + layer->offset);
}

static inline bool layer_is_corrected(const LayerState *runtime)
{
    return runtime->pose_correction || runtime->result_correction;
}

static inline StateInstance *layer_source(const Layer *layer, const LayerState *runtime, int index)
{
    return (StateInstance *)((char *)runtime + layer->sources_offset +
                             layer->source_size * (size_t)index);
}

static inline StateInstance *layer_current(const Layer *layer, const LayerState *runtime)
{
    return layer_source(layer, runtime, runtime->source_count - 1);
}

/* For each depth, the ticks since its active state was entered. */
static inline double *layer_ages(const Layer *layer, const LayerState *runtime)
{
    return (double *)((char *)runtime + layer->ages_offset);
}

/* For each state, the child that was last active, or 0. */
static inline int32_t *layer_last_children(const Layer *layer, const LayerState *runtime)
{
    return (int32_t *)((char *)runtime + layer->resume_offset);
}

/* For each event slot of the current state, which edges are past and whether it is open. */
static inline uint8_t *layer_marks(const Layer *layer, const LayerState *runtime)
{
    return (uint8_t *)runtime + layer->marks_offset;
}

static inline NodeWeight *source_weights(const Layer *layer, const StateInstance *source)
{
    return (NodeWeight *)((char *)source + layer->weights_offset);
}

static inline double *source_node_state(const Layer *layer, const StateInstance *source)
{
    return (double *)((char *)source + layer->node_state_offset);
}

static inline const Tree *source_tree(const Layer *layer, const StateInstance *source)
{
    return &layer->states[source->state].tree;
}
