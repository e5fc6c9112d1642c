/* Makes a clip for a character's model out of one that a script borrows or edits. */
#pragma once
#include <lua.h>

/* `native.adapt_clip`, which scripts/animd/compiler/sources.lua describes. */
int native_adapt_clip(lua_State *lua);
