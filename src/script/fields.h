/* Sets fields of the Lua table on top of the stack. */
#pragma once
#include <lua.h>
#include <stdbool.h>

#include "script/vector.h"

/* NULL leaves it nil. */
static inline void set_text(lua_State *lua, const char *key, const char *text)
{
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, key);
}

static inline void set_number(lua_State *lua, const char *key, double number)
{
    lua_pushnumber(lua, number);
    lua_setfield(lua, -2, key);
}

static inline void set_integer(lua_State *lua, const char *key, lua_Integer integer)
{
    lua_pushinteger(lua, integer);
    lua_setfield(lua, -2, key);
}

static inline void set_flag(lua_State *lua, const char *key, bool flag)
{
    lua_pushboolean(lua, flag);
    lua_setfield(lua, -2, key);
}

static inline void set_function(lua_State *lua, const char *key, lua_CFunction function)
{
    lua_pushcfunction(lua, function);
    lua_setfield(lua, -2, key);
}

static inline void set_vector(lua_State *lua, const char *key, Vec3 vector)
{
    vector_push_floats(lua, vector.raw, 3);
    lua_setfield(lua, -2, key);
}

/* Sets `position`, `rotation` and `scale`. */
static inline void set_transform(lua_State *lua, Transform transform)
{
    set_vector(lua, "position", transform.position);
    vector_push_floats(lua, transform.rotation.raw, 4);
    lua_setfield(lua, -2, "rotation");
    set_vector(lua, "scale", transform.scale);
}

/* Moves the value on top of the stack to the end of the list below it. */
static inline void append(lua_State *lua)
{
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
}
