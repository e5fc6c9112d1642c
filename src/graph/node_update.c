#include "graph/node_update.h"

#include <assert.h>

#include "graph/fade.h"
#include "graph/node.h"
#include "graph/tree.h"

static void seek(const Tree *tree, StateInstance *source, NodeJump jump)
{
    assert(tree->nodes[jump.clip].kind->mix == MIX_CLIP && jump.phase >= 0 && jump.phase <= 1);
    Clock *clock = &source->clocks[tree->leaves[tree->nodes[jump.clip].leaf].group];
    clock->phase = jump.phase;
    if (clock->event_leaf != EVENT_LEAF_ON_ENTRY)
        clock->event_leaf = EVENT_LEAF_NONE;
}

static void update_source(const GraphRun *run, const Layer *layer, StateInstance *source,
                          bool is_shown)
{
    const Tree *tree = source_tree(layer, source);
    NodeContext context = node_context(run, layer, source, graph_seconds(run));
    for (int index = 0; index < tree->node_count; index++) {
        const Node *node = &tree->nodes[index];
        if (!node->kind->update || context.weights[index].weight == 0)
            continue;
        NodeJump jump = node->kind->update(&context, index);
        assert(!jump.clip || (jump.clip > index && jump.clip < node->end));
        if (is_shown && jump.fade > TIME_TOLERANCE)
            fade_inertialize(run, (int)(layer - run->graph->layers), jump.fade);
        if (jump.clip)
            seek(tree, source, jump);
    }
    layer_weight_cache(run->state, layer)->is_valid = false;
}

void node_update_all(const GraphRun *run)
{
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        const LayerState *runtime = layer_state(run->state, layer);
        for (int i = 0; i < runtime->source_count; i++) {
            StateInstance *source = layer_source(layer, runtime, i);
            if (source->started && !source->frozen && source_tree(layer, source)->has_updates)
                update_source(run, layer, source, true);
        }
    }
}

void node_update_new(const GraphRun *run, const Layer *layer, StateInstance *source)
{
    if (!source_tree(layer, source)->has_updates)
        return;
    update_source(run, layer, source, false);
    tree_compute_weights(run, layer, source, 0);
}
