/* The clocks of a blend tree. */
#include "graph/tree.h"

#include "graph/node.h"
#include "graph/sync.h"

/* The one with most weight, of those that are not additive; -1 if there are none. */
static int heaviest_group(const Layer *layer, const StateInstance *source)
{
    const Tree *tree = source_tree(layer, source);
    if (tree->sync_group_count <= 1)
        return tree->sync_group_count - 1;
    const NodeWeight *weights = source_weights(layer, source);
    int main_group = 0;
    float most = 0;
    for (int i = 0; i < tree->sync_group_count; i++) {
        const SyncGroup *group = &tree->sync_groups[i];
        float weight = 0;
        for (int leaf = 0; leaf < group->leaf_count && !group->additive; leaf++)
            weight += weights[tree->leaves[group->first_leaf + leaf].node].weight;
        if (weight > most) {
            most = weight;
            main_group = i;
        }
    }
    return main_group;
}

SyncSource tree_sync_source(const Layer *layer, const StateInstance *source)
{
    int group = heaviest_group(layer, source);
    if (group < 0)
        return (SyncSource){NULL, NULL};
    return (SyncSource){&source_tree(layer, source)->sync_groups[group], &source->clocks[group]};
}

/* Whether the script always plays this group backwards, so that its start is its end. */
static bool always_backwards(const Layer *layer, const StateInstance *source,
                             const SyncGroup *group)
{
    const State *state = &layer->states[source->state];
    const Value *clip_speed = &state->tree.leaves[group->first_leaf].speed;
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
    for (int i = 0; i < tree->sync_group_count; i++) {
        const SyncGroup *group = &tree->sync_groups[i];
        Clock *clock = &source->clocks[i];
        clock->event_leaf = EVENT_LEAF_ON_ENTRY;
        if (group->time_driven)
            continue;
        double phase = clock->length > 0 ? seconds / clock->length : 0;
        if (group->loop)
            clock->phase = phase - floor(phase + clock_tolerance(clock));
        else if (seconds == 0 && always_backwards(layer, source, group))
            clock->phase = 1;
        else
            clock->phase = MIN(phase, 1);
    }
}

void tree_seek_sync(const Layer *layer, StateInstance *source, SyncSource leader, double tick_rate)
{
    int index = heaviest_group(layer, source);
    if (index < 0 || !leader.clock)
        return;
    const SyncGroup *group = &source_tree(layer, source)->sync_groups[index];
    Clock *clock = &source->clocks[index];
    if (group->time_driven)
        return;
    double phase = sync_match_phase(leader.group, clock_phase(leader.clock), group);
    tree_seek(layer, source, phase * clock->length, tick_rate);
    /* The state it comes from has already fired what lies on this very spot. */
    clock->event_leaf = EVENT_LEAF_NONE;
}

static double step_after(const SyncGroup *group, const Clock *clock, SyncSource leader,
                         double catch_up)
{
    double phase = clock_phase(leader.clock), before = phase - leader.clock->step;
    double target = sync_match_phase(leader.group, phase, group);
    double pace = target - sync_match_phase(leader.group, before - floor(before), group);
    pace -= floor(pace - leader.clock->step + 0.5);
    return clock_chase(clock, target, pace, catch_up);
}

/* Takes the leader's rate too, so that both are the same time from their ends. */
static double step_with(const SyncGroup *group, Clock *clock, SyncSource leader)
{
    double step = sync_match_phase(leader.group, clock_phase(leader.clock), group) - clock->phase;
    clock->rate = leader.clock->rate;
    return group->loop ? step - floor(step - leader.clock->step + 0.5) : step;
}

__attribute__((noinline)) static void move_clocks(const GraphRun *run, const Layer *layer,
                                                  StateInstance *source, const SyncSource *leader,
                                                  double catch_up)
{
    const Tree *tree = source_tree(layer, source);
    int chaser = leader && leader->clock ? heaviest_group(layer, source) : -1;
    for (int i = 0; i < tree->sync_group_count; i++) {
        const SyncGroup *group = &tree->sync_groups[i];
        Clock *clock = &source->clocks[i];
        if (group->time_driven)
            continue;
        if (group->rewinds && clock->heaviest < 0) {
            clock->phase = always_backwards(layer, source, group);
            clock->step = 0;
            continue;
        }
        double step = clock->rate * run->state->time_scale / run->graph->tick_rate;
        bool is_led = i == chaser && leader->clock->length > 0;
        if (is_led && source->paired) {
            step = step_with(group, clock, *leader);
            source->played += step * clock->length * run->graph->tick_rate -
                              source->speed * run->state->time_scale;
        } else if (is_led && group->loop && leader->group->loop) {
            step = step_after(group, clock, *leader, catch_up);
        } else if (group->knot_count && step != 0) {
            step = sync_warp_step(tree, group, source_weights(layer, source), run->state->cells,
                                  clock->phase, step);
        }
        clock_move(clock, group->loop, step);
    }
}

void tree_advance(const GraphRun *run, const Layer *layer, StateInstance *source,
                  const SyncSource *leader, double catch_up)
{
    const Tree *tree = source_tree(layer, source);
    const SyncGroup *group = tree->sync_groups;
    source->played += source->speed * run->state->time_scale;
    if (leader || tree->sync_group_count != 1 || group->time_driven || group->rewinds ||
        group->knot_count)
        move_clocks(run, layer, source, leader, catch_up);
    else
        clock_move(source->clocks, group->loop,
                   source->clocks->rate * run->state->time_scale / run->graph->tick_rate);
}
