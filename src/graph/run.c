/* An actor's graph from spawn to despawn, and the step of a tick that moves it on. */
#include "graph/run.h"

#include <string.h>

#include "base/hash.h"
#include "graph/events.h"
#include "graph/fade.h"
#include "graph/flips.h"
#include "graph/state_machine.h"
#include "graph/tree.h"

void graph_init(const Graph *graph, GraphState *state, uint64_t seed)
{
    state->random = seed;
    memcpy(state->cells, graph->initial_cells, sizeof(double) * (size_t)graph->cell_count);
    for (int param = 0; param < graph->param_names.count; param++)
        param_reset(&graph->params[param], state->cells);
    for (int layer = 0; layer < graph->layer_names.count; layer++) {
        LayerState *live = layer_state(state, &graph->layers[layer]);
        live->from = live->request.target = NO_STATE;
    }
}

static inline void read_weight(const GraphRun *run, const Layer *layer, LayerState *live)
{
    double weight = graph_read(run, &layer->weight);
    live->weight = (float)CLAMP(weight, 0, 1);
}

void graph_weigh(const GraphRun *run)
{
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        LayerState *live = layer_state(run->state, layer);
        read_weight(run, layer, live);
        layer_memo(run->state, layer)->is_valid = false;
        for (int i = 0; i < live->source_count; i++) {
            StateInstance *source = layer_source(layer, live, i);
            if (!source->started)
                fade_start_source(run, layer, source, 0);
            else if (!source->frozen)
                tree_weigh(run, layer, source, 0);
        }
        flips_correct_pose(run, index, run->state);
    }
}

void graph_start(const GraphRun *run)
{
    for (int index = 0; index < run->graph->layer_names.count; index++)
        machine_start(run, index, 0, 0);
    graph_weigh(run);
}

void graph_release(const GraphRun *run)
{
    inertia_release(run, &run->state->reload);
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        LayerState *live = layer_state(run->state, &run->graph->layers[index]);
        inertia_release(run, &live->inertia);
        pool_release(run->pool, &live->stored);
        pool_release(run->pool, &live->pose_correction);
        pool_release(run->pool, &live->result_correction);
    }
}

void graph_stop(const GraphRun *run)
{
    for (int index = 0; index < run->graph->layer_names.count; index++)
        machine_leave(run, index, 0, NULL);
    graph_release(run);
}

/* A state entered under a metronome starts in step, since its fade hides the jump. */
static void join_beat(const GraphRun *run, const Layer *layer, StateInstance *source,
                      SyncSource beat)
{
    const SyncGroup *own = tree_beat(layer, source).cycle;
    if (!beat.clock || !beat.cycle->loop || !own || !own->loop)
        return;
    Clock before = *beat.clock;
    before.phase -= before.step;
    before.phase -= floor(before.phase);
    tree_seek_beat(layer, source, (SyncSource){beat.cycle, &before}, run->graph->tick_rate);
}

/* Most actors, on most ticks, have the params that they had on the last. */
static void weigh_if_changed(const GraphRun *run, const Layer *layer, StateInstance *source)
{
    const StateDependencies *digest = &layer->digests[source->state];
    WeightCache *memo = layer_memo(run->state, layer);
    uint64_t differences = !memo->is_valid;
    for (int i = 0; i < digest->input_count; i++) {
        uint64_t bits;
        memcpy(&bits, &run->state->cells[digest->inputs[i]], sizeof bits);
        differences |= bits ^ memo->inputs[i];
        memo->inputs[i] = bits;
    }
    if (differences)
        memo->is_valid =
            tree_weigh(run, layer, source, 1 / run->graph->tick_rate) && !digest->calls;
}

static void advance_current(const GraphRun *run, const Layer *layer, LayerState *live)
{
    SyncSource beat = {NULL, NULL};
    if (live->leader && !run->hooks->find_beat(run->owner, live->leader, live->leader_layer, &beat))
        live->leader = 0;
    StateInstance *source = layer_current(layer, live);
    if (source->started) {
        weigh_if_changed(run, layer, source);
    } else {
        fade_start_source(run, layer, source, 0);
        join_beat(run, layer, source, beat);
    }
    tree_advance(run, layer, source, beat.clock ? &beat : NULL, live->catch_up);
}

static void advance_outgoing(const GraphRun *run, const Layer *layer, LayerState *live)
{
    SyncSource beat = tree_beat(layer, layer_current(layer, live));
    double dt = 1 / run->graph->tick_rate, catch_up = 0.5 * dt / MAX(live->fade.seconds, dt);
    for (int i = 0; i < live->source_count - 1; i++) {
        StateInstance *source = layer_source(layer, live, i);
        if (source->frozen)
            continue;
        tree_weigh(run, layer, source, dt);
        tree_advance(run, layer, source, source->follows ? &beat : NULL, catch_up);
    }
}

/* `before` is the state as the tick found it, or NULL if nothing can flip. */
static void advance_layer(const GraphRun *run, int index, const GraphState *before)
{
    const Layer *layer = &run->graph->layers[index];
    LayerState *live = layer_state(run->state, layer);
    read_weight(run, layer, live);
    if (live->fading)
        fade_advance(run, layer, live);
    advance_current(run, layer, live);
    if (live->source_count > 1)
        advance_outgoing(run, layer, live);
    if (before)
        flips_correct_pose(run, index, before);
    if (live->inertia.offset)
        fade_advance_inertia(run, index);
    if (before)
        flips_correct_result(run, index, before);

    const State *innermost = &layer->states[layer_current(layer, live)->state];
    for (int depth = 0; depth < innermost->depth; depth++)
        layer_ages(layer, live)[depth]++;
    if (innermost->tree.slot_count)
        (live->weight > 0 ? events_fire : events_silence)(run, layer, live);
}

static void advance(const GraphRun *run, const GraphState *before)
{
    if (run->state->reload.offset)
        inertia_advance(run, &run->state->reload);
    for (int index = 0; index < run->graph->layer_names.count; index++)
        advance_layer(run, index, before);
}

__attribute__((noinline)) static void advance_with_flips(const GraphRun *run)
{
    Arena *scratch = run->hooks->scratch(run->owner);
    ArenaMark mark = arena_mark(scratch);
    advance(run, arena_copy(scratch, run->state, run->graph->hashed_size));
    arena_rewind(scratch, mark);
}

/* Inlining all of it drops the look for flips from the usual path. */
__attribute__((flatten)) void graph_advance(const GraphRun *run)
{
    if (flips_are_possible(run->graph, run->state))
        advance_with_flips(run);
    else
        advance(run, NULL);
}

/* Travel is blended as the pose is: a state without `play` lets that of lower layers through. */
static RootDelta layer_travel(const Layer *layer, const LayerState *live, RootDelta below)
{
    RootDelta own = {0};
    for (int i = 0; i < live->source_count; i++) {
        const StateInstance *source = layer_source(layer, live, i);
        bool plays = source_tree(layer, source)->node_count > 0;
        own = travel_add_scaled(own, plays ? tree_travel(layer, source) : below, source->weight);
    }
    return travel_add_scaled(travel_add_scaled((RootDelta){0}, below, 1.0 - live->weight), own,
                             live->weight);
}

RootDelta graph_travel(const GraphRun *run)
{
    RootDelta travel = {0};
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        if (!layer->masked && !layer->additive)
            travel = layer_travel(layer, layer_state(run->state, layer), travel);
    }
    run->state->travelled = travel_then(run->state->travelled, travel);
    return travel;
}

SyncSource graph_beat(const Graph *graph, const GraphState *state, int index)
{
    const Layer *layer = &graph->layers[index];
    return tree_beat(layer, layer_current(layer, layer_state(state, layer)));
}

StateInfo graph_describe(const Graph *graph, const GraphState *state, int index, int active)
{
    const Layer *layer = &graph->layers[index];
    const LayerState *live = layer_state(state, layer);
    const StateInstance *source = layer_current(layer, live);
    const Clock *clock = tree_beat(layer, source).clock;
    bool innermost = active == NO_STATE || active == source->state;
    double ticks =
        innermost ? source->played : (double)layer_ages(layer, live)[layer->states[active].depth];
    return (StateInfo){.state = layer->paths.items[innermost ? source->state : active],
                       .layer = graph->layer_names.items[index],
                       .from = live->from == NO_STATE ? NULL : layer->paths.items[live->from],
                       .to = layer->paths.items[source->state],
                       .time = ticks / graph->tick_rate,
                       .phase = clock ? clock_phase(clock) : 0};
}

static uint64_t hash_slot(const GraphRun *run, uint64_t hash, int slot)
{
    size_t size = pose_size(run->evaluator->library->skeleton);
    return slot ? hash_bytes(hash, pool_pose(run->pool, slot), size) : hash;
}

uint64_t graph_hash(const GraphRun *run, uint64_t hash)
{
    hash = hash_bytes(hash, run->state, run->graph->hashed_size);
    hash = hash_slot(run, hash, run->state->reload.offset);
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const LayerState *live = layer_state(run->state, &run->graph->layers[index]);
        hash = hash_slot(run, hash, live->stored);
        hash = hash_slot(run, hash, live->pose_correction);
        hash = hash_slot(run, hash, live->result_correction);
        hash = hash_slot(run, hash, live->inertia.offset);
        hash = hash_slot(run, hash, live->inertia.velocity);
    }
    return hash;
}
