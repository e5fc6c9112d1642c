#include "script/serial.h"

#include <assert.h>

#include "script/interpreter.h"
#include "script/vars_proxy.h"

#define FIRST_DEFAULT_SERIAL ((uint64_t)1 << 62)
enum { SERIALS_PER_ACTOR = 1 << 30 };

bool serial_exists(lua_State *lua, int index)
{
    if (!lua_iscfunction(lua, index))
        return lua_istable(lua, index) || lua_isfunction(lua, index);
    bool is_closure = lua_getupvalue(lua, index, 1) != NULL;
    lua_pop(lua, is_closure);
    return is_closure;
}

static uint64_t *place_of(lua_State *lua, int index)
{
    assert(serial_exists(lua, index));
    return serial_place(lua_topointer(lua, index));
}

uint64_t serial_get(lua_State *lua, int index)
{
    return *place_of(lua, index);
}

void serial_restore(lua_State *lua, int index, uint64_t serial)
{
    Script *script = script_of(lua);
    *place_of(lua, index) = serial | 1;
    script->next_serial = MAX(script->next_serial, (serial | 1) + 1);
}

/* Adds `shift` to the number of every table within the vars on top of the stack. */
static void shift_contents(lua_State *lua, uint64_t shift)
{
    luaL_checkstack(lua, 4, NULL);
    proxy_push_contents(lua, -1);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_istable(lua, -1)) {
            *place_of(lua, -1) += shift;
            shift_contents(lua, shift);
        }
    }
    lua_pop(lua, 1);
}

void serial_number_defaults(lua_State *lua, uint32_t id, uint64_t start)
{
    uint64_t first = FIRST_DEFAULT_SERIAL + (uint64_t)id * SERIALS_PER_ACTOR;
    *place_of(lua, -1) = first;
    shift_contents(lua, first + SERIAL_STEP - start);
}
