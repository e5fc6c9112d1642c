/* All that one actor needs to go on, apart from its world: protocol/actor.md. It holds no name, id
 * or tick of that world's, so actors that will act alike have the same bytes. */
#pragma once
#include "save/tagged.h"
#include "world/world.h"

/* The checksum that ends such bytes also serves to compare them. */
enum { STATE_CHECKSUM_SIZE = 4 };

/* The fields that are put between these two get a header and a checksum. */
size_t state_open(Buffer *out);
void state_close(Buffer *out, size_t opened);

/* What is within those. A fault if they are wrong. */
Fields state_fields(Bytes state, ReadError *fault);

/* Puts the node "actor". Its links to other actors are kept only for those in `among`, or all if
 * that is NULL. Returns whether one that was left out moves or leads it. */
bool actor_state_put(Buffer *out, Actor *actor, const Names *among);

/* An actor's state that has been read and found valid, but is not yet any actor's. */
typedef struct ActorState ActorState;

/* NULL and a fault, unless the node is of this character. It points into the node's bytes. */
ActorState *actor_state_read(Fields node, World *world, const Character *character);
/* Then this makes its weapons sweep on from its last tick's place, unless it has teleported. */
void actor_state_give_history(const ActorState *state, Actor *actor);

void actor_state_free(ActorState *state);

/* Runs no callback. Cosmetic physics and attached actors are left where they are. */
void actor_state_give(const ActorState *state, Actor *actor);

void actor_export(Actor *actor, const Names *among, Buffer *out);

/* It counts as a teleport. On failure nothing has changed. */
bool actor_import(Actor *actor, Bytes state, Error *err);
bool actor_import_check(World *world, const Character *character, Bytes state, Error *err);

/* Its vars as a datum, or nothing if it is damaged. */
Bytes actor_state_vars(Bytes state);
