/* An actor's references to others, as an exported state holds them: by name, since ids mean nothing
 * in another world. */
#pragma once
#include "save/tagged.h"
#include "world/world.h"

/* Zeroes every id in the block of a copy that is in no world's list. */
void links_clear(Actor *copy);

/* As actor_state_put takes `among`, and with its result. */
bool links_put(Buffer *out, const Actor *actor, const Names *among);

/* Notes any fault that links_get would meet. */
void links_check(Fields node);

/* For an actor that has only its old attachment. A link that this world cannot have is left out. */
void links_get(Fields node, Actor *actor);
