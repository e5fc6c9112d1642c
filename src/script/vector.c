#include "script/vector.h"

#include <math.h>
#include <string.h>

#include "math/exact.h"
#include "script/errors.h"
#include "script/interpreter.h"

static const char TYPE[] = "animd.vector";
static const char AXES[] = "xyzw";

/* Its components are left to the caller. */
static inline Vector *push_new(lua_State *lua)
{
    Vector *vector = lua_newuserdatauv(lua, sizeof *vector, 0);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, TYPE);
    lua_setmetatable(lua, -2);
    return vector;
}

void vector_push(lua_State *lua, const double *components, int count)
{
    *push_new(lua) = (Vector){
        count, {components[0], components[1], components[2], count == 4 ? components[3] : 0}};
}

void vector_push_floats(lua_State *lua, const float *components, int count)
{
    double wide[4] = {0};
    for (int i = 0; i < count; i++)
        wide[i] = components[i];
    vector_push(lua, wide, count);
}

const Vector *vector_test(lua_State *lua, int index)
{
    const Vector *vector = lua_touserdata(lua, index);
    if (!vector || !lua_getmetatable(lua, index))
        return NULL;
    bool is_vector = lua_topointer(lua, -1) == script_of(lua)->vector_metatable;
    lua_pop(lua, 1);
    return is_vector ? vector : NULL;
}

bool vector_read(lua_State *lua, int index, double *components, int count)
{
    const Vector *vector = vector_test(lua, index);
    if (vector && vector->count == count)
        memcpy(components, vector->at, sizeof(double) * (size_t)count);
    if (!lua_istable(lua, index))
        return vector && vector->count == count;
    index = lua_absindex(lua, index);
    lua_Integer length = luaL_len(lua, index);
    bool fits = length == 0 || length == count;
    for (int i = 0; fits && i < count; i++) {
        int type =
            length ? lua_geti(lua, index, i + 1) : lua_getfield(lua, index, (char[]){AXES[i], 0});
        fits = type == LUA_TNUMBER;
        components[i] = lua_tonumber(lua, -1);
        lua_pop(lua, 1);
    }
    return fits;
}

void vector_check(lua_State *lua, int index, double *components, int count, const char *what)
{
    if (!vector_read(lua, index, components, count))
        script_fail(lua, "%s must be %s", what,
                    count == 3 ? "a vector { x, y, z }"
                               : "a quaternion { x, y, z, w }, such as anim.turn(degrees, axis)");
}

static Vector operand(lua_State *lua, int index, int count)
{
    const Vector *given = vector_test(lua, index);
    if (given && given->count == count)
        return *given;
    Vector vector = {.count = count};
    if (lua_isnone(lua, index))
        script_fail(lua, "an operand is missing; a method needs a colon, as in v:length()");
    vector_check(lua, index, vector.at, count, "each operand");
    return vector;
}

static int give(lua_State *lua, Vector vector)
{
    vector_push(lua, vector.at, vector.count);
    return 1;
}

static Vector add_scaled(Vector a, Vector b, double factor)
{
    for (int i = 0; i < a.count; i++)
        a.at[i] += b.at[i] * factor;
    return a;
}

static Vector scaled(Vector vector, double factor)
{
    return add_scaled((Vector){.count = vector.count}, vector, factor);
}

static double dot(Vector a, Vector b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static Vector cross(Vector a, Vector b)
{
    return (Vector){3,
                    {a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                     a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static Vector normalized(Vector vector)
{
    double length = sqrt(dot(vector, vector));
    return length > 0 ? scaled(vector, 1 / length) : vector;
}

static int meta_add(lua_State *lua)
{
    return give(lua, add_scaled(operand(lua, 1, 3), operand(lua, 2, 3), 1));
}

static int meta_subtract(lua_State *lua)
{
    return give(lua, add_scaled(operand(lua, 1, 3), operand(lua, 2, 3), -1));
}

static int meta_negate(lua_State *lua)
{
    return give(lua, scaled(operand(lua, 1, 3), -1));
}

static int meta_divide(lua_State *lua)
{
    Vector vector = operand(lua, 1, 3);
    for (int i = 0; i < 3; i++)
        vector.at[i] /= luaL_checknumber(lua, 2);
    return give(lua, vector);
}

static int meta_multiply(lua_State *lua)
{
    if (lua_type(lua, 1) == LUA_TNUMBER)
        return give(lua, scaled(operand(lua, 2, 3), lua_tonumber(lua, 1)));
    if (lua_type(lua, 2) == LUA_TNUMBER)
        return give(lua, scaled(operand(lua, 1, 3), lua_tonumber(lua, 2)));
    Vector q = {.count = 4}, other = {.count = 4};
    if (!vector_read(lua, 1, q.at, 4))
        script_fail(lua, "* takes a vector and a number, or a quaternion and then either; two "
                         "vectors have :dot and :cross");
    if (vector_read(lua, 2, other.at, 4)) {
        Vector product = add_scaled(add_scaled(cross(q, other), other, q.at[3]), q, other.at[3]);
        product.count = 4;
        product.at[3] = q.at[3] * other.at[3] - dot(q, other);
        return give(lua, product);
    }
    Vector v = operand(lua, 2, 3), twice = scaled(cross(q, v), 2);
    return give(lua, add_scaled(add_scaled(v, twice, q.at[3]), cross(q, twice), 1));
}

static int meta_equal(lua_State *lua)
{
    const Vector *a = vector_test(lua, 1), *b = vector_test(lua, 2);
    bool equal = a && b && a->count == b->count;
    for (int i = 0; equal && i < a->count; i++)
        equal = a->at[i] == b->at[i];
    lua_pushboolean(lua, equal);
    return 1;
}

static int meta_length(lua_State *lua)
{
    lua_pushinteger(lua, vector_test(lua, 1)->count);
    return 1;
}

static int meta_to_text(lua_State *lua)
{
    const Vector *v = vector_test(lua, 1);
    if (v->count == 3)
        lua_pushfstring(lua, "vec3(%f, %f, %f)", v->at[0], v->at[1], v->at[2]);
    else
        lua_pushfstring(lua, "quat(%f, %f, %f, %f)", v->at[0], v->at[1], v->at[2], v->at[3]);
    return 1;
}

/* Its upvalue is the table of methods. No script can get at it, so it is given only vectors. */
static int meta_index(lua_State *lua)
{
    const Vector *vector = lua_touserdata(lua, 1);
    bool is_text = lua_type(lua, 2) == LUA_TSTRING;
    const char *key = is_text ? lua_tostring(lua, 2) : "";
    lua_Integer position = !is_text && lua_isinteger(lua, 2) ? lua_tointeger(lua, 2) : 0;
    if (key[0] >= 'w' && key[0] <= 'z' && !key[1])
        position = key[0] == 'w' ? 4 : key[0] - 'x' + 1;
    if (position >= 1 && position <= vector->count)
        lua_pushnumber(lua, vector->at[position - 1]);
    else if (lua_rawget(lua, lua_upvalueindex(1)) == LUA_TNIL && strlen(key) > 1)
        script_fail(lua,
                    "a vector has x, y, z, :length(), :normalized(), :dot(v) and :cross(v), and "
                    "a quaternion x, y, z, w and :inverse()");
    return 1;
}

static int meta_new_index(lua_State *lua)
{
    script_fail(lua,
                "a vector cannot be changed; assign a new one, as in actor.position = { x, y, z }");
}

static int method_length(lua_State *lua)
{
    Vector vector = operand(lua, 1, 3);
    lua_pushnumber(lua, sqrt(dot(vector, vector)));
    return 1;
}

static int method_normalized(lua_State *lua)
{
    return give(lua, normalized(operand(lua, 1, 3)));
}

static int method_dot(lua_State *lua)
{
    lua_pushnumber(lua, dot(operand(lua, 1, 3), operand(lua, 2, 3)));
    return 1;
}

static int method_cross(lua_State *lua)
{
    return give(lua, cross(operand(lua, 1, 3), operand(lua, 2, 3)));
}

static int method_inverse(lua_State *lua)
{
    Vector q = operand(lua, 1, 4);
    return give(lua, (Vector){4, {-q.at[0], -q.at[1], -q.at[2], q.at[3]}});
}

static int construct(lua_State *lua, int count)
{
    Vector vector = {count, {0, 0, 0, 1}};
    int given = lua_gettop(lua), type = lua_type(lua, 1);
    if (type == LUA_TTABLE || type == LUA_TUSERDATA)
        return give(lua, operand(lua, 1, count));
    if (given && given < count)
        script_fail(lua, "a %s takes %d numbers, or none", count == 3 ? "vector" : "quaternion",
                    count);
    for (int i = 0; i < count && given; i++)
        vector.at[i] = luaL_checknumber(lua, i + 1);
    return give(lua, vector);
}

int vector_new_vec3(lua_State *lua)
{
    return construct(lua, 3);
}

int vector_new_quat(lua_State *lua)
{
    return construct(lua, 4);
}

int vector_new_turn(lua_State *lua)
{
    double half = luaL_checknumber(lua, 1) * (PI / 360);
    Vector axis = lua_isnoneornil(lua, 2) ? (Vector){3, {0, 1, 0}} : normalized(operand(lua, 2, 3));
    Vector turn = scaled(axis, exact_sin(half));
    turn.count = 4;
    turn.at[3] = exact_cos(half);
    return give(lua, turn);
}

void vector_open(lua_State *lua)
{
    static const luaL_Reg operators[] = {{"__add", meta_add},
                                         {"__sub", meta_subtract},
                                         {"__unm", meta_negate},
                                         {"__mul", meta_multiply},
                                         {"__div", meta_divide},
                                         {"__eq", meta_equal},
                                         {"__len", meta_length},
                                         {"__tostring", meta_to_text},
                                         {"__newindex", meta_new_index},
                                         {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"length", method_length}, {"normalized", method_normalized}, {"dot", method_dot},
        {"cross", method_cross},   {"inverse", method_inverse},       {NULL, NULL}};
    luaL_newmetatable(lua, TYPE);
    luaL_setfuncs(lua, operators, 0);
    luaL_newlib(lua, methods);
    lua_pushcclosure(lua, meta_index, 1);
    lua_setfield(lua, -2, "__index");
    lua_pushliteral(lua, "vector");
    lua_setfield(lua, -2, "__metatable");
    script_of(lua)->vector_metatable = lua_topointer(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, TYPE);
}
