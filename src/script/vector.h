/* Vectors and quaternions in Lua. They cannot be changed, so they can be shared freely. */
#pragma once
#include <lua.h>

#include "math/geometry.h"

typedef struct {
    int count; /* 3 or 4 */
    double at[4];
} Vector;

void vector_open(lua_State *lua);
void vector_push(lua_State *lua, const double *components, int count);
void vector_push_floats(lua_State *lua, const float *components, int count);

/* NULL if the value is neither. */
const Vector *vector_test(lua_State *lua, int index);

/* Reads `count` components from a vector, a list, or a table with x, y, z and w. */
bool vector_read(lua_State *lua, int index, double *components, int count);

/* The same, but fails with an error about `what`. */
void vector_check(lua_State *lua, int index, double *components, int count, const char *what);

int vector_new_vec3(lua_State *lua);
int vector_new_quat(lua_State *lua);
int vector_new_turn(lua_State *lua);
