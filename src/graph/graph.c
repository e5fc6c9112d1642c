#include "graph/graph.h"

#include <string.h>

#include "base/memory.h"
#include "graph/dependencies.h"
#include "graph/state.h"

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
    if (node->kind == NODE_CLIP)
        return 1;
    int playing = node_most_playing(node->kind);
    return (playing ? MIN(sum, playing * largest) : sum) + (node->kind == NODE_ADDITIVE ? 3 : 0);
}

static size_t reserve(size_t *size, size_t item_size, int count)
{
    size_t offset = *size;
    *size += (item_size * (size_t)count + 7) & ~(size_t)7;
    return offset;
}

static void prepare_layer(Graph *graph, Layer *layer)
{
    int depths = 0, nodes = 0, sync_groups = 0, slots = 0, ops = 1;
    graph->has_transitions |= layer->transitions.count > 0;
    for (const State *state = layer->states; state < layer->states + layer->paths.count; state++) {
        depths = MAX(depths, state->depth + 1);
        nodes = MAX(nodes, state->tree.node_count);
        sync_groups = MAX(sync_groups, state->tree.sync_group_count);
        slots = MAX(slots, state->tree.slot_count);
        ops = MAX(ops, state->tree.node_count ? max_ops_of(&state->tree, 0) : 1);
        graph->has_on_stay |= state->on_stay != 0;
        graph->has_transitions |= state->transitions.count > 0;
        graph->travels |= state->tree.travels;
    }
    layer->weights_offset = sizeof(StateInstance) + sizeof(Clock) * (size_t)sync_groups;
    layer->source_size = layer->weights_offset + sizeof(NodeWeight) * (size_t)nodes;

    size_t size = sizeof(LayerState);
    layer->ages_offset = reserve(&size, sizeof(int64_t), depths);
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

static bool path_ends_with(const char *path, const char *tail)
{
    size_t length = strlen(path), tail_length = strlen(tail);
    return length > tail_length && path[length - tail_length - 1] == '/' &&
           strcmp(path + length - tail_length, tail) == 0;
}

static bool find_by_tail(const Graph *graph, int first, int end, const char *path, int *layer,
                         int *state, Error *err)
{
    LIST(const char *) known = {0};
    const char *found = NULL, *rival = NULL;
    for (int i = first; i < end && !found; i++) {
        const Names *paths = &graph->layers[i].paths;
        for (int j = 0; j < paths->count; j++) {
            LIST_PUSH(known, paths->items[j]);
            if (!path_ends_with(paths->items[j], path))
                continue;
            rival = found;
            found = paths->items[j];
            *layer = i;
            *state = j;
        }
    }
    if (rival)
        error_format(err, "state '%s' could be '%s' or '%s'", path, rival, found);
    else if (!found)
        names_report(known.items, known.count, "state", path, err);
    free(known.items);
    return found && !rival;
}

bool graph_find_state(const Graph *graph, const char *layer_name, const char *path, int *layer,
                      int *state, Error *err)
{
    int first = layer_name ? names_require(&graph->layer_names, "layer", layer_name, err) : 0;
    if (first < 0)
        return false;
    int end = layer_name ? first + 1 : graph->layer_names.count;
    for (*layer = first; *layer < end; (*layer)++) {
        *state = names_find(&graph->layers[*layer].paths, path);
        if (*state >= 0)
            return true;
    }
    if (find_by_tail(graph, first, end, path, layer, state, err))
        return true;
    return layer_name ? FAIL_IN(err, "layer '%s': ", layer_name) : false;
}
