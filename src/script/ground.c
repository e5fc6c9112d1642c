#include "script/ground.h"

#include <assert.h>
#include <math.h>

#include "graph/params.h"
#include "script/vector.h"
#include "world/script_hooks.h"

enum { USERS_FUNCTION = 1, FINISH };
enum { ACTOR = 1, X, Y, Z, HEIGHT, NORMAL };

static bool is_in_range(double number)
{
    return fabs(number) <= MAX_NUMBER;
}

/* Pushes the height and the normal. Returns whether the height is a number in range. */
static bool ask(lua_State *lua)
{
    const double point[] = {lua_tonumber(lua, X), lua_tonumber(lua, Y), lua_tonumber(lua, Z)};
    lua_pushvalue(lua, lua_upvalueindex(USERS_FUNCTION));
    lua_pushvalue(lua, ACTOR);
    vector_push(lua, point, 3);
    lua_call(lua, 2, 2);
    return lua_type(lua, HEIGHT) == LUA_TNUMBER && is_in_range(lua_tonumber(lua, HEIGHT));
}

static int finish(lua_State *lua)
{
    lua_pushvalue(lua, lua_upvalueindex(FINISH));
    lua_insert(lua, 1);
    lua_call(lua, NORMAL, GROUND_NUMBERS);
    return GROUND_NUMBERS;
}

static int find_height(lua_State *lua)
{
    if (!ask(lua))
        return finish(lua);
    lua_settop(lua, HEIGHT);
    return 1;
}

static int find_height_and_normal(lua_State *lua)
{
    const Vector *normal = ask(lua) ? vector_test(lua, NORMAL) : NULL;
    if (!normal || normal->count != 3 || !is_in_range(normal->at[0]) ||
        !is_in_range(normal->at[1]) || !is_in_range(normal->at[2]))
        return finish(lua);
    lua_pushvalue(lua, HEIGHT);
    for (int axis = 0; axis < 3; axis++)
        lua_pushnumber(lua, normal->at[axis]);
    return GROUND_NUMBERS;
}

int ground_wrap(lua_State *lua)
{
    lua_CFunction wrapper = lua_toboolean(lua, 3) ? find_height_and_normal : find_height;
    lua_settop(lua, FINISH);
    lua_pushcclosure(lua, wrapper, FINISH);
    return 1;
}

bool ground_unwrap(lua_State *lua)
{
    lua_CFunction wrapper = lua_tocfunction(lua, -1);
    assert(wrapper == find_height || wrapper == find_height_and_normal);
    lua_getupvalue(lua, -1, USERS_FUNCTION);
    return wrapper == find_height_and_normal;
}
