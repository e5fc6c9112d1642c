/* Hands a VRM's springs to the compiler. */
#pragma once
#include <lua.h>

/* `native.read_springs`, which scripts/animd/compiler/springs.lua describes. */
int native_read_springs(lua_State *lua);
