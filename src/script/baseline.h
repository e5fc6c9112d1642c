/* The objects that callbacks can reach, as loading left them. A table is copied before it is first
 * written to, so those that are only read cost nothing while the world runs. */
#pragma once
#include "script/interpreter.h"

/* The tables that hold it. */
typedef enum {
    BASELINE_GUARD,     /* see script/barriers.h */
    BASELINE_IDS,       /* by object */
    BASELINE_OBJECTS,   /* by id */
    BASELINE_ORIGINALS, /* a copy, with its metatable, of each table that has been written to */
    BASELINE_VARIABLES, /* a Variable's fields for each upvalue, by lua_upvalueid */
    BASELINE_TABLE_COUNT
} BaselineTable;

/* One of the closures that share the upvalue, its index there, and its first value. */
enum { VARIABLE_CLOSURE = 1, VARIABLE_INDEX, VARIABLE_ORIGINAL };

void baseline_open(lua_State *lua);
void baseline_push(lua_State *lua, BaselineTable table);

/* Pops a key, and adds it to the guard, which is at that index. */
void baseline_guard(lua_State *lua, int guard);

/* The write barrier for C. Any value may be given. */
void baseline_before_write(lua_State *lua, int index);

/* Bodies for script_protect. Between them, each write that has a barrier is an error. */
int baseline_lock(lua_State *lua);
int baseline_unlock(lua_State *lua);

/* Also for an iterator, which changes its own state. */
static inline void baseline_check_writable(lua_State *lua)
{
    if (script_of(lua)->heap_lock == HEAP_UNLOCKED)
        return;
    script_of(lua)->heap_lock = HEAP_REFUSED_WRITE;
    luaL_error(lua, "state outside vars is locked");
}

/* Undoes every write. */
void baseline_restore(lua_State *lua);

/* Removes the entries of a plain table. */
void baseline_clear_table(lua_State *lua, int index);

/* As lua_setmetatable, but a `__gc` that a script has slipped into it has no effect. */
void baseline_set_metatable(lua_State *lua, int index);
