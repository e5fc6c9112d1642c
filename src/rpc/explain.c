#include "rpc/explain.h"

#include "base/json_write.h"
#include "graph/state_machine.h"
#include "graph/sync.h"
#include "graph/warp.h"
#include "rpc/state_json.h"

typedef struct {
    Buffer *out;
    Actor *actor;
    const Graph *graph;
    const GraphState *state;
    const Layer *layer;
    StateInfo info;
} Explanation;

/* Leaves the object open, for the values that go with the reason. */
static void open_reason(const Explanation *e, const char *reason, const Error *text)
{
    json_open_object(e->out, NULL);
    json_text(e->out, "reason", reason);
    json_text(e->out, "message", text->message);
}

static void write_reason(const Explanation *e, const char *reason, const Error *text)
{
    open_reason(e, reason, text);
    json_close_object(e->out);
}

static void write_failed_test(const Explanation *e, const Condition *condition)
{
    ParamKind kind = e->graph->params[condition->param].kind;
    const double *value = &e->state->cells[condition->cell];
    Error text;
    if (kind == PARAM_BOOL || kind == PARAM_TRIGGER)
        error_format(&text, "needs %s, but it is %s", condition->text,
                     *value != 0 ? "true" : "false");
    else
        error_format(&text, "needs %s, but it is %g", condition->text, *value);
    open_reason(e, "when", &text);
    json_text(e->out, "param", e->graph->param_names.items[condition->param]);
    json_param(e->out, "value", kind == PARAM_VEC3 ? PARAM_FLOAT : kind, value);
    json_close_object(e->out);
}

static void write_failed_function(const Explanation *e, FunctionId when)
{
    const ScriptHooks *script = &e->actor->world->script;
    ScriptCall call = {CALL_CONDITION, when, .actor = e->actor, .is_query = true};
    Error text;
    if (script->call(script->context, &call, &text)) {
        if (call.result != 0)
            return;
        error_format(&text, "its `when` function returns false");
    } else if (*text.message) {
        error_prepend(&text, "its `when` function fails: ");
    } else {
        error_format(&text, "its `when` function is switched off until the next reload");
    }
    write_reason(e, "when", &text);
}

/* One that has expired since the last transition did arrive, and something else was in the way. */
static void write_missing_trigger(const Explanation *e, int trigger)
{
    const char *name = e->graph->param_names.items[trigger];
    const GraphState *state = e->state;
    Error text;
    error_format(&text, "waits for the trigger '%s'", name);
    for (int64_t i = state->trace_count - 1; i >= MAX(state->trace_count - MAX_TRACE_ENTRIES, 0);
         i--) {
        const TraceEntry *note = &state->trace[i % MAX_TRACE_ENTRIES];
        if (note->layer >= 0)
            break;
        if (note->to == trigger) {
            error_append(&text, ", which expired unused at tick %lld", (long long)note->tick);
            break;
        }
    }
    open_reason(e, "on", &text);
    json_text(e->out, "param", name);
    json_close_object(e->out);
}

static void write_timing(const Explanation *e, const char *reason, const Error *text)
{
    open_reason(e, reason, text);
    json_double(e->out, "phase", e->info.phase);
    json_close_object(e->out);
}

static void write_blocks(const Explanation *e, const Transition *transition, bool from_any)
{
    unsigned blocks = machine_blocks(e->graph, e->state, e->layer, transition, from_any);
    Error text;
    if (blocks & BLOCK_ACTIVE)
        write_reason(e, "active", &(Error){"its target is active, and it has no `restart`"});
    if (blocks & BLOCK_LOCKED)
        write_reason(e, "interruptible", &(Error){"the running fade is not interruptible"});
    /* One fired since the last tick will be seen by the next. */
    if ((blocks & BLOCK_TRIGGER) &&
        e->state->cells[e->graph->params[transition->trigger].cell] == 0)
        write_missing_trigger(e, transition->trigger);
    for (int i = 0; i < transition->condition_count; i++) {
        if (!condition_holds(&transition->conditions[i], e->state->cells))
            write_failed_test(e, &transition->conditions[i]);
    }
    if (transition->when)
        write_failed_function(e, transition->when);
    if (blocks & BLOCK_END) {
        error_format(&text, "waits for the end; the phase is %.3f", e->info.phase);
        write_timing(e, "at_end", &text);
    }
    if (blocks & BLOCK_WINDOW) {
        error_format(&text, "the phase %.3f is outside the window from %g to %g", e->info.phase,
                     transition->window[0], transition->window[1]);
        write_timing(e, "window", &text);
    }
}

static void write_transitions(const Explanation *e, Transitions transitions, const char *from)
{
    for (int i = 0; i < transitions.count; i++) {
        json_open_object(e->out, NULL);
        json_text(e->out, "from", from);
        json_text(e->out, "to", e->layer->paths.items[transitions.items[i].spec.target]);
        json_text(e->out, "where", transitions.items[i].where);
        json_open_array(e->out, "blocked_by");
        write_blocks(e, &transitions.items[i], !from);
        json_close_array(e->out);
        json_close_object(e->out);
    }
}

static void write_source(const Explanation *e, const StateInstance *source)
{
    const Tree *tree = source_tree(e->layer, source);
    json_open_object(e->out, NULL);
    json_text(e->out, "state", e->layer->paths.items[source->state]);
    json_float(e->out, "weight", source->weight);
    json_bool(e->out, "frozen", source->frozen);
    json_open_array(e->out, "clips");
    for (int i = 0; i < tree->leaf_count; i++) {
        const ClipNode *leaf = &tree->leaves[i];
        const SyncGroup *group = &tree->sync_groups[leaf->group];
        float weight = source_weights(e->layer, source)[leaf->node].weight;
        if (weight == 0)
            continue;
        json_open_object(e->out, NULL);
        json_text(e->out, "clip", leaf->name);
        json_float(e->out, "time",
                   leaf_time(group, leaf, clock_phase(&source->clocks[leaf->group])));
        json_float(e->out, "weight", weight);
        json_bool(e->out, "added", group->additive);
        json_close_object(e->out);
    }
    json_close_array(e->out);
    json_close_object(e->out);
}

static void write_layer(const Explanation *e)
{
    const LayerState *live = layer_state(e->state, e->layer);
    json_open_object(e->out, e->info.layer);
    json_text(e->out, "state", e->info.state);
    json_double(e->out, "phase", e->info.phase);
    json_float(e->out, "weight", live->weight);
    json_open_array(e->out, "playing");
    for (int i = 0; i < live->source_count; i++)
        write_source(e, layer_source(e->layer, live, i));
    json_close_array(e->out);
    json_float(e->out, "merged_weight", live->stored_weight);

    const State *innermost = &e->layer->states[layer_current(e->layer, live)->state];
    json_open_array(e->out, "transitions");
    write_transitions(e, e->layer->transitions, NULL);
    for (int depth = 0; depth <= innermost->depth; depth++) {
        int state = innermost->lineage[depth];
        write_transitions(e, e->layer->states[state].transitions, e->layer->paths.items[state]);
    }
    json_close_array(e->out);
    json_close_object(e->out);
}

static void write_note(Buffer *out, const Graph *graph, const TraceEntry *note)
{
    json_open_object(out, NULL);
    json_integer(out, "tick", note->tick);
    json_text(out, "kind", note->layer < 0 ? "expired" : note->by_go ? "go" : "transition");
    if (note->layer < 0) {
        json_text(out, "trigger", graph->param_names.items[note->to]);
    } else {
        json_text(out, "layer", graph->layer_names.items[note->layer]);
        json_text(out, "from", graph->layers[note->layer].paths.items[note->from]);
        json_text(out, "to", graph->layers[note->layer].paths.items[note->to]);
    }
    json_close_object(out);
}

static void write_warp(Buffer *out, const GraphRun *run)
{
    WarpWindow window;
    if (!run->graph->warp_offset || !warp_first_window(run, &window))
        return;
    const WarpState *warp = graph_warp_state(run->graph, run->state);
    while (window.to <= 0) {
        if (!warp_next_window(&window))
            return;
    }
    json_open_object(out, "warp");
    json_text(out, "layer", run->graph->layer_names.items[window.layer - run->graph->layers]);
    json_text(out, "state", window.layer->paths.items[window.source->state]);
    json_text(out, "clip", window.leaf->name);
    json_integer(out, "index", window.warp - window.leaf->warps + 1);
    json_double(out, "seconds_left", window.to / run->graph->tick_rate);
    json_bool(out, "active", warp->warp == window.warp->id);
    if (warp->warp == window.warp->id) {
        Placement goal = warp_in_world(warp, warp->goal);
        json_floats(out, "target", warp_in_world(warp, warp->target).position.raw, 3);
        json_floats(out, "position", goal.position.raw, 3);
        json_floats(out, "rotation", goal.rotation.raw, 4);
    }
    json_close_object(out);
}

void explain_actor(Buffer *out, Actor *actor)
{
    const Graph *graph = actor->run.graph;
    const GraphState *state = actor->run.state;
    json_open_object(out, "layers");
    for (int i = 0; i < graph->layer_names.count; i++)
        write_layer(&(Explanation){out, actor, graph, state, &graph->layers[i],
                                   graph_describe(graph, state, i, NO_STATE)});
    json_close_object(out);
    write_warp(out, &actor->run);
    json_open_array(out, "recent");
    for (int64_t i = MAX(state->trace_count - MAX_TRACE_ENTRIES, 0); i < state->trace_count; i++)
        write_note(out, graph, &state->trace[i % MAX_TRACE_ENTRIES]);
    json_close_array(out);
}
