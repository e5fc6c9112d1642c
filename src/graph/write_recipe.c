/* Turns an actor's graph state into a recipe. */
#include "graph/write_recipe.h"

#include <assert.h>

#include "graph/node.h"
#include "graph/sync.h"
#include "pose/look_back.h"

typedef struct {
    const Graph *graph;
    const GraphState *state;
    bool tick_ago;
    int16_t layer;
    Op *next;
} RecipeWriter;

static void put(RecipeWriter *writer, OpKind kind, int index, float time, float weight)
{
    *writer->next++ = (Op){(int16_t)kind, writer->layer, index, time, weight};
}

/* Nested blends flatten into one weighted sum. Returns how many terms it pushed. */
static int put_nodes(RecipeWriter *writer, const Layer *layer, const StateInstance *source,
                     int root, float scale)
{
    const Tree *tree = source_tree(layer, source);
    const NodeWeight *weights = source_weights(layer, source);
    int terms = 0;
    for (int index = root, end = tree->nodes[root].end; index < end;) {
        const Node *node = &tree->nodes[index];
        float weight = weights[index].weight * scale;
        if (weight == 0) {
            index = node->end;
        } else if (node->kind->mix == MIX_CLIP) {
            const ClipNode *leaf = &tree->leaves[node->leaf];
            put(writer, OP_SAMPLE, leaf->clip,
                leaf_shown_time(&tree->sync_groups[leaf->group], leaf, &source->clocks[leaf->group],
                                writer->tick_ago),
                weight);
            terms++;
            index++;
        } else if (node->kind->mix == MIX_ADDITIVE) {
            int base_terms = put_nodes(writer, layer, source, index + 1, 1);
            if (base_terms) {
                put(writer, OP_BLEND, base_terms, 0, weight);
                int added = tree->nodes[index + 1].end;
                int added_terms = put_nodes(writer, layer, source, added, 1);
                if (added_terms) {
                    put(writer, OP_BLEND, added_terms, 0, 1);
                    put(writer, OP_ADD, 0, 0, weights[added].local_weight);
                }
                terms++;
            }
            index = node->end;
        } else {
            index++;
        }
    }
    return terms;
}

/* What put_nodes does for a flat tree, without walking it. */
__attribute__((always_inline)) static inline int
put_leaves(RecipeWriter *writer, const Layer *layer, const StateInstance *source)
{
    const Tree *tree = source_tree(layer, source);
    const NodeWeight *weights = source_weights(layer, source);
    const ClipNode *leaf = tree->leaves;
    const float scale = source->weight;
    RecipeWriter own = *writer;
    for (int i = 0; i < tree->sync_group_count; i++) {
        const SyncGroup *group = &tree->sync_groups[i];
        const Clock clock = source->clocks[i];
        for (const ClipNode *end = leaf + group->leaf_count; leaf < end; leaf++) {
            float weight = weights[leaf->node].weight * scale;
            if (weight != 0)
                put(&own, OP_SAMPLE, leaf->clip, leaf_shown_time(group, leaf, &clock, own.tick_ago),
                    weight);
        }
    }
    int terms = (int)(own.next - writer->next);
    writer->next = own.next;
    return terms;
}

/* The offset and its velocity fall to nothing on a quintic, which ends without a jolt. */
static void put_inertia(RecipeWriter *writer, const Inertialization *inertia)
{
    double ticks = inertia->seconds * writer->graph->tick_rate;
    double u = (inertia->ticks - writer->tick_ago * writer->state->time_scale) / ticks;
    double left = (1 - u) * (1 - u) * (1 - u);
    put(writer, OP_OFFSET, inertia->offset, 0, (float)(left * (1 + 3 * u + 6 * u * u)));
    if (inertia->velocity)
        put(writer, OP_OFFSET, inertia->velocity, 0, (float)(left * u * (1 + 3 * u) * ticks));
}

/* Leaves the layer's own pose on the stack. */
static void put_layer_pose(RecipeWriter *writer, const Layer *layer, CaptureOptions options)
{
    const LayerState *runtime = layer_state(writer->state, layer);
    if (options.with_inertia && runtime->inertia.pending) {
        put(writer, OP_STORED,
            writer->tick_ago ? runtime->inertia.velocity : runtime->inertia.offset, 0, 1);
        put(writer, OP_BLEND, 1, 0, 1);
        return;
    }
    int terms = 0;
    if (runtime->stored_weight > 0) {
        put(writer, OP_STORED, runtime->stored, 0, runtime->stored_weight);
        terms++;
    }
    float empty = 0;
    for (int i = 0; i < options.source_count; i++) {
        const StateInstance *source = layer_source(layer, runtime, i);
        if (layer->dependencies[source->state].flat)
            terms += put_leaves(writer, layer, source);
        else if (source_tree(layer, source)->node_count)
            terms += put_nodes(writer, layer, source, 0, source->weight);
        else
            empty += source->weight;
    }
    if (empty > 0 || !terms) {
        put(writer, layer->additive ? OP_IDENTITY : OP_BELOW, 0, 0, terms ? empty : 1);
        terms++;
    }
    put(writer, OP_BLEND, terms, 0, 1);
    if (options.correction)
        put(writer, OP_ROTATIONS, options.correction, 0, 1);
    if (options.with_inertia && runtime->inertia.offset)
        put_inertia(writer, &runtime->inertia);
}

static bool shows_below(const Op *op, const Op *end)
{
    for (; op < end; op++) {
        if (op->kind == OP_BELOW)
            return true;
    }
    return false;
}

/* `start` is the first op of the layers below. */
static void put_layer(RecipeWriter *writer, int index, Op *start)
{
    const Layer *layer = &writer->graph->layers[index];
    const LayerState *runtime = layer_state(writer->state, layer);
    Op *first = writer->next;
    put_layer_pose(writer, layer, capture_as_shown(writer->state, runtime));
    if (writer->next - first == 2 && (first->kind == OP_BELOW || first->kind == OP_IDENTITY)) {
        writer->next = first;
        return;
    }
    put(writer, OP_LAYER, 0, 0, runtime->weight);
    /* What a layer hides altogether is not sampled. */
    if (first > start && runtime->weight == 1 && !layer->masked && !layer->additive &&
        !shows_below(first, writer->next)) {
        Op *end = writer->next;
        for (writer->next = start; first < end; first++)
            *writer->next++ = *first;
    }
}

static inline bool is_at_one_state(const LayerState *runtime)
{
    return runtime->source_count == 1 && !runtime->stored && !runtime->inertia.offset &&
           !layer_is_corrected(runtime);
}

/* Whether it has no weight, or is at a state that plays nothing. */
static inline bool is_idle(const Layer *layer, const LayerState *runtime)
{
    return runtime->weight == 0 ||
           (is_at_one_state(runtime) &&
            !source_tree(layer, layer_source(layer, runtime, 0))->node_count);
}

static void put_layers(RecipeWriter *writer, int count)
{
    Op *start = writer->next;
    for (int index = 0; index < count; index++) {
        const Layer *layer = &writer->graph->layers[index];
        const LayerState *runtime = layer_state(writer->state, layer);
        writer->layer = (int16_t)index;
        if (runtime->source_count && !is_idle(layer, runtime))
            put_layer(writer, index, start);
        if (runtime->result_correction)
            put(writer, OP_ROTATIONS, runtime->result_correction, 0, 1);
    }
    writer->layer = NO_LAYER;
}

__attribute__((noinline)) static int write_any_recipe(const Graph *graph, const GraphState *state,
                                                      bool tick_ago, Op *ops)
{
    RecipeWriter writer = {graph, state, tick_ago, NO_LAYER, ops};
    put_layers(&writer, graph->layer_names.count);
    if (state->reload.offset) {
        put(&writer, OP_BELOW, 0, 0, 1);
        put(&writer, OP_BLEND, 1, 0, 1);
        put_inertia(&writer, &state->reload);
    }
    assert(writer.next - ops <= graph->max_ops);
    return (int)(writer.next - ops);
}

/* Whether the pose is that of the first layer's current state, whose tree is flat. */
static inline bool is_plain(const Graph *graph, const GraphState *state)
{
    if (!graph->layer_names.count || state->reload.offset)
        return false;
    for (int index = 1; index < graph->layer_names.count; index++) {
        const Layer *layer = &graph->layers[index];
        const LayerState *runtime = layer_state(state, layer);
        if (runtime->result_correction || !is_idle(layer, runtime))
            return false;
    }
    const LayerState *runtime = layer_state(state, graph->layers);
    const StateInstance *source = layer_source(graph->layers, runtime, 0);
    return runtime->weight != 0 && is_at_one_state(runtime) &&
           graph->layers->dependencies[source->state].flat;
}

/* Most actors are plain on most ticks. They get the same ops, with fewer questions asked. */
int graph_write_recipe(const Graph *graph, const GraphState *state, Op *ops)
{
    if (!is_plain(graph, state))
        return write_any_recipe(graph, state, false, ops);
    const LayerState *runtime = layer_state(state, graph->layers);
    RecipeWriter writer = {graph, state, false, 0, ops};
    int terms = put_leaves(&writer, graph->layers, layer_source(graph->layers, runtime, 0));
    if (!terms)
        return write_any_recipe(graph, state, false, ops);
    put(&writer, OP_BLEND, terms, 0, 1);
    put(&writer, OP_LAYER, 0, 0, runtime->weight);
    return terms + 2;
}

int graph_write_earlier_recipe(const Graph *graph, const GraphState *state, Op *ops)
{
    return write_any_recipe(graph, state, true, ops);
}

static Recipe write_capture(const Graph *graph, int count, const Layer *own, CaptureOptions options,
                            Arena *scratch)
{
    Op *ops = ARENA_TAKE(scratch, Op, graph->max_ops);
    RecipeWriter writer = {graph, options.state, options.tick_ago, NO_LAYER, ops};
    put_layers(&writer, count);
    Op *first = writer.next;
    if (own) {
        put_layer_pose(&writer, own, options);
        ops = shows_below(first, writer.next) ? ops : first;
    }
    return (Recipe){ops, (int)(writer.next - ops)};
}

static Row *capture(const GraphRun *run, int count, const Layer *own, CaptureOptions options,
                    Arena *scratch)
{
    Recipe recipe = write_capture(run->graph, count, own, options, scratch);
    if (options.tick_ago) {
        options.tick_ago = false;
        recipe = recipe_look_back(run->evaluator->library,
                                  write_capture(run->graph, count, own, options, scratch), recipe,
                                  scratch);
    }
    return recipe_evaluate(run->evaluator, recipe, options.groups, scratch);
}

Row *capture_layer(const GraphRun *run, int layer, CaptureOptions options, Arena *scratch)
{
    return capture(run, layer, &run->graph->layers[layer], options, scratch);
}

MovingRecipe capture_layer_recipe(const GraphRun *run, int layer, Arena *scratch)
{
    const Layer *own = &run->graph->layers[layer];
    CaptureOptions options = capture_as_shown(run->state, layer_state(run->state, own));
    Recipe now = write_capture(run->graph, layer, own, options, scratch);
    for (Op *op = (Op *)now.ops; op < now.ops + now.count; op++) {
        if (op_names_slot(op))
            op->index =
                pose_key(run->evaluator->library->skeleton, pool_pose(run->pool, op->index));
    }
    options.tick_ago = true;
    return (MovingRecipe){now.ops, write_capture(run->graph, layer, own, options, scratch).ops,
                          now.count};
}

Row *capture_layers(const GraphRun *run, int count, CaptureOptions options, Arena *scratch)
{
    return capture(run, count, NULL, options, scratch);
}
