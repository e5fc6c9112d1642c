/* The weights of a blend tree's nodes, and the rates that follow from them. */
#include "graph/node.h"
#include "graph/tree.h"

/* A smaller weight cannot show in a float pose, so its branch is not played. */
static const double MIN_WEIGHT = 1e-7;

/* Returns false if a node's weights are still changing with time. */
static bool weigh_subtree(const NodeContext *context, int index, double weight)
{
    const Node *nodes = context->nodes;
    NodeWeight *weights = context->weights;
    const int end = nodes[index].end;
    bool starting = weights[index].weight == 0;
    if (weight < MIN_WEIGHT) {
        for (int i = index; i < end && !starting; i++)
            weights[i].weight = 0;
        return true;
    }
    weights[index].weight = (float)weight;
    if (end == index + 1)
        return true;
    bool settled = nodes[index].kind->compute_weights(context, index, starting);
    for (int child = index + 1; child < end; child = nodes[child].end) {
        double part = weight * fabsf(weights[child].local_weight);
        /* Most children are clips, which are not worth a call. */
        if (nodes[child].end == child + 1)
            weights[child].weight = part < MIN_WEIGHT ? 0 : (float)part;
        else
            settled &= weigh_subtree(context, child, part);
    }
    return settled;
}

/* A group's cycle lasts the weighted mean of its clips' lengths, those of length 0 aside. */
static void set_clock_rate(const GraphRun *run, const Tree *tree, const SyncGroup *group,
                           const NodeWeight *weights, double speed, Clock *clock)
{
    double total = 0, length = 0, seconds = 0, most = 0, direction = 1;
    bool stopped = false;
    clock->heaviest = -1;
    for (int i = group->first_leaf; i < group->first_leaf + group->leaf_count; i++) {
        const ClipNode *leaf = &tree->leaves[i];
        double weight = weights[leaf->node].weight;
        /* A clip alone on its clock runs on while it has no weight. */
        if (weight == 0 && group->leaf_count > 1)
            continue;
        double leaf_speed = graph_read(run, &leaf->speed);
        if (weight > most || group->leaf_count == 1) {
            most = weight;
            direction = leaf_speed < 0 ? -1 : 1;
            clock->heaviest = weight > 0 ? i : -1;
        }
        if (leaf->duration == 0)
            continue;
        weight = group->leaf_count > 1 ? weight : 1;
        total += weight;
        length += weight * leaf->duration;
        if (fabs(leaf_speed) > 1 / MAX_NUMBER)
            seconds += weight * leaf->duration / fabs(leaf_speed);
        else
            stopped = true;
    }
    clock->length = total > 0 ? length / total : 0;
    clock->rate = total > 0 && !stopped ? direction * speed * total / seconds : 0;
}

bool tree_compute_weights(const GraphRun *run, const Layer *layer, StateInstance *source, double dt)
{
    const State *state = &layer->states[source->state];
    const Tree *tree = &state->tree;
    source->speed = 1;
    for (int depth = 0; depth <= state->depth; depth++) {
        double speed = source->speed * graph_read(run, &layer->states[state->lineage[depth]].speed);
        source->speed = CLAMP(speed, -MAX_NUMBER, MAX_NUMBER);
    }
    if (!tree->node_count)
        return true;
    NodeContext context = node_context(run, layer, source, dt);
    bool settled = weigh_subtree(&context, 0, 1);
    for (int i = 0; i < tree->sync_group_count; i++) {
        const SyncGroup *group = &tree->sync_groups[i];
        Clock *clock = &source->clocks[i];
        set_clock_rate(run, tree, group, context.weights, source->speed, clock);
        if (group->time_driven) {
            double phase = graph_read(run, &group->time) / group->time_span;
            clock->phase = CLAMP(phase, 0, 1);
        }
    }
    for (int i = 0; tree->calls_for_travel && i < tree->leaf_count; i++) {
        if (context.weights[tree->leaves[i].node].weight != 0)
            graph_read(run, &tree->leaves[i].travel_scale);
    }
    if (tree->node_count == 1)
        source->speed *= value_get(&tree->leaves[0].speed, run->state->cells);
    return settled;
}
