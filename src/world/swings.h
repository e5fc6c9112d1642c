/* Which actors each weapon has hit in its current swing. hits/weapons.h finds the hits. */
#pragma once
#include "world/world.h"

static inline Swing *actor_swing(const Actor *actor, const Weapon *weapon)
{
    return (Swing *)(actor->swings + weapon->offset);
}

/* Whether an actor that it is attached to, directly or not, has one of its events open. */
bool holder_is_swinging(const Actor *actor, const Weapon *weapon);

/* For each event that the actor's graph fires. It tells those attached to the actor too. */
void swings_on_event(Actor *actor, const char *event);

void swing_clear_targets(Swing *swing);

/* Also forgets the levels that it has touched. */
void swing_reset(Swing *swing);
