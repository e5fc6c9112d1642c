#include "script/options.h"

#include <string.h>

#include "script/errors.h"
#include "script/interpreter.h"
#include "script/vars_proxy.h"
#include "script/vector.h"

void options_check(lua_State *lua, int options, const char *const *keys, int count)
{
    if (lua_isnoneornil(lua, options))
        return;
    if (!lua_istable(lua, options))
        script_fail(lua, "options go in a table, as in { %s = ... }", keys[0]);
    proxy_push_contents(lua, options);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        const char *key = script_check_text(lua, -2, "an option's name");
        int known = 0;
        while (known < count && strcmp(keys[known], key) != 0)
            known++;
        Error err;
        if (known == count && !names_report(keys, count, "option", key, &err))
            script_fail(lua, "%s", err.message);
    }
    lua_pop(lua, 1);
}

bool option_push(lua_State *lua, int options, const char *key)
{
    luaL_checkstack(lua, 8, NULL);
    return lua_istable(lua, options) && lua_getfield(lua, options, key) != LUA_TNIL;
}

static bool push_typed(lua_State *lua, int options, const char *key, int type, const char *wanted)
{
    bool given = option_push(lua, options, key);
    if (given && lua_type(lua, -1) != type)
        script_fail(lua, "%s must be %s, not %s", key, wanted, luaL_typename(lua, -1));
    return given;
}

bool option_flag(lua_State *lua, int options, const char *key)
{
    return push_typed(lua, options, key, LUA_TBOOLEAN, "true or false") && lua_toboolean(lua, -1);
}

bool option_table(lua_State *lua, int options, const char *key)
{
    return push_typed(lua, options, key, LUA_TTABLE, "a table");
}

const char *option_text(lua_State *lua, int options, const char *key)
{
    return option_push(lua, options, key) ? script_check_text(lua, -1, key) : NULL;
}

const double *option_number(lua_State *lua, int options, const char *key, double *storage)
{
    if (!push_typed(lua, options, key, LUA_TNUMBER, "a number"))
        return NULL;
    /* An error may show it, and the sign of a NaN depends on the processor. */
    double number = lua_tonumber(lua, -1);
    *storage = isnan(number) ? NAN : number;
    return storage;
}

const double *option_vector(lua_State *lua, int options, const char *key, double *storage,
                            int count)
{
    if (!option_push(lua, options, key))
        return NULL;
    vector_check(lua, -1, storage, count, key);
    return storage;
}
