/* Cache prefetching. A large world does not fit in the caches, so a pass over its actors asks for
 * their memory some way ahead: first for an actor's record, and later for what that points to. */
#pragma once
#include "world/world.h"

enum { MIN_ACTORS_TO_PREFETCH = 2000 };

typedef enum {
    NEED_GRAPH = 1,
    NEED_RECIPE = 2,
    NEED_RIG = 4,
    NEED_SCRIPT = 8,
    NEED_VARS = 16,
    NEED_BLOCK = 32, /* all that a checkpoint copies */
} Need;

/* These must be inlined, or gcc sees a call that has no effect, and drops it. */
#define PREFETCHER static inline __attribute__((always_inline))

PREFETCHER void prefetch_lines(const void *start, int count)
{
#pragma GCC unroll 4
    for (int line = 0; line < count; line++)
        __builtin_prefetch((const char *)start + (ptrdiff_t)line * CACHE_LINE);
}

PREFETCHER void prefetch_bytes(const void *start, size_t size)
{
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at);
}

PREFETCHER void prefetch_script(const Actor *actor, int lines)
{
    for (int i = 0; i < lines; i++)
        __builtin_prefetch(prefetch_set_line(&actor->script_memory, i));
}

/* The processor follows a longer block by itself. */
PREFETCHER void prefetch_block(const Actor *actor)
{
    enum { MAX_BYTES = 2048 };
    const char *start = (const char *)actor->run.state;
    ptrdiff_t size = (const char *)actor->physics[PHYSICS_COSMETIC] - start;
    prefetch_bytes(start, (size_t)MIN(size, MAX_BYTES));
    prefetch_lines(actor->name, 1);
}

PREFETCHER void prefetch_record(const Actor *actor)
{
    prefetch_lines(actor, 4);
}

PREFETCHER void prefetch_state(const Actor *actor, unsigned needs)
{
    const Graph *graph = actor->run.graph;
    const GraphState *state = actor->run.state;
    if (needs & NEED_GRAPH) {
        prefetch_lines(&state->reload, 1);
        prefetch_lines(state->cells, 1);
        for (int i = 0; i < graph->layer_names.count; i++) {
            const Layer *layer = &graph->layers[i];
            prefetch_lines(layer_state(state, layer), 3);
            prefetch_lines(layer_marks(layer, layer_state(state, layer)), 1);
            prefetch_lines(layer_source(layer, layer_state(state, layer), 0), 3);
            prefetch_lines(layer_weight_cache(state, layer), 1);
        }
    }
    if (needs & NEED_RECIPE)
        prefetch_lines(actor->ops, 2);
    if (needs & NEED_SCRIPT)
        prefetch_script(actor, actor->callback_lines);
    if (needs & NEED_VARS)
        prefetch_script(actor, actor->script_memory.count);
    if (needs & NEED_BLOCK)
        prefetch_block(actor);
    if (needs & NEED_RIG)
        prefetch_lines(actor->rig, 1);
}

/* The actor at `index`, in a pass that has `needs`. */
PREFETCHER Actor *world_visit(const World *world, int index, unsigned needs)
{
    enum { RECORDS_AHEAD = 16, STATES_AHEAD = 6 };
    Actor *const *actors = world->actors.items + index;
    int count = world->actors.count;
    if (count >= MIN_ACTORS_TO_PREFETCH && index + RECORDS_AHEAD < count) {
        prefetch_record(actors[RECORDS_AHEAD]);
        if (needs & (NEED_SCRIPT | NEED_VARS | NEED_BLOCK))
            prefetch_lines(&actors[RECORDS_AHEAD]->script_memory, 3);
        prefetch_state(actors[STATES_AHEAD], needs);
    }
    return *actors;
}

/* For a pass that sets params and places of the `count` actors that are left. Between two ticks
 * even a small world leaves the caches. */
PREFETCHER void prefetch_for_change(Actor *const *actors, ptrdiff_t count)
{
    enum { RECORDS_AHEAD = 8, STATES_AHEAD = 4 };
    if (count > RECORDS_AHEAD)
        prefetch_record(actors[RECORDS_AHEAD]);
    if (count <= STATES_AHEAD)
        return;
    prefetch_lines(actors[STATES_AHEAD]->run.state->unapplied, 1);
    prefetch_lines(actors[STATES_AHEAD]->run.state->cells, 3);
    prefetch_lines(actors[STATES_AHEAD]->rig, 2);
}

/* Likewise, for a pass that keeps the last poses. */
PREFETCHER void prefetch_last_pose(Actor *const *actors, ptrdiff_t count)
{
    enum { AHEAD = 4 };
    if (count <= AHEAD || !actors[AHEAD]->last_pose)
        return;
    prefetch_lines(actors[AHEAD]->last_pose, 4);
    prefetch_lines(actors[AHEAD]->rig, 3);
}

enum { WARMED_ACTORS = 24, WARMED_CHARACTERS = 4 };

/* A small world stays in the caches through its tick, but other worlds may have pushed it out since
 * the last. Each of its pointers would then be waited for in turn, so all are asked for at once. */
PREFETCHER void world_prefetch(const World *world)
{
    int count = MIN(world->actors.count, WARMED_ACTORS);
    prefetch_bytes(world, sizeof *world);
    prefetch_bytes(world->definition, sizeof *world->definition);
    prefetch_lines(world->history.frames.items, 1);
    for (int i = 0; i < count; i++)
        prefetch_record(world->actors.items[i]);
    for (int i = 0; i < MIN(world->definition->character_names.count, WARMED_CHARACTERS); i++) {
        prefetch_bytes(&world->definition->characters[i], sizeof(Character));
        prefetch_bytes(world->runtimes[i].graph.data, world->runtimes[i].graph.size);
    }
    for (int i = 0; i < count; i++)
        prefetch_state(world->actors.items[i], NEED_GRAPH | NEED_RECIPE | NEED_RIG);
    /* The oldest frame is the next to be written. */
    if (world->history.frames.count)
        prefetch_lines(world->history.frames.items[0], 2);
}

/* For a tick's first pass, which follows world_prefetch. */
PREFETCHER Actor *world_visit_first(const World *world, int index)
{
    enum { STATES_AHEAD = WARMED_ACTORS / 2 };
    Actor *const *actors = world->actors.items + index;
    int count = world->actors.count;
    if (count >= MIN_ACTORS_TO_PREFETCH)
        return world_visit(world, index, NEED_GRAPH);
    if (index + WARMED_ACTORS < count)
        prefetch_record(actors[WARMED_ACTORS]);
    if (index >= STATES_AHEAD && index + STATES_AHEAD < count)
        prefetch_state(actors[STATES_AHEAD], NEED_GRAPH | NEED_RECIPE | NEED_RIG);
    return *actors;
}
