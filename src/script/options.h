/* The table of options that a method takes from Lua. `options` is its absolute index, where there
 * may also be nil. A value that is read stays on the stack, which keeps a string alive. */
#pragma once
#include <lua.h>
#include <stdbool.h>

/* Fails unless it is nil, or a table whose keys are all in `keys`. */
void options_check(lua_State *lua, int options, const char *const *keys, int count);

/* Pushes an option, and returns whether it is given. */
bool option_push(lua_State *lua, int options, const char *key);

/* These fail for a value of another type. One that is not given is NULL or false. */
bool option_flag(lua_State *lua, int options, const char *key);
bool option_table(lua_State *lua, int options, const char *key);
const char *option_text(lua_State *lua, int options, const char *key);
const double *option_number(lua_State *lua, int options, const char *key, double *storage);
const double *option_vector(lua_State *lua, int options, const char *key, double *storage,
                            int count);
