/* The state of the actors that a client predicts, with the little of their world that they see.
 * The daemon and the client each write one, and while the two agree they write the same bytes. */
#pragma once
#include "save/actor_state.h"

enum { MAX_PREDICTED_ACTORS = 64 };

/* `among` names the actors, or is NULL for all. Adds to `led`, unless it is NULL, those that an
 * actor outside them moves or leads. */
void prediction_state_put(Buffer *out, World *world, const Names *among, ActorList *led);

/* Makes the world that one, with only those actors. On failure nothing has changed. */
bool prediction_state_load(World *world, Bytes state, Error *err);
