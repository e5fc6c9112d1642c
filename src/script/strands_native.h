/* Strand files, for the compiler. */
#pragma once
#include <lua.h>

/* Pushes the packed points of the file at `path` and how many strands they make, or nil and why
 * not. `node` may be NULL. */
int strands_push(lua_State *lua, const char *path, const char *node);
