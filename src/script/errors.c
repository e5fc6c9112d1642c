#include "script/errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *script_push_place(lua_State *lua)
{
    lua_Debug frame;
    for (int level = 0; lua_getstack(lua, level, &frame); level++) {
        if (lua_getinfo(lua, "Sl", &frame) && frame.source[0] == '@')
            return lua_pushfstring(lua, "%s:%d: ", frame.source + 1, frame.currentline);
    }
    return lua_pushliteral(lua, "");
}

_Noreturn void script_fail(lua_State *lua, const char *format, ...)
{
    Error err;
    va_list args;
    va_start(args, format);
    vsnprintf(err.message, sizeof err.message, format, args);
    va_end(args);
    luaL_checkstack(lua, 4, NULL);
    script_push_place(lua);
    lua_pushstring(lua, err.message);
    lua_concat(lua, 2);
    lua_error(lua);
    abort();
}

void script_check_limit(lua_State *lua, ResourceLimit limit, int64_t amount)
{
    Error err;
    if (!limit_allows(&script_of(lua)->options.limits, limit, amount, &err))
        script_fail(lua, "%s", err.message);
}

const char *script_check_text(lua_State *lua, int index, const char *what)
{
    size_t size = 0;
    const char *text =
        lua_type(lua, index) == LUA_TSTRING ? lua_tolstring(lua, index, &size) : NULL;
    if (!text || strlen(text) != size)
        script_fail(lua, "%s must be a string, not %s", what,
                    text ? "one with a zero byte" : luaL_typename(lua, index));
    return text;
}

/* The text after a leading "file:line: ", or NULL if it has none. */
static const char *after_place(const char *message)
{
    for (const char *colon = strchr(message, ':'); colon; colon = strchr(colon + 1, ':')) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits && colon[digits + 1] == ':')
            return colon + digits + 2 + (colon[digits + 2] == ' ');
    }
    return NULL;
}

/* Whether `message`, up to its `cause`, is "..." and then the end of `place`. */
static bool is_cut_from(const char *place, const char *message, const char *cause)
{
    if (strncmp(message, "...", 3) != 0)
        return false;
    size_t kept = (size_t)(cause - message - 3), length = strlen(place);
    return length >= kept && strncmp(place + length - kept, message + 3, kept) == 0;
}

/* What to do about one of Lua's own errors, or "". */
static const char *advice_on(const char *cause)
{
    static const char *const advice[][2] = {
        {"(global 'os')", "; scripts have no clock or files, and the time is world.time"},
        {"(global 'io')", "; scripts have no files, and print writes to the log"},
        {"(global 'unpack')", "; write table.unpack"},
        {"(global 'coroutine')",
         "; coroutines are left out on purpose, since one cannot be saved or "
         "rolled back: keep progress in vars, or use states and actor:after"},
        {"(global '", "; nothing here has that name, so check it and the function's arguments"},
        {"(field 'pow')", "; write x ^ y"},
        {"(field 'atan2')", "; write math.atan(y, x)"},
        {"(for iterator", "; go through a list with: for _, item in ipairs(list)"},
        {"arithmetic on a nil value (field", "; a var needs a first value, in `vars`"},
        {"index a function value", "; call it first, with ()"},
        {"call a nil value", ""},
        {"to call a ", "; is a comma missing?"},
    };
    for (int i = 0; i < COUNT_OF(advice) && strncmp(cause, "attempt to", 10) == 0; i++) {
        if (strstr(cause, advice[i][0]) && !strchr(cause, ';'))
            return advice[i][1];
    }
    return "";
}

/* Lua cuts the front off a long path, and blames built-in code for what the user's passed to it. */
static int locate_error(lua_State *lua)
{
    const char *message =
        lua_isstring(lua, 1)
            ? lua_tostring(lua, 1)
            : lua_pushfstring(lua, "error raised with a %s value", luaL_typename(lua, 1));
    const char *cause = after_place(message), *place = script_push_place(lua);
    bool built_in = strncmp(message, "animd.", strlen("animd.")) == 0 && cause;
    if (!cause || is_cut_from(place, message, cause) || (built_in && *place))
        lua_pushfstring(lua, "%s%s", place, cause ? cause : message);
    else
        lua_pushstring(lua, message);
    lua_pushstring(lua, advice_on(cause ? cause : message));
    lua_concat(lua, 2);
    return 1;
}

void script_push_locator(lua_State *lua)
{
    lua_pushcfunction(lua, locate_error);
}

int script_try_pushed(Script *script, int argument_count, Error *err)
{
    int status = lua_pcall(script->lua, argument_count, 1, -argument_count - 2);
    if (status == LUA_ERRMEM)
        limit_fail(&script->options.limits, script->memory_limit, err);
    else if (status != LUA_OK)
        error_format(err, "%s", lua_tostring(script->lua, -1));
    return status;
}

int script_try(Script *script, lua_CFunction body, void *argument, Error *err)
{
    lua_State *lua = script->lua;
    if (!lua_checkstack(lua, 3)) {
        error_format(err, "callbacks are nested too deeply");
        return LUA_ERRRUN;
    }
    script_push_locator(lua);
    lua_pushcfunction(lua, body);
    lua_pushlightuserdata(lua, argument);
    int status = script_try_pushed(script, 1, err);
    lua_pop(lua, 2);
    return status;
}

bool script_protect(Script *script, lua_CFunction body, void *argument, Error *err)
{
    return script_try(script, body, argument, err) == LUA_OK;
}

void script_run_or_log(Script *script, lua_CFunction body, void *argument)
{
    Error err;
    script->is_collected = false;
    if (!script_protect(script, body, argument, &err))
        script_log(script, LOG_ERROR, err.message);
}
