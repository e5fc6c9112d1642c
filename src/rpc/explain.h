/* Why an actor is doing what it does, and not something else. */
#pragma once
#include "world/world.h"

/* Writes the members of actor.explain's result. Calls `when` functions, and changes nothing. */
void explain_actor(Buffer *out, Actor *actor);
