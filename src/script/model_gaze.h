/* How a VRM's eyes move, for the compiler. */
#pragma once
#include <lua.h>

#include "asset/model.h"

/* Sets `gaze` in the table on top of the stack, if the model says how. */
void model_set_gaze(lua_State *lua, const Model *model);
