/* The result of actor.explain: what each layer plays, and what blocks each of its transitions. */
#pragma once
#include "world/world.h"

/* Writes the members of actor.explain's result. Calls `when` functions, and changes nothing. */
void explain_actor(Buffer *out, Actor *actor);
