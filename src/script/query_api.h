/* world:raycast, world:sweep and world:overlap. */
#pragma once
#include <lua.h>

int query_raycast(lua_State *lua);
int query_sweep(lua_State *lua);
int query_overlap(lua_State *lua);
