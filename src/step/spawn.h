/* Spawns and despawns actors. Both Lua and the protocol call these. */
#pragma once
#include "world/actor.h"

/* `name` may be NULL. If `deferred`, as from Lua, the actor starts in the next step 5 of a tick. */
Actor *world_spawn(World *world, const Character *character, const char *name,
                   const ActorChange *initial, bool deferred, Error *err);
void world_despawn(World *world, Actor *actor, bool deferred);

/* Carries out the deferred spawns and despawns. */
void world_apply_spawns(World *world);

/* A despawned actor stays in the world's list until this frees it, so that many despawns close the
 * list up once. It follows each run of inputs, and precedes whatever copies or hashes the list. */
void world_drop_despawned(World *world);
