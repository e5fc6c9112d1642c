/* It goes in rounds. In each, every actor chooses its next move, and only then are they all taken.
 * So no choice sees the callbacks of some actors in its round, and not those of others. */
#include "world/transitions.h"

#include <assert.h>

#include "world/actor_table.h"
#include "world/prefetch.h"
#include "world/time_scale.h"

typedef struct Chooser Chooser;
struct Chooser {
    Actor *actor;
    Choices choices;
    Chooser *next; /* of all that have had a part in this tick */
};

static Chooser *add_chooser(Actor *actor, Chooser *next, Arena *scratch)
{
    Chooser *chooser = ARENA_TAKE(scratch, Chooser, 1);
    *chooser = (Chooser){actor, graph_begin_choices(&actor->run, !actor->woken, scratch), next};
    actor->choices = &chooser->choices;
    return chooser;
}

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = (*(Actor *const *)left)->id, b = (*(Actor *const *)right)->id;
    return (a > b) - (a < b);
}

/* Two that are to start a paired move wait until both can. */
static bool awaits_partner(const Actor *actor)
{
    uint32_t id = actor->pairing->has_begun ? 0 : actor->pairing->partner;
    if (!id || !world_interact(actor->world, actor->id, id))
        return false;
    const Actor *partner = world_actor_with_id(actor->world, id);
    return partner && (!partner->started || actor_time_scale(partner) == 0);
}

/* Leaves in `choosing` those that have a move to take. */
static void choose_moves(World *world, Chooser **all, Arena *scratch)
{
    Actor **actors = world->choosing.items;
    int kept = 0;
    for (int i = 0; i < world->choosing.count; i++) {
        Actor *actor = actors[i];
        if (i + 1 < world->choosing.count && actors[i + 1] == actor)
            continue;
        if (actor_time_scale(actor) == 0 || (world->has_pairs && awaits_partner(actor))) {
            actor->woken = false;
            continue;
        }
        if (!actor->choices)
            *all = add_chooser(actor, *all, scratch);
        if (actor->woken)
            graph_renew_choices(&actor->run, actor->choices);
        actor->woken = false;
        if (graph_choose(&actor->run, actor->choices))
            actors[kept++] = actor;
    }
    world->choosing.count = kept;
}

/* Their callbacks may add the actors that they wake, some of which are there already. */
static void take_moves(World *world)
{
    int count = world->choosing.count;
    for (int i = 0; i < count; i++) {
        Actor *actor = world->in_transition = world->choosing.items[i];
        graph_take_choice(&actor->run, actor->choices, world->tick);
    }
    world->in_transition = NULL;
    if (world->choosing.count > count)
        qsort(world->choosing.items, (size_t)world->choosing.count, sizeof(Actor *), compare_ids);
}

void world_take_transitions(World *world)
{
    assert(world->ticking && !world->choosing.count);
    for (int i = 0; i < world->actors.count; i++) {
        Actor *actor = world_visit_first(world, i);
        if (actor->started && !graph_is_quiet(actor->run.graph, actor->run.state))
            LIST_PUSH(world->choosing, actor);
    }
    if (!world->choosing.count)
        return;
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    Chooser *all = NULL;
    for (world->step = STEP_TRANSITIONS; world->choosing.count; world->step++) {
        choose_moves(world, &all, scratch);
        take_moves(world);
    }
    for (; all; all = all->next) {
        graph_end_choices(&all->actor->run, &all->choices, world->tick,
                          actor_time_scale(all->actor));
        all->actor->choices = NULL;
    }
    arena_rewind(scratch, mark);
}
