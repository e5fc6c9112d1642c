/* Which warp is open, and the pose that it will close in. */
#include "base/memory.h"
#include "graph/warp.h"
#include "graph/write_recipe.h"

/* The first window that opens at or after `earliest`, in ticks, of those that the tick touched. */
static bool find_window(WarpWindow *window, double earliest)
{
    const ClipNode *leaf = window->leaf;
    const Clock *clock = &window->source->clocks[leaf->group];
    if (!(clock->step > 0))
        return false;
    bool loops = source_tree(window->layer, window->source)->sync_groups[leaf->group].loop;
    double slack = MIN(clock_tolerance(clock) / clock->step, 0.01);
    window->warp = NULL;
    for (int cycle = loops ? -2 : 0; cycle <= 0; cycle++) {
        for (const Warp *warp = leaf->warps; warp < leaf->warps + leaf->warp_count; warp++) {
            double from = (cycle + warp->from - clock->phase) / clock->step;
            double to = (cycle + warp->to - clock->phase) / clock->step;
            if (from <= earliest || from >= -slack || to <= slack - 1 ||
                (window->warp && from >= window->from))
                continue;
            window->warp = warp;
            window->from = from;
            window->to = fabs(to) <= slack ? 0 : to;
        }
    }
    return window->warp != NULL;
}

bool warp_next_window(WarpWindow *window)
{
    return find_window(window, window->from);
}

static bool find_in_source(WarpWindow *window)
{
    const Tree *tree = source_tree(window->layer, window->source);
    WarpWindow each = *window;
    float most = 0;
    for (int i = 0; tree->warps && i < tree->leaf_count; i++) {
        each.leaf = &tree->leaves[i];
        float weight = source_weights(each.layer, each.source)[each.leaf->node].weight;
        if (weight > most && find_window(&each, -INFINITY)) {
            most = weight;
            *window = each;
        }
    }
    return most > 0;
}

bool warp_first_window(const GraphRun *run, WarpWindow *window)
{
    double uncovered = 1;
    for (int index = run->graph->layer_names.count - 1; index >= 0 && uncovered > 0; index--) {
        const Layer *layer = &run->graph->layers[index];
        const LayerState *runtime = layer_state(run->state, layer);
        if (layer->masked || layer->additive || runtime->weight == 0)
            continue;
        double empty = 0;
        for (int i = runtime->source_count - 1; i >= 0; i--) {
            const StateInstance *source = layer_source(layer, runtime, i);
            double weight = i == runtime->source_count - 1 ? 1 : source->weight;
            *window = (WarpWindow){.layer = layer,
                                   .source = source,
                                   .influence = uncovered * runtime->weight * weight};
            if (find_in_source(window))
                return true;
            empty += source_tree(layer, source)->node_count ? 0 : source->weight;
        }
        uncovered *= 1 - runtime->weight * (1 - empty);
    }
    return false;
}

bool warp_is_paused(const GraphRun *run)
{
    const WarpState *state = graph_warp_state(run->graph, run->state);
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        const StateInstance *source = layer_current(layer, layer_state(run->state, layer));
        const Tree *tree = source_tree(layer, source);
        for (const ClipNode *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++) {
            for (int i = 0; i < leaf->warp_count; i++) {
                if (leaf->warps[i].id == state->warp)
                    return source->clocks[leaf->group].phase == state->phase;
            }
        }
    }
    return false;
}

/* Fades are taken to be linear. That is soon made good, as `ticks` falls to 0. */
static void move_ahead(const GraphRun *run, const Layer *layer, LayerState *runtime, double ticks)
{
    double seconds = MAX(ticks, 0) * graph_seconds(run);
    double fading = 1.0 - layer_current(layer, runtime)->weight;
    double left = runtime->fading && fading > 0
                      ? MAX(1 - seconds / MAX(runtime->fade.seconds * fading, TIME_TOLERANCE), 0)
                      : 1;
    runtime->stored_weight *= (float)left;
    for (int i = 0; i < runtime->source_count; i++) {
        StateInstance *source = layer_source(layer, runtime, i);
        source->weight =
            (float)(i < runtime->source_count - 1 ? source->weight * left : 1 - fading * left);
        const Tree *tree = source_tree(layer, source);
        for (int group = 0; group < tree->sync_group_count; group++) {
            Clock *clock = &source->clocks[group];
            clock->phase += clock->step * ticks;
            clock->phase -= tree->sync_groups[group].loop ? floor(clock->phase) : 0;
        }
    }
    if (runtime->inertia.ticks / run->graph->tick_rate + seconds >= runtime->inertia.seconds)
        runtime->inertia = (Inertialization){0};
}

Recipe warp_final_recipe(const GraphRun *run, const WarpWindow *window, Arena *scratch)
{
    const Graph *graph = run->graph;
    GraphState *state = arena_copy(scratch, run->state, graph->state_size);
    for (const Layer *layer = graph->layers; layer < graph->layers + graph->layer_names.count;
         layer++)
        move_ahead(run, layer, layer_state(state, layer), window->to);
    Op *ops = ARENA_TAKE(scratch, Op, graph->max_ops);
    return (Recipe){ops, graph_write_recipe(graph, state, ops)};
}
