/* `require` for the modules inside the binary. */
#include <string.h>

#include "load/native.h"
#include "script/embedded.h"

static const char NATIVE[] = "animd.common.native";

void modules_require(lua_State *lua, const char *name)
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
        bool is_native = strcmp(name, NATIVE) == 0;
        if (is_native)
            native_push(lua);
        lua_call(lua, is_native, 1);
        lua_pushvalue(lua, -1);
        lua_setfield(lua, -3, name);
    }
    lua_remove(lua, -2);
}

static int require_module(lua_State *lua)
{
    modules_require(lua, luaL_checkstring(lua, 1));
    return 1;
}

void modules_open(lua_State *lua)
{
    lua_register(lua, "require", require_module);
    /* It takes string.dump, before the sandbox removes that. */
    modules_require(lua, NATIVE);
    lua_pop(lua, 1);
}
