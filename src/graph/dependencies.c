#include "graph/dependencies.h"

#include "base/memory.h"
#include "graph/node.h"

typedef struct {
    LIST(int) cells;
    bool calls;
} Inputs;

static void add_input(Inputs *inputs, const Value *value)
{
    inputs->calls |= value->function != 0;
    if (value->cell >= 0 &&
        (!inputs->cells.count || inputs->cells.items[inputs->cells.count - 1] != value->cell))
        LIST_PUSH(inputs->cells, value->cell);
}

/* Everything that tree_compute_weights reads. */
static void list_inputs(Inputs *inputs, const Layer *layer, const State *state)
{
    const Tree *tree = &state->tree;
    for (int depth = 0; depth <= state->depth; depth++)
        add_input(inputs, &layer->states[state->lineage[depth]].speed);
    for (int i = 0; i < tree->node_count; i++) {
        for (int input = 0; input < tree->nodes[i].input_count; input++)
            add_input(inputs, &tree->nodes[i].inputs[input]);
        add_input(inputs, &tree->nodes[i].key);
    }
    for (int i = 0; i < tree->leaf_count; i++)
        add_input(inputs, &tree->leaves[i].speed);
    inputs->calls |= tree->calls_for_travel;
    for (int i = 0; i < tree->sync_group_count; i++) {
        if (tree->sync_groups[i].time_driven)
            add_input(inputs, &tree->sync_groups[i].time);
    }
}

static bool is_flat(const Tree *tree)
{
    bool flat = tree->node_count > 0;
    for (int i = 0; i < tree->node_count; i++)
        flat &= tree->nodes[i].kind->mix != MIX_ADDITIVE;
    int next = 0;
    for (int i = 0; i < tree->sync_group_count; next += tree->sync_groups[i++].leaf_count)
        flat &= tree->sync_groups[i].first_leaf == next;
    for (int i = 1; i < tree->leaf_count; i++)
        flat &= tree->leaves[i - 1].node < tree->leaves[i].node;
    return flat;
}

const StateDependencies *dependencies_find(Arena *arena, const Layer *layer)
{
    StateDependencies *dependencies = ARENA_NEW(arena, StateDependencies, layer->paths.count);
    for (int i = 0; i < layer->paths.count; i++) {
        Inputs inputs = {0};
        list_inputs(&inputs, layer, &layer->states[i]);
        int *cells = ARENA_NEW(arena, int, inputs.cells.count);
        for (int j = 0; j < inputs.cells.count; j++)
            cells[j] = inputs.cells.items[j];
        dependencies[i] = (StateDependencies){cells, inputs.cells.count, inputs.calls,
                                              .flat = is_flat(&layer->states[i].tree)};
        free(inputs.cells.items);
    }
    return dependencies;
}
