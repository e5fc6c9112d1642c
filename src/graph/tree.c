/* The clocks of a blend tree. */
#include "graph/tree.h"

#include "graph/sync.h"

/* The one with most weight, of those that are not additive; -1 if there are none. */
static int heaviest_cycle(const Layer *layer, const StateInstance *source)
{
    const Tree *tree = source_tree(layer, source);
    if (tree->cycle_count <= 1)
        return tree->cycle_count - 1;
    const NodeWeight *weights = source_weights(layer, source);
    int main_cycle = 0;
    float most = 0;
    for (int i = 0; i < tree->cycle_count; i++) {
        const SyncGroup *cycle = &tree->cycles[i];
        float weight = 0;
        for (int leaf = 0; leaf < cycle->leaf_count && !cycle->additive; leaf++)
            weight += weights[tree->leaves[cycle->first_leaf + leaf].node].weight;
        if (weight > most) {
            most = weight;
            main_cycle = i;
        }
    }
    return main_cycle;
}

SyncSource tree_beat(const Layer *layer, const StateInstance *source)
{
    int cycle = heaviest_cycle(layer, source);
    if (cycle < 0)
        return (SyncSource){NULL, NULL};
    return (SyncSource){&source_tree(layer, source)->cycles[cycle], &source->clocks[cycle]};
}

/* Whether the script plays this cycle backwards for good, so that its start is its end. */
static bool always_backwards(const Layer *layer, const StateInstance *source,
                             const SyncGroup *cycle)
{
    const State *state = &layer->states[source->state];
    const Value *clip_speed = &state->tree.leaves[cycle->first_leaf].speed;
    bool backwards = clip_speed->cell < 0 && clip_speed->constant < 0;
    for (int depth = 0; depth <= state->depth; depth++) {
        const Value *speed = &layer->states[state->lineage[depth]].speed;
        backwards ^= speed->cell < 0 && speed->constant < 0;
    }
    return backwards;
}

void tree_seek(const Layer *layer, StateInstance *source, double seconds, double tick_rate)
{
    const Tree *tree = source_tree(layer, source);
    source->played = seconds * tick_rate;
    for (int i = 0; i < tree->cycle_count; i++) {
        const SyncGroup *cycle = &tree->cycles[i];
        Clock *clock = &source->clocks[i];
        clock->event_leaf = EVENT_LEAF_ON_ENTRY;
        if (cycle->held)
            continue;
        double phase = clock->length > 0 ? seconds / clock->length : 0;
        if (cycle->loop)
            clock->phase = phase - floor(phase + clock_tolerance(clock));
        else if (seconds == 0 && always_backwards(layer, source, cycle))
            clock->phase = 1;
        else
            clock->phase = MIN(phase, 1);
    }
}

void tree_seek_beat(const Layer *layer, StateInstance *source, SyncSource beat, double tick_rate)
{
    int index = heaviest_cycle(layer, source);
    if (index < 0 || !beat.clock)
        return;
    const SyncGroup *cycle = &source_tree(layer, source)->cycles[index];
    Clock *clock = &source->clocks[index];
    if (cycle->held)
        return;
    double phase = cycle_match_phase(beat.cycle, clock_phase(beat.clock), cycle);
    tree_seek(layer, source, phase * clock->length, tick_rate);
    /* The state it comes from has already fired what lies on this very spot. */
    clock->event_leaf = EVENT_LEAF_NONE;
}

static double step_after(const SyncGroup *cycle, const Clock *clock, SyncSource beat,
                         double catch_up)
{
    double phase = clock_phase(beat.clock), before = phase - beat.clock->step;
    double target = cycle_match_phase(beat.cycle, phase, cycle);
    double pace = target - cycle_match_phase(beat.cycle, before - floor(before), cycle);
    pace -= floor(pace - beat.clock->step + 0.5);
    return clock_chase(clock, target, pace, catch_up);
}

__attribute__((noinline)) static void move_clocks(const GraphRun *run, const Layer *layer,
                                                  StateInstance *source, const SyncSource *beat,
                                                  double catch_up)
{
    const Tree *tree = source_tree(layer, source);
    int chaser = beat && beat->clock ? heaviest_cycle(layer, source) : -1;
    for (int i = 0; i < tree->cycle_count; i++) {
        const SyncGroup *cycle = &tree->cycles[i];
        Clock *clock = &source->clocks[i];
        if (cycle->held)
            continue;
        if (cycle->rewinds && clock->heaviest < 0) {
            clock->phase = always_backwards(layer, source, cycle);
            clock->step = 0;
            continue;
        }
        double step = clock->rate / run->graph->tick_rate;
        if (i == chaser && cycle->loop && beat->cycle->loop && beat->clock->length > 0)
            step = step_after(cycle, clock, *beat, catch_up);
        else if (cycle->knot_count && step != 0)
            step = cycle_warp_step(tree, cycle, source_weights(layer, source), run->state->cells,
                                   clock->phase, step);
        clock_move(clock, cycle->loop, step);
    }
}

void tree_advance(const GraphRun *run, const Layer *layer, StateInstance *source,
                  const SyncSource *beat, double catch_up)
{
    const Tree *tree = source_tree(layer, source);
    const SyncGroup *cycle = tree->cycles;
    source->played += source->speed;
    if (beat || tree->cycle_count != 1 || cycle->held || cycle->rewinds || cycle->knot_count)
        move_clocks(run, layer, source, beat, catch_up);
    else
        clock_move(source->clocks, cycle->loop, source->clocks->rate / run->graph->tick_rate);
}

RootDelta tree_travel(const Layer *layer, const StateInstance *source)
{
    const Tree *tree = source_tree(layer, source);
    const NodeWeight *weights = source_weights(layer, source);
    RootDelta total = {0};
    for (const ClipNode *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++) {
        double weight = weights[leaf->node].weight;
        if (!leaf->root || weight == 0)
            continue;
        const SyncGroup *cycle = &tree->cycles[leaf->cycle];
        const Clock *clock = &source->clocks[leaf->cycle];
        RootDelta travel =
            root_track_travel(leaf->root, leaf_phase(cycle, leaf, clock->phase - clock->step),
                              leaf_phase(cycle, leaf, clock->phase));
        total = travel_add_scaled(total, travel, weight);
    }
    return total;
}
