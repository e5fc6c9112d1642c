/* A character's animation graph as compiled data. Immutable, and shared by its actors. */
#pragma once
#include "base/buffer.h"
#include "graph/params.h"
#include "pose/root_motion.h"

enum { NO_STATE = -1, MAX_STATE_DEPTH = 64, MAX_LAYERS = 256 };

/* The most that root motion can be multiplied by, either way. */
enum { MAX_TRAVEL_SCALE = 1000 };

typedef struct NodeKind NodeKind;             /* see graph/node.h */
typedef struct NodeDirections NodeDirections; /* see graph/travel.c */
typedef struct Warp Warp;                     /* see graph/warp.h */

/* A node of a blend tree. Nodes are in depth-first order: the first child follows its parent, and
 * each ends where the next begins. */
typedef struct {
    const NodeKind *kind;
    int end;                /* one past the last descendant */
    int leaf;               /* of a clip */
    const Value *inputs;    /* one for each that its kind names */
    const void *definition; /* its kind's own */
    int input_count;
    int first_state; /* among the tree's numbers of state. Set by tree_prepare. */
    Value key;       /* for its parent: a weight or a position, as the parent's kind has it */
} Node;

typedef enum { EDGE_INSTANT, EDGE_LOW, EDGE_HIGH } EdgeKind;

/* An event, or one end of a ranged event, placed by its sync group's phase. */
typedef struct {
    EdgeKind kind;
    int slot;
    double at, other_end;
    Bytes data; /* a datum, or none */
} EventEdge;

/* The n-th occurrence of an event in a sync group, which its clips share so that it fires once. */
typedef struct {
    const char *name, *end_name;
    int group, occurrence;
} EventSlot;

typedef struct {
    const char *name; /* of its clip */
    int node, clip, group;
    double duration;
    Value speed;
    bool reversed;
    bool rises;  /* its height is root motion too */
    bool climbs; /* and that, not gravity, decides the actor's */
    const double
        *knots; /* its own phase at each of the sync group's knots; NULL if they are equal */
    const RootTrack *root;  /* NULL if it does not travel */
    const EventEdge *edges; /* ascending */
    int edge_count;
    int warp_count;
    const Warp *warps;
    Value travel_scale;
} ClipNode;

typedef struct {
    const char *name;
    double at;
} Marker;

/* A sync group: the leaves (clips) of a tree that share one clock. A cycle is one pass of it. */
typedef struct {
    int first_leaf, leaf_count;
    bool loop;
    bool additive;    /* never gives the state its phase */
    bool rewinds;     /* one-shots under a choice: they wait at their start until chosen */
    bool time_driven; /* its phase is `time` divided by `time_span` */
    Value time;
    double time_span;
    const double *knots; /* phases from 0 to 1, between which every leaf moves evenly */
    int knot_count;
    const Marker *markers; /* ascending */
    int marker_count;
} SyncGroup;

/* The blend tree that a state plays. With no nodes, it plays nothing. */
typedef struct {
    const Node *nodes;
    const ClipNode *leaves;
    const SyncGroup *sync_groups;
    const EventSlot *slots;
    int node_count, leaf_count, sync_group_count, slot_count;
    /* Derived by tree_prepare. */
    int state_count; /* the numbers that its nodes keep */
    bool travels, warps, climbs;
    bool has_updates;                 /* some node's kind has that function */
    bool changes_root_motion;         /* so that it is not the weighted sum of its clips' */
    bool calls_for_travel;            /* some travel_scale is a function */
    const NodeDirections *directions; /* for each node, or NULL; set by travel_prepare */
} Tree;

typedef enum { CURVE_LINEAR, CURVE_BEZIER, CURVE_INERTIAL } CurveKind;

typedef struct {
    double seconds;
    double bezier[4];
    int32_t curve;  /* a CurveKind */
    int32_t locked; /* not interruptible */
} Fade;

/* How a state is entered, by a transition or by `go`. */
typedef struct {
    int32_t target;
    bool restart, freeze, sync, seek;
    double offset; /* seconds into the target, if `seek` */
    Fade fade;
    int64_t paired; /* the target is a part in a paired move */
} TransitionSpec;

typedef enum { CONDITION_EQUAL, CONDITION_ABOVE, CONDITION_BELOW, CONDITION_BETWEEN } ConditionKind;

typedef struct {
    ConditionKind kind;
    int param, cell;
    double a, b;
    const char *text; /* as in "speed > 2" */
} Condition;

typedef struct {
    TransitionSpec spec;
    Value fade;  /* the fade's seconds, read when it is taken */
    int trigger; /* a param, or -1 */
    const Condition *conditions;
    int condition_count;
    FunctionId when;
    bool at_end, has_window;
    double lead; /* seconds before the end */
    double window[2];
    const char *where; /* file:line */
} Transition;

typedef struct {
    const Transition *items;
    int count;
} Transitions;

/* A value that is read into a cell of its own when its state is entered. */
typedef struct {
    Value source;
    int cell;
} EntryValue;

typedef struct {
    int parent, first_child; /* or NO_STATE */
    int depth;               /* 0 at the top */
    const int *lineage;      /* its ancestors from the outermost in, then itself */
    bool resume;
    Value speed;
    FunctionId on_enter, on_stay, on_leave;
    Transitions transitions;
    Tree tree;
    const EntryValue *entry_values;
    int entry_value_count;
    Names tags; /* its own and its ancestors' */
} State;

/* What graph_prepare finds out about a state, so that a tick can do less. */
typedef struct {
    const int *inputs; /* the cells that its weights and speeds follow from */
    int input_count;
    bool calls; /* a script function, which must be asked on every tick */
    bool flat;  /* its pose is one weighted sum of its leaves, in their order */
    /* Each is a flag for each joint, or NULL for none: see graph/rotation_bounds.h. */
    const bool *wide;     /* its own clips can be 180 degrees apart there */
    const bool *outlying; /* it can be that far from another state, or from the rest pose */
} StateDependencies;

typedef struct {
    const State *states;                   /* the first is the start */
    const StateDependencies *dependencies; /* one per state */
    Names paths;                           /* one per state */
    Transitions transitions;
    Value weight;
    bool additive, masked;
    bool has_soft_mask;  /* it takes some joint in part */
    bool can_flip_alone; /* while it plays one state */
    /* Where its parts are, in bytes: the layer within an actor's state, the rest within that. */
    size_t offset, ages_offset, resume_offset, marks_offset, sources_offset;
    size_t source_size, weights_offset, node_state_offset; /* of and within one source */
    size_t cache_offset;                                   /* within an actor's state */
} Layer;

typedef struct {
    double tick_rate;
    const Param *params;
    Names param_names;
    int cell_count;
    const double *initial_cells; /* for the cells of functions */
    const Layer *layers;
    Names layer_names;
    /* Derived by graph_prepare. */
    const int *triggers, *smoothed;
    int trigger_count, smoothed_count;
    bool has_on_stay, has_transitions, has_updates, travels, climbs;
    size_t warp_offset; /* of its WarpState within an actor's state; 0 if no clip has warps */
    size_t state_size, hashed_size; /* the layers' weight caches lie between the two */
    int max_ops;                    /* in any recipe */
} Graph;

/* Finds a state by its path, or by its last names if they are unambiguous. `layer_name` may be
 * NULL, and then the first layer that has it is taken. */
bool graph_find_state(const Graph *graph, const char *layer_name, const char *path, int *layer,
                      int *state, Error *err);
