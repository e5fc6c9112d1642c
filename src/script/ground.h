/* Calls a user's `ground` function. Feet ask it a dozen times a tick, so a usual answer is taken
 * here, and only the others are passed on to Lua. */
#pragma once
#include <lua.h>
#include <stdbool.h>

/* native.wrap_ground(ground, finish, wants_normal) gives a function for CALL_GROUND. Unless the
 * answer is a height in range, with such a vector if a normal is wanted, that returns
 * finish(actor, x, y, z, height, normal). */
int ground_wrap(lua_State *lua);

/* Pushes the user's function of the wrapper on top of the stack. Returns `wants_normal`. */
bool ground_unwrap(lua_State *lua);
