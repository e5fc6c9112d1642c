#include "graph/prepare.h"

#include <assert.h>

#include "base/memory.h"
#include "graph/dependencies.h"
#include "graph/node.h"

void tree_prepare(Tree *tree, Node *nodes)
{
    for (int index = 0; index < tree->node_count; index++) {
        const NodeKind *kind = nodes[index].kind;
        bool has_children = nodes[index].end > index + 1;
        assert(has_children == (kind->mix != MIX_CLIP));
        assert(has_children == (kind->compute_weights != NULL));
        nodes[index].first_state = tree->state_count;
        for (const char *const *name = kind->state; name && *name; name++)
            tree->state_count++;
        tree->has_updates |= kind->update != NULL;
        tree->changes_root_motion |= kind->root_motion != NULL;
    }
    tree->travels = tree->changes_root_motion;
    for (const ClipNode *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++) {
        const Value *scale = &leaf->travel_scale;
        tree->travels |= leaf->root || leaf->warp_count || leaf->climbs;
        tree->warps |= leaf->warp_count > 0;
        tree->climbs |= leaf->climbs;
        tree->changes_root_motion |= leaf->root && (scale->cell >= 0 || scale->constant != 1);
        tree->calls_for_travel |= scale->function != 0;
    }
}

/* The most ops that the subtree at `index` can write at one time. */
static int max_ops_of(const Tree *tree, int index)
{
    const Node *node = &tree->nodes[index];
    int sum = 0, largest = 0;
    for (int child = index + 1; child < node->end; child = tree->nodes[child].end) {
        int ops = max_ops_of(tree, child);
        sum += ops;
        largest = MAX(largest, ops);
    }
    if (node->kind->mix == MIX_CLIP)
        return 1;
    int playing = node->kind->max_playing;
    return (playing ? MIN(sum, playing * largest) : sum) +
           (node->kind->mix == MIX_ADDITIVE ? 3 : 0);
}

static size_t reserve(size_t *size, size_t item_size, int count)
{
    size_t offset = *size;
    *size += (item_size * (size_t)count + 7) & ~(size_t)7;
    return offset;
}

static void prepare_layer(Graph *graph, Layer *layer)
{
    int depths = 0, nodes = 0, sync_groups = 0, slots = 0, node_state = 0, ops = 1;
    graph->has_transitions |= layer->transitions.count > 0;
    for (const State *state = layer->states; state < layer->states + layer->paths.count; state++) {
        depths = MAX(depths, state->depth + 1);
        nodes = MAX(nodes, state->tree.node_count);
        sync_groups = MAX(sync_groups, state->tree.sync_group_count);
        slots = MAX(slots, state->tree.slot_count);
        node_state = MAX(node_state, state->tree.state_count);
        ops = MAX(ops, state->tree.node_count ? max_ops_of(&state->tree, 0) : 1);
        graph->has_on_stay |= state->on_stay != 0;
        graph->has_transitions |= state->transitions.count > 0;
        graph->has_updates |= state->tree.has_updates;
        graph->travels |= state->tree.travels;
        graph->climbs |= state->tree.climbs;
        if (state->tree.warps && !graph->warp_offset)
            graph->warp_offset = reserve(&graph->state_size, sizeof(WarpState), 1);
    }
    layer->weights_offset = sizeof(StateInstance) + sizeof(Clock) * (size_t)sync_groups;
    layer->node_state_offset = layer->weights_offset + sizeof(NodeWeight) * (size_t)nodes;
    layer->source_size = layer->node_state_offset + sizeof(double) * (size_t)node_state;

    size_t size = sizeof(LayerState);
    layer->ages_offset = reserve(&size, sizeof(double), depths);
    layer->resume_offset = reserve(&size, sizeof(int32_t), layer->paths.count);
    layer->marks_offset = reserve(&size, 1, slots);
    layer->sources_offset = reserve(&size, layer->source_size, MAX_SOURCES);
    layer->offset = reserve(&graph->state_size, size, 1);
    /* Beside the sources: the stored pose, the blend, two offsets, two corrections and the layer.
     */
    graph->max_ops += MAX_SOURCES * ops + 7;
}

static void prepare_weight_cache(Arena *arena, Graph *graph, Layer *layer)
{
    layer->dependencies = dependencies_find(arena, layer);
    int inputs = 0;
    for (int i = 0; i < layer->paths.count; i++)
        inputs = MAX(inputs, layer->dependencies[i].input_count);
    layer->cache_offset = reserve(&graph->state_size, sizeof(WeightCache), 1);
    reserve(&graph->state_size, sizeof(uint64_t), inputs);
}

void graph_prepare(Arena *arena, Graph *graph, Layer *layers)
{
    assert(layers == graph->layers && graph->layer_names.count <= MAX_LAYERS);
    int *triggers = ARENA_NEW(arena, int, graph->param_names.count);
    int *smoothed = ARENA_NEW(arena, int, graph->param_names.count);
    for (int param = 0; param < graph->param_names.count; param++) {
        if (graph->params[param].kind == PARAM_TRIGGER)
            triggers[graph->trigger_count++] = param;
        if (graph->params[param].smooth > 0)
            smoothed[graph->smoothed_count++] = param;
    }
    graph->triggers = triggers;
    graph->smoothed = smoothed;
    graph->state_size = sizeof(GraphState) + sizeof(double) * (size_t)graph->cell_count;
    graph->max_ops = 3; /* to smooth over a reload */
    for (int layer = 0; layer < graph->layer_names.count; layer++)
        prepare_layer(graph, &layers[layer]);
    graph->hashed_size = graph->state_size;
    for (int layer = 0; layer < graph->layer_names.count; layer++)
        prepare_weight_cache(arena, graph, &layers[layer]);
}
