/* Converts users' data between Lua values and the packed form of base/datum.h. */
#pragma once
#include <lua.h>

#include "base/buffer.h"

/* The value at `index` as a datum, valid until the next call. With `as_map`, a table is a map even
 * if it looks like a list. Fails for what a datum cannot hold. */
Bytes values_pack(lua_State *lua, int index, bool as_map);

/* Adds a value that vars hold, and that is no table, as one item. */
void values_add_plain(lua_State *lua, int index, Buffer *out);

/* Pushes a datum as plain Lua data. */
void values_push(lua_State *lua, Bytes datum);

/* Pushes new vars that hold the entries of a datum map, for that actor or, with 0, the world. */
void values_push_vars(lua_State *lua, Bytes map, uint32_t id);

/* Sets the entries of a datum map in the vars at `index`. */
void values_merge_vars(lua_State *lua, int index, Bytes map);
