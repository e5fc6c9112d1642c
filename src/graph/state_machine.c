#include "graph/state_machine.h"

#include <assert.h>

#include "graph/events.h"
#include "graph/fade.h"
#include "graph/tree.h"

static const State *innermost_active(const Layer *layer, const LayerState *runtime)
{
    return &layer->states[layer_current(layer, runtime)->state];
}

static bool is_active(const Layer *layer, const LayerState *runtime, int state)
{
    const State *innermost = innermost_active(layer, runtime);
    int depth = layer->states[state].depth;
    return depth <= innermost->depth && innermost->lineage[depth] == state;
}

static inline bool holds(const Condition *condition, const double *cells)
{
    double value = cells[condition->cell];
    switch (condition->kind) {
    case CONDITION_ABOVE:
        return value > condition->a;
    case CONDITION_BELOW:
        return value < condition->a;
    case CONDITION_BETWEEN:
        return value >= condition->a && value <= condition->b;
    default:
        return value == condition->a;
    }
}

bool condition_holds(const Condition *condition, const double *cells)
{
    return holds(condition, cells);
}

static unsigned timing_blocks(const Layer *layer, const LayerState *runtime,
                              const Transition *transition)
{
    static const Clock stopped = {0};
    SyncSource leader = tree_sync_source(layer, layer_current(layer, runtime));
    const Clock *clock = leader.clock ? leader.clock : &stopped;
    bool loop = !leader.group || leader.group->loop;
    unsigned blocks = 0;
    if (transition->at_end && !clock_at_end(clock, loop, transition->lead))
        blocks |= BLOCK_END;
    if (transition->has_window &&
        !clock_in_window(clock, loop, transition->window[0], transition->window[1]))
        blocks |= BLOCK_WINDOW;
    return blocks;
}

static inline bool awaits_trigger(const Graph *graph, const GraphState *state,
                                  const Transition *transition)
{
    return transition->trigger >= 0 &&
           state->cells[graph->params[transition->trigger].cell + TRIGGER_TICKS_LEFT] == 0;
}

unsigned machine_blocks(const Graph *graph, const GraphState *state, const Layer *layer,
                        const Transition *transition, bool from_any)
{
    const LayerState *runtime = layer_state(state, layer);
    unsigned blocks = 0;
    if (!transition->spec.restart && is_active(layer, runtime, transition->spec.target))
        blocks |= BLOCK_ACTIVE;
    if (runtime->fade.locked && !from_any)
        blocks |= BLOCK_LOCKED;
    if (awaits_trigger(graph, state, transition))
        blocks |= BLOCK_TRIGGER;
    for (int i = 0; i < transition->condition_count; i++) {
        if (!condition_holds(&transition->conditions[i], state->cells))
            blocks |= BLOCK_CONDITIONS;
    }
    if (transition->at_end || transition->has_window)
        blocks |= timing_blocks(layer, runtime, transition);
    return blocks;
}

static inline const Transition *first_that_holds(const GraphRun *run, const Layer *layer,
                                                 Transitions candidates, bool from_any)
{
    for (const Transition *next = candidates.items; next < candidates.items + candidates.count;
         next++) {
        if (!awaits_trigger(run->graph, run->state, next) &&
            !machine_blocks(run->graph, run->state, layer, next, from_any) &&
            (!next->when || run->hooks->read_condition(run->owner, next->when)))
            return next;
    }
    return NULL;
}

static const Transition *choose(const GraphRun *run, const Layer *layer, const LayerState *runtime)
{
    const State *innermost = innermost_active(layer, runtime);
    const Transition *chosen = first_that_holds(run, layer, layer->transitions, true);
    for (int depth = 0; !chosen && depth <= innermost->depth; depth++)
        chosen = first_that_holds(run, layer, layer->states[innermost->lineage[depth]].transitions,
                                  false);
    return chosen;
}

/* The innermost state that entering `target` leads to. */
static int innermost_entered(const Layer *layer, const LayerState *runtime, int target)
{
    while (layer->states[target].first_child != NO_STATE) {
        int last = layer->states[target].resume ? layer_last_children(layer, runtime)[target] : 0;
        target = last ? last : layer->states[target].first_child;
    }
    return target;
}

StateInfo graph_describe(const Graph *graph, const GraphState *state, int index, int active)
{
    const Layer *layer = &graph->layers[index];
    const LayerState *runtime = layer_state(state, layer);
    const StateInstance *source = layer_current(layer, runtime);
    const Clock *clock = tree_sync_source(layer, source).clock;
    bool innermost = active == NO_STATE || active == source->state;
    double ticks =
        innermost ? source->played : layer_ages(layer, runtime)[layer->states[active].depth];
    return (StateInfo){.state = layer->paths.items[innermost ? source->state : active],
                       .layer = graph->layer_names.items[index],
                       .from = runtime->from == NO_STATE ? NULL : layer->paths.items[runtime->from],
                       .to = layer->paths.items[source->state],
                       .time = ticks / graph->tick_rate,
                       .phase = clock ? clock_phase(clock) : 0};
}

void machine_leave(const GraphRun *run, int index, int depth, const char *to)
{
    const Layer *layer = &run->graph->layers[index];
    LayerState *runtime = layer_state(run->state, layer);
    const State *innermost = innermost_active(layer, runtime);
    events_close(run, layer, runtime);
    for (int level = innermost->depth; level >= depth; level--) {
        int state = innermost->lineage[level];
        if (!layer->states[state].on_leave)
            continue;
        StateInfo info = graph_describe(run->graph, run->state, index, state);
        info.from = info.to;
        info.to = to;
        run->hooks->call(run->owner, CALLBACK_LEAVE, layer->states[state].on_leave, &info);
    }
}

void machine_read_entry_values(const GraphRun *run, const State *state)
{
    for (int i = 0; i < state->entry_value_count; i++)
        run->state->cells[state->entry_values[i].cell] =
            graph_read(run, &state->entry_values[i].source);
}

void machine_enter(const GraphRun *run, int index, int depth)
{
    const Layer *layer = &run->graph->layers[index];
    LayerState *runtime = layer_state(run->state, layer);
    const State *innermost = innermost_active(layer, runtime);
    for (int level = depth; level <= innermost->depth; level++) {
        int state = innermost->lineage[level];
        layer_ages(layer, runtime)[level] = 0;
        if (level > 0)
            layer_last_children(layer, runtime)[innermost->lineage[level - 1]] = state;
        if (layer->states[state].on_enter) {
            StateInfo info = graph_describe(run->graph, run->state, index, state);
            run->hooks->call(run->owner, CALLBACK_ENTER, layer->states[state].on_enter, &info);
        }
        machine_read_entry_values(run, &layer->states[state]);
    }
}

void machine_start(const GraphRun *run, int index, int target, int depth)
{
    assert(layer_state(run->state, &run->graph->layers[index])->source_count == 0);
    const Layer *layer = &run->graph->layers[index];
    LayerState *runtime = layer_state(run->state, layer);
    layer_weight_cache(run->state, layer)->is_valid = false;
    runtime->source_count = 1;
    StateInstance *source = layer_current(layer, runtime);
    source->state = innermost_entered(layer, runtime, target);
    source->weight = source->fade_start_weight = 1;
    machine_enter(run, index, depth);
}

static void add_trace_entry(GraphState *state, TraceEntry entry)
{
    state->trace[state->trace_count++ % MAX_TRACE_ENTRIES] = entry;
}

/* Starts a source at the transition's offset, or at the phase of the state that was left. */
static void place_source(const GraphRun *run, const Layer *layer, LayerState *runtime,
                         const TransitionSpec *spec, SyncSource left)
{
    StateInstance *source = layer_current(layer, runtime);
    machine_read_entry_values(run, &layer->states[source->state]);
    fade_start_source(run, layer, source, spec->offset);
    if (spec->sync)
        tree_seek_sync(layer, source, left, run->graph->tick_rate);
}

static void take(const GraphRun *run, int index, const TransitionSpec *spec, TraceEntry entry)
{
    const Layer *layer = &run->graph->layers[index];
    LayerState *runtime = layer_state(run->state, layer);
    int from = layer_current(layer, runtime)->state,
        to = innermost_entered(layer, runtime, spec->target);
    const State *target = &layer->states[spec->target];
    int shared = 0;
    while (shared < target->depth && is_active(layer, runtime, target->lineage[shared]))
        shared++;
    machine_leave(run, index, shared, layer->paths.items[to]);

    /* The source it leaves may be moved or dropped, so its clock is copied. */
    SyncSource left = tree_sync_source(layer, layer_current(layer, runtime));
    Clock left_clock = left.clock ? *left.clock : (Clock){0};
    left.clock = left.clock ? &left_clock : NULL;
    bool fresh = fade_begin(run, index, to, spec);
    layer_weight_cache(run->state, layer)->is_valid = false;
    runtime->from = from;
    if (fresh && (spec->sync || spec->seek))
        place_source(run, layer, runtime, spec, left);

    entry.layer = index;
    entry.from = from;
    entry.to = to;
    add_trace_entry(run->state, entry);
    StateInfo info = graph_describe(run->graph, run->state, index, NO_STATE);
    run->hooks->state_changed(run->owner, &info);
    machine_enter(run, index, shared);
    /* After a cut, a layer above may capture this one's pose before the clocks next move. */
    if (!runtime->fading && !layer_current(layer, runtime)->started)
        tree_compute_weights(run, layer, layer_current(layer, runtime), 0);
}

static bool needs_trigger(const Transition *transition, int trigger)
{
    for (int i = 0; i < transition->condition_count; i++) {
        if (transition->conditions[i].param == trigger && transition->conditions[i].a != 0)
            return true;
    }
    return transition->trigger == trigger;
}

static void record_requests(const GraphRun *run, Choices *choices)
{
    const Graph *graph = run->graph;
    for (int index = 0; index < graph->layer_names.count; index++)
        choices->asked[index] =
            layer_state(run->state, &graph->layers[index])->request.target != NO_STATE;
    choices->next_layer = 0;
}

Choices graph_begin_choices(const GraphRun *run, bool shows_triggers, Arena *scratch)
{
    const Graph *graph = run->graph;
    ptrdiff_t layers = graph->layer_names.count;
    bool *flags = ARENA_NEW(scratch, bool, 2 * layers + graph->trigger_count);
    Choices choices = {flags, (uint8_t *)flags + layers, .consumed = flags + 2 * layers};
    for (int i = 0; i < graph->trigger_count && shows_triggers; i++) {
        const Param *trigger = &graph->params[graph->triggers[i]];
        if (run->state->cells[trigger->cell + TRIGGER_JUST_FIRED] != 0)
            trigger_show(trigger, run->state->cells);
    }
    record_requests(run, &choices);
    return choices;
}

void graph_renew_choices(const GraphRun *run, Choices *choices)
{
    for (int i = 0; i < run->graph->trigger_count; i++)
        trigger_show_early(&run->graph->params[run->graph->triggers[i]], run->state->cells);
    record_requests(run, choices);
    choices->is_renewed = true;
}

static bool choose_request(const Layer *layer, LayerState *runtime, Choices *choices)
{
    choices->spec = runtime->request;
    runtime->request = (TransitionSpec){.target = NO_STATE};
    return choices->spec.restart || choices->spec.seek ||
           !is_active(layer, runtime, choices->spec.target);
}

static bool choose_transition(const GraphRun *run, const Layer *layer, Choices *choices)
{
    const Graph *graph = run->graph;
    const Transition *chosen = choose(run, layer, layer_state(run->state, layer));
    if (!chosen)
        return false;
    for (int i = 0; i < graph->trigger_count; i++) {
        if (!needs_trigger(chosen, graph->triggers[i]))
            continue;
        choices->consumed[i] = true;
        if (choices->is_renewed)
            trigger_show(&graph->params[graph->triggers[i]], run->state->cells);
    }
    choices->spec = chosen->spec;
    choices->spec.fade.seconds = graph_read(run, &chosen->fade);
    return true;
}

bool graph_choose(const GraphRun *run, Choices *choices)
{
    /* Its own, and one that another actor asks for. More could go back and forth for ever. */
    enum { MAX_TRANSITIONS = 2 };
    while (choices->next_layer < run->graph->layer_names.count) {
        int index = choices->next_layer++;
        const Layer *layer = &run->graph->layers[index];
        choices->by_go = choices->asked[index] && choices->taken[index] < MAX_TRANSITIONS &&
                         choose_request(layer, layer_state(run->state, layer), choices);
        if (choices->by_go || (!choices->taken[index] && choose_transition(run, layer, choices))) {
            choices->taken[index]++;
            return true;
        }
    }
    return false;
}

void graph_take_choice(const GraphRun *run, const Choices *choices, int64_t tick)
{
    assert(choices->next_layer > 0 && choices->spec.target != NO_STATE);
    take(run, choices->next_layer - 1, &choices->spec,
         (TraceEntry){.tick = tick, .by_go = choices->by_go});
}

void graph_end_choices(const GraphRun *run, const Choices *choices, int64_t tick, double time_scale)
{
    const Graph *graph = run->graph;
    for (int i = 0; i < graph->trigger_count; i++) {
        if (trigger_age(&graph->params[graph->triggers[i]], run->state->cells, choices->consumed[i],
                        time_scale))
            add_trace_entry(run->state,
                            (TraceEntry){.tick = tick, .layer = -1, .to = graph->triggers[i]});
    }
}

/* While no trigger is live. */
static inline bool params_rule_out(Transitions candidates, const double *cells)
{
    for (int i = 0; i < candidates.count; i++) {
        const Transition *transition = &candidates.items[i];
        if (transition->trigger >= 0)
            continue;
        int passed = 0;
        while (passed < transition->condition_count &&
               holds(&transition->conditions[passed], cells))
            passed++;
        if (passed == transition->condition_count)
            return false;
    }
    return true;
}

bool graph_is_quiet(const Graph *graph, const GraphState *state)
{
    for (int i = 0; i < graph->trigger_count; i++) {
        const double *cell = state->cells + graph->params[graph->triggers[i]].cell;
        if (cell[TRIGGER_JUST_FIRED] != 0 || cell[TRIGGER_TICKS_LEFT] != 0)
            return false;
    }
    for (int index = 0; index < graph->layer_names.count; index++) {
        const Layer *layer = &graph->layers[index];
        const LayerState *runtime = layer_state(state, layer);
        if (runtime->request.target != NO_STATE ||
            !params_rule_out(layer->transitions, state->cells))
            return false;
        for (int active = layer_current(layer, runtime)->state; active != NO_STATE;
             active = layer->states[active].parent) {
            if (!params_rule_out(layer->states[active].transitions, state->cells))
                return false;
        }
    }
    return true;
}

void graph_stay(const GraphRun *run)
{
    for (int index = 0; index < run->graph->layer_names.count; index++) {
        const Layer *layer = &run->graph->layers[index];
        const State *innermost = innermost_active(layer, layer_state(run->state, layer));
        for (int depth = 0; depth <= innermost->depth; depth++) {
            int state = innermost->lineage[depth];
            if (!layer->states[state].on_stay)
                continue;
            StateInfo info = graph_describe(run->graph, run->state, index, state);
            run->hooks->call(run->owner, CALLBACK_STAY, layer->states[state].on_stay, &info);
        }
    }
}

const Names *machine_tags(const Layer *layer, const GraphState *state)
{
    const LayerState *runtime = layer_state(state, layer);
    return runtime->source_count ? &innermost_active(layer, runtime)->tags : NULL;
}
