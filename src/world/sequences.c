#include "world/sequences.h"

#include <string.h>

#include "world/actor.h"
#include "world/time_scale.h"
#include "world/walk.h"

/* One visit to a sequence's running steps. */
typedef struct {
    Actor *actor;
    const SequenceStep *steps;
    StepState *states;
    const Event *event; /* if this is given, only the steps that wait for it go on */
    /* Of this tick, that no step has used. What a delay leaves goes to the next, so none drifts. */
    double seconds;
} Visit;

const Sequence *character_find_sequence(const Character *character, const char *name, Error *err)
{
    int index = names_require(&character->sequences.names, "sequence", name, err);
    return index < 0 ? NULL : &character->sequences.items[index];
}

static bool is_walking(const SequenceStep *step, const StepState *state)
{
    return step->kind == SEQUENCE_WALK && state->status == STEP_RUNNING;
}

/* Makes a step and all within it idle. */
static void clear_step(Actor *actor, const SequenceStep *steps, StepState *states, int index)
{
    for (int i = index; i < steps[index].end; i++) {
        if (is_walking(&steps[i], &states[i]))
            actor_show_velocity(actor, steps[i].walk->velocity_param, 0, 0);
        states[i] = (StepState){0};
    }
}

static void set_done(Actor *actor, const Sequence *sequence, bool done)
{
    int param = sequence->done_param;
    if (param >= 0 && (done || actor->run.graph->params[param].kind == PARAM_BOOL))
        actor_write_param(actor, param, &(ParamValue){GIVEN_BOOL, {done}});
}

void actor_start_sequence(Actor *actor, const Sequence *sequence)
{
    const World *world = actor->world;
    StepState *states = actor_steps(actor, sequence);
    clear_step(actor, sequence->steps, states, 0);
    states->status = STEP_STARTING;
    states->count = actor->started && world->ticking && world->step < STEP_SEQUENCES;
    set_done(actor, sequence, false);
}

void actor_stop_sequence(Actor *actor, const Sequence *sequence)
{
    if (!actor_is_running(actor, sequence))
        return;
    clear_step(actor, sequence->steps, actor_steps(actor, sequence), 0);
    set_done(actor, sequence, true);
}

/* By a function that it has called. Nothing may be written to its states from then on. */
static bool is_stopped(const Visit *visit)
{
    return visit->states->status != STEP_RUNNING;
}

static bool step_condition_holds(const Visit *visit, const SequenceStep *step)
{
    const GraphRun *run = &visit->actor->run;
    for (int i = 0; i < step->condition_count; i++) {
        if (!condition_holds(&step->conditions[i], run->state->cells))
            return false;
    }
    return !step->function || run->hooks->read_condition(run->owner, step->function);
}

static bool state_has_ended(const Actor *actor, const SequenceStep *step, StepState *state)
{
    const Layer *layer = &actor->run.graph->layers[step->state.layer];
    int target = step->state.entry.target;
    if (layer_state(actor->run.state, layer)->request.target == target)
        return false;
    Transition end = {{.target = target}, .trigger = -1, .at_end = true, .lead = step->state.lead};
    unsigned blocks = machine_blocks(actor->run.graph, actor->run.state, layer, &end, true);
    if (!(blocks & BLOCK_ACTIVE))
        return state->count;
    state->count = true;
    return !(blocks & BLOCK_END) && layer->states[target].first_child == NO_STATE;
}

static void begin_waiting(Actor *actor, const SequenceStep *step, StepState *state)
{
    if (step->kind == SEQUENCE_DELAY && step->seconds.cell >= 0) {
        double seconds = graph_read(&actor->run, &step->seconds);
        state->kept[0] = MAX(seconds, 0);
    } else if (step->kind == SEQUENCE_PLAY) {
        const Layer *layer = &actor->run.graph->layers[step->state.layer];
        layer_state(actor->run.state, layer)->request = step->state.entry;
        state->count = true;
    } else if (step->kind == SEQUENCE_WALK) {
        walk_begin(actor, state);
    }
}

static StepStatus check_waiting(const Visit *visit, const SequenceStep *step, StepState *state)
{
    bool is_over = false;
    if (step->kind == SEQUENCE_WALK && !visit->event)
        return walk_step(visit->actor, step->walk, state);
    if (step->kind == SEQUENCE_CONDITION)
        is_over = step_condition_holds(visit, step);
    else if (step->kind == SEQUENCE_STATE || step->kind == SEQUENCE_PLAY)
        is_over = state_has_ended(visit->actor, step, state);
    return is_over ? STEP_FINISHED : STEP_RUNNING;
}

/* A step that takes time. Returns its new status. */
static StepStatus run_waiting(Visit *visit, const SequenceStep *step, StepState *state, bool begins)
{
    if (begins)
        begin_waiting(visit->actor, step, state);
    else if (visit->event)
        return step->kind == SEQUENCE_EVENT && strcmp(step->event, visit->event->name) == 0
                   ? STEP_FINISHED
                   : STEP_RUNNING;
    state->elapsed += visit->seconds;
    StepStatus status = check_waiting(visit, step, state);
    bool is_delay = step->kind == SEQUENCE_DELAY;
    double limit = !is_delay                ? step->timeout
                   : step->seconds.cell < 0 ? step->seconds.constant
                                            : state->kept[0];
    if (status == STEP_RUNNING && state->elapsed >= limit - TIME_TOLERANCE) {
        visit->seconds = CLAMP(state->elapsed - limit, 0, visit->seconds);
        return is_delay ? STEP_FINISHED : STEP_IN_OTHERWISE;
    }
    /* One that was over as it began has used no time. */
    if (!begins)
        visit->seconds = 0;
    return status;
}

/* This and the next three return whether the step has finished. */
static bool run_step(Visit *visit, int index);

static bool run_list(Visit *visit, int index)
{
    int end = visit->steps[index].end, child = index + 1;
    while (child < end && visit->states[child].status == STEP_IDLE)
        child = visit->steps[child].end;
    for (child = child < end ? child : index + 1; child < end; child = visit->steps[child].end) {
        if (!run_step(visit, child))
            return false;
    }
    return true;
}

/* It begins at most one round in a visit, so that one which never waits cannot hang the world. */
static bool run_loop(Visit *visit, int index, bool begins)
{
    const SequenceStep *step = &visit->steps[index];
    StepState *state = &visit->states[index];
    bool is_in_round = visit->states[index + 1].status != STEP_IDLE;
    if (is_in_round ? !run_step(visit, index + 1) : visit->event && !begins)
        return false;
    if ((step->rounds >= 0 && state->count >= step->rounds) || !step_condition_holds(visit, step))
        return true;
    state->count += step->rounds >= 0;
    return run_step(visit, index + 1) && state->count == step->rounds;
}

static bool run_side_by_side(Visit *visit, int index)
{
    const SequenceStep *step = &visit->steps[index];
    bool is_race = step->kind == SEQUENCE_RACE, all_finished = true;
    double seconds = visit->seconds, left = seconds;
    for (int child = index + 1; child < step->end; child = visit->steps[child].end) {
        if (visit->states[child].status == STEP_FINISHED)
            continue;
        visit->seconds = seconds;
        bool finished = run_step(visit, child);
        if (is_stopped(visit) || (finished && is_race))
            return finished;
        if (finished)
            visit->states[child].status = STEP_FINISHED;
        all_finished &= finished;
        left = MIN(left, visit->seconds);
    }
    visit->seconds = left;
    return all_finished;
}

static StepStatus run_by_kind(Visit *visit, int index, bool begins)
{
    const SequenceStep *step = &visit->steps[index];
    bool finished;
    switch (step->kind) {
    case SEQUENCE_CALL:
        world_call(visit->actor->world,
                   &(ScriptCall){CALL_EVENT, step->function, visit->actor, .event = visit->event});
        return STEP_FINISHED;
    case SEQUENCE_BRANCH:
        if (begins && !step_condition_holds(visit, step))
            return STEP_IN_OTHERWISE;
        finished = run_step(visit, index + 1);
        break;
    case SEQUENCE_LIST:
        finished = run_list(visit, index);
        break;
    case SEQUENCE_LOOP:
        finished = run_loop(visit, index, begins);
        break;
    case SEQUENCE_PARALLEL:
    case SEQUENCE_RACE:
        finished = run_side_by_side(visit, index);
        break;
    default:
        return run_waiting(visit, step, &visit->states[index], begins);
    }
    return finished ? STEP_FINISHED : STEP_RUNNING;
}

static bool run_step(Visit *visit, int index)
{
    const SequenceStep *step = &visit->steps[index];
    StepState *state = &visit->states[index];
    StepStatus status = (StepStatus)state->status;
    if (status != STEP_IN_OTHERWISE) {
        state->status = STEP_RUNNING;
        status = run_by_kind(visit, index, status == STEP_IDLE);
        if (status == STEP_RUNNING || is_stopped(visit))
            return false;
        clear_step(visit->actor, visit->steps, visit->states, index);
    }
    if (status == STEP_IN_OTHERWISE && step->otherwise >= 0) {
        state->status = STEP_IN_OTHERWISE;
        if (!run_step(visit, step->otherwise))
            return false;
    }
    *state = (StepState){0};
    return true;
}

static void visit_sequences(Actor *actor, const Event *event)
{
    const Sequences *sequences = &actor->character->sequences;
    for (int i = 0; i < sequences->names.count; i++) {
        const Sequence *sequence = &sequences->items[i];
        StepState *states = actor_steps(actor, sequence);
        if (states->status != STEP_RUNNING)
            continue;
        Visit visit = {actor, sequence->steps, states, event,
                       event || states->count ? 0 : actor_time_step(actor)};
        states->count = 0;
        if (run_step(&visit, 0))
            set_done(actor, sequence, true);
    }
}

/* What a step starts waits for the next tick, whichever actor was spawned first. */
void world_run_sequences(World *world)
{
    world->step = STEP_SEQUENCES;
    for (int i = 0; i < world->actors.count; i++) {
        const Actor *actor = world->actors.items[i];
        const Sequences *sequences = &actor->character->sequences;
        for (int j = 0; actor->started && j < sequences->names.count; j++) {
            StepState *first = actor_steps(actor, &sequences->items[j]);
            if (first->status == STEP_STARTING)
                first->status = STEP_RUNNING;
        }
    }
    for (int i = 0; i < world->actors.count; i++) {
        if (world->actors.items[i]->started)
            visit_sequences(world->actors.items[i], NULL);
    }
}

void actor_sequences_hear(Actor *actor, const Event *event)
{
    if (actor->started)
        visit_sequences(actor, event);
}

bool sequences_have_walk(const Actor *actor)
{
    const Sequences *sequences = &actor->character->sequences;
    for (int i = 0; i < sequences->names.count; i++) {
        const Sequence *sequence = &sequences->items[i];
        const StepState *states = actor_steps(actor, sequence);
        for (int j = 0; states->status == STEP_RUNNING && j < sequence->paths.count; j++) {
            if (is_walking(&sequence->steps[j], &states[j]))
                return true;
        }
    }
    return false;
}

/* A walk that has gone must not leave the actor with its velocity. */
static void abandon_walk(Actor *actor, const Actor *was, const Walk *walk)
{
    if (walk->velocity_param < 0)
        return;
    const Graph *old = was->run.graph, *graph = actor->run.graph;
    int param = names_find(&graph->param_names, old->param_names.items[walk->velocity_param]);
    if (param >= 0 && graph->params[param].kind == old->params[walk->velocity_param].kind)
        actor_show_velocity(actor, param, 0, 0);
}

void migrate_sequences(Actor *actor, const Actor *was)
{
    const Sequences *all = &was->character->sequences, *next = &actor->character->sequences;
    for (int i = 0; i < all->names.count; i++) {
        const Sequence *old = &all->items[i];
        const StepState *states = actor_steps(was, old);
        int kept = names_find(&next->names, all->names.items[i]);
        for (int j = 0; states->status != STEP_IDLE && j < old->paths.count; j++) {
            int step = kept < 0 ? -1 : names_find(&next->items[kept].paths, old->paths.items[j]);
            if (step >= 0)
                actor_steps(actor, &next->items[kept])[step] = states[j];
            else if (is_walking(&old->steps[j], &states[j]))
                abandon_walk(actor, was, old->steps[j].walk);
        }
    }
}
