/* Which actors each weapon has hit in its current swing. hits/weapons.h finds the hits. */
#pragma once
#include "world/world.h"

static inline Swing *actor_swing(const Actor *actor, const Weapon *weapon)
{
    return (Swing *)(actor->swings + weapon->offset);
}

/* For each event that the actor's graph fires. */
void swings_on_event(Actor *actor, const char *event);

void swing_clear_targets(Swing *swing);
