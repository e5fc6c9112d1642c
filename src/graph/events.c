#include "graph/events.h"

/* One sync group's events, seen in its direction of play: backwards, every phase is mirrored. */
typedef struct {
    const GraphRun *run;
    const Tree *tree;
    uint8_t *marks;
    int group;
    bool backwards;
    double tolerance;
    const ClipNode *leaf; /* whose events they are, or NULL */
} EventSweep;

static double ahead(const EventSweep *sweep, double phase)
{
    return sweep->backwards ? 1 - phase : phase;
}

static uint8_t passed_bit(const EventEdge *edge)
{
    return edge->kind == EDGE_HIGH ? MARK_HIGH_PASSED : MARK_LOW_PASSED;
}

static bool opens(const EventSweep *sweep, const EventEdge *edge)
{
    return edge->kind == (sweep->backwards ? EDGE_HIGH : EDGE_LOW);
}

static const EventEdge *edge_of(const ClipNode *leaf, int slot)
{
    for (int i = 0; leaf && i < leaf->edge_count; i++) {
        if (leaf->edges[i].slot == slot)
            return &leaf->edges[i];
    }
    return NULL;
}

Bytes events_slot_data(const Tree *tree, const ClipNode *leaf, int slot)
{
    const EventEdge *edge = edge_of(leaf, slot);
    for (int i = 0; !edge; i++)
        edge = edge_of(&tree->leaves[i], slot);
    return edge->data;
}

static void fire(const EventSweep *sweep, const char *name, Bytes data)
{
    sweep->run->hooks->fire(sweep->run->owner, name, data);
}

static void set_open(const EventSweep *sweep, int slot, bool open)
{
    if (open == ((sweep->marks[slot] & MARK_OPEN) != 0))
        return;
    sweep->marks[slot] ^= MARK_OPEN;
    const EventSlot *event = &sweep->tree->slots[slot];
    fire(sweep, open ? event->name : event->end_name,
         events_slot_data(sweep->tree, sweep->leaf, slot));
}

static void forget_passed(const EventSweep *sweep)
{
    for (int slot = 0; slot < sweep->tree->slot_count; slot++) {
        if (sweep->tree->slots[slot].group == sweep->group)
            sweep->marks[slot] &= MARK_OPEN;
    }
}

static void close_all_but(const EventSweep *sweep, const ClipNode *leaf)
{
    for (int slot = 0; slot < sweep->tree->slot_count; slot++) {
        if (sweep->tree->slots[slot].group == sweep->group && (sweep->marks[slot] & MARK_OPEN) &&
            !edge_of(leaf, slot))
            set_open(sweep, slot, false);
    }
}

/* Switches to `leaf` at `phase`: what lies behind is skipped, and a range around `phase` opens.
 * When it takes over from `before` in a blend, instants and the ranges that both have carry on as
 * they were.
 */
static void switch_to_leaf(const EventSweep *sweep, const ClipNode *leaf, const ClipNode *before,
                           double phase, bool entering)
{
    close_all_but(sweep, leaf);
    double reached = phase + sweep->tolerance;
    for (const EventEdge *edge = leaf->edges; edge < leaf->edges + leaf->edge_count; edge++) {
        if (before && (edge->kind == EDGE_INSTANT || edge_of(before, edge->slot)))
            continue;
        double at = ahead(sweep, edge->at), end = ahead(sweep, edge->other_end);
        bool due_on_entry = entering && edge->kind == EDGE_INSTANT;
        if (due_on_entry ? at < phase - sweep->tolerance : at <= reached)
            sweep->marks[edge->slot] |= passed_bit(edge);
        if (opens(sweep, edge))
            set_open(sweep, edge->slot,
                     at < end ? at <= reached && reached < end : at <= reached || reached < end);
    }
}

static void fire_up_to(const EventSweep *sweep, const ClipNode *leaf, double phase)
{
    for (int i = 0; i < leaf->edge_count; i++) {
        const EventEdge *edge = &leaf->edges[sweep->backwards ? leaf->edge_count - 1 - i : i];
        if (ahead(sweep, edge->at) > phase + sweep->tolerance)
            return;
        if (sweep->marks[edge->slot] & passed_bit(edge))
            continue;
        sweep->marks[edge->slot] |= passed_bit(edge);
        if (edge->kind == EDGE_INSTANT)
            fire(sweep, sweep->tree->slots[edge->slot].name, edge->data);
        else
            set_open(sweep, edge->slot, opens(sweep, edge));
    }
}

/* A loop that sets out backwards from time 0 meets that time last, but it is there on entry too. */
static void fire_time_zero(const EventSweep *sweep, const ClipNode *leaf)
{
    for (int i = 0; i < leaf->edge_count && leaf->edges[i].at <= sweep->tolerance; i++) {
        if (leaf->edges[i].kind == EDGE_INSTANT)
            fire(sweep, sweep->tree->slots[leaf->edges[i].slot].name, leaf->edges[i].data);
    }
}

static int direction_of(const Clock *clock)
{
    if (clock->step != 0)
        return clock->step < 0 ? -1 : 1;
    return clock->direction ? clock->direction : 1;
}

/* A smoothed param takes seconds to reach 0, and a walk that has all but gone must not step on. */
static bool has_enough_weight(const EventSweep *sweep, const NodeWeight *weights)
{
    const float least = 0.05f;
    const SyncGroup *group = &sweep->tree->sync_groups[sweep->group];
    float total = 0;
    for (int i = group->first_leaf; i < group->first_leaf + group->leaf_count; i++)
        total += weights[sweep->tree->leaves[i].node].weight;
    return total >= least;
}

static void fire_group(EventSweep *sweep, const NodeWeight *weights, Clock *clock)
{
    const SyncGroup *group = &sweep->tree->sync_groups[sweep->group];
    sweep->leaf = clock->heaviest < 0 ? NULL : &sweep->tree->leaves[clock->heaviest];
    if (clock->heaviest < 0 || (group->loop && !has_enough_weight(sweep, weights))) {
        close_all_but(sweep, NULL);
        clock->event_leaf = group->rewinds ? EVENT_LEAF_ON_ENTRY : EVENT_LEAF_NONE;
        return;
    }
    int direction = direction_of(clock);
    sweep->backwards = direction < 0;
    sweep->tolerance = clock_tolerance(clock);
    const ClipNode *leaves = sweep->tree->leaves, *leaf = &leaves[clock->heaviest];
    double now = ahead(sweep, clock->phase), before = now + clock->wraps - fabs(clock->step);

    bool entering = clock->event_leaf == EVENT_LEAF_ON_ENTRY;
    if (entering && sweep->backwards && before <= sweep->tolerance && group->loop)
        fire_time_zero(sweep, leaf);
    bool restarts = clock->event_leaf < 0 || direction != clock->direction;
    if (restarts)
        forget_passed(sweep);
    if (restarts || clock->event_leaf != clock->heaviest)
        switch_to_leaf(sweep, leaf, restarts ? NULL : &leaves[clock->event_leaf], before, entering);
    clock->event_leaf = clock->heaviest;
    clock->direction = direction;

    for (int wrap = 0; wrap < clock->wraps; wrap++) {
        fire_up_to(sweep, leaf, 1);
        forget_passed(sweep);
    }
    fire_up_to(sweep, leaf, now);
    /* A clip of no length is over as soon as it has begun. */
    if (clock->length == 0)
        fire_up_to(sweep, leaf, 1);
}

void events_fire(const GraphRun *run, const Layer *layer, LayerState *runtime)
{
    StateInstance *source = layer_current(layer, runtime);
    EventSweep sweep = {
        .run = run, .tree = source_tree(layer, source), .marks = layer_marks(layer, runtime)};
    for (; sweep.tree->slot_count && sweep.group < sweep.tree->sync_group_count; sweep.group++)
        fire_group(&sweep, source_weights(layer, source), &source->clocks[sweep.group]);
}

void events_close(const GraphRun *run, const Layer *layer, LayerState *runtime)
{
    StateInstance *source = layer_current(layer, runtime);
    EventSweep sweep = {
        .run = run, .tree = source_tree(layer, source), .marks = layer_marks(layer, runtime)};
    for (; sweep.group < sweep.tree->sync_group_count; sweep.group++) {
        int heaviest = source->clocks[sweep.group].heaviest;
        sweep.leaf = heaviest < 0 ? NULL : &sweep.tree->leaves[heaviest];
        close_all_but(&sweep, NULL);
        forget_passed(&sweep);
        source->clocks[sweep.group].event_leaf = EVENT_LEAF_NONE;
    }
}

bool events_has_open(const Graph *graph, const GraphState *state, const Names *names)
{
    for (int i = 0; i < graph->layer_names.count; i++) {
        const Layer *layer = &graph->layers[i];
        const LayerState *runtime = layer_state(state, layer);
        const Tree *tree =
            runtime->source_count ? source_tree(layer, layer_current(layer, runtime)) : NULL;
        for (int slot = 0; tree && slot < tree->slot_count; slot++) {
            if (layer_marks(layer, runtime)[slot] & MARK_OPEN &&
                names_find(names, tree->slots[slot].name) >= 0)
                return true;
        }
    }
    return false;
}
