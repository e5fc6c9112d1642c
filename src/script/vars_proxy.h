/* What vars may hold. A table in them becomes a proxy: it is left empty, with its contents behind a
 * metatable, so that every write is checked. That happens in place when it is stored, so it stays
 * the same table to whoever still refers to it. Indexes are absolute unless noted. */
#pragma once
#include <lua.h>
#include <stdbool.h>

/* In a proxied table's metatable: its depth, and the number that a snapshot last gave it. */
enum { PROXY_DEPTH = 1, PROXY_NUMBER };

/* Raises a Lua error unless the value is one that vars can hold. */
void proxy_check(lua_State *lua, int index);

/* Makes a proxy of one plain table, whatever metatable it had. proxy_value must follow. */
void proxy_wrap(lua_State *lua, int index, bool is_list);

/* One of the two fields above, or 0 if the value is no proxy. */
lua_Integer proxy_field(lua_State *lua, int index, int field);

/* Makes proxies of the tables in a checked value. It is `depth` tables deep in the actor's or
 * world's vars at `root`, and at 0 is those itself. */
void proxy_value(lua_State *lua, int index, int root, int depth);

/* Raises a Lua error unless the vars can take the entries of a plain table within their limit. */
void proxy_make_room(lua_State *lua, int vars, int entries);

/* Pushes the plain table behind a proxied one, or else the table itself. Takes any index. */
void proxy_push_contents(lua_State *lua, int index);

/* Whether a table was made as a list, and so stays one when it is empty. */
bool proxy_is_list(lua_State *lua, int index);

/* Before a table is put in the vars at `root`: notes if it has been in another owner's. */
void proxy_note_root(lua_State *lua, int index, int root);

/* Empties the vars on top of the stack, which may then be filled without being measured. */
void proxy_empty(lua_State *lua);
