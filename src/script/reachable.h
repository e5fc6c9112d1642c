/* Finds the objects of script/baseline.h. Each gets an id, which is a hash of the way to it, and so
 * is the same whenever the same Lua is loaded. */
#pragma once
#include <lua.h>

/* Pops a table, and records all that it leads to. */
void reachable_record(lua_State *lua);
