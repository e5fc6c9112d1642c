/* Reads one actor's record of a packed frame. */
#pragma once
#include "wire/decoded_actor.h"

/* Takes the record off `bytes`, and updates the actor's channels and pose. A `whole` one
 * starts from the rig's rest. Returns false if it is cut short or malformed. */
bool unpack_actor(Bytes *bytes, const DecodedRig *rig, DecodedActor *actor, bool whole);
