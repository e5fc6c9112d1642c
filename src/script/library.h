/* Lua's standard library, less all that could differ from run to run or reach outside. */
#pragma once
#include <lauxlib.h>
#include <stdint.h>

void library_open(lua_State *lua);

extern const luaL_Reg string_library[], table_library[];

/* The function of the closure that string.gmatch gives. */
int string_next_match(lua_State *lua);

typedef double UnaryFunction(double);

/* What the value computes, if it is one of those such as math.sin; otherwise NULL. */
UnaryFunction *library_unary(lua_State *lua, int index);

/* math.random with `state` as the generator, and its arguments from `first` on. */
int library_random(lua_State *lua, uint64_t *state, int first);

/* Makes closures of the C functions in the table on top of the stack, so that they have serial
 * numbers. */
void library_number_functions(lua_State *lua);
