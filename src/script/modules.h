/* `require` for the Lua modules that are built into the program. */
#pragma once
#include <lua.h>

/* Registers `require`. `push_natives` pushes the table of C functions that the compiler uses. */
void modules_open(lua_State *lua, void (*push_natives)(lua_State *lua));

/* Pushes the module called `name`. */
void modules_require(lua_State *lua, const char *name);
