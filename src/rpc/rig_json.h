/* An actor's attachment and IK targets, as actor.get shows them. */
#pragma once
#include "world/world.h"

/* Writes `attached` and `ik` into an open object, each only if there is something to tell. */
void json_rig(Buffer *out, const Actor *actor);
