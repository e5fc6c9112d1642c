/* What vars may hold. A table in them is guarded: it is left empty, with its contents behind a
 * metatable, so that every write is checked. That happens in place when it is stored, so it stays
 * the same table to whoever still refers to it. Indexes are absolute unless noted. */
#pragma once
#include <lua.h>
#include <stdbool.h>

/* Raises a Lua error unless the value is one that vars can hold. */
void guard_check(lua_State *lua, int index);

/* Guards a checked value and all within it. `depth` is how many tables it is inside: 0 for an
 * actor's or world's vars, and otherwise it joins those that were last guarded or entered. */
void guard_value(lua_State *lua, int index, int depth);

void guard_enter(lua_State *lua, int vars);

/* Raises a Lua error unless the vars can take the entries of a plain table within their limit. */
void guard_make_room(lua_State *lua, int vars, int entries);

/* Pushes the plain table behind a guarded one, or else the table itself. Takes any index. */
void guard_push_contents(lua_State *lua, int index);

/* Whether a table was made as a list, and so stays one when it is empty. */
bool guard_is_list(lua_State *lua, int index);
