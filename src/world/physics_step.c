#include "world/physics_step.h"

#include <assert.h>
#include <string.h>

#include "base/datum.h"
#include "character/physics_set.h"
#include "world/batches.h"
#include "world/hair.h"
#include "world/jumps.h"
#include "world/levels.h"
#include "world/time_scale.h"

typedef struct {
    PhysicsSet set;
    Substeps substeps;
} Step;

/* After a reload the pose eases from the old version's, which may have moved any joint. */
static bool is_easing(const Actor *actor)
{
    return actor->run.state->reload.offset != 0;
}

static bool share_clock(const Actor *a, const Actor *b)
{
    return a->time.is_stopped == b->time.is_stopped &&
           a->time.physics_ticks == b->time.physics_ticks &&
           a->run.state->time_scale == b->run.state->time_scale;
}

/* Steps those that are easing, or the others. Returns how many that is. */
static int step_some(const Step *step, const ActorBatch *batch, const Physics *physics, bool easing,
                     Arena *scratch)
{
    PhysicsActor actors[MAX_BATCHED];
    int count = 0;
    for (int i = 0; i < batch->count; i++) {
        Actor *actor = batch->actors[i];
        if (is_easing(actor) != easing)
            continue;
        PoseInputs inputs = actor_pose_inputs(actor, (int)step->set);
        inputs.joints = physics->joints;
        actors[count++] =
            (PhysicsActor){actor->physics[step->set], actor->run.state->cells, actor->placement,
                           pose_evaluate(&inputs, physics->moving, scratch)};
        physics_set_detect_teleport(physics, actor->physics[step->set], actor->placement);
    }
    if (count)
        physics_kernels_for(batch->actors[0]->world->simd, count)
            ->step(physics, actors, count, &step->substeps, scratch);
    return count;
}

static void step_together(const Step *step, const ActorBatch *batch, Arena *scratch)
{
    const Physics *physics = &batch->character->physics[step->set];
    if (step_some(step, batch, physics, false, scratch) == batch->count)
        return;
    Physics all_moving = *physics;
    all_moving.moving = physics->groups;
    step_some(step, batch, &all_moving, true, scratch);
}

/* What is stopped keeps its shape, wherever its actor is taken. */
static void carry(const Actor *actor, PhysicsSet set)
{
    Placement from = physics_placement(actor->physics[set]);
    if (physics_has_stepped(actor->physics[set]) &&
        memcmp(&from, &actor->placement, sizeof from) != 0)
        physics_set_teleport(&actor->character->physics[set], actor->physics[set], from,
                             actor->placement);
}

/* The lanes of one solver have the same substeps, so actors whose time differs are stepped apart.
 */
static void step_batch(void *argument, const ActorBatch *batch, Arena *scratch)
{
    const Step *step = argument;
    if (!batch->actors[0]->world->scales_time) {
        step_together(step, batch, scratch);
        return;
    }
    for (ActorBatch rest = *batch; rest.count;) {
        ActorBatch same = {.character = batch->character};
        const Actor *first = rest.actors[0];
        int count = rest.count;
        rest.count = 0;
        for (int i = 0; i < count; i++) {
            ActorBatch *group = share_clock(first, rest.actors[i]) ? &same : &rest;
            group->actors[group->count++] = rest.actors[i];
        }
        for (int i = 0; first->time.is_stopped && i < same.count; i++)
            carry(same.actors[i], step->set);
        if (!first->time.is_stopped)
            step_together(&(Step){step->set, actor_substeps(first, &step->substeps, scratch)},
                          &same, scratch);
    }
}

static Step step_of(const World *world, PhysicsSet set, Arena *scratch)
{
    const WorldDefinition *definition = world->definition;
    Step step = {set,
                 physics_substeps(scratch, (double)world->tick, 1, definition->tick_rate,
                                  definition->physics_rate, &world->weather, definition->random)};
    step.substeps.levels = world_placed_levels(world, scratch);
    return step;
}

static void interact_with_levels(World *world)
{
    for (int i = 0; i < world->actors.count; i++) {
        const Actor *actor = world->actors.items[i];
        const Physics *physics = &actor->character->physics[PHYSICS_AUTHORITATIVE];
        for (int j = 0; actor->started && j < physics->collider_names.count; j++) {
            if (physics->colliders[j].shape == SHAPE_LEVEL)
                world_interact_with_level(world, actor->id, physics->colliders[j].level);
        }
    }
}

static bool awaits_authoritative(const Actor *actor)
{
    return actor->character->physics[PHYSICS_AUTHORITATIVE].state_rows > 0 &&
           !actor->latch_progress.stepped;
}

static bool is_watched(const Actor *actor)
{
    return actor->sets_running == PHYSICS_SETS;
}

/* A cosmetic body's failure is only logged, since an event must not depend on who is watching. */
static void report_failures(World *world, const Actor *actor, PhysicsSet set)
{
    const Physics *physics = &actor->character->physics[set];
    for (int i = 0; i < physics->body_names.count; i++) {
        if (!physics_has_failed(&physics->bodies[i], actor->physics[set]))
            continue;
        Error text;
        error_format(&text,
                     "actor '%s': '%s' reached a value that is not finite, and starts again from "
                     "its animated pose",
                     actor->name, physics->body_names.items[i]);
        world->script.report(world->script.context, text.message);
        const char *const entries[] = {"part", physics->body_names.items[i], "message",
                                       text.message};
        world->scratch_datum.size = 0;
        datum_add_text_map(&world->scratch_datum, entries, COUNT_OF(entries));
        Event event = {EVENT_ERROR,
                       actor->id,
                       actor->name,
                       "physics.reset",
                       buffer_bytes(&world->scratch_datum),
                       .ordinal = 0};
        if (set == PHYSICS_AUTHORITATIVE)
            event_list_add(&world->events, &event);
    }
}

static void step_set(World *world, PhysicsSet set, ActorFilter *runs)
{
    bool any = false;
    for (int i = 0; i < world->definition->character_names.count; i++)
        any |= world->definition->characters[i].physics[set].state_rows > 0;
    if (!any)
        return;
    for (int i = 0; i < world->actors.count && set == PHYSICS_COSMETIC; i++) {
        Actor *actor = world->actors.items[i];
        if (is_watched(actor) && actor->watched_until < world->tick)
            actor->sets_running = PHYSICS_COSMETIC;
    }
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    Step step = step_of(world, set, scratch);
    int size = MAX(physics_kernels_for(world->simd, MAX_BATCHED)->lanes, LANES);
    world_for_batches(world, size, runs, step_batch, &step);
    world_step_hair(world, set, runs, &step.substeps);
    arena_rewind(scratch, mark);
    for (int i = 0; i < world->actors.count; i++) {
        if (world->actors.items[i]->started && runs(world->actors.items[i]))
            report_failures(world, world->actors.items[i], set);
        world->actors.items[i]->latch_progress.stepped = false;
    }
}

void actor_step_physics_early(Actor *actor)
{
    assert(actor->started && !actor->latch_progress.stepped);
    actor_skip_jump(actor);
    Arena *scratch = world_scratch(actor->world);
    ArenaMark mark = arena_mark(scratch);
    Step step = step_of(actor->world, PHYSICS_AUTHORITATIVE, scratch);
    step_batch(&step, &(ActorBatch){actor->character, {actor}, .count = 1}, scratch);
    arena_rewind(scratch, mark);
    report_failures(actor->world, actor, PHYSICS_AUTHORITATIVE);
    actor->latch_progress.stepped = true;
}

/* Cosmetic parts too, even if this tick has no time to step them. */
static void skip_jumps(World *world)
{
    bool any = false;
    for (int i = 0; i < world->definition->character_names.count; i++)
        any |= character_has_physics(&world->definition->characters[i]);
    for (int i = 0; any && i < world->actors.count; i++) {
        Actor *actor = world->actors.items[i];
        if (actor->character->physics[PHYSICS_AUTHORITATIVE].state_rows || is_watched(actor))
            actor_skip_jump(actor);
    }
}

void world_step_physics(World *world)
{
    skip_jumps(world);
    if (levels_ride(&world->definition->levels))
        interact_with_levels(world);
    step_set(world, PHYSICS_AUTHORITATIVE, awaits_authoritative);
    if (!world->skip_cosmetic)
        step_set(world, PHYSICS_COSMETIC, is_watched);
}

void actor_start_physics(Actor *actor, PhysicsSet set)
{
    assert(actor->started);
    actor->sets_running = (int)set + 1;
    if (!actor->character->physics[set].state_rows)
        return;
    Arena *scratch = world_scratch(actor->world);
    ArenaMark mark = arena_mark(scratch);
    Step step = step_of(actor->world, set, scratch);
    step.substeps.count = 0;
    step_together(&step, &(ActorBatch){actor->character, {actor}, .count = 1}, scratch);
    actor_step_hair(actor, set, &step.substeps);
    arena_rewind(scratch, mark);
}
