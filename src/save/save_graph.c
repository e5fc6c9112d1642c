/* An actor's params, layers and fades. */
#include <math.h>
#include <string.h>

#include "graph/events.h"
#include "graph/node.h"
#include "save/parts.h"
#include "world/actor.h"
#include "world/time_scale.h"

_Static_assert(CURVE_INERTIAL == 2 && MARK_OPEN == 4 && EVENT_LEAF_ON_ENTRY == -2,
               "saves hold these numbers");

static const SavedMember GRAPH[] = {
    MEMBER("random", GraphState, random, AS_I64, 1, 0),
    MEMBER("travelled_x", GraphState, travelled.x, AS_DOUBLE, 1, 0),
    MEMBER("travelled_y", GraphState, travelled.y, AS_DOUBLE, 1, 0),
    MEMBER("travelled_z", GraphState, travelled.z, AS_DOUBLE, 1, 0),
    MEMBER("travelled_yaw", GraphState, travelled.yaw, AS_DOUBLE, 1, 0),
    MEMBER("unapplied", GraphState, unapplied, AS_DOUBLE, 3, MAX_POSITION),
    MEMBER("last_time_scale", GraphState, time_scale, AS_DOUBLE, 1, MAX_TIME_SCALE),
    {0},
};

#define WARP_PLACE(key, member) MEMBER(key, WarpState, member, AS_DOUBLE, 4, 1e18)

static const SavedMember WARP[] = {
    MEMBER("id", WarpState, warp, AS_I32, 1, 0),
    MEMBER("phase", WarpState, phase, AS_DOUBLE, 1, 1e6),
    MEMBER("heading", WarpState, heading, AS_DOUBLE, 1, 1e18),
    MEMBER("speed", WarpState, speed, AS_DOUBLE, 1, ANY_FINITE),
    MEMBER("turn_rate", WarpState, turn_rate, AS_DOUBLE, 1, ANY_FINITE),
    WARP_PLACE("start", start),
    WARP_PLACE("at", at),
    WARP_PLACE("unwarped", unwarped),
    WARP_PLACE("goal", goal),
    WARP_PLACE("planned", planned),
    WARP_PLACE("target", target),
    WARP_PLACE("target_step", target_step),
    {0},
};

static const SavedMember LAYER[] = {
    MEMBER("weight", LayerState, weight, AS_FLOAT, 1, 1),
    MEMBER("stored", LayerState, stored, AS_I32, 1, 0),
    MEMBER("stored_weight", LayerState, stored_weight, AS_FLOAT, 1, 2),
    MEMBER("stored_held", LayerState, stored_start_weight, AS_FLOAT, 1, 2),
    MEMBER("fading", LayerState, fading, AS_I64, 1, 1),
    MEMBER("fade_ticks", LayerState, fade_ticks, AS_DOUBLE, 1, ANY_TICK),
    MEMBER("pose_correction", LayerState, pose_correction, AS_I32, 1, 0),
    MEMBER("result_correction", LayerState, result_correction, AS_I32, 1, 0),
    MEMBER("leader", LayerState, leader, AS_U32, 1, 0),
    MEMBER("catch_up", LayerState, catch_up, AS_DOUBLE, 1, ANY_FINITE),
    {0},
};

static const SavedMember FADE[] = {
    MEMBER("seconds", Fade, seconds, AS_DOUBLE, 1, ANY_FINITE),
    MEMBER("bezier", Fade, bezier, AS_DOUBLE, 4, ANY_FINITE),
    MEMBER("curve", Fade, curve, AS_I32, 1, CURVE_INERTIAL),
    MEMBER("locked", Fade, locked, AS_I32, 1, 1),
    {0},
};

static const SavedMember TRANSITION_SPEC[] = {
    MEMBER("restart", TransitionSpec, restart, AS_BOOL, 1, 0),
    MEMBER("freeze", TransitionSpec, freeze, AS_BOOL, 1, 0),
    MEMBER("sync", TransitionSpec, sync, AS_BOOL, 1, 0),
    MEMBER("seek", TransitionSpec, seek, AS_BOOL, 1, 0),
    MEMBER("paired", TransitionSpec, paired, AS_I64, 1, 1),
    MEMBER("offset", TransitionSpec, offset, AS_DOUBLE, 1, ANY_FINITE),
    {0},
};

static const SavedMember INERTIA[] = {
    MEMBER("offset", Inertialization, offset, AS_I32, 1, 0),
    MEMBER("velocity", Inertialization, velocity, AS_I32, 1, 0),
    MEMBER("ticks", Inertialization, ticks, AS_DOUBLE, 1, ANY_TICK),
    MEMBER("pending", Inertialization, pending, AS_I64, 1, 1),
    MEMBER("seconds", Inertialization, seconds, AS_DOUBLE, 1, ANY_FINITE),
    {0},
};

static const SavedMember SOURCE[] = {
    MEMBER("frozen", StateInstance, frozen, AS_BOOL, 1, 0),
    MEMBER("follows", StateInstance, follows, AS_BOOL, 1, 0),
    MEMBER("started", StateInstance, started, AS_BOOL, 1, 0),
    MEMBER("paired", StateInstance, paired, AS_BOOL, 1, 0),
    MEMBER("weight", StateInstance, weight, AS_FLOAT, 1, 2),
    MEMBER("held", StateInstance, fade_start_weight, AS_FLOAT, 1, 2),
    MEMBER("played", StateInstance, played, AS_DOUBLE, 1, ANY_FINITE),
    MEMBER("speed", StateInstance, speed, AS_DOUBLE, 1, ANY_FINITE),
    {0},
};

static const SavedMember CLOCK[] = {
    MEMBER("phase", Clock, phase, AS_DOUBLE, 1, 1e6),
    MEMBER("step", Clock, step, AS_DOUBLE, 1, ANY_FINITE),
    MEMBER("rate", Clock, rate, AS_DOUBLE, 1, ANY_FINITE),
    MEMBER("length", Clock, length, AS_DOUBLE, 1, ANY_FINITE),
    MEMBER("wraps", Clock, wraps, AS_I32, 1, 1e6),
    MEMBER("heaviest", Clock, heaviest, AS_I32, 1, 0),
    MEMBER("sounding", Clock, event_leaf, AS_I32, 1, 0),
    MEMBER("direction", Clock, direction, AS_I32, 1, 1),
    {0},
};

static const SavedMember NODE_WEIGHT[] = {
    MEMBER("weights", NodeWeight, weight, AS_FLOAT, 1, 1e38),
    MEMBER("shares", NodeWeight, local_weight, AS_FLOAT, 1, 1e38),
    {0},
};

static const SavedMember TRACE_ENTRY[] = {
    MEMBER("tick", TraceEntry, tick, AS_I64, 1, ANY_TICK),
    MEMBER("by_go", TraceEntry, by_go, AS_I32, 1, 1),
    {0},
};

static const SavedMember AGES = {"ages", 0, AS_DOUBLE, 1, ANY_TICK},
                         MARKS = {"marks", 0, AS_U8, 1, 7},
                         RESULTS = {"results", 0, AS_DOUBLE, 1, 0},
                         NODE_STATE = {"node_state", 0, AS_DOUBLE, 1, ANY_FINITE};

/* Within all the cells. */
static SavedMember param_cells(const Param *param)
{
    int width = param->kind == PARAM_FLOAT                              ? 2
                : param->kind == PARAM_INT || param->kind == PARAM_BOOL ? 1
                                                                        : 3;
    return (SavedMember){"cells", sizeof(double) * (size_t)param->cell, AS_DOUBLE, width,
                         ANY_FINITE};
}

/* The cells after the params' hold the last results of functions. */
static StridedArray function_cells(const GraphRun *run)
{
    int first = 0;
    for (int i = 0; i < run->graph->param_names.count; i++)
        first += param_cells(&run->graph->params[i]).width;
    return ARRAY(run->state->cells + first, run->graph->cell_count - first);
}

/* Saves know the first seven kinds by a number of three bits, and any other by 7 and its name. */
static uint32_t add_node_to_layout(uint32_t hash, const Node *node)
{
    static const char *const numbered[] = {"clip",   "blend",  "blend1d", "blend2d",
                                           "select", "random", "additive"};
    int number = 0;
    while (number < COUNT_OF(numbered) && strcmp(numbered[number], node->kind->name) != 0)
        number++;
    hash = layout_hash_number(hash, node->end * 8 + number);
    if (number == COUNT_OF(numbered))
        hash = layout_hash_string(hash, node->kind->name);
    for (const char *const *name = node->kind->state; name && *name; name++)
        hash = layout_hash_string(hash, *name);
    return hash;
}

static uint32_t tree_layout_hash(const Tree *tree)
{
    uint32_t hash = layout_hash_number(0, tree->sync_group_count);
    for (int i = 0; i < tree->node_count; i++)
        hash = add_node_to_layout(hash, &tree->nodes[i]);
    for (int i = 0; i < tree->slot_count; i++)
        hash = layout_hash_string(hash, tree->slots[i].name);
    return hash;
}

static int depth_count(const Layer *layer)
{
    return (int)((layer->resume_offset - layer->ages_offset) / sizeof(int64_t));
}

static const char *path_of(const Layer *layer, int state)
{
    return state == NO_STATE ? NULL : layer->paths.items[state];
}

static void put_struct(Buffer *out, const char *key, const SavedMember *table, const void *value)
{
    size_t before = out->size, opened = node_open(out, key);
    put_members(out, table, ONE(value));
    node_close(out, opened);
    if (out->size == opened)
        out->size = before;
}

static void put_params(Buffer *out, const GraphRun *run)
{
    size_t all = node_open(out, "params");
    for (int i = 0; i < run->graph->param_names.count; i++) {
        SavedMember cells = param_cells(&run->graph->params[i]);
        size_t opened = node_open(out, run->graph->param_names.items[i]);
        put_text(out, "kind", param_kind_name(run->graph->params[i].kind));
        put_member(out, &cells, ONE(run->state->cells));
        node_close(out, opened);
    }
    node_close(out, all);
    StridedArray results = function_cells(run);
    put_integer(out, "result_count", results.count);
    put_member(out, &RESULTS, results);
}

static void put_source(Buffer *out, const Layer *layer, const LayerState *runtime, int index)
{
    const StateInstance *source = layer_source(layer, runtime, index);
    const Tree *tree = source_tree(layer, source);
    size_t opened = node_open(out, "source");
    put_text(out, "state", path_of(layer, source->state));
    put_integer(out, "shape", tree_layout_hash(tree));
    put_members(out, SOURCE, ONE(source));
    put_members(out, CLOCK, ARRAY(source->clocks, tree->sync_group_count));
    put_members(out, NODE_WEIGHT, ARRAY(source_weights(layer, source), tree->node_count));
    put_member(out, &NODE_STATE, ARRAY(source_node_state(layer, source), tree->state_count));
    if (index == runtime->source_count - 1)
        put_member(out, &MARKS, ARRAY(layer_marks(layer, runtime), tree->slot_count));
    node_close(out, opened);
}

static void put_request(Buffer *out, const Layer *layer, const TransitionSpec *spec)
{
    size_t opened = node_open(out, "request");
    put_text(out, "state", path_of(layer, spec->target));
    put_members(out, TRANSITION_SPEC, ONE(spec));
    put_struct(out, "fade", FADE, &spec->fade);
    node_close(out, opened);
}

/* Once a leader has gone, or has lost its layer, only the number is left. */
static void put_leader_layer(Buffer *out, const World *world, const LayerState *runtime)
{
    const Actor *leader = world_actor_with_id(world, runtime->leader);
    if (leader)
        put_text(out, "leader_layer", leader->run.graph->layer_names.items[runtime->leader_layer]);
    else
        put_integer(out, "lost_leader_layer", runtime->leader_layer);
}

static void put_layer(Buffer *out, const Actor *actor, int index)
{
    const Layer *layer = &actor->run.graph->layers[index];
    const LayerState *runtime = layer_state(actor->run.state, layer);
    size_t opened = node_open(out, actor->run.graph->layer_names.items[index]);
    put_members(out, LAYER, ONE(runtime));
    put_text(out, "from", path_of(layer, runtime->from));
    put_struct(out, "fade", FADE, &runtime->fade);
    put_struct(out, "inertia", INERTIA, &runtime->inertia);
    put_leader_layer(out, actor->world, runtime);
    put_member(out, &AGES, ARRAY(layer_ages(layer, runtime), depth_count(layer)));
    if (runtime->request.target != NO_STATE)
        put_request(out, layer, &runtime->request);
    for (int i = 0; i < runtime->source_count; i++)
        put_source(out, layer, runtime, i);
    size_t children = node_open(out, "last_children");
    for (int state = 0; state < layer->paths.count; state++) {
        int last = layer_last_children(layer, runtime)[state];
        if (last)
            node_close(out, node_open(out, layer->paths.items[last]));
    }
    node_close(out, children);
    node_close(out, opened);
}

static void put_trace_entry(Buffer *out, const Graph *graph, const TraceEntry *entry)
{
    size_t opened = node_open(out, "note");
    put_members(out, TRACE_ENTRY, ONE(entry));
    if (entry->layer < 0) {
        put_text(out, "trigger", graph->param_names.items[entry->to]);
        put_integer(out, "from", entry->from);
    } else {
        put_text(out, "layer", graph->layer_names.items[entry->layer]);
        put_text(out, "from", path_of(&graph->layers[entry->layer], entry->from));
        put_text(out, "to", path_of(&graph->layers[entry->layer], entry->to));
    }
    node_close(out, opened);
}

static void put_warp(Buffer *out, const WarpState *warp)
{
    size_t opened = node_open(out, "warp");
    put_members(out, WARP, ONE(warp));
    placement_put(out, "frame", ONE(&warp->frame));
    node_close(out, opened);
}

void put_graph(Buffer *out, const Actor *actor)
{
    const GraphRun *run = &actor->run;
    put_members(out, GRAPH, ONE(run->state));
    put_struct(out, "reload", INERTIA, &run->state->reload);
    if (run->graph->warp_offset && graph_warp_state(run->graph, run->state)->warp)
        put_warp(out, graph_warp_state(run->graph, run->state));
    put_params(out, run);
    size_t layers = node_open(out, "layers");
    for (int i = 0; i < run->graph->layer_names.count; i++)
        put_layer(out, actor, i);
    node_close(out, layers);
    int64_t count = run->state->trace_count;
    put_integer(out, "note_count", count);
    for (int64_t i = MAX(count - MAX_TRACE_ENTRIES, 0); i < count; i++)
        put_trace_entry(out, run->graph, &run->state->trace[i % MAX_TRACE_ENTRIES]);
}

static int find_name(const Names *names, const char *name)
{
    return name ? names_find(names, name) : -1;
}

static bool get_params(Fields node, const GraphRun *run)
{
    bool fits = true;
    Fields all = get_node(node, "params");
    for (int i = 0; i < run->graph->param_names.count; i++) {
        Fields saved = get_node(all, run->graph->param_names.items[i]);
        const char *kind = get_text(saved, "kind");
        SavedMember cells = param_cells(&run->graph->params[i]);
        if (kind && strcmp(kind, param_kind_name(run->graph->params[i].kind)) == 0)
            get_member(saved, &cells, ONE(run->state->cells));
        else
            fits = false;
    }
    StridedArray results = function_cells(run);
    if (get_integer(node, "result_count", 0, INT32_MAX) != results.count)
        return false;
    get_member(node, &RESULTS, results);
    for (int i = 0; i < results.count; i++)
        node_require(node, !isnan(((const double *)results.first)[i]), RESULTS.key);
    return fits;
}

/* A recipe has room for only as many children as each kind of node can play at once. */
static bool weights_are_possible(const Tree *tree, const NodeWeight *weights)
{
    for (int index = 0; index < tree->node_count; index++) {
        const Node *node = &tree->nodes[index];
        int playing = 0, picked = 0, most = node->kind->max_playing;
        for (int child = index + 1; child < node->end; child = tree->nodes[child].end) {
            playing += weights[child].weight != 0;
            picked += weights[child].weight != 0 || weights[child].local_weight != 0;
        }
        if (weights[index].weight < 0 || (weights[index].weight == 0 && playing) ||
            (most && playing > most) || (most && node->kind->keeps_weights && picked > most))
            return false;
    }
    return true;
}

static bool clock_is_possible(const Tree *tree, const Clock *clock)
{
    return clock->heaviest >= -1 && clock->heaviest < tree->leaf_count && clock->length >= 0 &&
           clock->event_leaf >= EVENT_LEAF_ON_ENTRY && clock->event_leaf < tree->leaf_count;
}

/* Of a tree that has changed, only the phases are kept. */
static bool get_source(Fields node, const Layer *layer, LayerState *runtime, int state)
{
    StateInstance *source = layer_source(layer, runtime, runtime->source_count++);
    const Tree *tree = &layer->states[state].tree;
    source->state = state;
    get_members(node, SOURCE, ONE(source));
    get_members(node, CLOCK, ARRAY(source->clocks, tree->sync_group_count));
    if (!layout_hash_matches(node, tree_layout_hash(tree))) {
        source->frozen = false;
        for (int i = 0; i < tree->sync_group_count; i++)
            source->clocks[i] =
                (Clock){source->clocks[i].phase, .heaviest = -1, .event_leaf = EVENT_LEAF_NONE};
        return false;
    }
    get_members(node, NODE_WEIGHT, ARRAY(source_weights(layer, source), tree->node_count));
    get_member(node, &NODE_STATE, ARRAY(source_node_state(layer, source), tree->state_count));
    get_member(node, &MARKS, ARRAY(layer_marks(layer, runtime), tree->slot_count));
    node_require(node, weights_are_possible(tree, source_weights(layer, source)), "weights");
    for (int i = 0; i < tree->sync_group_count; i++)
        node_require(node, clock_is_possible(tree, &source->clocks[i]), "source");
    for (int i = 0; i < tree->slot_count; i++)
        node_require(node, tree->slots[i].end_name || !(layer_marks(layer, runtime)[i] & MARK_OPEN),
                     "marks");
    return true;
}

/* A layer that has lost its current state is left with no sources. */
static bool get_sources(Fields node, const Layer *layer, LayerState *runtime)
{
    bool fits = true, has_current = false;
    for (Fields saved; node_next(&node, "source", &saved, NULL);) {
        int state = find_name(&layer->paths, get_text(saved, "state"));
        has_current = state != NO_STATE && layer->states[state].first_child == NO_STATE;
        if (!node_require(node, runtime->source_count < MAX_SOURCES, "source"))
            break;
        fits &= has_current && get_source(saved, layer, runtime, state);
    }
    if (!has_current) {
        memset(layer_source(layer, runtime, 0), 0, layer->source_size * MAX_SOURCES);
        runtime->source_count = 0;
    }
    return fits;
}

static bool is_slot(const GraphRun *run, int slot)
{
    return slot >= 0 && slot <= run->pool->poses.count;
}

static void get_inertia(Fields node, const char *key, const GraphRun *run, Inertialization *inertia)
{
    get_members(get_node(node, key), INERTIA, ONE(inertia));
    node_require(node,
                 is_slot(run, inertia->offset) && is_slot(run, inertia->velocity) &&
                     (!inertia->offset || inertia->seconds > 0) &&
                     (!inertia->pending || (inertia->offset && inertia->velocity)),
                 key);
}

static void get_request(Fields node, const Layer *layer, TransitionSpec *spec)
{
    spec->target = find_name(&layer->paths, get_text(node, "state"));
    if (spec->target == NO_STATE)
        return;
    get_members(node, TRANSITION_SPEC, ONE(spec));
    get_members(get_node(node, "fade"), FADE, ONE(&spec->fade));
}

static void get_last_children(Fields node, const Layer *layer, LayerState *runtime)
{
    const char *path;
    for (Fields empty; node_next(&node, NULL, &empty, &path);) {
        int child = names_find(&layer->paths, path);
        if (child != NO_STATE && layer->states[child].parent != NO_STATE)
            layer_last_children(layer, runtime)[layer->states[child].parent] = child;
    }
}

static bool get_layer(Fields node, const Actor *actor, const Layer *layer)
{
    const GraphRun *run = &actor->run;
    LayerState *runtime = layer_state(run->state, layer);
    get_members(node, LAYER, ONE(runtime));
    node_require(node,
                 is_slot(run, runtime->stored) && (runtime->stored || runtime->stored_weight == 0),
                 "stored");
    node_require(node, is_slot(run, runtime->pose_correction), "pose_correction");
    node_require(node, is_slot(run, runtime->result_correction), "result_correction");
    runtime->from = find_name(&layer->paths, get_text(node, "from"));
    get_members(get_node(node, "fade"), FADE, ONE(&runtime->fade));
    get_inertia(node, "inertia", run, &runtime->inertia);
    get_request(get_node(node, "request"), layer, &runtime->request);
    get_member(node, &AGES, ARRAY(layer_ages(layer, runtime), depth_count(layer)));
    get_last_children(get_node(node, "last_children"), layer, runtime);
    return !actor->started || (get_sources(node, layer, runtime) && runtime->source_count);
}

static bool get_trace_entry(Fields node, const Graph *graph, TraceEntry *entry)
{
    get_members(node, TRACE_ENTRY, ONE(entry));
    entry->layer = find_name(&graph->layer_names, get_text(node, "layer"));
    if (entry->layer < 0) {
        entry->to = find_name(&graph->param_names, get_text(node, "trigger"));
        if (entry->to >= 0)
            entry->from = (int32_t)get_integer(node, "from", NO_STATE, 0);
        return entry->to >= 0;
    }
    entry->from = find_name(&graph->layers[entry->layer].paths, get_text(node, "from"));
    entry->to = find_name(&graph->layers[entry->layer].paths, get_text(node, "to"));
    return entry->from != NO_STATE && entry->to != NO_STATE;
}

static bool get_trace(Fields node, const GraphRun *run)
{
    int64_t count = get_integer(node, "note_count", 0, (int64_t)ANY_TICK);
    for (int64_t i = MAX(count - MAX_TRACE_ENTRIES, 0); i < count; i++) {
        Fields saved;
        node_next(&node, "note", &saved, NULL);
        if (!get_trace_entry(saved, run->graph, &run->state->trace[i % MAX_TRACE_ENTRIES])) {
            memset(run->state->trace, 0, sizeof run->state->trace);
            return false;
        }
    }
    run->state->trace_count = count;
    return true;
}

static void get_warp(Fields node, const GraphRun *run)
{
    Fields saved;
    if (!run->graph->warp_offset || !node_find(node, "warp", &saved))
        return;
    WarpState *warp = graph_warp_state(run->graph, run->state);
    get_members(saved, WARP, ONE(warp));
    placement_get(saved, "frame", ONE(&warp->frame));
    node_require(node, warp->speed >= 0 && warp->turn_rate >= 0, "warp");
}

bool get_graph(Fields node, Actor *actor)
{
    const GraphRun *run = &actor->run;
    get_members(node, GRAPH, ONE(run->state));
    if (run->state->time_scale < MIN_TIME_SCALE)
        run->state->time_scale = 1;
    actor->world->scales_time |= run->state->time_scale != 1;
    get_inertia(node, "reload", run, &run->state->reload);
    get_warp(node, run);
    bool fits = get_params(node, run);
    fits &= get_trace(node, run);
    Fields layers = get_node(node, "layers"), saved;
    for (int i = 0; i < run->graph->layer_names.count; i++)
        fits &= node_find(layers, run->graph->layer_names.items[i], &saved) &&
                get_layer(saved, actor, &run->graph->layers[i]);
    return fits;
}

bool leaders_get(Fields node, Actor *actor)
{
    const Graph *graph = actor->run.graph;
    Fields layers = get_node(node, "layers");
    bool fits = true;
    for (int i = 0; i < graph->layer_names.count; i++) {
        LayerState *runtime = layer_state(actor->run.state, &graph->layers[i]);
        Fields saved = get_node(layers, graph->layer_names.items[i]);
        const Actor *leader = world_actor_with_id(actor->world, runtime->leader);
        node_require(node, runtime->leader <= actor->world->last_id, "leader");
        runtime->leader_layer =
            leader ? find_name(&leader->run.graph->layer_names, get_text(saved, "leader_layer"))
                   : (int32_t)get_integer(saved, "lost_leader_layer", -1, MAX_LAYERS);
        if (leader && runtime->leader_layer < 0) {
            runtime->leader = 0;
            fits = false;
        }
    }
    return fits;
}
