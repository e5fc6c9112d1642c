/* The vars of a world and of all its actors in one piece, with any state that the script keeps
 * outside them. Unlike a datum, it keeps a table that is stored in several places as one table.
 * These are three of the ScriptHooks. */
#pragma once
#include "base/buffer.h"

void all_vars_save(void *script, Buffer *out);

/* The world must have the actors that it had when they were saved. */
void all_vars_load(void *script, Bytes saved);

void all_vars_complete(void *script);
