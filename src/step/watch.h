/* Cosmetic physics runs only on the actors that someone is watching. */
#pragma once
#include "world/world.h"

/* Keeps the actor's cosmetic bodies moving for a second, and `ticks` more. They start at once if
 * they had stopped. Nothing that is hashed changes. */
void actor_watch(Actor *actor, int64_t ticks);
