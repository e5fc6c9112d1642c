/* One tick. Each step finishes for all actors, in spawn order, before the next begins. Callbacks
 * may add actors to the list, but those have not started, and none is removed until
 * world_apply_spawns. */
#include "step/tick.h"

#include <assert.h>

#include "history/history.h"
#include "hits/weapons.h"
#include "step/spawn.h"
#include "world/actor_block.h"
#include "world/actor_table.h"
#include "world/jumps.h"
#include "world/latch.h"
#include "world/movers.h"
#include "world/pairs.h"
#include "world/physics_step.h"
#include "world/prefetch.h"
#include "world/root_motion.h"
#include "world/sequences.h"
#include "world/time_scale.h"
#include "world/timers.h"
#include "world/transitions.h"

/* Writing a recipe is too quick to be worth a task of its own. */
enum { RECIPES_PER_TASK = 256 };

static void open_tick(World *world)
{
    assert(!world->ticking && !world->starting);
    world->tick++;
    world->ticking = world->gathering = true;
    interactions_clear(&world->interactions);
    event_list_clear(&world->events);
    for (int i = 0; i < world->queued.records.count; i++) {
        Event event = event_list_get(&world->queued, i);
        event_list_add(&world->events, &event);
    }
    event_list_clear(&world->queued);
}

/* A pass over a large world waits for memory, even where it finds nothing to do. */
static bool any_character(const World *world, bool (*has)(const Character *character))
{
    for (int i = 0; i < world->definition->character_names.count; i++) {
        if (has(&world->definition->characters[i]))
            return true;
    }
    return false;
}

static bool has_on_tick(const Character *character)
{
    return character->on_tick != 0;
}

static bool has_sequences(const Character *character)
{
    return character->sequences.step_count > 0;
}

static bool has_on_stay(const Character *character)
{
    return character->graph.has_on_stay;
}

static bool has_smoothing(const Character *character)
{
    return character->graph.smoothed_count > 0;
}

static bool has_live_values(const Character *character)
{
    return character->live_value_count > 0;
}

static bool has_root_motion(const Character *character)
{
    return character->graph.travels;
}

static void run_on_tick(World *world)
{
    world->step = STEP_WORLD_TICK;
    if (world->definition->on_tick && !world->subset)
        world_call(world,
                   &(ScriptCall){.kind = CALL_WORLD_TICK, .function = world->definition->on_tick});
    world->step = STEP_ACTOR_TICK;
    if (!any_character(world, has_on_tick))
        return;
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, NEED_GRAPH | NEED_SCRIPT);
        if (actor->character->on_tick && actor->started)
            world_call(world,
                       &(ScriptCall){CALL_ACTOR_TICK, actor->character->on_tick, .actor = actor});
    }
}

static void run_on_stay(World *world)
{
    if (!any_character(world, has_on_stay))
        return;
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, NEED_GRAPH | NEED_SCRIPT);
        if (actor->run.graph->has_on_stay && actor->started)
            graph_stay(&actor->run);
    }
}

static inline void for_started(World *world, void (*step)(Actor *actor))
{
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world_visit(world, i, NEED_GRAPH);
        if (actor->started)
            step(actor);
    }
}

static void smooth_params(Actor *actor)
{
    if (!actor->time.is_stopped)
        graph_smooth_params(&actor->run);
}

/* A value's function may read another actor. So that it sees the same whichever was spawned first,
 * all params are smoothed before it runs, and all root motion is applied after. */
static void advance_graphs(World *world)
{
    world_scale_time(world);
    if (any_character(world, has_smoothing))
        for_started(world, smooth_params);
    ArenaMark mark = arena_mark(world_scratch(world));
    for_started(world, actor_advance);
    arena_rewind(world_scratch(world), mark);
    if (any_character(world, has_live_values))
        for_started(world, actor_read_live_values);
    if (any_character(world, has_root_motion))
        world_apply_root_motion(world);
    else
        world_step_movers(world, false);
}

typedef struct {
    Actor *actor;
    int event;
} Delivery;

static int compare_deliveries(const void *left, const void *right)
{
    const Delivery *a = left, *b = right;
    if (a->actor != b->actor)
        return a->actor->id < b->actor->id ? -1 : 1;
    return a->event - b->event;
}

static void run_on_event(World *world)
{
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    Delivery *deliveries = ARENA_TAKE(scratch, Delivery, world->events.records.count);
    int count = 0;
    for (int i = 0; i < world->events.records.count; i++) {
        Event event = event_list_get(&world->events, i);
        Actor *actor =
            event.kind == EVENT_PLAIN ? world_actor_with_id(world, event.actor_id) : NULL;
        if (actor && (actor->character->on_event || has_sequences(actor->character)))
            deliveries[count++] = (Delivery){actor, i};
    }
    qsort(deliveries, (size_t)count, sizeof *deliveries, compare_deliveries);
    for (int i = 0; i < count; i++) {
        Actor *actor = deliveries[i].actor;
        Event event = event_list_get(&world->events, deliveries[i].event);
        if (actor->character->on_event)
            world_call(world, &(ScriptCall){CALL_EVENT, actor->character->on_event, actor,
                                            .event = &event});
        if (has_sequences(actor->character))
            actor_sequences_hear(actor, &event);
    }
    arena_rewind(scratch, mark);
}

static void write_recipes(void *argument, int task, Arena *scratch)
{
    (void)scratch;
    World *world = argument;
    int end = MIN((task + 1) * RECIPES_PER_TASK, world->actors.count);
    for (int i = task * RECIPES_PER_TASK; i < end; i++) {
        Actor *actor = world_visit(world, i, NEED_GRAPH | NEED_RECIPE | NEED_RIG);
        if (!actor->started)
            continue;
        if (actor_tracks_jumps(actor)) {
            prefetch_last_pose(world->actors.items + i, end - i);
            actor_keep_last_pose(actor);
        }
        actor_write_recipe(actor);
    }
}

void world_tick_graphs(World *world)
{
    world_drop_despawned(world);
    world_prefetch(world);
    open_tick(world);
    run_on_tick(world);
    if (any_character(world, has_sequences))
        world_run_sequences(world);
    world_take_transitions(world);
    world_step_pairs(world);
    world->step = STEP_STAY;
    run_on_stay(world);
    advance_graphs(world);
    world_raise_due_timers(world);
    world->gathering = false;
    world->step = STEP_EVENTS;
    run_on_event(world);
    world->step = STEP_SPAWNS;
    world_apply_spawns(world);
    world->ticking = false;

    int tasks = (world->actors.count + RECIPES_PER_TASK - 1) / RECIPES_PER_TASK;
    world->workers.parallel_for(world->workers.context, tasks, write_recipes, world);
    for (int i = 0; i < world->definition->character_names.count; i++)
        pool_recycle(&world->runtimes[i].pool);
}

void world_tick_physics(World *world)
{
    assert(!world->ticking);
    world->ticking = true; /* so that a ground function's error belongs to this tick */
    world_latch(world, (float)(1 / world->definition->tick_rate));
    world->ticking = false;
    world_step_physics(world);
}

void world_tick_history(World *world)
{
    assert(!world->ticking);
    history_record(world);
    world->step = STEP_WEAPONS;
    weapons_sweep(world);
    world_check_event_load(world, world_event_load(world, true));
}

void world_tick(World *world)
{
    world_tick_graphs(world);
    world_tick_physics(world);
    world_tick_history(world);
}
