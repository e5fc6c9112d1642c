/* The weights of a blend tree's nodes, and the rates that follow from them. */
#include "base/hash.h"
#include "graph/tree.h"

/* A smaller weight cannot show in a float pose, so its branch is not played. */
static const double MIN_WEIGHT = 1e-7;

typedef struct {
    const GraphRun *run;
    const Node *nodes;
    NodeWeight *weights;
    double dt;
    bool *settled;
} Weighing;

static inline void share_by_key(const Weighing *w, int index)
{
    double total = 0;
    for (int child = index + 1; child < w->nodes[index].end; child = w->nodes[child].end) {
        double key = graph_read(w->run, &w->nodes[child].key);
        w->weights[child].local_weight = (float)MAX(key, 0);
        total += w->weights[child].local_weight;
    }
    if (total == 0) {
        w->weights[index + 1].local_weight = 1;
        return;
    }
    for (int child = index + 1; child < w->nodes[index].end; child = w->nodes[child].end)
        w->weights[child].local_weight = (float)(w->weights[child].local_weight / total);
}

static void share_on_line(const Weighing *w, int index)
{
    double x = graph_read(w->run, &w->nodes[index].x), left = 1;
    for (int child = index + 1; child < w->nodes[index].end; child = w->nodes[child].end) {
        int next = w->nodes[child].end;
        double beyond = 0;
        if (next < w->nodes[index].end) {
            double low = w->nodes[child].key.constant, high = w->nodes[next].key.constant;
            beyond = x <= low ? 0 : x >= high ? 1 : (x - low) / (high - low);
        }
        w->weights[child].local_weight = (float)(left - beyond);
        left = beyond;
    }
}

static void share_on_plane(const Weighing *w, int index)
{
    const Node *node = &w->nodes[index];
    double x = graph_read(w->run, &node->x), y = graph_read(w->run, &node->y);
    BlendWeights near = blend_space_weigh(node->space, (BlendPoint){x, y});
    for (int child = index + 1, sample = 0; child < node->end;
         child = w->nodes[child].end, sample++) {
        w->weights[child].local_weight = 0;
        for (int i = 0; i < near.count; i++) {
            if (near.sample[i] == sample)
                w->weights[child].local_weight = (float)near.weight[i];
        }
    }
}

/* The chosen child gains weight at a steady rate, and the others keep their ratio. */
static void share_by_choice(const Weighing *w, int index, bool at_once)
{
    const Node *node = &w->nodes[index];
    double wanted = graph_read(w->run, &node->x);
    int chosen = index + 1;
    for (int child = chosen; child < node->end; child = w->nodes[child].end) {
        if (w->nodes[child].key.constant <= wanted)
            chosen = child;
    }
    double others = 1.0 - w->weights[chosen].local_weight;
    bool arrives = at_once || others * node->fade <= w->dt + TIME_TOLERANCE;
    *w->settled &= arrives;
    double left = arrives ? 0 : others - w->dt / node->fade;
    for (int child = index + 1; child < node->end; child = w->nodes[child].end)
        w->weights[child].local_weight =
            arrives ? 0 : (float)(w->weights[child].local_weight * left / others);
    w->weights[chosen].local_weight = (float)(1 - left);
}

static void pick_at_random(const Weighing *w, int index)
{
    share_by_key(w, index);
    double roll = random_next(&w->run->state->random);
    int picked = index + 1;
    for (int child = picked; child < w->nodes[index].end; child = w->nodes[child].end) {
        if (roll >= 0 && w->weights[child].local_weight > 0)
            picked = child;
        roll -= w->weights[child].local_weight;
        w->weights[child].local_weight = 0;
    }
    w->weights[picked].local_weight = 1;
}

static void share_additive(const Weighing *w, int index)
{
    double amount = graph_read(w->run, &w->nodes[index].x);
    w->weights[index + 1].local_weight = 1;
    w->weights[w->nodes[index + 1].end].local_weight = (float)CLAMP(amount, -MAX_ADDED, MAX_ADDED);
}

static void weigh_node(const Weighing *w, int index, double weight)
{
    const Node *node = &w->nodes[index];
    bool waking = w->weights[index].weight == 0;
    if (weight < MIN_WEIGHT) {
        for (int i = index; i < node->end && !waking; i++)
            w->weights[i].weight = 0;
        return;
    }
    w->weights[index].weight = (float)weight;
    switch (node->kind) {
    case NODE_CLIP:
        return;
    case NODE_BLEND:
        share_by_key(w, index);
        break;
    case NODE_BLEND1D:
        share_on_line(w, index);
        break;
    case NODE_BLEND2D:
        share_on_plane(w, index);
        break;
    case NODE_SELECT:
        share_by_choice(w, index, waking);
        break;
    case NODE_RANDOM:
        if (waking)
            pick_at_random(w, index);
        break;
    case NODE_ADDITIVE:
        share_additive(w, index);
        break;
    }
    for (int child = index + 1; child < node->end; child = w->nodes[child].end) {
        double part = weight * fabsf(w->weights[child].local_weight);
        /* Most children are clips, which are not worth a call. */
        if (w->nodes[child].kind == NODE_CLIP)
            w->weights[child].weight = part < MIN_WEIGHT ? 0 : (float)part;
        else
            weigh_node(w, child, part);
    }
}

/* The cycle lasts the weighted mean of its clips' lengths, those of length 0 aside. */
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
    bool settled = true;
    Weighing weighing = {run, tree->nodes, source_weights(layer, source), dt, &settled};
    weigh_node(&weighing, 0, 1);
    for (int i = 0; i < tree->sync_group_count; i++) {
        const SyncGroup *group = &tree->sync_groups[i];
        Clock *clock = &source->clocks[i];
        set_clock_rate(run, tree, group, weighing.weights, source->speed, clock);
        if (group->time_driven) {
            double phase = graph_read(run, &group->time) / group->time_span;
            clock->phase = CLAMP(phase, 0, 1);
        }
    }
    if (tree->node_count == 1)
        source->speed *= value_get(&tree->leaves[0].speed, run->state->cells);
    return settled;
}
