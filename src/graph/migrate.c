#include "graph/migrate.h"

#include <string.h>

#include "graph/events.h"
#include "graph/fade.h"
#include "graph/state_machine.h"
#include "pose/additive.h"

static const double RELOAD_FADE = 0.2;

/* One layer in both versions. `old` is NULL if it is new, and `next` if it has gone. */
typedef struct {
    const Layer *old, *next;
    const LayerState *was;
} LayerPair;

static LayerPair pair_named(const GraphRun *old, const Graph *next, const char *name)
{
    int before = names_find(&old->graph->layer_names, name);
    int after = names_find(&next->layer_names, name);
    const Layer *layer = before < 0 ? NULL : &old->graph->layers[before];
    return (LayerPair){layer, after < 0 ? NULL : &next->layers[after],
                       layer ? layer_state(old->state, layer) : NULL};
}

static int new_state(LayerPair pair, int state)
{
    if (state == NO_STATE || !pair.next)
        return NO_STATE;
    return names_find(&pair.next->paths, pair.old->paths.items[state]);
}

static int new_innermost(LayerPair pair, int state)
{
    state = new_state(pair, state);
    return state != NO_STATE && pair.next->states[state].first_child == NO_STATE ? state : NO_STATE;
}

/* The innermost active state that the new version still has, in its numbering. */
static int deepest_kept(LayerPair pair)
{
    int state =
        pair.old && pair.was->source_count ? layer_current(pair.old, pair.was)->state : NO_STATE;
    while (state != NO_STATE && new_state(pair, state) == NO_STATE)
        state = pair.old->states[state].parent;
    return new_state(pair, state);
}

static int kept_depths(LayerPair pair)
{
    int kept = deepest_kept(pair);
    return !pair.next || kept == NO_STATE ? 0 : pair.next->states[kept].depth + 1;
}

static bool keeps_current(LayerPair pair)
{
    return pair.old && pair.was->source_count &&
           new_innermost(pair, layer_current(pair.old, pair.was)->state) != NO_STATE;
}

void graph_migrate_leave(const GraphRun *old, const Graph *next)
{
    for (int index = 0; index < old->graph->layer_names.count; index++) {
        LayerPair pair = pair_named(old, next, old->graph->layer_names.items[index]);
        if (!keeps_current(pair))
            machine_leave(old, index, kept_depths(pair), NULL);
    }
}

static void copy_params(const GraphRun *old, const GraphRun *next)
{
    for (int index = 0; index < next->graph->param_names.count; index++) {
        int before = names_find(&old->graph->param_names, next->graph->param_names.items[index]);
        const Param *param = &next->graph->params[index];
        if (before < 0 || old->graph->params[before].kind != param->kind)
            continue;
        const double *from = old->state->cells + old->graph->params[before].cell;
        double *to = next->state->cells + param->cell;
        if (param->kind == PARAM_VEC3 || param->kind == PARAM_TRIGGER) {
            memcpy(to, from, 3 * sizeof *to);
            continue;
        }
        param_write(param, next->state->cells, &(ParamValue){.numbers = {from[0]}}, true);
        if (param->kind == PARAM_FLOAT)
            param_write(param, next->state->cells, &(ParamValue){.numbers = {from[1]}}, false);
    }
}

static bool same_layout(const Tree *a, const Tree *b)
{
    bool same = a->node_count == b->node_count;
    for (int i = 0; same && i < a->node_count; i++)
        same = a->nodes[i].kind == b->nodes[i].kind && a->nodes[i].end == b->nodes[i].end;
    return same;
}

static void copy_source(LayerPair pair, const StateInstance *from, StateInstance *to)
{
    *to = *from;
    to->state = new_state(pair, from->state);
    const Tree *old = source_tree(pair.old, from), *tree = source_tree(pair.next, to);
    if (same_layout(old, tree)) {
        memcpy(source_weights(pair.next, to), source_weights(pair.old, from),
               sizeof(NodeWeight) * (size_t)tree->node_count);
        memcpy(source_node_state(pair.next, to), source_node_state(pair.old, from),
               sizeof(double) * (size_t)tree->state_count);
    } else {
        to->frozen = false;
    }
    for (int i = 0; i < tree->sync_group_count; i++) {
        Clock *clock = &to->clocks[i];
        if (old->sync_group_count)
            *clock = from->clocks[MIN(i, old->sync_group_count - 1)];
        clock->event_leaf =
            clock->event_leaf == EVENT_LEAF_ON_ENTRY ? EVENT_LEAF_ON_ENTRY : EVENT_LEAF_NONE;
        clock->heaviest = -1;
    }
    /* A lone clip keeps its time in seconds; a blend keeps its phase. */
    if (old->leaf_count == 1 && tree->leaf_count == 1 && tree->leaves[0].duration > 0) {
        double phase = to->clocks[0].phase * (old->leaves[0].duration / tree->leaves[0].duration);
        to->clocks[0].phase = phase <= 1                  ? phase
                              : tree->sync_groups[0].loop ? phase - floor(phase)
                                                          : 1;
    }
}

/* A ranged event stays open if the new state has it, and otherwise ends. */
static void copy_open_events(const GraphRun *next, LayerPair pair, LayerState *runtime)
{
    const Tree *old = source_tree(pair.old, layer_current(pair.old, pair.was));
    const Tree *tree = source_tree(pair.next, layer_current(pair.next, runtime));
    uint8_t *marks = layer_marks(pair.next, runtime);
    for (int i = 0; i < old->slot_count; i++) {
        if (!(layer_marks(pair.old, pair.was)[i] & MARK_OPEN))
            continue;
        int slot = 0;
        while (slot < tree->slot_count &&
               (marks[slot] || !tree->slots[slot].end_name ||
                tree->slots[slot].occurrence != old->slots[i].occurrence ||
                strcmp(tree->slots[slot].name, old->slots[i].name) != 0))
            slot++;
        if (slot < tree->slot_count)
            marks[slot] = MARK_OPEN;
        else
            next->hooks->fire(next->owner, old->slots[i].end_name, events_slot_data(old, NULL, i));
    }
}

static void copy_sources(const GraphRun *next, LayerPair pair, LayerState *runtime)
{
    for (int i = 0; i < pair.was->source_count; i++) {
        const StateInstance *source = layer_source(pair.old, pair.was, i);
        if (new_innermost(pair, source->state) != NO_STATE)
            copy_source(pair, source, layer_source(pair.next, runtime, runtime->source_count++));
    }
    runtime->fading = pair.was->fading;
    runtime->fade = pair.was->fade;
    runtime->fade_ticks = pair.was->fade_ticks;
    if (runtime->source_count < pair.was->source_count || pair.was->stored)
        fade_rebalance(pair.next, runtime);
    copy_open_events(next, pair, runtime);
}

static void copy_layer(const GraphRun *next, LayerPair pair)
{
    LayerState *runtime = layer_state(next->state, pair.next);
    runtime->from = new_state(pair, pair.was->from);
    runtime->leader = pair.was->leader;
    runtime->leader_layer = pair.was->leader_layer;
    runtime->catch_up = pair.was->catch_up;
    if (new_state(pair, pair.was->request.target) != NO_STATE) {
        runtime->request = pair.was->request;
        runtime->request.target = new_state(pair, pair.was->request.target);
    }
    for (int state = 0; state < pair.old->paths.count; state++) {
        int last = layer_last_children(pair.old, pair.was)[state];
        if (last && new_state(pair, last) != NO_STATE)
            layer_last_children(pair.next, runtime)[new_state(pair, state)] = new_state(pair, last);
    }
    memcpy(layer_ages(pair.next, runtime), layer_ages(pair.old, pair.was),
           sizeof(double) * (size_t)kept_depths(pair));
    if (keeps_current(pair))
        copy_sources(next, pair, runtime);
}

void graph_migrate_copy(const GraphRun *old, const GraphRun *next)
{
    next->state->random = old->state->random;
    next->state->time_scale = old->state->time_scale;
    next->state->travelled = old->state->travelled;
    memcpy(next->state->unapplied, old->state->unapplied, sizeof old->state->unapplied);
    if (old->graph->warp_offset && next->graph->warp_offset)
        *graph_warp_state(next->graph, next->state) = *graph_warp_state(old->graph, old->state);
    copy_params(old, next);
    for (int index = 0; index < next->graph->layer_names.count; index++) {
        LayerPair pair = pair_named(old, next->graph, next->graph->layer_names.items[index]);
        if (pair.old && pair.next)
            copy_layer(next, pair);
    }
}

/* A state keeps them unless it now has more or fewer. If it is active, it then reads them again. */
static void copy_entry_values(const GraphRun *old, const GraphRun *next, LayerPair pair)
{
    int kept = deepest_kept(pair);
    for (int before = 0; pair.old && before < pair.old->paths.count; before++) {
        int index = new_state(pair, before);
        if (index == NO_STATE)
            continue;
        const State *was = &pair.old->states[before], *state = &pair.next->states[index];
        if (was->entry_value_count == state->entry_value_count) {
            for (int i = 0; i < state->entry_value_count; i++)
                next->state->cells[state->entry_values[i].cell] =
                    old->state->cells[was->entry_values[i].cell];
        } else if (state->depth < kept_depths(pair) &&
                   pair.next->states[kept].lineage[state->depth] == index) {
            machine_read_entry_values(next, state);
        }
    }
}

void graph_migrate_enter(const GraphRun *old, const GraphRun *next)
{
    for (int index = 0; index < next->graph->layer_names.count; index++) {
        LayerPair pair = pair_named(old, next->graph, next->graph->layer_names.items[index]);
        copy_entry_values(old, next, pair);
        if (!keeps_current(pair))
            machine_start(next, index, MAX(deepest_kept(pair), 0), kept_depths(pair));
    }
    graph_compute_weights(next);
}

void graph_smooth_reload(const GraphRun *run, const Row *shown, const Row *made, Arena *scratch)
{
    const Skeleton *skeleton = run->evaluator->library->skeleton;
    const Row *offset = pose_measure_offset(scratch, skeleton, made, shown);
    if (!pose_offset_is_nil(skeleton, offset))
        run->state->reload = (Inertialization){.offset = pool_store(run->pool, skeleton, offset),
                                               .seconds = RELOAD_FADE};
}
