/* Finds by data-flow analysis the writes that need no barrier, since they cannot be to a table that
 * loading made. */
#pragma once
#include "script/bytecode.h"

/* For each instruction, whether its register `a` surely holds a table made in this call, an actor,
 * the world, or something in their params or vars. `as_callback` says that the first argument is an
 * actor or the world. */
const bool *safe_writes_find(Arena *arena, const Bytecode *function, bool as_callback);
