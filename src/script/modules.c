#include "script/modules.h"

#include <string.h>

#include "script/embedded.h"
#include "script/errors.h"

/* The module is run with what `push_argument` pushes, unless that is NULL. */
static void push_module(lua_State *lua, const char *name, void (*push_argument)(lua_State *lua))
{
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(lua, -1, name) == LUA_TNIL) {
        lua_pop(lua, 1);
        const EmbeddedModule *module = embedded_modules;
        while (module->name && strcmp(module->name, name) != 0)
            module++;
        if (!module->name)
            script_fail(lua, "no built-in module '%s'", name);
        const char *source = (const char *)module->source;
        if (luaL_loadbufferx(lua, source, strlen(source), lua_pushfstring(lua, "=%s", name), "t"))
            lua_error(lua);
        lua_remove(lua, -2);
        if (push_argument)
            push_argument(lua);
        lua_call(lua, push_argument != NULL, 1);
        lua_pushvalue(lua, -1);
        lua_setfield(lua, -3, name);
    }
    lua_remove(lua, -2);
}

void modules_require(lua_State *lua, const char *name)
{
    push_module(lua, name, NULL);
}

static int require_module(lua_State *lua)
{
    modules_require(lua, luaL_checkstring(lua, 1));
    return 1;
}

void modules_open(lua_State *lua, void (*push_natives)(lua_State *lua))
{
    lua_register(lua, "require", require_module);
    /* It takes string.dump, before the sandbox removes that. */
    push_module(lua, "animd.common.native", push_natives);
    lua_pop(lua, 1);
}
