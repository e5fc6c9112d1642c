/* Write barriers in a user's Lua, which Lua itself has no hook for.
 *
 * Each function gains a last upvalue, the *guard*, which is a table. Before it assigns to a table
 * or an upvalue, it does `if guard[key] then guard[key](key) end`. The key is that table, or an
 * integer for that variable. Those of script/safe_writes.h get none. */
#pragma once
#include "script/interpreter.h"

/* Replaces the compiled file on top of the stack with one that has barriers. Its last upvalue is
 * left for the caller to set. */
void barriers_add(lua_State *lua);

/* The number among the script's prototypes of the value at `index`, or -1 if that is no function
 * that the user wrote. */
int barriers_prototype(lua_State *lua, int index);

/* Pushes a new closure, whose upvalues are its own, and are left for the caller to set. */
void barriers_push_closure(lua_State *lua, int prototype);

/* Replaces the function on top of the stack with one that shares its upvalues, and has fewer
 * barriers because it is only ever called with an actor or the world first. */
void barriers_make_callback(lua_State *lua);
