/* The kinds of blend node. */
#include "base/memory.h"
#include "graph/blend_space.h"
#include "graph/node.h"

static const NodeKind clip_node = {"clip", .mix = MIX_CLIP};

/* A child's key is its weight. */
static bool blend_weights(const NodeContext *context, int index, bool starting)
{
    (void)starting;
    const Node *nodes = context->nodes;
    NodeWeight *weights = context->weights;
    double total = 0;
    for (int child = index + 1; child < nodes[index].end; child = nodes[child].end) {
        double key = node_key(context, child);
        weights[child].local_weight = (float)MAX(key, 0);
        total += weights[child].local_weight;
    }
    if (total == 0) {
        weights[index + 1].local_weight = 1;
        return true;
    }
    for (int child = index + 1; child < nodes[index].end; child = nodes[child].end)
        weights[child].local_weight = (float)(weights[child].local_weight / total);
    return true;
}

static const NodeKind blend_node = {"blend", MIX_BLEND, .compute_weights = blend_weights};

/* The children's keys are their positions, ascending. */
static bool blend1d_weights(const NodeContext *context, int index, bool starting)
{
    (void)starting;
    double x = node_input(context, index, 0), left = 1;
    const Node *nodes = context->nodes;
    NodeWeight *weights = context->weights;
    for (int child = index + 1, end = nodes[index].end; child < end; child = nodes[child].end) {
        int next = nodes[child].end;
        double beyond = 0;
        if (next < end) {
            double low = nodes[child].key.constant, high = nodes[next].key.constant;
            beyond = x <= low ? 0 : x >= high ? 1 : (x - low) / (high - low);
        }
        weights[child].local_weight = (float)(left - beyond);
        left = beyond;
    }
    return true;
}

static const NodeKind blend1d_node = {"blend1d", MIX_LINE, .max_playing = 2, .inputs = {"by"},
                                      .compute_weights = blend1d_weights};

static const void *blend2d_read(const SettingsReader *reader)
{
    int count;
    const double *x = reader->numbers(reader, "points_x", &count);
    const double *y = reader->numbers(reader, "points_y", &count);
    BlendPoint *points = ARENA_NEW(reader->arena, BlendPoint, count);
    for (int i = 0; i < count; i++)
        points[i] = (BlendPoint){x[i], y[i]};
    return blend_space_build(reader->arena, points, count);
}

static bool blend2d_weights(const NodeContext *context, int index, bool starting)
{
    (void)starting;
    const Node *nodes = context->nodes;
    double x = node_input(context, index, 0), y = node_input(context, index, 1);
    BlendWeights near = blend_space_weigh(nodes[index].definition, (BlendPoint){x, y});
    for (int child = index + 1, sample = 0; child < nodes[index].end;
         child = nodes[child].end, sample++) {
        context->weights[child].local_weight = 0;
        for (int i = 0; i < near.count; i++) {
            if (near.sample[i] == sample)
                context->weights[child].local_weight = (float)near.weight[i];
        }
    }
    return true;
}

static const uint64_t *blend2d_neighbours(const Node *node)
{
    return blend_space_neighbours(node->definition);
}

static const BlendPoint *blend2d_points(const Node *node)
{
    return blend_space_points(node->definition);
}

static const NodeKind blend2d_node = {"blend2d",
                                      MIX_BLEND,
                                      .max_playing = 3,
                                      .inputs = {"x", "y"},
                                      .compute_weights = blend2d_weights,
                                      .read = blend2d_read,
                                      .neighbours = blend2d_neighbours,
                                      .points = blend2d_points};

/* Its definition is the seconds that it takes to change. */
static const void *select_read(const SettingsReader *reader)
{
    double fade = reader->number(reader, "fade");
    return arena_copy(reader->arena, &fade, sizeof fade);
}

/* The children's keys are their values, ascending. The chosen one gains weight at a steady rate,
 * and the others keep their ratio. */
static bool select_weights(const NodeContext *context, int index, bool starting)
{
    const Node *nodes = context->nodes;
    NodeWeight *weights = context->weights;
    double wanted = node_input(context, index, 0), fade = *(const double *)nodes[index].definition;
    int chosen = index + 1;
    for (int child = chosen; child < nodes[index].end; child = nodes[child].end) {
        if (nodes[child].key.constant <= wanted)
            chosen = child;
    }
    double others = 1.0 - weights[chosen].local_weight;
    bool arrives = starting || others * fade <= context->dt + TIME_TOLERANCE;
    double left = arrives ? 0 : others - context->dt / fade;
    for (int child = index + 1; child < nodes[index].end; child = nodes[child].end)
        weights[child].local_weight =
            arrives ? 0 : (float)(weights[child].local_weight * left / others);
    weights[chosen].local_weight = (float)(1 - left);
    return arrives;
}

static const NodeKind select_node = {"select", MIX_CHOICE, .inputs = {"by"},
                                     .compute_weights = select_weights, .read = select_read};

/* A child's key is its relative probability. */
static bool random_weights(const NodeContext *context, int index, bool starting)
{
    if (!starting)
        return true;
    const Node *nodes = context->nodes;
    NodeWeight *weights = context->weights;
    blend_weights(context, index, starting);
    double roll = node_random(context);
    int picked = index + 1;
    for (int child = picked; child < nodes[index].end; child = nodes[child].end) {
        if (roll >= 0 && weights[child].local_weight > 0)
            picked = child;
        roll -= weights[child].local_weight;
        weights[child].local_weight = 0;
    }
    weights[picked].local_weight = 1;
    return true;
}

static const NodeKind random_node = {"random", MIX_CHOICE, .max_playing = 1, .keeps_weights = true,
                                     .compute_weights = random_weights};

static bool additive_weights(const NodeContext *context, int index, bool starting)
{
    (void)starting;
    double amount = node_input(context, index, 0);
    int base = index + 1, added = context->nodes[base].end;
    context->weights[base].local_weight = 1;
    context->weights[added].local_weight = (float)CLAMP(amount, -MAX_ADDED, MAX_ADDED);
    return true;
}

static const NodeKind additive_node = {"additive", MIX_ADDITIVE, .inputs = {"amount"},
                                       .compute_weights = additive_weights};

/* A kind with a file of its own is declared here, and needs no header. */
const NodeKind *const NODE_KINDS[MAX_NODE_KINDS] = {
    &clip_node,   &blend_node,  &blend1d_node,  &blend2d_node,
    &select_node, &random_node, &additive_node,
};
