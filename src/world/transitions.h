/* The step of a tick that takes state transitions and `go` requests, with results that do not
 * depend on spawn order. */
#pragma once
#include "world/world.h"

void world_take_transitions(World *world);

/* Has the actor choose again in this tick, if some actor's transition is being taken. */
static inline void actor_choose_again(Actor *actor)
{
    World *world = actor->world;
    if (!world->in_transition || actor->woken || !actor->started)
        return;
    actor->woken = true;
    LIST_PUSH(world->choosing, actor);
}

/* Tells of a `go` or a write to a param. If it comes from another actor's transition, the actor
 * chooses again in this tick. */
static inline void actor_wake(Actor *actor)
{
    if (actor->world->in_transition && actor->world->in_transition != actor)
        actor_choose_again(actor);
}
