/* `pairs` and `next` in one fixed order: booleans, numbers, strings, actors, and then tables
 * and functions by their serial numbers. Lua's own order differs from run to run. */
#pragma once
#include <lua.h>

/* Pushes a list of the keys of the plain table at `index`, and returns how many there are. */
int sorted_push_keys(lua_State *lua, int index);

int sorted_pairs(lua_State *lua);
int sorted_next(lua_State *lua);

/* The functions of the closures that `pairs` gives, for a plain table and for one in vars. */
int sorted_next_entry(lua_State *lua);
int sorted_next_var(lua_State *lua);
