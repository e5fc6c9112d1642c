/* One actor's vars in a form that is the same in every Lua state. These are ScriptHooks. */
#pragma once
#include "world/script_hooks.h"

void exported_vars_save(void *script, Actor *actor, ExportedVars *vars);
bool exported_vars_load(void *script, Actor *actor, const ExportedVars *vars, Error *err);
