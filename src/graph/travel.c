/* Travel is a weighted sum, as the pose is. But in a sum of different directions the longer clip
 * would pull the result its way, so such blends first even out their children's lengths. */
#include "graph/travel.h"

#include "graph/fade.h"
#include "graph/node.h"
#include "graph/sync.h"
#include "math/exact.h"

typedef enum {
    DIRECTIONS_NONE,    /* the plain sum is right */
    DIRECTIONS_WEIGHTS, /* each child's direction counts by its weight */
    DIRECTIONS_ANGLE,   /* a line: the angle between two children is interpolated */
    DIRECTIONS_MAP,     /* a plane whose points lie as their children travel */
} DirectionBlend;

struct NodeDirections {
    DirectionBlend blend;
    double least;  /* metres below which a child counts as standing still */
    double radius; /* as a child: how much its direction counts, or 0 if it has none */
};

static const double SOME_ANGLE = 20 * PI / 180;

/* The part of its clocks that a tree's travel is wanted for. */
typedef struct {
    enum { SPAN_TICKS, SPAN_REMAINING, SPAN_WHOLE } kind;
    double from, to;
    const double *cells;
    const Layer *layer;
    const StateInstance *source;
} Span;

static double level_length(RootDelta travel)
{
    return sqrt(travel.x * travel.x + travel.z * travel.z);
}

static double angle_between(double ax, double ay, double bx, double by)
{
    return exact_atan2(fabs(ax * by - ay * bx), ax * bx + ay * by);
}

static double travel_angle(RootDelta a, RootDelta b)
{
    return angle_between(a.x, a.z, b.x, b.z);
}

static RootDelta leaf_travel(const Tree *tree, const ClipNode *leaf, const Span *span)
{
    const SyncGroup *group = &tree->sync_groups[leaf->group];
    const Clock *clock = &span->source->clocks[leaf->group];
    double from = clock->phase + clock->step * span->from;
    double to = clock->phase + clock->step * span->to;
    double scale = value_get(&leaf->travel_scale, span->cells);
    if (span->kind == SPAN_WHOLE) {
        from = clock->rate < 0;
        scale *= group->loop ? fabs(clock->rate) : 1;
    }
    if (span->kind != SPAN_TICKS)
        to = clock->rate >= 0;
    if (!group->loop) {
        from = CLAMP(from, 0, 1);
        to = CLAMP(to, 0, 1);
    }
    RootDelta travel =
        root_track_travel(leaf->root, leaf_phase(group, leaf, from), leaf_phase(group, leaf, to));
    scale = CLAMP(scale, -MAX_TRAVEL_SCALE, MAX_TRAVEL_SCALE);
    return (RootDelta){travel.x * scale, travel.y * scale, travel.z * scale, travel.yaw};
}

static RootDelta node_travel(const Tree *tree, int index, const Span *span);

static RootDelta whole_travel(const Tree *tree, int index, const Span *span)
{
    Span whole = *span;
    whole.kind = SPAN_WHOLE;
    return node_travel(tree, index, &whole);
}

/* Two children that play alone, and the first's part of the direction. */
typedef struct {
    int child[2], sample[2];
    double share;
} Pair;

static bool find_pair(const Tree *tree, int index, const NodeWeight *weights, Pair *pair)
{
    int count = 0;
    for (int child = index + 1, sample = 0; child < tree->nodes[index].end;
         child = tree->nodes[child].end, sample++) {
        if (weights[child].weight == 0)
            continue;
        if (count == 2 || tree->directions[child].radius == 0)
            return false;
        pair->child[count] = child;
        pair->sample[count++] = sample;
    }
    if (count == 2)
        pair->share = (double)weights[pair->child[0]].weight / weights[index].weight;
    return count == 2;
}

/* As in a slerp. Opposite directions have no arc between them, so toward those it is a lerp. */
static double share_of_arc(const Tree *tree, Pair pair, const Span *span)
{
    double angle = travel_angle(whole_travel(tree, pair.child[0], span),
                                whole_travel(tree, pair.child[1], span));
    angle = MIN(angle, 3 * (PI - angle));
    if (angle < 1e-6)
        return pair.share;
    double first = exact_sin(pair.share * angle), second = exact_sin((1 - pair.share) * angle);
    return first / (first + second);
}

/* Beyond an edge, the nearest point on it is not in the direction that was asked for. The share
 * changes by no more than either weight, so that it is continuous at the corners. */
static double share_beyond_edge(const Node *node, Pair pair, const double *cells)
{
    const BlendPoint *points = node->kind->points(node);
    BlendPoint a = points[pair.sample[0]], b = points[pair.sample[1]];
    BlendPoint at = {value_get(&node->inputs[0], cells), value_get(&node->inputs[1], cells)};
    double area = a.x * b.y - a.y * b.x;
    double first = at.x * b.y - at.y * b.x, second = a.x * at.y - a.y * at.x;
    if (area == 0 || (first + second) / area <= 1)
        return pair.share;
    double most = MIN(pair.share, 1 - pair.share);
    return CLAMP(first / (first + second), pair.share - most, pair.share + most);
}

/* Where the children's lengths are as their radii, this is the plain sum. */
static RootDelta blend_directions(const Tree *tree, int index, const Span *span)
{
    const NodeDirections *own = &tree->directions[index];
    const NodeWeight *weights = source_weights(span->layer, span->source);
    Pair pair = {0};
    bool paired = own->blend != DIRECTIONS_WEIGHTS && find_pair(tree, index, weights, &pair);
    if (paired)
        pair.share = own->blend == DIRECTIONS_ANGLE
                         ? share_of_arc(tree, pair, span)
                         : share_beyond_edge(&tree->nodes[index], pair, span->cells);
    RootDelta plain = {0}, even = {0};
    double lengths = 0, radii = 0;
    for (int child = index + 1; child < tree->nodes[index].end; child = tree->nodes[child].end) {
        double weight = (double)weights[child].weight / weights[index].weight;
        if (weight == 0)
            continue;
        RootDelta travel = node_travel(tree, child, span);
        if (tree->directions[child].radius > 0) {
            double length =
                level_length(span->kind == SPAN_WHOLE ? travel : whole_travel(tree, child, span));
            double share = !paired ? weight : child == pair.child[0] ? pair.share : 1 - pair.share;
            double factor = share * tree->directions[child].radius / MAX(length, own->least);
            even = root_delta_add_scaled(even, (RootDelta){.x = travel.x, .z = travel.z}, factor);
            lengths += weight * length;
            radii += factor * length;
            travel.x = travel.z = 0;
        }
        plain = root_delta_add_scaled(plain, travel, weight);
    }
    return radii > 0 ? root_delta_add_scaled(plain, even, lengths / radii) : plain;
}

static RootDelta blend_children(const Tree *tree, int index, const Span *span)
{
    if (tree->directions && tree->directions[index].blend != DIRECTIONS_NONE)
        return blend_directions(tree, index, span);
    const NodeWeight *weights = source_weights(span->layer, span->source);
    RootDelta total = {0};
    for (int child = index + 1; child < tree->nodes[index].end; child = tree->nodes[child].end) {
        if (weights[child].weight != 0)
            total = root_delta_add_scaled(total, node_travel(tree, child, span),
                                          (double)weights[child].weight / weights[index].weight);
    }
    return total;
}

/* As if the node had all of the weight. */
static RootDelta node_travel(const Tree *tree, int index, const Span *span)
{
    const Node *node = &tree->nodes[index];
    if (node->kind->mix == MIX_CLIP) {
        const ClipNode *leaf = &tree->leaves[node->leaf];
        return leaf->root ? leaf_travel(tree, leaf, span) : (RootDelta){0};
    }
    RootDelta total = blend_children(tree, index, span);
    if (!node->kind->root_motion)
        return total;
    return node->kind->root_motion(
        node, source_node_state(span->layer, span->source) + node->first_state, total);
}

RootDelta source_travel(const GraphRun *run, const Layer *layer, const StateInstance *source,
                        double from, double to)
{
    return node_travel(source_tree(layer, source), 0,
                       &(Span){SPAN_TICKS, from, to, run->state->cells, layer, source});
}

static RootDelta last_travel(const GraphRun *run, const Layer *layer, const StateInstance *source)
{
    const Tree *tree = source_tree(layer, source);
    if (tree->changes_root_motion)
        return source_travel(run, layer, source, -1, 0);
    const NodeWeight *weights = source_weights(layer, source);
    RootDelta total = {0};
    for (const ClipNode *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++) {
        double weight = weights[leaf->node].weight;
        if (!leaf->root || weight == 0)
            continue;
        const SyncGroup *group = &tree->sync_groups[leaf->group];
        const Clock *clock = &source->clocks[leaf->group];
        RootDelta travel =
            root_track_travel(leaf->root, leaf_phase(group, leaf, clock->phase - clock->step),
                              leaf_phase(group, leaf, clock->phase));
        total = root_delta_add_scaled(total, travel, weight);
    }
    return total;
}

/* A state without `play` lets the travel of lower layers through. */
static RootDelta layer_travel(const GraphRun *run, const Layer *layer, RootDelta below)
{
    const LayerState *runtime = layer_state(run->state, layer);
    RootDelta own = {0};
    for (int i = 0; i < runtime->source_count; i++) {
        const StateInstance *source = layer_source(layer, runtime, i);
        bool plays = source_tree(layer, source)->node_count > 0;
        own = root_delta_add_scaled(own, plays ? last_travel(run, layer, source) : below,
                                    source->weight);
    }
    if (runtime->weight == 1)
        return own;
    return root_delta_add_scaled(
        root_delta_add_scaled((RootDelta){0}, below, 1.0 - runtime->weight), own, runtime->weight);
}

RootDelta graph_travel(const GraphRun *run)
{
    RootDelta travel = {0};
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        if (!layer->masked && !layer->additive)
            travel = layer_travel(run, layer, travel);
    }
    return travel;
}

static void keep_number(void *owner, FunctionId function, double *number)
{
    (void)owner, (void)function, (void)number;
}

/* In on_enter the state has no weights yet, so a copy of the actor's state is given them. */
RootDelta graph_remaining_travel(const GraphRun *run, int index)
{
    const Layer *layer = &run->graph->layers[index];
    const LayerState *runtime = layer_state(run->state, layer);
    if (!runtime->source_count || !source_tree(layer, layer_current(layer, runtime))->travels)
        return (RootDelta){0};
    Arena *scratch = run->hooks->scratch(run->owner);
    ArenaMark mark = arena_mark(scratch);
    GraphRun own = *run;
    GraphHooks hooks = {.read_number = keep_number};
    StateInstance *source = layer_current(layer, runtime);
    if (!source->started) {
        own.state = arena_copy(scratch, run->state, run->graph->state_size);
        own.hooks = &hooks;
        source = layer_current(layer, layer_state(own.state, layer));
        fade_start_source(&own, layer, source, 0);
    }
    RootDelta travel = node_travel(source_tree(layer, source), 0,
                                   &(Span){SPAN_REMAINING, 0, 0, own.state->cells, layer, source});
    arena_rewind(scratch, mark);
    return travel;
}

static bool source_climbs(const Layer *layer, const StateInstance *source)
{
    const Tree *tree = source_tree(layer, source);
    for (const ClipNode *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++) {
        const Clock *clock = &source->clocks[leaf->group];
        bool has_ended = !tree->sync_groups[leaf->group].loop && clock->step == 0 &&
                         (clock->phase == 0 || clock->phase == 1);
        if (leaf->climbs && source_weights(layer, source)[leaf->node].weight > 0 && !has_ended)
            return true;
    }
    return false;
}

bool graph_climbs(const GraphRun *run)
{
    for (int index = run->graph->layer_names.count - 1; index >= 0; index--) {
        const Layer *layer = &run->graph->layers[index];
        const LayerState *runtime = layer_state(run->state, layer);
        if (layer->masked || layer->additive || runtime->weight == 0)
            continue;
        bool hides_lower = runtime->weight == 1;
        for (int i = 0; i < runtime->source_count; i++) {
            const StateInstance *source = layer_source(layer, runtime, i);
            if (source->weight > 0 && !source->frozen && source_climbs(layer, source))
                return true;
            hides_lower &= source_tree(layer, source)->node_count > 0;
        }
        if (hides_lower)
            break;
    }
    return false;
}

/* What a subtree's clips do on average. Only for telling what kind of blend its parent is. */
typedef struct {
    int node;
    RootDelta travel, velocity;
    bool turns;
} Course;

static Course course_of(const Tree *tree, int index)
{
    Course course = {.node = index};
    int count = 0;
    for (int i = index; i < tree->nodes[index].end; i++)
        count += tree->nodes[i].kind->mix == MIX_CLIP;
    for (int i = index; i < tree->nodes[index].end; i++) {
        const ClipNode *leaf = &tree->leaves[tree->nodes[i].leaf];
        if (tree->nodes[i].kind->mix != MIX_CLIP || !leaf->root || leaf->duration == 0)
            continue;
        double speed = leaf->speed.cell < 0 ? leaf->speed.constant : 1;
        bool backwards = leaf->reversed != (speed < 0);
        RootDelta whole = root_track_travel(leaf->root, backwards, !backwards);
        course.travel = root_delta_add_scaled(course.travel, whole, 1.0 / count);
        course.velocity =
            root_delta_add_scaled(course.velocity, whole, fabs(speed) / leaf->duration / count);
        course.turns |= fabs(whole.yaw) > SOME_ANGLE;
    }
    return course;
}

/* Whether a line's positions are one component of its children's velocities. */
static bool is_line_of_velocities(const Tree *tree, const Course *courses, int count)
{
    for (int i = 1; i < count; i++) {
        double apart = tree->nodes[courses[i].node].key.constant -
                       tree->nodes[courses[i - 1].node].key.constant;
        RootDelta change = root_delta_add_scaled(courses[i].velocity, courses[i - 1].velocity, -1);
        if (fabs(level_length(change) - apart) > 0.1 * apart ||
            MIN(fabs(change.x), fabs(change.z)) > 0.1 * apart)
            return false;
    }
    return true;
}

/* The plane may be turned or mirrored, so only the angles between points are compared. */
static bool is_map(const BlendPoint *points, const Course *courses, int count, double least)
{
    for (int i = 0; i < count; i++) {
        if (level_length(courses[i].travel) < least)
            continue;
        if (points[i].x == 0 && points[i].y == 0)
            return false;
        for (int j = 0; j < i; j++) {
            double apart = angle_between(points[i].x, points[i].y, points[j].x, points[j].y);
            if (level_length(courses[j].travel) >= least &&
                fabs(apart - travel_angle(courses[i].travel, courses[j].travel)) > 2 * SOME_ANGLE)
                return false;
        }
    }
    return true;
}

static bool classify(const Tree *tree, int index, Course *courses, NodeDirections *directions)
{
    const Node *node = &tree->nodes[index];
    int count = 0;
    RootDelta longest = {0};
    for (int child = index + 1; child < node->end; child = tree->nodes[child].end) {
        Course course = courses[count++] = course_of(tree, child);
        if (course.turns)
            return false;
        if (level_length(course.travel) > level_length(longest))
            longest = course.travel;
    }
    double least = MAX(level_length(longest) / 16, 1e-3);
    bool in_line = true;
    for (int i = 0; i < count; i++)
        in_line &= level_length(courses[i].travel) < least ||
                   fabs(travel_angle(courses[i].travel, longest) - PI / 2) > PI / 2 - SOME_ANGLE;
    if (in_line || (node->kind->mix == MIX_LINE && is_line_of_velocities(tree, courses, count)))
        return false;
    const BlendPoint *points = node->kind->points ? node->kind->points(node) : NULL;
    bool maps = points && is_map(points, courses, count, least);
    directions[index].least = least;
    directions[index].blend = maps                          ? DIRECTIONS_MAP
                              : node->kind->mix == MIX_LINE ? DIRECTIONS_ANGLE
                                                            : DIRECTIONS_WEIGHTS;
    for (int i = 0; i < count; i++) {
        if (level_length(courses[i].travel) >= least)
            directions[courses[i].node].radius =
                maps ? sqrt(points[i].x * points[i].x + points[i].y * points[i].y) : 1;
    }
    return true;
}

void travel_prepare(Arena *arena, Tree *tree)
{
    if (!tree->travels)
        return;
    Arena scratch = {0};
    NodeDirections *directions = ARENA_NEW(&scratch, NodeDirections, tree->node_count);
    Course *courses = ARENA_TAKE(&scratch, Course, tree->node_count);
    bool any = false;
    for (int index = 0; index < tree->node_count; index++) {
        NodeMix mix = tree->nodes[index].kind->mix;
        if (mix == MIX_BLEND || mix == MIX_LINE)
            any |= classify(tree, index, courses, directions);
    }
    if (any)
        tree->directions =
            arena_copy(arena, directions, sizeof *directions * (size_t)tree->node_count);
    tree->changes_root_motion |= any;
    arena_free(&scratch);
}
