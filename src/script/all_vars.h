/* The vars of a world and of all its actors in one piece, with any state that the script keeps
 * outside them. Unlike a datum, it keeps a table that is stored in several places as one table.
 * These are ScriptHooks. */
#pragma once
#include "world/script_hooks.h"

void all_vars_save(void *script, Buffer *out);

/* The world must have the actors that it had when they were saved. */
void all_vars_load(void *script, Bytes saved);

void all_vars_complete(void *script);

/* The same for one actor, or with NULL the world, while no table is shared with another. Vars that
 * Lua has not yet made take no bytes. */
void own_vars_save(void *script, Actor *actor, Buffer *out);
void own_vars_load(void *script, Actor *actor, Bytes saved);
