#include "script/script.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "asset/file.h"
#include "script/handles.h"
#include "script/interpreter.h"
#include "script/vector.h"

void script_log(const Script *script, LogLevel level, const char *message)
{
    if (script->options.log)
        script->options.log(script->options.log_context, level, message);
}

/* Pushes "file:line: " for the innermost frame of the user's code, or "" if there is none. */
static const char *push_place(lua_State *lua)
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
    push_place(lua);
    lua_pushstring(lua, err.message);
    lua_concat(lua, 2);
    lua_error(lua);
    abort();
}

void script_require_writable(lua_State *lua, const char *action)
{
    if (script_of(lua)->read_only)
        script_fail(lua,
                    "cannot %s here: a function that gives a value or a condition may only read",
                    action);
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

/* Lua cuts the front off a long path, and blames built-in code for what the user's passed to it. */
static int locate_error(lua_State *lua)
{
    const char *message =
        lua_isstring(lua, 1)
            ? lua_tostring(lua, 1)
            : lua_pushfstring(lua, "error raised with a %s value", luaL_typename(lua, 1));
    const char *cause = after_place(message), *place = push_place(lua);
    bool built_in = strncmp(message, "animd.", strlen("animd.")) == 0 && cause;
    bool cut = cause && strncmp(message, "...", 3) == 0 &&
               strlen(place) >= (size_t)(cause - message - 3) &&
               strncmp(place + strlen(place) - (cause - message - 3), message + 3,
                       (size_t)(cause - message - 3)) == 0;
    if (!cause || cut || (built_in && *place))
        lua_pushfstring(lua, "%s%s", place, cause ? cause : message);
    else
        lua_pushstring(lua, message);
    return 1;
}

bool script_protect(Script *script, lua_CFunction body, void *argument, Error *err)
{
    lua_State *lua = script->lua;
    if (!lua_checkstack(lua, 3))
        return FAIL(err, "callbacks are nested too deeply");
    lua_pushcfunction(lua, locate_error);
    lua_pushcfunction(lua, body);
    lua_pushlightuserdata(lua, argument);
    bool succeeded = lua_pcall(lua, 1, 0, -3) == LUA_OK;
    if (!succeeded)
        error_format(err, "%s", lua_tostring(lua, -1));
    lua_pop(lua, succeeded ? 1 : 2);
    return succeeded;
}

static int load_and_compile(lua_State *lua)
{
    Script *script = script_of(lua);
    const char *path = lua_touserdata(lua, 1);
    library_open(lua);
    vector_open(lua);
    handles_open(lua);
    modules_open(lua);
    modules_require(lua, "animd.compiler.world");
    lua_pushstring(lua, path);
    lua_pushboolean(lua, model_is_model_path(path));
    lua_pushboolean(lua, script->options.lint);
    lua_call(lua, 3, 1);
    define_world(script);
    return 0;
}

static void finish_loading(Script *script)
{
    for (int i = 0; i < script->models.count; i++) {
        free(script->models.items[i].path);
        model_free(script->models.items[i].model);
    }
    free(script->models.items);
    script->models.items = NULL;
    script->models.count = 0;
    script->files = NULL;
}

Script *script_load(const char *path, const ScriptOptions *options, PathList *files, Error *err)
{
    Script *script = memory_new(sizeof *script);
    script->options = *options;
    script->files = files;
    script->folder = path_folder(&script->arena, path);
    script->lua = luaL_newstate();
    if (!script->lua)
        abort();
    *(Script **)lua_getextraspace(script->lua) = script;
    bool loaded = script_protect(script, load_and_compile, arena_text(&script->arena, path), err);
    finish_loading(script);
    if (!loaded) {
        script_free(script);
        return NULL;
    }
    /* Callbacks make short-lived tables beside many actors' long-lived ones. */
    lua_gc(script->lua, LUA_GCGEN, 0, 0);
    return script;
}

void script_free(Script *script)
{
    if (!script)
        return;
    lua_close(script->lua);
    arena_free(&script->arena);
    buffer_free(&script->datum);
    free(script);
}

const WorldDefinition *script_definition(const Script *script)
{
    return &script->definition;
}

static int call_watcher(lua_State *lua)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script_of(lua)->warn_of_hidden_state);
    lua_call(lua, 0, 0);
    return 0;
}

void script_warn_of_hidden_state(Script *script)
{
    Error err;
    if (!script_protect(script, call_watcher, NULL, &err))
        script_log(script, LOG_WARNING, err.message);
}

void path_list_add(PathList *paths, const char *path)
{
    for (int i = 0; i < paths->count; i++) {
        if (strcmp(paths->items[i], path) == 0)
            return;
    }
    LIST_PUSH(*paths, memory_copy_text(path));
}

void path_list_free(PathList *paths)
{
    for (int i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    *paths = (PathList){0};
}
