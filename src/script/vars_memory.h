/* Keeps what clients send from using up a script's memory, which would get its callbacks stopped.
 */
#pragma once
#include "script/interpreter.h"

/* Raises a Lua error if the datum, as Lua values, would leave the script too little. It is to be
 * merged into the vars at `vars`, or with 0, to be anything else. */
void vars_memory_admit(lua_State *lua, int vars, Bytes datum);
