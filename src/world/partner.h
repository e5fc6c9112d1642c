/* The other actor of a paired move: see world/pairs.h. */
#pragma once
#include "world/actor_table.h"

/* NULL if it is in no pair. */
static inline Actor *actor_partner(const Actor *actor)
{
    uint32_t id = actor->pairing->partner;
    if (!id || !world_interact(actor->world, actor->id, id))
        return NULL;
    Actor *partner = world_actor_with_id(actor->world, id);
    return partner && partner->pairing->partner == actor->id ? partner : NULL;
}
