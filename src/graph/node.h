/* The interface of a blend tree's nodes. A kind of node is a table of functions.
 *
 * Most kinds only weight their children: synchronisation, events and root motion follow from that.
 * A kind may also keep state, move a clock, start a fade and change root motion. */
#pragma once
#include "base/hash.h"
#include "graph/blend_space.h"
#include "graph/run_context.h"
#include "rig/settings_reader.h"

enum { MAX_NODE_INPUTS = 16, MAX_NODE_KINDS = 64 };

/* The most that an additive node's amount can be, either way. */
enum { MAX_ADDED = 4 };

/* How a node's pose follows from its children. The blends differ only in which children can play
 * together, by which graph/hemispheres.h chooses the signs of their rotations. */
typedef enum {
    MIX_BLEND,    /* any of them, or those that `neighbours` gives */
    MIX_LINE,     /* each with the one before and the one after */
    MIX_CHOICE,   /* as in a cross-fade: only those that have weight count */
    MIX_ADDITIVE, /* it has two: the base, and what is added, by the first input */
    MIX_CLIP,     /* it has none */
} NodeMix;

/* One actor's instance of a tree. A kind's functions find their node in it by `index`. */
typedef struct {
    const Node *nodes;
    NodeWeight *weights;
    double dt; /* seconds since the last call: a tick, or 0 */
    /* For the functions below. What a kind read from these itself could leave its weights stale. */
    const GraphRun *run;
    const Layer *layer;
    StateInstance *source;
} NodeContext;

/* What `update` asks for. All zero is nothing. */
typedef struct {
    double fade;  /* seconds of inertialization, from the layer's pose as it was */
    int clip;     /* the index of a clip below the node, whose sync group's clock is to move */
    double phase; /* to here, from 0 to 1. The events and the root motion between are skipped. */
} NodeJump;

struct NodeKind {
    const char *name; /* in scripts, and in the layout hash of saves */
    NodeMix mix;
    /* The most children that have weight at one time, or 0 if all may. It sizes recipes. */
    int max_playing;
    /* Its children's local weights are set once, and then last while it has weight. */
    bool keeps_weights;
    /* The compiler's keys for the live values that it reads with node_input. */
    const char *inputs[MAX_NODE_INPUTS];
    /* Names the numbers of node_state, and ends with NULL; or NULL for none. They start at 0, and
     * are hashed, saved and kept over a reload. A save may give them any finite value. */
    const char *const *state;

    /* Sets each child's local weight. `starting`: the node had no weight until now. Returns false
     * if they are still changing with time. Otherwise it may not be called again until an input or
     * a key changes, or `update` runs. A clip has none. */
    bool (*compute_weights)(const NodeContext *context, int index, bool starting);

    /* The others may be NULL. */

    /* Builds the node's `definition`, at load. */
    const void *(*read)(const SettingsReader *reader);
    /* For each child, a bit for each other that can have weight with it. */
    const uint64_t *(*neighbours)(const Node *node);
    /* Where each child lies in the plane of its two inputs. */
    const BlendPoint *(*points)(const Node *node);
    /* Once a tick while it has weight, before the weights are computed and the clocks move. */
    NodeJump (*update)(const NodeContext *context, int index);
    /* The node's root motion in the last tick, given the blend of its children's. */
    RootDelta (*root_motion)(const Node *node, const double *state, RootDelta blended);
};

/* Every kind that scripts can use. It ends with NULL. */
extern const NodeKind *const NODE_KINDS[MAX_NODE_KINDS];

/* These two call the value's script function, if it has one. */
static inline double node_input(const NodeContext *context, int index, int input)
{
    return graph_read(context->run, &context->nodes[index].inputs[input]);
}

static inline double node_key(const NodeContext *context, int child)
{
    return graph_read(context->run, &context->nodes[child].key);
}

static inline double *node_state(const NodeContext *context, int index)
{
    return source_node_state(context->layer, context->source) + context->nodes[index].first_state;
}

/* The clock of the clip whose node is `clip`. */
static inline const Clock *node_clock(const NodeContext *context, int clip)
{
    const Tree *tree = source_tree(context->layer, context->source);
    return &context->source->clocks[tree->leaves[context->nodes[clip].leaf].group];
}

/* From 0 to 1, from the actor's own generator. */
static inline double node_random(const NodeContext *context)
{
    return random_next(&context->run->state->random);
}

static inline NodeContext node_context(const GraphRun *run, const Layer *layer,
                                       StateInstance *source, double dt)
{
    return (NodeContext){
        source_tree(layer, source)->nodes, source_weights(layer, source), dt, run, layer, source};
}
